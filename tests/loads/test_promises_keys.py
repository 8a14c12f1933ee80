"""A merge keeps one row for each key, by the equality that the target itself uses."""

import pytest

from tests.loads.feeds import MERGE, TableFeed

IGNORING_CASE = (
    "CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"
)


@pytest.fixture
def postgres(system):
    return system("postgres")


@pytest.mark.parametrize(
    ("type_", "first", "second"), [("interval", "1 day", "24 hours"), ("jsonb", "[1.0]", "[1]")]
)
def test_equal_keys_that_are_spelt_differently_are_one_key(house, postgres, type_, first, second):
    feed = TableFeed(house, postgres, postgres, f"k {type_}, v text, version int")
    feed.define(MERGE, "k", cursor="version")
    feed.load(f"'{first}', 'old', 1", f"'{second}', 'new', 2")
    feed.load()
    assert feed.target("v") == ["new"]
    feed.deliver(f"'{first}', 'rival', 2")
    assert house.json("run", "t").codes == ["DPONE_LOAD_KEY_INVALID"]
    assert feed.target("v") == ["new"]


@pytest.mark.parametrize(
    ("kind", "setup", "type_"),
    [
        ("duckdb", "SELECT 1", "text COLLATE nocase"),
        ("postgres", IGNORING_CASE, "text COLLATE nocase"),
        ("postgres", "CREATE EXTENSION citext", "citext"),
    ],
    ids=["DuckDB collation", "PostgreSQL collation", "citext"],
)
def test_keys_that_only_the_target_confuses_are_refused(house, system, kind, setup, type_):
    feed = TableFeed(house, system(kind), system("duckdb"), "k text PRIMARY KEY, v text")
    feed.sink.sql(setup, f"CREATE TABLE t (k {type_}, v text)")
    feed.define(MERGE, "k")
    feed.load("'a', 'x'", "'b', 'y'")
    feed.deliver("'A', 'z'")
    assert house.json("run", "t").codes == ["DPONE_LOAD_KEY_INVALID"]
    assert feed.target("k, v") == [("a", "x"), ("b", "y")]


def test_a_replacing_table_must_be_ordered_by_the_key(house, system):
    feed = TableFeed(house, system("clickhouse"), system("duckdb"), "id int, v text")
    create = "CREATE OR REPLACE TABLE t (id Int32, v String) ENGINE = ReplacingMergeTree ORDER BY"
    feed.define(MERGE, "id")
    feed.deliver("1, 'same'", "2, 'same'")
    feed.sink.sql(f"{create} v")
    assert house.json("run", "t").codes == ["DPONE_LOAD_UNSUPPORTED"]
    feed.sink.sql(f"{create} (v, id)")
    feed.load()
    assert feed.target() == [1, 2]
