"""What each write must do to a table. `SinkContract` includes these tests."""

from decimal import Decimal

import attrs
import pyarrow as pa
import pytest

from dpone.domain.loads.cursors import Window
from dpone.domain.loads.deduplication import Versions
from dpone.domain.loads.plan import WritePlan
from dpone.domain.loads.writes import Counts, Delete, Insert, MissingKeys, StagedKeys, Upsert, Write
from dpone_ports.conformance.sink_case import (
    FIRST,
    FIRST_MERGE,
    INSERT,
    KEY,
    MERGE,
    REPLACE,
    SCHEMA,
    Row,
    SinkCase,
    checkpoints,
)

_OLD: list[Row] = [(1, 1, "a"), (2, 2, "b"), (3, 3, "c"), (4, None, "d")]
_NEW: list[Row] = [(2, 2, "new"), (5, 2, "new")]
# Each delete, and the ids that it leaves of `_OLD` when `_NEW` is staged.
_DELETES = {
    "window": (Delete(Window("version", Decimal(2), Decimal(3))), [1, 3, 4]),
    "staged keys": (Delete(StagedKeys(KEY)), [1, 3, 4]),
    "missing keys": (Delete(MissingKeys(KEY)), [2]),
}
_AFTER_DELETE: dict[str, tuple[Write, ...]] = {
    "nothing": (),
    "insert": (Insert(),),
    "upsert": (Upsert(KEY),),
}


class WritesContract:
    def test_a_replacement_keeps_every_row_and_only_those(self, case: SinkCase) -> None:
        case.load(FIRST, REPLACE, 1)
        rows = [(3, 1, ""), (3, 1, ""), (4, None, "NULL"), (5, 1, None), (6, 1, "\\.\n\\N \"'é%")]
        assert case.load(rows, REPLACE, 2) == Counts(5)
        assert case.rows() == rows
        state = case.sink.inspect(case.side)
        assert (state.has_rows, state.checkpoints) == (True, checkpoints(2))
        assert case.load([], REPLACE) == Counts()
        assert case.rows() == []

    def test_an_insert_may_repeat_a_batch(self, case: SinkCase) -> None:
        case.load(FIRST, REPLACE)
        assert case.load(FIRST, INSERT) == Counts(2)
        assert case.rows() == sorted(FIRST * 2)

    def test_an_upsert_leaves_the_newest_row_of_each_key(self, case: SinkCase) -> None:
        case.needs(MERGE)
        case.load(FIRST, FIRST_MERGE)
        batch = [(1, 1, "a"), (2, 2, "b"), (3, 9, "y"), (3, 8, "x"), (3, 9, "y"), (3, None, "w")]
        assert case.load(batch, MERGE) == Counts(1, 1)
        assert case.load(batch, MERGE) == Counts()
        assert case.rows() == [(1, 1, "a"), (2, 2, "b"), (3, 9, "y")]

    def test_the_window_of_an_upsert_is_only_a_hint(self, case: SinkCase) -> None:
        plan = WritePlan((Upsert(KEY, Window("version", Decimal(2))),), KEY)
        case.load(_OLD, FIRST_MERGE)
        batch = [(1, 2, "a"), (2, 2, "other"), (3, 3, "c"), (4, None, "other"), (5, 9, "e")]
        assert case.load(batch, plan) == Counts(1, 3)
        assert case.rows() == batch

    def test_a_key_may_have_several_columns(self, case: SinkCase) -> None:
        case.load(FIRST, REPLACE)
        key = ("id", "version")
        plan = WritePlan((Upsert(key),), key, unique=True, versions=Versions(key))
        assert case.load([(1, 2, "b"), (2, 1, "c")], plan) == Counts(1, 1)
        assert case.rows() == [(1, 1, "a"), (1, 2, "b"), (2, 1, "c")]

    def test_columns_are_added_and_widened_with_the_rows(self, case: SinkCase) -> None:
        case.load(FIRST, FIRST_MERGE)
        wider = SCHEMA.set(1, pa.field("version", pa.int64())).append(pa.field("more", pa.string()))
        case.load([(2, 2**40, "b", "new")], MERGE, schema=wider)
        assert case.rows() == [(1, 1, "a", None), (2, 2**40, "b", "new")]

    def test_an_upsert_keeps_a_column_that_the_source_lost(self, case: SinkCase) -> None:
        case.load(FIRST, REPLACE)
        case.load([(1, 2), (3, 2)], MERGE, schema=SCHEMA.remove(2))
        assert case.rows() == [(1, 2, "a"), (2, 1, None), (3, 2, None)]

    def test_a_rebuild_may_drop_and_retype_columns(self, case: SinkCase) -> None:
        case.load(FIRST, REPLACE)
        schema = pa.schema([("id", pa.int64()), ("version", pa.string())])
        case.load([(1, "one")], attrs.evolve(REPLACE, rebuild=True), schema=schema)
        assert list(map(dict, case.stored())) == [{"id": 1, "version": "one"}]

    @pytest.mark.parametrize("then", _AFTER_DELETE)
    @pytest.mark.parametrize("which", _DELETES)
    def test_a_delete_removes_its_rows_before_any_other_write(
        self, case: SinkCase, which: str, then: str
    ) -> None:
        delete, left = _DELETES[which]
        other = _AFTER_DELETE[then]
        plan = WritePlan((delete, *other), KEY)
        case.needs(plan)
        case.load(_OLD, FIRST_MERGE)
        updated = int(then == "upsert" and 2 in left)
        kept = [row for row in _OLD if row[0] in left and not (updated and row[0] == 2)]
        added = _NEW if other else []
        assert case.load(_NEW, plan, 1) == Counts(len(added) - updated, updated, 4 - len(left))
        assert case.rows() == sorted([*kept, *added], key=repr)
        assert case.sink.inspect(case.side).checkpoints == checkpoints(1)

    def test_a_delete_needs_no_staged_rows(self, case: SinkCase) -> None:
        case.load(_OLD, REPLACE)
        for delete, deleted, left in [
            (Delete(StagedKeys(KEY)), 0, _OLD),
            (Delete(Window("version", Decimal(3))), 2, _OLD[:2]),  # With no end, it holds NULL.
            (Delete(MissingKeys(KEY)), 2, []),
        ]:
            assert case.load([], WritePlan((delete, Insert()))) == Counts(deleted=deleted)
            assert case.rows() == left

    def test_a_delete_matches_whole_keys_and_never_null(self, case: SinkCase) -> None:
        key, staged = ("id", "version"), [(1, 1, "x"), (2, 3, "x"), (3, 2, "x"), (4, None, "x")]
        for delete, left in [
            (Delete(StagedKeys(key)), _OLD[1:]),
            (Delete(MissingKeys(key)), _OLD[:1]),
        ]:
            case.load(_OLD, REPLACE)
            case.load(staged, WritePlan((delete,)))
            assert case.rows() == left
