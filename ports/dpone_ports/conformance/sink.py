"""What every sink must do."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any, Self

import attrs
import pyarrow as pa
import pytest

from dpone.domain.authoring import process
from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import Column, DataType
from dpone.domain.loads.evolution import Changes, evolve
from dpone.domain.loads.plan import KeyFaults, Plan, TargetState
from dpone_ports.arrow import columns_of
from dpone_ports.conformance.source import SourceCase
from dpone_ports.connectors import ConnectorSpec
from dpone_ports.endpoint import Endpoint
from dpone_ports.sink import Sink, Target
from dpone_ports.source import Rows

Row = tuple[Any, ...]

_SCHEMA = pa.schema([("id", pa.int64()), ("version", pa.int32()), ("label", pa.string())])
_REPLACE = Plan("replace")
_MERGE = Plan("merge", ("id",), "version", newest_wins=True)
_APPEND = Plan("append", cursor="version", skip_loaded=True)
_FIRST: list[Row] = [(1, 1, "a"), (2, 1, None)]
_MODES = {"replace": "full_refresh", "append": "incremental_append", "merge": "incremental_merge"}
_EACH_PLAN = pytest.mark.parametrize("plan", [_REPLACE, _MERGE, _APPEND], ids=lambda p: p.action)
_MOMENT = datetime(2026, 3, 29, 2, 30, 0, 123456, UTC)
_AWKWARD = {
    "boolean": pa.array([True, False, None]),
    "integer": pa.array([2**63 - 1, -(2**63), None]),
    "float": pa.array([0.1, 1e300, None]),
    "money": pa.array([Decimal("0.10"), Decimal("-99999999.99"), None], pa.decimal128(10, 2)),
    "wide decimal": pa.array([Decimal("12345678901234567.891"), None], pa.decimal128(20, 3)),
    "text": pa.array(["007", "1.10", "", " 서울 ", None]),
    "date": pa.array([date(2026, 2, 28), date(1969, 12, 31), None]),
    "instant": pa.array([_MOMENT, _MOMENT.replace(microsecond=0), None], pa.timestamp("us", "UTC")),
}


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
        strategy = process.Strategy(connector.strategies[-1], ("id",))
        own = connector.sink(**options)
        side = process.Sink(connector.name, endpoint.name, process.Table(table), strategy, own)
        return cls(spec.sink(endpoint), side, stored, drop, spec, endpoint)

    def needs(self, plan: Plan) -> None:
        """Skip a test of a strategy that the connector does not offer."""
        if self.spec and (mode := _MODES[plan.action]) not in self.spec.connector.strategies:
            pytest.skip(f"the connector does not offer {mode}")

    def read_back(self) -> pa.Table:
        if not (self.spec and self.spec.source and self.endpoint):
            pytest.skip("the connector has no source to read the rows back with")
        return SourceCase.of(self.spec, self.endpoint, self.side.table.name).read()[0]

    def rows(self) -> list[Row]:
        return sorted((tuple(row.values()) for row in self.stored()), key=repr)

    def state(self) -> TargetState:
        with self.sink.open(self.side) as target:
            return target.state()

    def load(
        self, rows: Sequence[Row], plan: Plan, mark: int = 0, schema: pa.Schema = _SCHEMA
    ) -> tuple[int, int]:
        self.needs(plan)
        with self.sink.open(self.side) as target:
            return target.publish(
                plan, staged(target, rows_of(rows, schema), plan), _bookmark(mark)
            )


class SinkContract:
    """Subclass this and provide a `case` fixture: a `SinkCase`."""

    def test_a_new_target_has_no_state(self, case: SinkCase) -> None:
        for state in (case.sink.inspect(case.side), case.state()):
            assert (state.columns, state.has_rows, state.bookmark) == ((), False, None)

    def test_a_replacement_keeps_every_row_and_only_those(self, case: SinkCase) -> None:
        case.load(_FIRST, _REPLACE, 1)
        rows = [(3, 1, ""), (3, 1, ""), (4, None, "NULL"), (5, 1, None), (6, 1, "\\.\n\\N \"'é%")]
        assert case.load(rows, _REPLACE, 2) == (5, 0)
        assert case.rows() == rows
        state = case.sink.inspect(case.side)
        assert (state.has_rows, state.bookmark) == (True, _bookmark(2))

    def test_every_row_of_many_batches_arrives(self, case: SinkCase) -> None:
        rows = [(n, n, f"row {n}") for n in range(2_501)]
        assert case.load(rows, _REPLACE) == (len(rows), 0)
        assert case.rows() == sorted(rows, key=repr)

    @pytest.mark.parametrize("kind", _AWKWARD)
    def test_a_value_arrives_exactly_or_is_refused(self, case: SinkCase, kind: str) -> None:
        values = _AWKWARD[kind].to_pylist()
        schema = pa.schema([("id", pa.int64()), ("value", _AWKWARD[kind].type)])
        try:
            case.load(list(enumerate(values)), _REPLACE, schema=schema)
        except DponeError as error:
            refusal = error.code
        else:
            assert case.read_back().sort_by("id")["value"].to_pylist() == values
            return
        assert refusal in (LoadCode.VALUE_INEXACT, LoadCode.SCHEMA_CHANGE)
        assert not case.state().has_rows

    def test_a_name_stays_text(self, case: SinkCase) -> None:
        name = 'Odd "né" 50% `it\'s`; --'
        case.load([(1, "a")], _REPLACE, schema=pa.schema([("id", pa.int64()), (name, pa.string())]))
        assert list(map(dict, case.stored())) == [{"id": 1, name: "a"}]

    def test_a_merge_leaves_the_newest_row_of_each_key(self, case: SinkCase) -> None:
        case.needs(_MERGE)
        case.load(_FIRST, attrs.evolve(_MERGE, action="replace"))
        batch = [(1, 1, "a"), (2, 2, "b"), (3, 9, "y"), (3, 8, "x"), (3, 9, "y"), (3, None, "w")]
        assert case.load(batch, _MERGE) == (1, 1)
        assert case.load(batch, _MERGE) == (0, 0)
        assert case.rows() == [(1, 1, "a"), (2, 2, "b"), (3, 9, "y")]

    def test_a_key_may_have_several_columns(self, case: SinkCase) -> None:
        case.load(_FIRST, _REPLACE)
        plan = Plan("merge", ("id", "version"), newest_wins=True)
        assert case.load([(1, 2, "b"), (2, 1, "c")], plan) == (1, 1)
        assert case.rows() == [(1, 1, "a"), (1, 2, "b"), (2, 1, "c")]

    def test_an_append_adds_only_what_is_not_there(self, case: SinkCase) -> None:
        case.load([*_FIRST, (9, None, "z")], _REPLACE)
        batch = [(2, 1, None), (2, 1, None), (3, 1, "c"), (9, None, "z")]
        plan = attrs.evolve(_APPEND, since=Decimal(1))
        assert case.load(batch, plan) == (2, 0)
        assert case.load(batch, plan) == (0, 0)
        assert case.rows() == [(1, 1, "a"), *batch]

    def test_a_plain_append_may_repeat_a_batch(self, case: SinkCase) -> None:
        case.load(_FIRST, _REPLACE)
        assert case.load(_FIRST, Plan("append")) == (2, 0)
        assert len(case.rows()) == 4

    def test_null_and_shared_keys_are_counted(self, case: SinkCase) -> None:
        case.needs(_MERGE)
        plan = attrs.evolve(_MERGE, action="replace")
        with case.sink.open(case.side) as target:
            staged(target, rows_of([(None, 1, "a"), (1, 1, "b"), (1, 1, "c"), (2, 1, "d")]), plan)
            assert target.key_faults(plan) == KeyFaults(null=1, shared=1)

    def test_the_highest_value_stays_under_the_ceiling(self, case: SinkCase) -> None:
        with case.sink.open(case.side) as target:
            staged(target, rows_of([(1, 5, "a"), (2, None, "b"), (3, 99, "c")]), _REPLACE)
            found = [
                target.highest(columns_of(_SCHEMA)[1], top)
                for top in (None, Decimal(9), Decimal(1))
            ]
            assert found == [99, 5, None]

    def test_columns_are_added_and_widened_with_the_rows(self, case: SinkCase) -> None:
        case.load(_FIRST, attrs.evolve(_MERGE, action="replace"))
        wider = _SCHEMA.set(1, pa.field("version", pa.int64())).append(
            pa.field("more", pa.string())
        )
        case.load([(2, 2**40, "b", "new")], _MERGE, schema=wider)
        assert case.rows() == [(1, 1, "a", None), (2, 2**40, "b", "new")]

    def test_a_merge_keeps_a_column_that_the_source_lost(self, case: SinkCase) -> None:
        case.load(_FIRST, _REPLACE)
        case.load([(1, 2), (3, 2)], _MERGE, schema=_SCHEMA.remove(2))
        assert case.rows() == [(1, 2, "a"), (2, 1, None), (3, 2, None)]

    def test_the_bookmark_moves_without_rows_too(self, case: SinkCase) -> None:
        case.load(_FIRST, _REPLACE, 1)
        assert case.load([], _MERGE, 2) == (0, 0)
        assert (case.rows(), case.state().bookmark) == (_FIRST, _bookmark(2))

    @_EACH_PLAN
    def test_nothing_shows_unless_it_is_published(self, case: SinkCase, plan: Plan) -> None:
        case.needs(plan)
        case.load(_FIRST, _REPLACE, 1)
        with case.sink.open(case.side) as target:
            staged(target, rows_of([(1, 2, "b"), (3, 2, "c")]), plan)
        assert (case.rows(), case.state().bookmark) == (_FIRST, _bookmark(1))

    @_EACH_PLAN
    def test_a_source_that_breaks_off_changes_nothing(self, case: SinkCase, plan: Plan) -> None:
        def batches() -> Iterator[pa.RecordBatch]:
            yield from rows_of([(1, 2, "b")]).batches
            raise LoadCode.SOURCE_FAILED.error("It broke off.", fix="None.")

        case.needs(plan)
        case.load(_FIRST, _REPLACE, 1)
        with pytest.raises(DponeError, match="It broke off"), case.sink.open(case.side) as target:
            staged(target, Rows(_SCHEMA, batches()), plan)
        assert (case.rows(), case.state().bookmark) == (_FIRST, _bookmark(1))

    @_EACH_PLAN
    def test_rows_are_not_published_without_their_bookmark(
        self, case: SinkCase, plan: Plan
    ) -> None:
        # Half a surrogate pair is text that almost nothing can store.
        _all_or_nothing(case, plan, lambda changes: changes, '{"mark": "\ud800"}')

    @_EACH_PLAN
    def test_the_bookmark_does_not_move_without_its_rows(self, case: SinkCase, plan: Plan) -> None:
        impossible = Column("", DataType("other"), "no such type (")
        _all_or_nothing(case, plan, lambda c: attrs.evolve(c, added=(impossible,)), _bookmark(2))

    def test_a_bookmark_goes_with_its_table(self, case: SinkCase) -> None:
        if case.drop is None:
            pytest.skip("the case has no `drop`")
        case.load(_FIRST, _REPLACE, 1)
        case.drop()
        assert (case.state().columns, case.state().bookmark) == ((), None)

    def test_two_loads_at_once_lose_no_row(self, case: SinkCase) -> None:
        plan, expected = Plan("append"), list(_FIRST)
        case.needs(plan)
        case.load(_FIRST, _REPLACE)

        def rival() -> None:
            with suppress(DponeError):
                case.load([(4, 1, "d")], plan)
                expected.append((4, 1, "d"))

        # One may wait for the other, or be refused.
        thread = threading.Thread(target=rival, daemon=True)
        with suppress(DponeError), case.sink.open(case.side) as target:
            changes = staged(target, rows_of([(3, 1, "c")]), plan)
            thread.start()
            thread.join(0.5)
            target.publish(plan, changes, None)
            expected.append((3, 1, "c"))
        thread.join()
        assert case.rows() == sorted(expected) != _FIRST


def _all_or_nothing(
    case: SinkCase, plan: Plan, spoilt: Callable[[Changes], Changes], bookmark: str
) -> None:
    """Make one step of publishing fail. A sink that manages it all the same must do the rest."""
    case.needs(plan)
    case.load(_FIRST, _REPLACE, 1)
    new: list[Row] = [(3, 2, "c"), (4, 2, "d")]
    rows, mark = [*([] if plan.action == "replace" else _FIRST), *new], bookmark
    try:
        with case.sink.open(case.side) as target:
            target.publish(plan, spoilt(staged(target, rows_of(new), plan)), bookmark)
    except Exception:  # noqa: BLE001 - no real load asks for this, so any failure will do
        rows, mark = _FIRST, _bookmark(1)
    assert ([row[:3] for row in case.rows()], case.state().bookmark) == (rows, mark)


def rows_of(rows: Sequence[Row], schema: pa.Schema = _SCHEMA) -> Rows:
    records = [dict(zip(schema.names, row, strict=True)) for row in rows]
    return Rows(schema, pa.Table.from_pylist(records, schema).to_batches(max(2, len(rows) // 3)))


def staged(target: Target, rows: Rows, plan: Plan) -> Changes:
    changes = evolve(target.state(), target.prepare(rows, plan), plan)
    target.stage(rows, lambda _: None)
    target.settle(plan, changes)
    return changes


def _bookmark(mark: int) -> str:
    return f'{{"mark": {mark}, "text": "it\'s \\u00e9"}}'
