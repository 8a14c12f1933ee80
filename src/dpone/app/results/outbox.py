"""A table where results wait for the store. It goes through the ordinary source and sink."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self

import attrs

from dpone.app.loads.connections import Connections
from dpone.app.loads.executor import Executor
from dpone.domain.authoring import process
from dpone.domain.connectors import needs_values
from dpone.domain.errors import DponeError
from dpone.domain.loads.job import Job
from dpone.domain.results.parcels import Parcel
from dpone_ports.clock import Clock
from dpone_ports.progress import Silent
from dpone_ports.source import Read, Rows

TABLE = "_dpone_results_outbox"


@attrs.frozen
class Outbox:
    """`prepare` is called before anything is put into it."""

    connections: Connections
    clock: Clock
    source: process.Source
    sink: process.Sink
    prepare: Callable[[], None] = lambda: None
    may_exist: Callable[[], bool] = lambda: True

    @classmethod
    def of(
        cls, connections: Connections, clock: Clock, ref: str, schema: str | None
    ) -> Self | None:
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
            clock,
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

    def with_short_timeout(self) -> Self:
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
        self._load(lambda: [parcel], "incremental_append")

    def parcels(self) -> list[Parcel]:
        with self.connections.source(self.source).read(Read(self.source)) as rows:
            texts = (text for batch in rows.batches for text in batch["parcel"].to_pylist())
            return list(map(Parcel.from_text, texts))

    def drain(self, environment: str, deliver: Callable[[list[Parcel]], int]) -> int:
        """Deliver an environment's parcels, remove them, and return what `deliver` has counted.

        A load holds its table while it reads, so nothing that is put meanwhile can be lost.
        """
        delivered = 0

        def remaining() -> list[Parcel]:
            nonlocal delivered
            parcels = self.parcels()
            delivered = deliver([each for each in parcels if each.environment == environment])
            return [each for each in parcels if each.environment != environment]

        self._load(remaining, "full_refresh")
        return delivered

    def _load(self, parcels: Callable[[], Sequence[Parcel]], mode: process.StrategyMode) -> None:
        options = attrs.evolve(self.sink.options, allow_empty=True, allow_non_empty=True)
        sink = attrs.evolve(self.sink, strategy=process.Strategy(mode), options=options)
        # It is never retried, so it has no run id and leaves no checkpoint.
        job = Job(process.Process("outbox", self.source, sink), run_id="")
        executor = Executor(self.connections, self.clock, Silent(), retries=0)
        executor.execute(job, source=_ParcelSource(parcels)).require_load()


@attrs.frozen
class _ParcelSource:
    parcels: Callable[[], Sequence[Parcel]]

    @contextmanager
    def read(self, request: Read) -> Iterator[Rows]:
        import pyarrow as pa  # Most runs only look into an outbox.

        texts = pa.array([parcel.to_text() for parcel in self.parcels()], pa.string())
        batch = pa.record_batch({"parcel": texts})
        yield Rows(batch.schema, [batch], narrowed=True)
