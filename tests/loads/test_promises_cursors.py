"""A cursor never passes rows that are still to come."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.loads.feeds import APPEND, MERGE, TableFeed
from tests.loads.outside import correct_held_rows

STRATEGIES = pytest.mark.parametrize(
    ("mode", "key"), [(APPEND, ()), (MERGE, "id")], ids=["append", "merge"]
)


def from_now(**offset):
    return f"'{datetime.now(UTC) + timedelta(**offset):%F %T}+00'"


@pytest.fixture
def table(house, system):
    def make(columns, kind="duckdb"):
        database = system(kind)
        return TableFeed(house, database, database, columns)

    return make


class TestNumbers:
    @STRATEGIES
    def test_a_held_huge_number(self, table, mode, key):
        feed = table("id BIGINT, n INT")
        feed.define(mode, key, cursor="id", gated=True)
        feed.load("1, 0", "99999999, -1")
        feed.load("2, 0", "3, 0")
        assert (feed.target(), feed.held()) == ([1, 2, 3], [99999999])

    def test_a_held_number_that_is_not_huge_even_once_it_is_replayed(self, house, table):
        feed = table("id BIGINT, n INT")
        feed.define(APPEND, cursor="id", gated=True)
        feed.load("1, 0", "1500, -1")
        correct_held_rows(feed.sink, "id = 1500")
        assert house.json("quarantine", "replay", "t").exit == 0
        feed.load()
        feed.load("2, 0")
        assert (feed.target(), feed.held()) == ([1, 2, 1500], [])

    def test_a_first_load_whose_every_row_is_held(self, table):
        feed = table("id BIGINT, n INT")
        feed.define(APPEND, cursor="id", gated=True)
        feed.load("5000, -1")
        feed.load("1, 0")
        assert (feed.target(), feed.held()) == ([1], [5000])

    @pytest.mark.parametrize("first", [True, False], ids=["in the first load", "later"])
    def test_an_isolated_huge_number_that_is_published(self, table, first):
        feed = table("id BIGINT")
        feed.define(APPEND, cursor="id")
        feed.deliver("1", "2")
        if not first:
            feed.load()
        feed.load("99999999")
        feed.load()
        feed.load("3", "4")
        assert feed.target() == [1, 2, 3, 4, 99999999]


class TestTimes:
    @pytest.mark.parametrize(
        ("kind", "type_", "hours"),
        [
            ("duckdb", "TIMESTAMP", 9),
            ("duckdb", "TIMESTAMP", 3),
            ("duckdb", "TIMESTAMP", 24 * 365 * 170),
            ("duckdb", "TIMESTAMPTZ", 9),
            ("duckdb", "DATE", 72),
            ("postgres", "TIMESTAMP", 9),
            ("postgres", "TIMESTAMPTZ", 9),
        ],
    )
    def test_a_time_ahead_of_the_clock(self, table, kind, type_, hours):
        feed = table(f"id INT, changed {type_}", kind)
        if kind == "postgres":  # The server's own zone is nine hours ahead.
            database = feed.source.entry["connection"]["database"]
            feed.source.sql(f"ALTER DATABASE {database} SET timezone = 'UTC'")
        feed.define(APPEND, cursor="changed")
        feed.load(f"1, {from_now(minutes=-5)}", f"2, {from_now(hours=hours)}")
        feed.load(f"3, {from_now()}")
        assert feed.target() == [1, 2, 3]

    def test_a_held_time_in_the_past(self, table):
        feed = table("id INT, changed TIMESTAMP, n INT")
        feed.define(MERGE, "id", cursor="changed", gated=True)
        feed.load("1, '2024-01-01', 0", "2, '2024-10-01', -1")
        feed.load("3, '2024-01-02', 0")
        assert (feed.target(), feed.held()) == ([1, 3], [2])
