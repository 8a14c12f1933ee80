"""What every source must do."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, Self

import attrs
import pyarrow as pa
import pytest

from dpone.domain.authoring import process
from dpone.domain.errors import DponeError
from dpone.domain.loads.columns import ORIGIN
from dpone_ports import arrow
from dpone_ports.batches import conformed
from dpone_ports.connectors import ConnectorSpec
from dpone_ports.endpoint import Endpoint
from dpone_ports.pool import Pool
from dpone_ports.source import Read, Source

_AT = datetime(2026, 3, 29, 2, 30, 0, 123456, UTC).replace(tzinfo=None)
ROWS = pa.table(
    {
        "id": pa.array([1, 2, 3, 2**53 + 1], pa.int64()),
        "label": ["", None, "NULL", ' Zoë\'s "50%" \\ \n'],
        "amount": pa.array(
            [Decimal("7.5"), Decimal("-0.123456789012345"), None, Decimal(0)], pa.decimal128(20, 15)
        ),
        "at": pa.array([_AT.replace(hour=1), _AT, None, _AT.replace(hour=3)], pa.timestamp("us")),
    }
)


@attrs.frozen
class SourceCase:
    """`side` names a table of `source` that holds `ROWS`. The rest is set by `of`."""

    source: Source
    side: process.Source
    tracks_position: bool = False
    pool: Pool = attrs.field(factory=Pool)

    @classmethod
    def of(cls, spec: ConnectorSpec, endpoint: Endpoint[Any], table: str, **options: Any) -> Self:
        """For a plugin's connector. `options` are those of a process's source."""
        connector = spec.connector
        assert connector.source, "the Connector has no `source` options"
        assert spec.source, "the ConnectorSpec has no `source`"
        own, named = connector.source(**options), process.Table(table)
        side = process.Source(connector.name, endpoint.name, named, options=own)
        return cls(spec.source(endpoint), side, connector.tracks_position, endpoint.pool)

    def read(self, options: dict[str, Any] | None = None, **wanted: Any) -> tuple[pa.Table, bool]:
        """The rows, and whether the source says that it has narrowed them."""
        side = attrs.evolve(self.side, options=attrs.evolve(self.side.options, **options or {}))
        with self.source.read(Read(side, **wanted)) as rows:
            schema = pa.schema(arrow.field(c.name, c.type) for c in arrow.columns_of(rows.schema))
            batches = [conformed(batch, schema) for batch in rows.batches]
            return pa.Table.from_batches(batches, schema), rows.narrowed

    def read_new(self, checkpoint: str | None) -> tuple[list[int], str]:
        """The ids that an incremental read gives, and its checkpoint."""
        with self.source.read(Read(self.side, incremental=True, checkpoint=checkpoint)) as rows:
            ids = [id_ for batch in rows.batches for id_ in batch["id"].to_pylist()]
            assert rows.checkpoint, "an incremental read must give `Rows.checkpoint`"
            return sorted(ids), rows.checkpoint()


class SourceContract:
    """Subclass this and provide a `case` fixture: a `SourceCase`."""

    def test_every_value_arrives_exactly(self, case: SourceCase) -> None:
        table, _ = case.read()
        assert table.sort_by("id").cast(ROWS.schema).to_pylist() == ROWS.to_pylist()

    def test_no_row_is_lost_between_batches(self, case: SourceCase) -> None:
        table, _ = case.read({"batch_size": 3})
        assert sorted(table["id"].to_pylist()) == ROWS["id"].to_pylist()

    def test_reading_changes_nothing(self, case: SourceCase) -> None:
        assert case.read()[0].sort_by("id") == case.read()[0].sort_by("id")

    def test_since_keeps_ties_and_rows_without_a_cursor(self, case: SourceCase) -> None:
        table, narrowed = case.read({"incremental_column": "at"}, since=_AT)
        assert sorted(table["id"].to_pylist()) == ROWS["id"].to_pylist()[narrowed:]

    def test_a_number_is_a_cursor_too(self, case: SourceCase) -> None:
        table, narrowed = case.read({"incremental_column": "id"}, since=Decimal(2**53 + 1))
        assert table.num_rows == (1 if narrowed else 4)

    def test_until_leaves_out_its_own_value_and_null(self, case: SourceCase) -> None:
        """A source may ignore `until`, unless it offers a shortcut past the load's own filter."""
        ids, options = ROWS["id"].to_pylist(), {"incremental_column": "at"}
        with case.source.read(Read(case.side)) as rows:
            may_ignore = not (rows.narrowed and rows.shortcut)
        for since, inside, unbounded in [(None, ids[:2], ids), (_AT, ids[1:2], ids[1:])]:
            table, narrowed = case.read(options, since=since, until=_AT.replace(hour=3))
            found = sorted(table["id"].to_pylist())
            assert found == inside or (may_ignore and found == (unbounded if narrowed else ids))

    def test_a_checkpoint_passes_what_was_read(self, case: SourceCase) -> None:
        if not case.tracks_position:  # It is never asked for an incremental read.
            with case.source.read(Read(case.side)) as rows:
                assert ORIGIN not in rows.schema.names
            return
        ids, checkpoint = case.read_new(None)
        assert ids == ROWS["id"].to_pylist()
        for _ in range(2):  # The checkpoint of an empty read must not go back.
            new, checkpoint = case.read_new(checkpoint)
            assert new == []
        assert case.read_new(None)[0] == ids, "only a committed checkpoint may move the position"

    def test_a_connection_that_is_kept_open_serves_later_reads(self, case: SourceCase) -> None:
        with case.pool.kept_open():
            with case.source.read(Read(case.side)) as rows:
                next(iter(rows.batches))
            assert [case.read()[0].num_rows for _ in range(2)] == [4, 4]

    def test_a_source_that_narrows_applies_the_limit(self, case: SourceCase) -> None:
        table, narrowed = case.read(limit=2)
        assert table.num_rows == (2 if narrowed else 4)

    def test_a_source_that_narrows_applies_columns_and_predicate(self, case: SourceCase) -> None:
        options = {"exclude_columns": ("label", "at"), "custom_predicate": "id = 1 OR id = 3"}
        table, narrowed = case.read(options)
        expected = (["id", "amount"], 2) if narrowed else (ROWS.column_names, 4)
        assert (table.column_names, table.num_rows) == expected

    def test_a_read_may_be_abandoned(self, case: SourceCase) -> None:
        with case.source.read(Read(case.side)) as rows:
            next(iter(rows.batches))
        assert case.read()[0].num_rows == 4

    def test_a_missing_table_is_an_error_and_not_an_empty_one(self, case: SourceCase) -> None:
        side = attrs.evolve(case.side, table=process.Table("no_such_table"), query=None)
        with pytest.raises(DponeError):
            SourceCase(case.source, side).read()
