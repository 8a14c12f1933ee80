"""Targets that somebody else created in ClickHouse."""

import pytest

from tests.faults.steps import statements
from tests.loads.clickhouse_front import PROFILE
from tests.loads.warehouse import from_sql
from tests.quality.bench import Bench, odcs

TABLE = "CREATE TABLE t (id Int32, v Int32, twice Int32 MATERIALIZED v * 2) ENGINE = "


@pytest.fixture
def clickhouse(house, system):
    made = system("clickhouse")
    house.sql("CREATE TABLE s AS SELECT range::int AS id, 1 AS v FROM range(4)")
    house.define("it", from_sql("FROM s"), made.sink("t", "incremental_merge", ["id"]))
    return made


def test_a_merge_rewrites_only_the_partitions_that_it_touches(house, clickhouse):
    clickhouse.sql(
        TABLE + "MergeTree PARTITION BY v ORDER BY id COMMENT 'Ours.'",
        "INSERT INTO t VALUES (9, 9)",
    )
    house.load("it")
    part = clickhouse.sql(
        "SELECT hash_of_all_files FROM system.parts WHERE table = 't' AND partition = '9'"
    )
    house.sql("UPDATE s SET v = 2 WHERE id = 0")
    assert house.load("it")["rows_updated"] == 1
    assert clickhouse.rows("t", "id, twice") == [(0, 4), (1, 2), (2, 2), (3, 2), (9, 18)]
    assert part == clickhouse.sql(
        "SELECT hash_of_all_files FROM system.parts WHERE table = 't' AND partition = '9'"
    )
    assert clickhouse.sql("SELECT comment FROM system.tables WHERE name = 't'") == [("Ours.",)]


def test_null_does_not_become_zero(house, clickhouse):
    clickhouse.sql(TABLE + "MergeTree ORDER BY id")
    house.sql("UPDATE s SET v = NULL")
    assert house.json("run", "it").exit == 1
    assert clickhouse.rows("t") == []


@pytest.mark.parametrize(
    "statements",
    [
        [TABLE + "SummingMergeTree ORDER BY id"],
        [
            TABLE + "MergeTree ORDER BY id",
            "CREATE MATERIALIZED VIEW m ENGINE = Log AS SELECT id FROM t",
        ],
    ],
)
def test_a_target_that_an_exchange_would_get_wrong_is_refused(house, clickhouse, statements):
    clickhouse.sql(*statements)
    assert house.json("run", "it").codes == ["DPONE_LOAD_UNSUPPORTED"]


def test_a_table_made_like_the_target_does_not_inherit_its_cursor(house, system):
    clickhouse = system("clickhouse")
    house.sql("CREATE TABLE s AS SELECT range * 5000 AS id FROM range(3)")
    source = from_sql("FROM s", incremental_column="id")
    house.define("it", source, clickhouse.sink("t", "incremental_merge", ["id"]))
    house.load("it")
    clickhouse.sql("CREATE TABLE u AS t", "INSERT INTO u VALUES (10000)", "EXCHANGE TABLES u AND t")
    assert house.load("it")["rows_inserted"] == 2


@pytest.mark.parametrize("kind", ["clickhouse", "clickhouse-http"])
def test_a_query_reads_the_database_of_its_connection(house, system, kind):
    made = system(kind)
    made.sql(
        "CREATE DATABASE shop",
        "CREATE TABLE shop.t ENGINE = Log AS SELECT 'shop' AS place",
        "CREATE TABLE default.t ENGINE = Log AS SELECT 'default' AS place",
    )
    made.ref = "shop"
    house.connect(
        "shop", {**made.entry, "connection": {**made.entry["connection"], "database": "shop"}}
    )
    house.define("it", made.source(query="SELECT * FROM t"))
    house.load("it")
    assert house.sql("FROM raw.it") == [("shop",)]


def test_a_database_that_is_yet_to_be_made_has_no_quarantine(house, system):
    made = system("clickhouse")
    made.ref = "later"
    house.connect(
        "later", {**made.entry, "connection": {**made.entry["connection"], "database": "new"}}
    )
    Bench(house, made).gate(odcs("{name: id, required: true}"))
    assert house.json("quarantine", "show", "t").json["page"] == []


def test_a_quarantined_row_of_any_bytes_can_be_shown(house, system):
    bench = Bench(house, system("clickhouse"))
    bench.gate(odcs("{name: id, required: true}, {name: b}"))
    bench.run(r"SELECT NULL::int AS id, 'a\xff'::blob AS b")
    (held,) = house.json("quarantine", "show", "t").json["page"]
    assert held["values"]["b"] == "a\ufffd"


def test_a_users_profile_cannot_cut_a_read_short(house, system, monkeypatch):
    query = "SELECT number AS n FROM numbers(200000)"
    house.define("it", system("clickhouse-http").source(query=query))
    monkeypatch.setitem(PROFILE, "limit", 50_000)
    assert house.load("it")["rows_read"] == 200_000
    monkeypatch.setitem(PROFILE, "max_result_rows", 50_000)
    monkeypatch.setitem(PROFILE, "result_overflow_mode", "break")
    assert house.json("run", "it").codes == ["DPONE_LOAD_SOURCE_FAILED"]


def test_a_user_who_may_change_no_setting_is_told_so(house, system, monkeypatch):
    house.define("it", system("clickhouse-http").source(query="SELECT 1 AS n"))
    monkeypatch.setitem(PROFILE, "readonly", 1)
    result = house.json("run", "it")
    assert result.codes == ["DPONE_CONNECTION_DENIED"]
    assert "readonly = 2" in result.error["fix"]


def test_a_rebuild_takes_any_type_and_any_key(house, system):
    made = system("clickhouse")
    for key, columns in (
        ("id", "'a' AS id, 1.5 AS v"),
        ("id", "1 AS id, [1] AS v"),
        ("n", "2 AS n"),
    ):
        house.sql(f"CREATE OR REPLACE TABLE s AS SELECT {columns}")
        house.define("it", from_sql("FROM s"), made.sink("t", "incremental_merge", [key]))
        house.load("it", "--full-refresh")
    assert made.query("SELECT * FROM t") == [{"n": 2}]


def test_the_design_of_a_table_is_never_lost(house, clickhouse):
    clickhouse.sql(TABLE + "MergeTree PARTITION BY v ORDER BY id")
    house.load("it", "--full-refresh")
    house.sql("ALTER TABLE s ALTER id TYPE bigint")
    assert house.json("run", "it").codes == ["DPONE_LOAD_SCHEMA_CHANGE"]
    assert clickhouse.sql("SELECT partition_key FROM system.tables WHERE name = 't'") == [("v",)]


@pytest.mark.parametrize(
    "write",
    [
        "INSERT INTO t VALUES (9, 'theirs')",
        "ALTER TABLE t UPDATE v = 'theirs' WHERE id = 1 SETTINGS mutations_sync = 2",
    ],
    ids=["insert", "mutation"],
)
def test_what_someone_writes_while_a_load_builds_is_not_lost(house, system, write):
    made = system("clickhouse-http")
    house.sql("CREATE TABLE s AS SELECT 1 AS id, 'a' AS v")
    house.define("it", from_sql("FROM s"), made.sink("t", "incremental_merge", ["id"]))
    house.load("it")
    house.sql("UPDATE s SET id = 2")

    def meanwhile(call, text, _):
        answer = call()
        if "CLONE AS" in text:
            made.sql(write)
        return answer

    with statements(meanwhile):
        assert house.json("run", "it").codes == ["DPONE_LOAD_TARGET_BUSY"]
    house.load("it")
    assert {("theirs",), ("a",)} == set(made.rows("t", "v"))
