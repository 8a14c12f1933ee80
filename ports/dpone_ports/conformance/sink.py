"""What every sink must do."""

import json
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal

import attrs
import pyarrow as pa
import pytest

from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import Column
from dpone.domain.loads.cursors import Window
from dpone.domain.loads.deduplication import DropSeen, SeenRows
from dpone.domain.loads.plan import KeyFaults, WritePlan
from dpone.domain.loads.writes import Counts, Delete, Insert
from dpone_ports.arrow import columns_of
from dpone_ports.conformance.sink_case import (
    FIRST,
    FIRST_MERGE,
    INSERT,
    KEY,
    MERGE,
    REPLACE,
    SCHEMA,
    UNSTORABLE_COLUMN,
    UNSTORABLE_TEXT,
    Row,
    SinkCase,
    checkpoints,
    rows_of,
)
from dpone_ports.conformance.sink_filters import FiltersContract
from dpone_ports.conformance.sink_writes import WritesContract
from dpone_ports.source import Rows

__all__ = ["SinkCase", "SinkContract"]

_OVERWRITE = WritePlan((Delete(Window("version")), Insert()))
_PLANS = {"replace": REPLACE, "insert": INSERT, "upsert": MERGE, "delete": _OVERWRITE}
_EACH_PLAN = pytest.mark.parametrize("plan", _PLANS.values(), ids=list(_PLANS))
_NEW: list[Row] = [(3, 2, "c"), (4, 2, "d")]
_PATIENCE_SECONDS = 30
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


class SinkContract(WritesContract, FiltersContract):
    """Subclass this and provide a `case` fixture: a `SinkCase`."""

    def test_a_new_target_has_no_state(self, case: SinkCase) -> None:
        for state in (case.sink.inspect(case.side), case.state()):
            assert (state.columns, state.has_rows, state.checkpoints) == ((), False, None)

    def test_every_row_of_many_batches_arrives(self, case: SinkCase) -> None:
        rows = [(n, n, f"row {n}") for n in range(2_501)]
        assert case.load(rows, REPLACE) == Counts(len(rows))
        assert case.rows() == sorted(rows, key=repr)

    @pytest.mark.parametrize("kind", _AWKWARD)
    def test_a_value_arrives_exactly_or_is_refused(self, case: SinkCase, kind: str) -> None:
        values = _AWKWARD[kind].to_pylist()
        schema = pa.schema([("id", pa.int64()), ("value", _AWKWARD[kind].type)])
        try:
            case.load(list(enumerate(values)), REPLACE, schema=schema)
        except DponeError as error:
            refusal = error.code
        else:
            assert case.read_back().sort_by("id")["value"].to_pylist() == values
            return
        assert refusal in (LoadCode.VALUE_INEXACT, LoadCode.SCHEMA_CHANGE)
        assert not case.state().has_rows

    def test_a_name_stays_text(self, case: SinkCase) -> None:
        name = 'Odd "né" 50% `it\'s`; --'
        case.load([(1, "a")], REPLACE, schema=pa.schema([("id", pa.int64()), (name, pa.string())]))
        assert list(map(dict, case.stored())) == [{"id": 1, name: "a"}]

    def test_null_and_shared_keys_are_counted(self, case: SinkCase) -> None:
        rows = rows_of([(None, 1, "a"), (1, 1, "b"), (1, 1, "c"), (2, 1, "d")])
        with case.staged(rows, FIRST_MERGE) as destination:
            assert destination.staging.key_faults() == KeyFaults(null=1, shared=1)

    def test_keys_that_stored_rows_share_are_counted(self, case: SinkCase) -> None:
        case.load([(1, 1, "a"), (1, 2, "b"), (1, 3, "c"), (2, None, ""), (3, None, "")], REPLACE)
        with case.sink.open(case.side) as destination:
            assert list(map(destination.target.count_shared_keys, [KEY, ["version"]])) == [1, 0]

    def test_the_highest_value_stays_under_the_ceiling(self, case: SinkCase) -> None:
        rows = rows_of([(1, 5, "a"), (2, None, "b"), (3, 99, "c"), (4, 2, "d")])
        with case.staged(rows, REPLACE) as destination:
            highest, column = destination.staging.highest, columns_of(SCHEMA)[1]
            found = [highest(column, top) for top in (None, Decimal(5), Decimal(1))]
            assert found == [[99], [5], []]
            assert sorted(highest(column, most=2)) == [5, 99]

    def test_checkpoints_move_without_rows_too(self, case: SinkCase) -> None:
        case.load(FIRST, REPLACE, 1)
        assert case.load([], INSERT, 2) == Counts()
        assert (case.rows(), case.state().checkpoints) == (FIRST, checkpoints(2))

    def test_checkpoints_stay_when_only_rows_change(self, case: SinkCase) -> None:
        case.load(FIRST, REPLACE, 1)
        for plan in (REPLACE, INSERT):
            case.load(_NEW, plan, 1)
            assert case.state().checkpoints == checkpoints(1)

    def test_checkpoints_may_be_long_or_absent(self, case: SinkCase) -> None:
        megabyte = json.dumps({"files": [f"it's {n:07}\\.csv" for n in range(50_000)]})
        for plan, text in [(REPLACE, megabyte), (INSERT, megabyte + " "), (REPLACE, None)]:
            with case.staged(rows_of(FIRST), plan) as destination:
                destination.target.commit(destination.staging.writes(), (), text)
            is_intact = case.state().checkpoints == text  # Spares pytest a very long diff.
            assert is_intact

    def test_checkpoints_go_with_their_table(self, case: SinkCase) -> None:
        if case.drop is None:
            pytest.skip("the case has no `drop`")
        case.load(FIRST, REPLACE, 1)
        case.drop()
        state = case.state()
        assert (state.columns, state.checkpoints) == ((), None)

    @_EACH_PLAN
    def test_nothing_shows_unless_it_is_committed(self, case: SinkCase, plan: WritePlan) -> None:
        case.load(FIRST, REPLACE, 1)
        with case.staged(rows_of([(1, 2, "b"), (3, 2, "c")]), plan) as destination:
            destination.staging.writes()
        assert (case.rows(), case.state().checkpoints) == (FIRST, checkpoints(1))

    @_EACH_PLAN
    def test_a_source_that_breaks_off_changes_nothing(
        self, case: SinkCase, plan: WritePlan
    ) -> None:
        case.load(FIRST, REPLACE, 1)
        _break_off(case, plan)
        assert (case.rows(), case.state().checkpoints) == (FIRST, checkpoints(1))

    @_EACH_PLAN
    def test_rows_are_not_published_without_their_checkpoints(
        self, case: SinkCase, plan: WritePlan
    ) -> None:
        _require_all_or_nothing(case, plan, UNSTORABLE_TEXT)

    @_EACH_PLAN
    def test_checkpoints_do_not_move_without_their_rows(
        self, case: SinkCase, plan: WritePlan
    ) -> None:
        _require_all_or_nothing(case, plan, checkpoints(2), (UNSTORABLE_COLUMN,))

    def test_rows_are_not_seen_unless_they_are_published(self, case: SinkCase) -> None:
        seen = SeenRows("0a1b2c3d", tuple(SCHEMA.names))
        plan = attrs.evolve(INSERT, seen=seen, filters=(DropSeen(),))
        case.load(FIRST, attrs.evolve(REPLACE, seen=attrs.evolve(seen, is_new=True)))
        _try_to_load(case, plan, UNSTORABLE_TEXT)
        case.load(_NEW, plan)
        assert case.rows() == [*FIRST, *_NEW]

    def test_two_loads_of_one_table_lose_no_row(self, case: SinkCase) -> None:
        expected = list(FIRST)
        case.load(FIRST, REPLACE)

        def rival() -> None:
            with suppress(DponeError):
                case.load([(4, 1, "d")], INSERT)
                expected.append((4, 1, "d"))

        # One may wait for the other, or be refused.
        thread = threading.Thread(target=rival, daemon=True)
        with suppress(DponeError), case.staged(rows_of([(3, 1, "c")]), INSERT) as destination:
            thread.start()
            thread.join(0.5)
            destination.target.commit(destination.staging.writes(), (), None)
            expected.append((3, 1, "c"))
        thread.join()
        assert case.rows() == sorted(expected) != FIRST

    def test_as_many_tables_can_be_open_as_the_sink_says(self, case: SinkCase) -> None:
        limit = case.sink.concurrent_loads
        assert limit is None or limit >= 1
        cases = [case, case.sibling("second_"), case.sibling("third_")][:limit]
        all_staged = threading.Barrier(len(cases), timeout=_PATIENCE_SECONDS)

        def load(nth: int) -> None:
            with cases[nth].staged(rows_of(FIRST), REPLACE) as destination:
                all_staged.wait()
                destination.target.commit(destination.staging.writes(), (), checkpoints(nth))

        with ThreadPoolExecutor(len(cases)) as threads:
            list(threads.map(load, range(len(cases))))
        assert case.rows() == FIRST
        for nth, each in enumerate(cases):
            assert each.state().checkpoints == checkpoints(nth)

    def test_a_connection_that_is_kept_open_serves_later_loads(self, case: SinkCase) -> None:
        assert case.endpoint, "make the case with `SinkCase.of`"
        other = case.sibling("second_")
        with case.endpoint.pool.kept_open():
            case.load(FIRST, REPLACE, 1)
            other.load(_NEW, REPLACE, 2)
            with case.staged(rows_of(_NEW), REPLACE):
                pass  # A load may end without a commit and without an error.
            case.load(_NEW[:1], INSERT, 3)
            _break_off(case, INSERT)
            case.load(_NEW[1:], INSERT, 4)
        assert (case.rows(), case.state().checkpoints) == ([*FIRST, *_NEW], checkpoints(4))
        assert other.state().checkpoints == checkpoints(2)


def _break_off(case: SinkCase, plan: WritePlan) -> None:
    def batches() -> Iterator[pa.RecordBatch]:
        yield from rows_of([(1, 2, "b")]).batches
        raise LoadCode.SOURCE_FAILED.error("It broke off.", fix="None.")

    with (
        pytest.raises(DponeError, match="It broke off"),
        case.staged(Rows(SCHEMA, batches()), plan),
    ):
        pass


def _try_to_load(
    case: SinkCase, plan: WritePlan, text: str, added: tuple[Column, ...] = ()
) -> bool:
    try:
        with case.staged(rows_of(_NEW), plan, added=added) as destination:
            destination.target.commit(destination.staging.writes(), (), text)
    except Exception:  # noqa: BLE001 - no real load asks for this, so any failure will do
        return False
    return True


def _require_all_or_nothing(
    case: SinkCase, plan: WritePlan, text: str, added: tuple[Column, ...] = ()
) -> None:
    """One step of the commit should fail. A sink that manages it must do the rest too."""
    case.load(FIRST, REPLACE, 1)
    expected = (FIRST, checkpoints(1))
    if _try_to_load(case, plan, text, added):
        expected = (_NEW if plan in (REPLACE, _OVERWRITE) else [*FIRST, *_NEW], text)
    assert ([row[:3] for row in case.rows()], case.state().checkpoints) == expected
