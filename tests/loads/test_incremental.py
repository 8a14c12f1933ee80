"""Strategies and cursors, in every sink."""

import subprocess
import time

import pytest

from dpone_adapters.sql.analysis import normalised
from tests.loads.systems import System
from tests.loads.warehouse import from_sql
from tests.support import DPONE

MODES = ("incremental_merge", "incremental_append")


class Feed:
    """A DuckDB table `t`, and a pipeline `it` that loads it."""

    def __init__(
        self, house, sink, mode, key=None, columns="id int, changed timestamp, v text", **options
    ):
        self.house, self.sink = house, sink
        house.sql(f"CREATE TABLE t ({columns})")
        self.into = sink.sink("target", mode, key or (["id"] if mode == MODES[0] else []))
        self.define(**options)

    def define(self, **options):
        options = {"incremental_column": "changed", **options}
        source = {"type": "duckdb", "connection_ref": "warehouse", "table": {"name": "t"}}
        self.house.define("it", {**source, "options": options}, self.into)

    def add(self, *rows):
        values = (
            f"({id_}, {f'{DAY} {at}'!r}, {v!r})" if at else f"({id_}, NULL, {v!r})"
            for id_, at, v in rows
        )
        self.house.sql(f"INSERT INTO t BY POSITION VALUES {', '.join(values)}")

    def load(self, *flags):
        done = self.house.load("it", *flags)
        return done["rows_read"], done["rows_inserted"], done["rows_updated"]

    def attempt(self, *flags):
        return self.house.json("run", "it", *flags)

    def rows(self, columns="id, v"):
        return self.sink.rows("target", columns)


DAY = "2026-01-15"


@pytest.mark.parametrize("mode", MODES)
def test_ties_null_cursors_and_late_commits_arrive_once(house, sink, mode):
    feed = Feed(house, sink, mode)
    feed.add((0, "01:00", "old"), (1, "08:00", "a"))
    assert feed.load() == (2, 2, 0)
    feed.add((2, "08:00", "tie"), (3, None, "null"), (4, "07:10", "late"))
    assert feed.load() == (4, 3, 0)
    assert feed.load() == (4, 0, 0)
    assert feed.rows() == [(0, "old"), (1, "a"), (2, "tie"), (3, "null"), (4, "late")]
    assert sink.leftovers(house.root.parent) == []


def test_a_merge_takes_the_newest_and_leaves_one_row_for_each_key(house, sink):
    feed = Feed(house, sink, MODES[0])
    feed.add((3, "07:00", "w"))
    feed.load()
    feed.add((3, "09:00", "y"), (3, "08:00", "x"))
    assert feed.load() == (3, 0, 1)
    assert feed.rows() == [(3, "y")]


@pytest.mark.parametrize(
    ("rows", "words"),
    [([("NULL", "09:00", "b")], "is NULL in 1 row"), ([(1, "08:00", "b")], "share a key")],
)
def test_a_bad_key_is_refused_and_nothing_moves(house, sink, rows, words):
    feed = Feed(house, sink, MODES[0])
    feed.add((1, "08:00", "a"))
    feed.load()
    feed.add((2, "23:00", "c"), *rows)
    error = feed.attempt().error
    assert (error["code"], words in error["message"]) == ("DPONE_LOAD_KEY_INVALID", True)
    house.sql("DELETE FROM t WHERE v <> 'a'")
    assert feed.load() == (1, 0, 0)
    assert feed.rows() == [(1, "a")]


@pytest.mark.parametrize("mode", MODES)
def test_a_new_column_is_added_and_history_stays(house, sink, mode):
    feed = Feed(house, sink, mode)
    feed.add((1, "01:00", "gone"), (2, "08:00", "b"))
    feed.load()
    house.sql(
        "DELETE FROM t WHERE id = 1; ALTER TABLE t ADD n int DEFAULT 7; ALTER TABLE t ALTER id TYPE bigint"
    )
    house.sql(f"INSERT INTO t VALUES ({2**40}, '{DAY} 08:30', 'c', 8)")
    done = house.load("it")
    assert (done["columns_added"], done["columns_altered"]) == (["n"], ["id"])
    assert feed.load() == (2, 0, 0)
    assert feed.rows("id, n") == [(1, None), (2**40, 8), (2, 7 if mode == MODES[0] else None)]


def test_a_lossy_change_is_refused_by_name(house, sink):
    feed = Feed(house, sink, MODES[0], columns="id int, changed timestamp, v int")
    feed.add((1, "08:00", 1))
    feed.load()
    house.sql("ALTER TABLE t ALTER v TYPE text")
    result = feed.attempt()
    assert (result.exit, result.codes) == (4, ["DPONE_LOAD_SCHEMA_CHANGE"])
    assert "`v`" in result.error["message"]
    feed.load("--full-refresh")
    assert feed.rows() == [(1, "1")]


def test_a_changed_predicate_reloads_a_merge(house, sink):
    feed = Feed(house, sink, MODES[0], custom_predicate="id > 1")
    feed.add((1, "01:00", "a"), (2, "08:00", "b"))
    feed.load()
    feed.define()
    assert [each["code"] for each in feed.attempt().json["warnings"]] == ["DPONE_LOAD_RELOADED"]
    assert feed.rows() == [(1, "a"), (2, "b")]


def test_a_changed_predicate_stops_an_append(house, sink):
    feed = Feed(house, sink, MODES[1], custom_predicate="id > 1")
    feed.add((1, "01:00", "a"), (2, "08:00", "b"))
    feed.load()
    feed.define()
    result = feed.attempt()
    assert (result.exit, "--full-refresh" in result.error["fix"]) == (4, True)
    assert feed.load("--full-refresh") == (2, 2, 0)
    assert feed.load() == (1, 0, 0)


def test_comments_and_layout_keep_a_cursor_and_a_text_does_not(house, system):
    feed = Feed(house, system("duckdb"), MODES[1])
    feed.add((1, "01:00", "a"), (2, "08:00", "b"))

    def define(query, predicate):
        source = from_sql(query, incremental_column="changed", custom_predicate=predicate)
        house.define("it", source, feed.into)

    define("SELECT id, changed, 'a b' AS v FROM t -- old", "id>0")
    feed.load()
    define("/* New. */ SELECT id ,changed, 'a b' AS v\nFROM t;", "id > 0 -- all")
    assert house.json("check", "it", "--live").exit == 0
    assert feed.load() == (1, 0, 0)
    define("SELECT id, changed, 'a  b' AS v FROM t", "id > 0")
    assert feed.attempt().codes == ["DPONE_LOAD_FULL_REFRESH_REQUIRED"]


@pytest.mark.parametrize("mark", ["!", "M!"])
def test_a_comment_that_the_engine_runs_is_part_of_the_definition(mark):
    queries = (f"SELECT * FROM t /*{mark} WHERE id > {least} */" for least in (1, 2))
    assert len({normalised(query, "mysql") for query in queries}) == 2


def test_a_merge_sees_a_change_that_left_the_cursor_or_moved_it_back(house, sink):
    """A table with a unique key is the truth about that key."""
    feed = Feed(house, sink, MODES[0], columns="id int UNIQUE, changed timestamp, v text")
    feed.add(
        (1, "08:00", "a"), (2, "08:00", "b"), (3, "08:00", "c"), (4, None, "d"), (5, None, "e")
    )
    feed.load()
    house.sql("UPDATE t SET v = 'x' WHERE id IN (1, 4)")
    house.sql(f"UPDATE t SET changed = '{DAY} 07:30', v = 'y' WHERE id = 2")
    feed.add((6, "07:00", "late"))
    assert feed.load() == (6, 1, 3)
    assert feed.rows() == [(1, "x"), (2, "y"), (3, "c"), (4, "x"), (5, "e"), (6, "late")]


@pytest.mark.parametrize("kind", ["duckdb", "postgres", "clickhouse"])
@pytest.mark.parametrize("how", ["dropped", "emptied", "replaced"])
def test_a_cursor_does_not_outlive_its_target(house, system, kind, how):
    sink = system(kind)
    feed = Feed(house, sink, MODES[0])
    feed.add((1, "01:00", "a"), (2, "08:00", "b"))
    feed.load()
    engine = "ENGINE = MergeTree ORDER BY tuple()" if kind == "clickhouse" else ""
    copy = f"CREATE TABLE other {engine} AS SELECT * FROM target WHERE id = 2"
    rename = "RENAME TABLE other TO target" if engine else "ALTER TABLE other RENAME TO target"
    drop = "DROP TABLE target"
    sink.sql(
        *{"dropped": [drop], "emptied": ["TRUNCATE target"], "replaced": [copy, drop, rename]}[how]
    )
    feed.load()
    assert feed.rows() == [(1, "a"), (2, "b")]


def test_an_append_without_a_cursor(house, sink):
    feed = Feed(house, sink, MODES[1], incremental_column=None)
    feed.add((1, "08:00", "a"))
    feed.load("--run-id", "first")
    assert feed.attempt().codes == ["DPONE_LOAD_FULL_REFRESH_REQUIRED"]
    feed.into["options"]["allow_non_empty"] = True
    feed.define(incremental_column=None)
    assert feed.load("--run-id", "first") == (0, 0, 0)
    assert feed.load("--run-id", "second") == (1, 1, 0)
    assert feed.rows() == [(1, "a"), (1, "a")]


def test_a_row_dated_in_the_future_does_not_move_the_cursor(house, sink):
    feed = Feed(house, sink, MODES[0])
    feed.add((1, "08:00", "a"))
    house.sql("INSERT INTO t VALUES (2, '2199-01-01', 'typo')")
    feed.load()
    feed.add((3, "09:00", "c"))
    assert feed.load()[1] == 1


@pytest.mark.parametrize(
    ("type_", "values", "cursor"),
    [
        ("bigint", ["-500", "300", "900", "400"], ("900", "1,000 values")),
        ("decimal(30, 2)", ["-500", "300", "900.25", "400"], ("900.25", "1,000 values")),
        ("date", ["2026-01-01", "2026-01-09", "2026-01-08"], ("2026-01-09", "1 day")),
        (
            "timestamptz",
            ["2026-01-01", "2026-01-09 10:00+02", "2026-01-09 07:30Z"],
            ("2026-01-09 08:00:00+00:00", "1 hour"),
        ),
        (
            "timestamp",
            ["2025-01-01", "2025-10-26 02:59", "2025-10-26 02:01"],
            ("2025-10-26 02:59:00", "2 hours"),
        ),
    ],
)
def test_each_type_of_cursor_has_a_default_lookback(house, sink, type_, values, cursor):
    feed = Feed(house, sink, MODES[1], columns=f"changed {type_}")
    *loaded, late = values  # Only the first is below the lookback.
    house.sql(f"INSERT INTO t SELECT unnest({loaded})")
    feed.load()
    house.sql(f"INSERT INTO t VALUES ('{late}')")
    done = house.load("it")
    assert (done["rows_read"], done["rows_inserted"]) == (len(values) - 1, 1)
    assert (done["cursor"]["value"], done["cursor"]["lookback"]) == cursor
    assert done["cursor"]["open_transactions"] == "unseen"


@pytest.mark.parametrize("kind", ["duckdb", "parquet", "clickhouse"])
def test_a_cursor_with_seven_decimals(house, system, kind):
    feed = Feed(
        house,
        system(kind),
        MODES[1],
        columns="id int, changed timestamp_ns, v text",
        lookback_minutes=0,
    )
    feed.add((1, "08:00:00.1234567", "a"))
    feed.load()
    feed.add((2, "08:00:00.1234568", "b"))
    assert [feed.load()[1], feed.load()[1]] == [1, 0]


def test_text_is_no_cursor(house, system):
    feed = Feed(house, system("duckdb"), MODES[0], incremental_column="v")
    assert feed.attempt().codes == ["DPONE_LOAD_COLUMN_INVALID"]


def test_a_changed_key_needs_a_full_refresh(house, system):
    feed = Feed(house, system("duckdb"), MODES[0], key=["id", "v"])
    feed.add((1, "08:00", "a"))
    feed.load()
    feed.into["strategy"]["unique_key"] = ["id"]
    feed.define()
    assert feed.attempt().codes == ["DPONE_LOAD_FULL_REFRESH_REQUIRED"]


@pytest.mark.parametrize("kind", ["duckdb", "parquet", "postgres", "clickhouse"])
def test_two_runs_that_start_together_double_nothing(house, system, kind):
    sink = system(kind, idle=True)
    feed = Feed(house, sink, MODES[1], columns="id int, changed bigint")
    house.sql("INSERT INTO t SELECT range, range FROM range(200000)")
    runs = [
        subprocess.Popen(
            [*DPONE, "run", "it"],
            cwd=house.root,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        for _ in range(2)
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert feed.rows("count(*) AS n, count(DISTINCT id) AS ids") == [(200_000, 200_000)]


def test_the_zone_of_the_process_changes_nothing(house, sink, monkeypatch):
    feed = Feed(house, sink, MODES[1], lookback_minutes=0)
    try:
        for hour, zone in enumerate(["Pacific/Kiritimati", "America/Los_Angeles", "UTC"], 1):
            monkeypatch.setenv("TZ", zone)
            time.tzset()
            feed.add((hour, f"0{hour}:00", zone))
            assert feed.load() == (min(hour, 2), 1, 0)
    finally:
        monkeypatch.undo()
        time.tzset()


# Pairs of values that an engine may call equal.
LOOKALIKES = {
    "duckdb": [
        ("'0'::double", "'-0'::double"),
        ("'-0'::real", "'0'::real"),
        ("['0'::double]", "['-0'::double]"),
        ("{'a': '0'::double}", "{'a': '-0'::double}"),
        ("'NaN'::double", "NULL::double"),
        ("INTERVAL '1 day'", "INTERVAL '24 hours'"),
        ("""'{"a": 1.0}'::json""", """'{"a":1.00}'::json"""),
    ],
    "postgres": [
        ("'0'::float8", "'-0'::float8"),
        ("'-0'::real", "'0'::real"),
        ("'{0}'::float8[]", "'{-0}'::float8[]"),
        ("'NaN'::float8", "NULL::float8"),
        ("1.0", "1.00"),
        ("ARRAY[1.0]", "ARRAY[1.00]"),
        ("INTERVAL '1 day'", "INTERVAL '24 hours'"),
        ("""'{"a": 1}'::json""", """'{"a":1}'::json"""),
        ("""'{"a": 1.0}'::jsonb""", """'{"a": 1.00}'::jsonb"""),
    ],
}


@pytest.mark.parametrize("cursor", [{}, {"incremental_column": "changed"}], ids=["all", "cursor"])
def test_a_merge_writes_a_value_that_only_compares_equal(house, sink, cursor):
    """In each row but the first, one column changes."""
    source = sink if sink.kind == "postgres" else System("duckdb", {}, None, ref="warehouse")
    pairs = LOOKALIKES[source.kind]
    names = ", ".join(f"CAST(c{n} AS text) AS t{n}" for n in range(len(pairs)))
    names = names.replace("AS text", "AS Nullable(String)") if sink.kind == "clickhouse" else names

    def fill(*, changed):
        selects = (
            f"SELECT {row} AS id, DATE '{DAY}' AS changed, "
            + ", ".join(f"{pair[changed and n == row]} AS c{n}" for n, pair in enumerate(pairs))
            for row in range(-1, len(pairs))
        )
        run = sink.sql if source is sink else house.sql
        run(f"DROP TABLE IF EXISTS t; CREATE TABLE t AS {' UNION ALL '.join(selects)}")

    house.define("it", source.source("t", **cursor), sink.sink("target", MODES[0], ["id"]))
    house.define("anew", source.source("t"), sink.sink("anew"))
    fill(changed=False)
    house.load("it")
    assert house.load("it")["rows_updated"] == 0
    fill(changed=True)
    updated = house.load("it")["rows_updated"]
    house.load("anew")
    assert sink.rows("target", f"id, {names}") == sink.rows("anew", f"id, {names}")
    assert (updated, house.load("it")["rows_updated"]) == (len(pairs), 0)
