"""Loads from a table converge on what the strategy means over all that was delivered."""

import pytest

from tests.loads.conftest import SINKS
from tests.loads.feeds import APPEND, MERGE, TableFeed
from tests.loads.outside import correct_held_rows, empty_table

every_sink = pytest.mark.parametrize("kind", SINKS)


@pytest.fixture
def table(house, system):
    def make(columns, kind="duckdb"):
        source = system("duckdb")
        return TableFeed(house, source if kind == "duckdb" else system(kind), source, columns)

    return make


class TestAppend:
    @pytest.mark.parametrize(
        ("declared", "key"),
        [("", ()), ("", "id"), ("PRIMARY KEY", ())],
        ids=["keyless", "unique_key", "primary key"],
    )
    def test_an_edit_on_the_same_day_is_a_new_version(self, table, declared, key):
        feed = table(f"id INT {declared}, status TEXT, day DATE")
        feed.define(APPEND, key, cursor="day")
        feed.load("1, 'new', '2024-01-01'")
        feed.source.sql("UPDATE s SET status = 'paid'")
        feed.load()
        feed.load()
        assert feed.target("status") == ["new", "paid"]

    @pytest.mark.parametrize("together", [True, False], ids=["with the column", "a load later"])
    def test_a_row_that_differs_only_in_a_new_column_is_kept(self, table, together):
        feed = table("item TEXT, day DATE")
        feed.define(APPEND, cursor="day")
        feed.load("'tea', '2024-01-01'")
        feed.source.sql("ALTER TABLE s ADD COLUMN store TEXT")
        if not together:
            feed.load()
        feed.load("'tea', '2024-01-01', 'north'")
        feed.source.sql("DELETE FROM s")
        feed.load("'tea', '2024-01-01', 'south'")
        assert feed.target("item, store") == [("tea", "north"), ("tea", "south"), ("tea", None)]

    def test_how_the_server_prints_bytes_doubles_no_row(self, table):
        feed = table("id INT, data BLOB", "postgres")
        feed.define(APPEND, cursor="id")
        feed.load("1, 'ab'")
        ((database,),) = feed.sink.sql("SELECT current_database()")
        feed.sink.sql(f'ALTER DATABASE "{database}" SET bytea_output = escape')
        feed.load()
        assert feed.target() == [1]

    @every_sink
    def test_a_backfilled_column_doubles_no_row_and_hides_none(self, table, kind):
        feed = table("item TEXT, day DATE", kind)
        feed.define(APPEND, cursor="day")
        feed.load("'tea', '2024-01-01'")
        feed.source.sql("ALTER TABLE s ADD COLUMN store TEXT DEFAULT 'north'")
        feed.load()
        feed.load()
        assert feed.target("item, store") == [("tea", None)]
        feed.load("'tea', '2024-01-01', 'south'")
        assert feed.target("item, store") == [("tea", "south"), ("tea", None)]

    @pytest.mark.parametrize(
        ("kind", "key"), [*((kind, ()) for kind in SINKS), ("duckdb", "id")], ids=str
    )
    def test_two_processes_keep_their_rows_apart(self, house, table, kind, key):
        eu = table("id INT PRIMARY KEY, region TEXT", kind)
        us = TableFeed(house, eu.sink, eu.source, eu.columns, "us")
        eu.define(APPEND, key, cursor="id", allow_non_empty=True)
        us.define(APPEND, key, cursor="id", allow_non_empty=True, name="us")
        eu.deliver("1, 'eu'", "2, 'both'")
        us.deliver("1, 'us'", "2, 'both'")
        for process in ("t", "us", "t", "us"):
            house.load(process)
        assert eu.target("id, region") == [(1, "eu"), (1, "us"), (2, "both"), (2, "both")]

    def test_a_full_refresh_makes_the_other_process_reload(self, house, table):
        eu = table("id INT")
        us = TableFeed(house, eu.sink, eu.source, eu.columns, "us")
        eu.define(APPEND, cursor="id")
        us.define(APPEND, cursor="id", allow_non_empty=True, name="us")
        eu.load("1")
        us.deliver("1", "900", "1800")
        house.load("us")
        eu.load("2")
        assert eu.target() == [1, 1, 2, 900, 1800]
        house.load("t", "--full-refresh")
        assert eu.target() == [1, 2]
        house.load("us")
        assert eu.target() == [1, 1, 2, 900, 1800]


class TestMerge:
    def test_a_null_cursor_loses_at_every_run(self, table):
        feed = table("id INT, status TEXT, changed TIMESTAMP")
        feed.define(MERGE, "id", cursor="changed")
        feed.deliver("1, 'new', NULL", "1, 'paid', '2024-01-01'", "2, 'new', '2024-01-02'")
        for _ in range(2):
            feed.load()
            assert feed.target("id, status") == [(1, "paid"), (2, "new")]

    @pytest.mark.parametrize("older", ["'2024-01-01 10:00'", "NULL"])
    @pytest.mark.parametrize(
        ("declared", "status"), [("", "paid"), ("PRIMARY KEY", "new"), ("UNIQUE NOT NULL", "new")]
    )
    def test_only_a_table_with_that_key_can_go_backward(self, table, declared, status, older):
        feed = table(f"id INT {declared}, status TEXT, changed TIMESTAMP")
        feed.define(MERGE, "id", cursor="changed")
        feed.load("1, 'paid', '2024-01-01 10:30'")
        feed.source.sql(f"UPDATE s SET status = 'new', changed = {older}")
        feed.load()
        assert feed.target("status") == [status]


class TestChangeOfStrategy:
    @every_sink
    def test_a_merge_into_a_doubled_key_is_refused(self, house, table, kind):
        feed = table("id INT, version INT", kind)
        feed.define(APPEND, cursor="version")
        feed.load("1, 1", "1, 2")
        feed.define(MERGE, "id", cursor="version")
        feed.deliver("1, 3", "2, 3")
        assert (house.json("run", "t").exit, feed.target("id, version")) == (4, [(1, 1), (1, 2)])
        house.load("t", "--full-refresh")
        assert feed.target("id, version") == [(1, 3), (2, 3)]

    def test_otherwise_it_carries_on_in_both_directions(self, table):
        feed = table("id INT, version INT")
        feed.define(APPEND, cursor="version")
        feed.load("1, 1", "2, 1")
        feed.define(MERGE, "id", cursor="version")
        feed.source.sql("DELETE FROM s WHERE id = 1")
        feed.load("1, 2", "3, 2")
        assert feed.target("id, version") == [(1, 2), (2, 1), (3, 2)]
        feed.define(APPEND, cursor="version")
        feed.load("1, 3")
        assert feed.target("id, version") == [(1, 2), (1, 3), (2, 1), (3, 2)]


@pytest.mark.parametrize(
    ("kind", "mode", "key"),
    [*((kind, APPEND, ()) for kind in SINKS), ("duckdb", MERGE, "id")],
    ids=str,
)
def test_an_emptied_target_is_reloaded_after_a_replay(house, table, kind, mode, key):
    feed = table("id INT, n INT, day DATE", kind)
    feed.define(mode, key, cursor="day", gated=True)
    feed.load("1, 0, '2024-01-01'", "2, 0, '2024-02-01'", "3, -1, '2024-02-01'")
    empty_table(feed.sink, "t")
    correct_held_rows(feed.sink, "id = 3")
    assert house.json("quarantine", "replay", "t").exit == 0
    feed.load()
    assert feed.target() == [1, 2, 3]


class TestRefusedFullRefresh:
    @pytest.mark.parametrize("row", ["3, -1", "NULL, 0"], ids=["no sound row", "NULL key"])
    def test_by_the_load_leaves_the_quarantine(self, house, table, row):
        feed = table("id INT, n INT")
        feed.define(MERGE, "id", cursor="id", gated=True)
        feed.load("1, 0", "2, -1")
        feed.source.sql("DELETE FROM s")
        feed.deliver(row)
        assert house.json("run", "t", "--full-refresh").exit == 1
        assert (feed.target(), feed.held()) == ([1], [2])

    @pytest.mark.parametrize(
        ("kind", "setup"),
        [
            ("duckdb", "CREATE TABLE t (id INT, n INT CHECK (n < 100))"),
            ("postgres", "CREATE TABLE t (id INT, n INT CHECK (n < 100))"),
            (
                "postgres",
                "CREATE TABLE t (id INT PRIMARY KEY, n INT); "
                "CREATE TABLE child (id INT REFERENCES t ON DELETE CASCADE)",
            ),
            (
                "clickhouse",
                "CREATE TABLE t (id INT, n INT, CONSTRAINT small CHECK n < 100) "
                "ENGINE = MergeTree ORDER BY id",
            ),
        ],
        ids=["duckdb", "postgres", "postgres, cascade", "clickhouse"],
    )
    def test_by_the_target_leaves_the_quarantine(self, house, table, kind, setup):
        feed = table("id INT, n INT", kind)
        feed.sink.sql(setup)
        feed.define(MERGE, "id", cursor="id", gated=True)
        feed.load("1, 0", "2, -1")
        feed.source.sql("UPDATE s SET n = 100 WHERE id = 2")
        assert house.json("run", "t", "--full-refresh").exit == 1
        assert (feed.target(), feed.held()) == ([1], [2])
