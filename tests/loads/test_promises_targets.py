"""A load respects what its users have made of the target."""

import pytest

from tests.loads.feeds import APPEND, MERGE, TableFeed

COMMENTS = {
    "duckdb": (
        "COMMENT ON TABLE t IS 'Ask the sales team'",
        "SELECT comment FROM duckdb_tables() WHERE table_name = 't'",
    ),
    "postgres": (
        "COMMENT ON TABLE t IS 'Ask the sales team'",
        "SELECT obj_description('t'::regclass)",
    ),
    "clickhouse": (
        "ALTER TABLE t MODIFY COMMENT 'Ask the sales team'",
        "SELECT comment FROM system.tables WHERE name = 't'",
    ),
}


@pytest.fixture
def table(house, system):
    return lambda columns, kind: TableFeed(house, system(kind), system("duckdb"), columns)


@pytest.mark.parametrize("kind", COMMENTS)
def test_an_append_carries_on_after_a_comment_and_keeps_it(table, kind):
    feed, (write, read) = table("id INT", kind), COMMENTS[kind]
    feed.define(APPEND, cursor="id")
    feed.load("1")
    feed.sink.sql(write)
    feed.load("2")
    assert feed.target() == [1, 2]
    ((comment,),) = feed.sink.sql(read)
    assert comment.splitlines()[0] == "Ask the sales team"


@pytest.mark.parametrize(
    ("mode", "key"), [("full_refresh", ()), (APPEND, ()), (MERGE, "id")], ids=str
)
def test_a_key_that_is_generated_always_takes_the_source_values(table, mode, key):
    feed = table("id INT, n INT", "postgres")
    feed.sink.sql("CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int)")
    feed.define(mode, key, cursor=None if mode == "full_refresh" else "id")
    feed.load("7, 1")
    if mode != APPEND:
        feed.source.sql("UPDATE s SET n = 2")
    feed.load("9, 1")
    assert feed.target("id, n") == [(7, 1 if mode == APPEND else 2), (9, 1)]


@pytest.mark.parametrize(
    ("partition", "action"), [("low", "CASCADE"), ("lowest", "CASCADE"), ("low", "SET NULL")]
)
def test_a_refresh_that_would_cascade_from_a_partition_is_refused(house, table, partition, action):
    feed = table("id INT", "postgres")
    feed.sink.sql(
        "CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id)",
        "CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (100) PARTITION BY RANGE (id)",
        "CREATE TABLE lowest PARTITION OF low FOR VALUES FROM (0) TO (10)",
        f"CREATE TABLE child (id int REFERENCES {partition} ON DELETE {action})",
        "INSERT INTO t VALUES (1); INSERT INTO child VALUES (1)",
    )
    feed.define("full_refresh")
    feed.deliver("1", "2")
    result = house.json("run", "t")
    assert (feed.sink.rows("child"), feed.target()) == ([(1,)], [1])
    assert (result.exit, result.codes) == (1, ["DPONE_LOAD_UNSUPPORTED"])


@pytest.mark.parametrize(
    ("kind", "design"),
    [
        ("clickhouse", "ENGINE = MergeTree ORDER BY id"),
        ("clickhouse", "ENGINE = MergeTree PARTITION BY id % 2 ORDER BY id"),
        ("duckdb", ""),
        ("postgres", ""),
    ],
)
def test_a_merge_keeps_a_column_that_only_the_target_has(table, kind, design):
    feed = table("id INT, n INT", kind)
    feed.sink.sql(f"CREATE TABLE t (id INT, n INT, tier TEXT DEFAULT 'basic') {design}")
    feed.sink.sql("INSERT INTO t VALUES (1, 0, 'vip'), (2, 0, 'vip'), (3, 0, 'vip')")
    feed.define(MERGE, "id")
    feed.load("1, 5", "2, 0", "4, 0")  # Changed, unchanged and new. Row 3 is not given.
    expected = [(1, 5, "vip"), (2, 0, "vip"), (3, 0, "vip"), (4, 0, "basic")]
    assert feed.target("id, n, tier") == expected
