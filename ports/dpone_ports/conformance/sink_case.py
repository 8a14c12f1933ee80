"""Drives a sink through its port in the order that a load does. The sink suites share it."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Self

import attrs
import pyarrow as pa
import pytest

from dpone.domain.authoring import process
from dpone.domain.loads.columns import Column, DataType
from dpone.domain.loads.cursors import Value
from dpone.domain.loads.deduplication import Versions
from dpone.domain.loads.evolution import evolve
from dpone.domain.loads.plan import TargetState, WritePlan
from dpone.domain.loads.writes import Counts, Insert, Replace, Upsert
from dpone_ports.conformance.source import SourceCase
from dpone_ports.connectors import ConnectorSpec
from dpone_ports.endpoint import Endpoint
from dpone_ports.sink import Destination, Sink
from dpone_ports.source import Rows

Row = tuple[Any, ...]

SCHEMA = pa.schema([("id", pa.int64()), ("version", pa.int32()), ("label", pa.string())])
FIRST: list[Row] = [(1, 1, "a"), (2, 1, None)]
KEY = ("id",)
REPLACE = WritePlan((Replace(),))
INSERT = WritePlan((Insert(),))
MERGE = WritePlan((Upsert(KEY),), KEY, unique=True, versions=Versions(KEY, ("version",)))
FIRST_MERGE = attrs.evolve(MERGE, writes=(Replace(KEY),))

# Two ways to make a commit fail. Half a surrogate pair is text that almost nothing can store.
UNSTORABLE_TEXT = '{"mark": "\ud800"}'
UNSTORABLE_COLUMN = Column("", DataType("other"), "no such type (")


@attrs.frozen
class SinkCase:
    """`side` names a table that does not exist yet. `stored` reads it as anybody else would.

    `drop` removes it behind the sink's back. `spec` and `endpoint` are set by `of`.
    """

    sink: Sink
    side: process.Sink
    stored: Callable[[], Sequence[Mapping[str, Any]]]
    drop: Callable[[], object] | None = None
    spec: ConnectorSpec | None = None
    endpoint: Endpoint[Any] | None = None

    @classmethod
    def of(
        cls,
        spec: ConnectorSpec,
        endpoint: Endpoint[Any],
        table: str,
        *,
        stored: Callable[[], Sequence[Mapping[str, Any]]],
        drop: Callable[[], object] | None = None,
        **options: Any,
    ) -> Self:
        """For a plugin's connector. `options` are those of a process's sink."""
        connector = spec.connector
        assert connector.sink, "the Connector has no `sink` options"
        assert spec.sink, "the ConnectorSpec has no `sink`"
        assert connector.strategies, "no strategy can be made of the Connector's `writes`"
        strategy = process.Strategy(connector.strategies[-1], KEY)
        own = connector.sink(**options)
        side = process.Sink(connector.name, endpoint.name, process.Table(table), strategy, own)
        return cls(spec.sink(endpoint), side, stored, drop, spec, endpoint)

    def needs(self, plan: WritePlan) -> None:
        """Skip a test of a write that the connector does not list."""
        for kind in (type(write).__name__.lower() for write in plan.writes):
            if self.spec and kind not in self.spec.connector.writes:
                pytest.skip(f"`{kind}` is not among the connector's `writes`")

    def sibling(self, prefix: str) -> Self:
        """Another table of the same sink. Its `stored` and `drop` are still this table's."""
        table = attrs.evolve(self.side.table, name=prefix + self.side.table.name)
        return attrs.evolve(self, side=attrs.evolve(self.side, table=table))

    def read_back(self) -> pa.Table:
        if not (self.spec and self.spec.source and self.endpoint):
            pytest.skip("the connector has no source to read the rows back with")
        return SourceCase.of(self.spec, self.endpoint, self.side.table.name).read()[0]

    def rows(self) -> list[Row]:
        return sorted((tuple(row.values()) for row in self.stored()), key=repr)

    def state(self) -> TargetState:
        with self.sink.open(self.side) as destination:
            return destination.target.state()

    @contextmanager
    def staged(
        self, rows: Rows, plan: WritePlan, *, added: tuple[Column, ...] = ()
    ) -> Iterator[Destination]:
        """The open table, with `rows` staged and filtered. `added` are further new columns."""
        self.needs(plan)
        with self.sink.open(self.side) as destination:
            state, staging = destination.target.state(), destination.staging
            columns = staging.prepare(rows, plan, state)
            changes = evolve(state, columns, replaces=plan.replaces, rebuild=plan.rebuild)
            changes = attrs.evolve(changes, added=(*changes.added, *added))
            assert staging.fill(rows, changes, lambda _: None) == staging.count()
            for step in plan.filters:
                staging.filter(step)
            staging.keep_newest()
            yield destination

    def load(
        self,
        rows: Sequence[Row],
        plan: WritePlan,
        mark: int = 0,
        schema: pa.Schema = SCHEMA,
        seen_since: Value | None = None,
    ) -> Counts:
        """Stage `rows`, and commit them with `checkpoints(mark)`."""
        with self.staged(rows_of(rows, schema), plan) as destination:
            writes = destination.staging.writes(seen_since)
            return destination.target.commit(writes, (), checkpoints(mark))


def rows_of(rows: Sequence[Row], schema: pa.Schema = SCHEMA) -> Rows:
    records = [dict(zip(schema.names, row, strict=True)) for row in rows]
    return Rows(schema, pa.Table.from_pylist(records, schema).to_batches(max(2, len(rows) // 3)))


def checkpoints(mark: int) -> str:
    return json.dumps({"mark": mark, "text": "it's é"})
