"""What later versions of PostgreSQL added. Each test is skipped on a server that is too old."""

import json

import pytest

from tests.loads.warehouse import from_sql
from tests.quality.bench import HEAD, PATH


@pytest.fixture
def since(system, house):
    def postgres(version):
        made = system("postgres")
        if int(made.sql("SHOW server_version_num")[0][0]) < version * 10_000:
            pytest.skip(f"It needs PostgreSQL {version}; see DPONE_TEST_SERVERS")
        house.sql("SELECT 1")
        return made

    return postgres


def failures(house, made, *properties):
    """How many rows of `t` break each rule."""
    house.write(PATH, f"{HEAD}schema: {json.dumps([{'name': 't', 'properties': properties}])}\n")
    checks = house.json("contract", "test", "c@v1", "--connection", made.ref).json["checks"]
    assert {check["status"] for check in checks} <= {"pass", "fail"}
    return {(c["column"], c["rule"]): c["rows_failed"] for c in checks if c["status"] == "fail"}


@pytest.mark.parametrize(
    ("version", "setting"), [(14, "idle_session_timeout"), (17, "transaction_timeout")]
)
@pytest.mark.parametrize("into", ["duckdb", "postgres"])
def test_a_servers_own_time_limit_does_not_end_a_load(house, since, version, setting, into):
    made = since(version)
    made.sql(
        # It runs when the query is described, while the sink idles, and again when it is read.
        "CREATE FUNCTION slow() RETURNS int IMMUTABLE AS 'SELECT 1 FROM pg_sleep(0.4)' LANGUAGE sql",
        f"ALTER DATABASE {made.entry['connection']['database']} SET {setting} = 300",
    )
    slow = made.source(query="SELECT slow() AS n")
    house.define("it", slow, made.sink("copy") if into == "postgres" else None)
    assert house.load("it", "--retry-attempts", 0)["rows_read"] == 1


def test_an_audit_trusts_no_constraint_that_rows_may_break(house, since):
    made = since(18)
    made.sql(
        "CREATE TABLE t (id int, n int CHECK (n > 0) NOT ENFORCED)",
        "INSERT INTO t VALUES (NULL, 1), (1, -1), (1, 2)",
        "ALTER TABLE t ADD NOT NULL id NOT VALID",
    )
    id_ = {"name": "id", "required": True, "unique": True}
    n = {"name": "n", "logicalType": "integer", "logicalTypeOptions": {"minimum": 1}}
    assert list(failures(house, made, id_, n).values()) == [1, 1, 1]


def test_a_key_whose_nulls_are_not_distinct(house, since):
    made = since(15)
    made.sql(
        "CREATE TABLE t (a int, b int, UNIQUE NULLS NOT DISTINCT (a, b))",
        "INSERT INTO t VALUES (1, NULL), (1, 2), (NULL, 3)",
    )
    unique = [{"name": name, "unique": True} for name in "ab"]
    assert failures(house, made, *unique) == {("a", "unique"): 1}


def test_a_key_without_overlaps_is_unique_only_with_its_period(house, since):
    made = since(18)
    made.sql(
        "CREATE TABLE t (id int4range, during daterange, PRIMARY KEY (id, during WITHOUT OVERLAPS))",
        "INSERT INTO t VALUES ('[1,2)', '(,2026-01-01)'), ('[1,2)', '[2026-01-01,)')",
        "CREATE TABLE copy (LIKE t INCLUDING ALL)",
    )
    assert failures(house, made, {"name": "id", "unique": True}) == {("id", "unique"): 1}
    house.define("it", made.source("t"), made.sink("other", "incremental_merge", ["id"]))
    assert house.json("run", "it").exit == 1
    house.define("it", made.source("t"), made.sink("copy", "incremental_merge", ["id", "during"]))
    assert [house.load("it")["rows_inserted"] for _ in range(2)] == [2, 0]


def test_a_foreign_key_that_is_not_enforced_does_not_stop_a_refresh(house, since):
    made = since(18)
    made.sql(
        "CREATE TABLE copy (id int PRIMARY KEY); INSERT INTO copy VALUES (1)",
        "CREATE TABLE child (id int REFERENCES copy ON DELETE CASCADE NOT ENFORCED)",
        "INSERT INTO child VALUES (1)",
    )
    house.define("it", from_sql("SELECT 2 AS id"), made.sink("copy"))
    house.load("it")
    assert (made.rows("copy"), made.rows("child")) == ([(2,)], [(1,)])


@pytest.mark.parametrize("mode", ["full_refresh", "incremental_merge"])
def test_virtual_columns_are_read_and_kept(house, since, mode):
    made = since(18)
    made.sql(
        "CREATE TABLE t (id int, twice int GENERATED ALWAYS AS (id * 2)); INSERT INTO t VALUES (1)",
        "CREATE TABLE copy (id int, twice int, more int GENERATED ALWAYS AS (twice + 1))",
    )
    house.define("it", made.source("t"), made.sink("copy", mode, ["id"]))
    house.load("it")
    assert made.rows("copy") == [(1, 2, 3)]


def test_the_builtin_collations_do_not_change_a_pattern(house, since):
    made = since(17)
    made.sql("CREATE TABLE t (v text COLLATE pg_c_utf8)", "INSERT INTO t VALUES ('a'), ('é')")
    word = {"name": "v", "logicalType": "string", "logicalTypeOptions": {"pattern": r"^\w+$"}}
    assert failures(house, made, word) == {("v", "pattern"): 1}


def test_an_infinite_interval_travels_as_text(house, since, sink):
    source = since(17).source(query="SELECT interval '-infinity' AS span")
    house.define("it", source, sink.sink("copy"))
    house.load("it")
    assert sink.rows("copy", "CAST(span AS text) AS span") == [("-infinity",)]
