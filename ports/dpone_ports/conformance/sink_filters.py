"""How staged rows are left out, and what is recorded for that. `SinkContract` includes these."""

from decimal import Decimal
from typing import Any

import attrs
import pyarrow as pa

from dpone.domain.loads.columns import ORIGIN
from dpone.domain.loads.cursors import Window
from dpone.domain.loads.deduplication import (
    DropLoaded,
    DropOutdated,
    DropRepeats,
    DropSeen,
    KeyOrigins,
    SeenRows,
    Versions,
)
from dpone.domain.loads.plan import WritePlan
from dpone.domain.loads.writes import Counts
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
)

_WITH_ORIGIN = SCHEMA.append(pa.field(ORIGIN, pa.string()))
_ID = "0a1b2c3d"


class FiltersContract:
    def test_of_repeated_rows_one_stays(self, case: SinkCase) -> None:
        rows: list[Row] = [(1, 1, "A"), (1, 1, "a "), (1, 1, "a"), (2, None, None)]
        assert case.load(rows * 2, attrs.evolve(REPLACE, filters=(DropRepeats(),))) == Counts(4)
        assert case.rows() == rows

    def test_rows_that_the_target_has_are_left_out(self, case: SinkCase) -> None:
        case.load([*FIRST, (9, None, "z")], REPLACE)
        batch = [(2, 1, None), (2, 1, None), (3, 1, "c"), (9, None, "z")]
        plan = attrs.evolve(INSERT, filters=(DropLoaded(Window("version", Decimal(1))),))
        assert case.load(batch, plan) == Counts(2)
        assert case.load(batch, plan) == Counts()
        assert case.rows() == [(1, 1, "a"), *batch]

    def test_a_late_column_is_not_compared_with_the_target(self, case: SinkCase) -> None:
        case.load(FIRST, REPLACE)
        plan = attrs.evolve(INSERT, filters=(DropLoaded(late_columns=("label",)),))
        case.load([(2, 1, "filled in"), (3, 1, "c")], plan)
        assert case.rows() == [*FIRST, (3, 1, "c")]

    def test_an_outdated_row_is_left_out(self, case: SinkCase) -> None:
        old: list[Row] = [(1, 5, "old"), (2, 5, "old"), (3, 5, "old"), (4, None, "old")]
        new: list[Row] = [(1, 4, "new"), (2, None, "new"), (3, 5, "new"), (4, 1, "new")]
        for target_wins_ties, kept in [(False, 2), (True, 3)]:
            step = DropOutdated(KEY, "version", target_wins_ties)
            case.load(old, FIRST_MERGE)
            case.load([*new, (5, None, "new")], attrs.evolve(MERGE, filters=(step,)))
            assert case.rows() == [*old[:kept], *new[kept:], (5, None, "new")]

    def test_seen_rows_are_left_out_and_equal_ones_counted(self, case: SinkCase) -> None:
        case.load([*FIRST, FIRST[1]], _recording(REPLACE))
        assert case.state().seen_tables == {_ID}
        batch = [FIRST[0], *[FIRST[1]] * 3, (3, 1, "c")]
        assert case.load(batch, _recording(INSERT)) == Counts(2)
        assert case.load(batch, _recording(INSERT)) == Counts()
        assert case.rows() == batch

    def test_each_record_of_seen_rows_is_separate(self, case: SinkCase) -> None:
        case.load(FIRST, _recording(REPLACE))
        other = SeenRows("ffffffff", tuple(SCHEMA.names), is_new=True)
        case.load([(3, 1, "c")], attrs.evolve(INSERT, seen=other))
        assert case.load([*FIRST, (3, 1, "c")], _recording(INSERT)) == Counts(1)
        assert case.state().seen_tables == {_ID, other.id}

    def test_a_new_record_forgets_what_was_seen(self, case: SinkCase) -> None:
        case.load(FIRST, _recording(REPLACE))
        case.load(FIRST[:1], _recording(REPLACE))
        case.load(FIRST, _recording(INSERT))
        assert case.rows() == FIRST

    def test_rows_that_may_be_read_again_stay_seen(self, case: SinkCase) -> None:
        rows: list[Row] = [(1, 1, "a"), (2, 2, "b"), (3, 3, "c"), (4, None, "d")]
        case.load(rows, _recording(REPLACE, cursor="version"), seen_since=Decimal(2))
        plan = _recording(INSERT, cursor="version")
        assert case.load(rows[1:], plan, seen_since=Decimal(3)) == Counts()
        assert case.load(rows[2:], plan, seen_since=Decimal(3)) == Counts()

    def test_a_row_stays_seen_when_it_gains_a_column(self, case: SinkCase) -> None:
        case.load([(1, 1)], _recording(REPLACE, columns=("id", "version")), schema=SCHEMA.remove(2))
        case.load([(1, 1, "filled in"), (2, 1, "b")], _recording(INSERT))
        assert case.rows() == [(1, 1, None), (2, 1, "b")]

    def test_rows_are_seen_by_origin_which_is_not_published(self, case: SinkCase) -> None:
        case.load([(1, 1, "a", "one")], _recording(REPLACE, by_origin=True), schema=_WITH_ORIGIN)
        batch = [(1, 1, "a", "one"), (1, 1, "a", "two"), (2, 1, "b", "one")]
        case.load(batch, _recording(INSERT, by_origin=True), schema=_WITH_ORIGIN)
        assert case.rows() == [(1, 1, "a"), (1, 1, "a"), (2, 1, "b")]
        assert [column.name for column in case.state().columns] == SCHEMA.names

    def test_the_later_origin_wins_a_tie_and_is_not_published(self, case: SinkCase) -> None:
        versions = Versions(KEY, ("version", ORIGIN))
        first = attrs.evolve(FIRST_MERGE, versions=versions, origins=KeyOrigins(_ID, KEY, True))
        later = attrs.evolve(
            MERGE,
            versions=versions,
            origins=KeyOrigins(_ID, KEY),
            filters=(DropOutdated(KEY, "version"),),
        )
        for plan, given in [
            (first, [(1, 1, "a"), (1, 1, "m"), (2, 1, "m"), (3, 1, "m"), (4, 1, "m")]),
            (later, [(1, 1, "b"), (2, 1, "z"), (3, 2, "b")]),
            (later, [(2, 1, "y"), (3, 2, "c")]),
        ]:  # Each row's label is also its origin.
            case.load([(*row, row[2]) for row in given], plan, schema=_WITH_ORIGIN)
        assert case.rows() == [(1, 1, "m"), (2, 1, "z"), (3, 2, "c"), (4, 1, "m")]
        assert case.state().seen_tables == {_ID}


def _recording(plan: WritePlan, **settings: Any) -> WritePlan:
    """A replacement starts the record of seen rows. Any other plan leaves out what is in it."""
    seen = attrs.evolve(SeenRows(_ID, tuple(SCHEMA.names), is_new=plan.replaces), **settings)
    return attrs.evolve(plan, seen=seen, filters=() if plan.replaces else (DropSeen(),))
