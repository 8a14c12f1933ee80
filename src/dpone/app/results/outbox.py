"""A table where results wait for the store. It goes through the ordinary source and sink."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self

import attrs

from dpone.app.loads.connections import Connections
from dpone.domain.authoring import process
from dpone.domain.connectors import needs_values
from dpone.domain.errors import DponeError
from dpone.domain.loads.columns import TEXT
from dpone.domain.loads.evolution import evolve
from dpone.domain.loads.plan import Plan, TargetState
from dpone.domain.results.parcels import Parcel
from dpone_ports.sink import Target
from dpone_ports.source import Read, Rows

TABLE = "_dpone_results_outbox"


@attrs.frozen
class Outbox:
    """`prepare` is called before anything is put into it."""

    connections: Connections
    source: process.Source
    sink: process.Sink
    prepare: Callable[[], None] = lambda: None
    may_exist: Callable[[], bool] = lambda: True

    @classmethod
    def of(cls, connections: Connections, ref: str, schema: str | None) -> Self | None:
        """Only a database gets one. Among files, it could match the glob of another load."""
        entry = connections.environment.connections.get(ref)
        connector = connections.specs[entry.type].connector if entry else None
        if not (connector and connector.dialect and connector.source and connector.sink):
            return None
        if needs_values(connector.source) or needs_values(connector.sink):
            return None
        table, kind = process.Table(TABLE, schema), connector.name
        return cls(
            connections,
            process.Source(kind, ref, table, options=connector.source()),
            process.Sink(kind, ref, table, process.Strategy("full_refresh"), connector.sink()),
        )

    def __str__(self) -> str:
        return f"{self.sink.table} in `{self.sink.connection_ref}`"

    def has_any(self) -> bool:
        """Nearly always it has none, which is found out without loading what writes rows."""
        connections, sink = self.connections, self.sink
        if not self.may_exist():
            return False
        if connections.specs[sink.type].auditor:
            with suppress(DponeError), connections.auditor(sink.connection_ref) as auditor:
                if not auditor.has_rows(sink.table):
                    return False
        return connections.sink(sink).inspect(sink).has_rows

    def hasty(self) -> Self:
        """The same, but it gives up on an embedded database that another load is holding."""
        environment, ref = self.connections.environment, self.sink.connection_ref
        entry = environment.connections[ref]
        settings: Any = entry.connection
        if entry.credentials or not hasattr(settings, "lock_timeout_seconds"):
            return self
        entry = attrs.evolve(entry, connection=attrs.evolve(settings, lock_timeout_seconds=1))
        environment = attrs.evolve(environment, connections={ref: entry})
        return attrs.evolve(
            self, connections=attrs.evolve(self.connections, environment=environment)
        )

    def put(self, parcel: Parcel) -> None:
        self.prepare()
        with self.connections.sink(self.sink).open(self.sink) as target:
            state = target.state()
            _write(target, state, Plan("append" if state.columns else "replace"), [parcel])

    def parcels(self) -> list[Parcel]:
        with self.connections.source(self.source).read(Read(self.source)) as rows:
            texts = (text for batch in rows.batches for text in batch["parcel"].to_pylist())
            return list(map(Parcel.from_text, texts))

    @contextmanager
    def emptied(self, environment: str) -> Iterator[list[Parcel]]:
        """An environment's parcels, which are removed if the block ends well.

        The table is held throughout, so nothing that is put meanwhile can be lost.
        """
        with self.connections.sink(self.sink).open(self.sink) as target:
            state, parcels = target.state(), self.parcels()
            yield [parcel for parcel in parcels if parcel.environment == environment]
            others = [parcel for parcel in parcels if parcel.environment != environment]
            if len(others) < len(parcels):
                _write(target, state, Plan("replace"), others)


def _write(target: Target, state: TargetState, plan: Plan, parcels: Sequence[Parcel]) -> None:
    import pyarrow as pa  # Most runs only look into an outbox.

    from dpone_ports import arrow

    schema = pa.schema([arrow.field("parcel", TEXT)])
    batch = pa.record_batch([[parcel.to_text() for parcel in parcels]], schema=schema)
    rows = Rows(schema, [batch] if parcels else [], narrowed=True)
    changes = evolve(state, target.prepare(rows, plan), plan)
    target.stage(rows, lambda _: None)
    target.settle(plan, changes)
    target.publish(plan, changes, None)
