"""PostgreSQL as teams run it: behind a pooler, and with tables that are not plain."""

import json
from contextlib import ExitStack
from dataclasses import replace
from datetime import date

import pytest

from tests.loads import servers
from tests.loads.warehouse import from_sql, into
from tests.quality.bench import HEAD, PATH
from tests.support import needs


@pytest.fixture
def postgres(system):
    made = system("postgres")
    made.sql(
        "CREATE TABLE t (id int, changed timestamptz)",
        "INSERT INTO t VALUES (1, '2026-01-02 20:00Z')",
    )
    return made


@pytest.fixture
def database(postgres):
    return postgres.entry["connection"]["database"]


@pytest.fixture
def pooler(house, postgres_server, postgres, database):
    """Gives the database as seen through PgBouncer. Its `sql` still goes straight to the server."""
    needs("pgbouncer")

    def start(mode="transaction"):
        server = stack.enter_context(servers.pgbouncer(postgres_server, mode))
        entry = server.entry("postgres", database, lock_timeout_seconds=1)
        house.connect("pooled", entry)
        return replace(postgres, ref="pooled", entry=entry), server

    with ExitStack() as stack:
        yield start


def problem(house, *arguments):
    (error,) = house.json(*arguments).json["errors"]
    return error


@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_a_pooler_changes_no_value_and_keeps_no_trace(house, pooler, database, mode):
    pooled, server = pooler(mode)
    pooled.sql(f"ALTER DATABASE {database} SET extra_float_digits = -5")
    query = "SELECT id, changed::date AS day, (1 / 3::float8)::text AS third FROM t"
    source = pooled.source(query=query, incremental_column="id")
    house.define("out", source, into("copy", "incremental_append"))
    house.define("within", source, pooled.sink("copy", "incremental_append"))
    for name in ("out", "within"):
        assert [house.load(name)["rows_inserted"] for _ in range(2)] == [1, 0]
    assert house.sql("FROM copy") == pooled.rows("copy") == [(1, date(2026, 1, 2), str(1 / 3))]
    with servers.postgres_connection(server, database) as other:
        assert other.execute(
            "SELECT current_setting('transaction_read_only'), current_setting('lock_timeout'), "
            "(SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')"
        ).fetchall() == [("off", "0", 0)]


def test_a_pooled_source_cannot_write(house, pooler):
    pooled, _ = pooler()
    pooled.sql("CREATE SEQUENCE numbers")
    for sink in (None, pooled.sink("copy")):
        house.define("it", pooled.source(query="SELECT nextval('numbers') AS n"), sink)
        assert "read-only" in problem(house, "run", "it")["message"]
    assert pooled.sql("SELECT is_called FROM numbers") == [(False,)]
    assert not pooled.leftovers(house.root)


def test_a_pooled_load_keeps_its_target_to_itself(house, pooler):
    from dpone.domain.authoring.process import Sink, Strategy, Table
    from dpone.domain.errors import DponeError
    from dpone_adapters.postgres.sink import PostgresSink
    from dpone_adapters.servers import ServerConnection
    from dpone_ports.endpoint import Endpoint

    pooled, server = pooler()
    house.define("it", from_sql("SELECT 1 AS id"), pooled.sink("copy"))
    house.sql("SELECT 1")
    secrets = {"username": server.user, "password": server.password}
    endpoint = Endpoint(
        "pooled", ServerConnection(**pooled.entry["connection"]), house.root, secrets
    )
    with PostgresSink(endpoint).open(
        Sink("postgres", "pooled", Table("copy"), Strategy("full_refresh"))
    ) as destination:
        with pytest.raises(DponeError):
            destination.target.session.execute("SELECT 1 / 0")
        busy = problem(house, "run", "it", "--retry-attempts", 0)
        assert busy["code"] == "DPONE_LOAD_TARGET_BUSY"
    assert house.load("it")["rows_inserted"] == 1


def test_a_pooled_refresh_that_fails_at_its_commit_changes_nothing(house, pooler):
    pooled, _ = pooler()
    pooled.sql("CREATE TABLE copy (id int UNIQUE INITIALLY DEFERRED); INSERT INTO copy VALUES (7)")
    house.define(
        "it", pooled.source(query="SELECT 1 AS id UNION ALL SELECT 1"), pooled.sink("copy")
    )
    assert problem(house, "run", "it")["code"] == "DPONE_LOAD_SINK_FAILED"
    assert (pooled.rows("copy"), pooled.leftovers(house.root)) == ([(7,)], [])


def test_audits_and_their_results_pass_a_pooler(house, pooler):
    pooled, _ = pooler()
    pooled.sql("INSERT INTO t VALUES (1)")
    house.append("dpone.yaml", "results: {connection_ref: pooled}\n")
    schema = [{"name": "t", "properties": [{"name": "id", "unique": True}]}]
    house.write(PATH, f"{HEAD}schema: {json.dumps(schema)}\n")
    report = house.json("contract", "test", "c@v1", "--connection", "pooled").json
    assert [c["rows_failed"] for c in report["checks"] if c["status"] != "pass"] == [1]
    assert pooled.sql("SELECT count(*) FROM dpone.dpone_audits") == [(1,)]
    assert house.json("results", "list").exit == 0


def test_statement_pooling_is_refused(house, pooler):
    house.define("it", pooler("statement")[0].source("t"))
    error = problem(house, "run", "it")
    assert error["code"] == "DPONE_LOAD_UNSUPPORTED"
    assert "`pool_mode`" in error["fix"]


def test_a_writer_of_one_partition_is_waited_for(house, postgres_server, postgres, database):
    postgres.sql("CREATE TABLE whole (LIKE t) PARTITION BY RANGE (id)")
    postgres.sql("ALTER TABLE whole ATTACH PARTITION t DEFAULT")
    source = postgres.source("whole", incremental_column="id")
    house.define("it", source, into("copy", "incremental_append"))
    with servers.postgres_connection(postgres_server, database, autocommit=False) as slow:
        slow.execute("INSERT INTO t VALUES (2)")
        assert house.load("it")["cursor"]["open_transactions"] == "waited_for"


@pytest.mark.parametrize("table", ["kept", "remote", "over_remote"])
def test_the_writers_behind_a_copy_or_another_server_are_not_claimed_to_be_seen(
    house, postgres_server, postgres, database, table
):
    password = postgres_server.password.replace("'", "''")
    postgres.sql(
        "CREATE MATERIALIZED VIEW kept AS TABLE t; CREATE EXTENSION postgres_fdw;"
        "CREATE SERVER there FOREIGN DATA WRAPPER postgres_fdw "
        f"OPTIONS (host '127.0.0.1', port '{postgres_server.port}', dbname '{database}');"
        f"CREATE USER MAPPING FOR loader SERVER there OPTIONS (user 'loader', password '{password}');"
        "CREATE FOREIGN TABLE remote (id int) SERVER there OPTIONS (table_name 't');"
        "CREATE VIEW over_remote AS TABLE remote"
    )
    source = postgres.source(table, incremental_column="id")
    house.define("it", source, into("copy", "incremental_append"))
    done = house.load("it")
    assert (done["rows_inserted"], done["cursor"]["open_transactions"]) == (1, "unseen")


@pytest.mark.parametrize("mode", ["full_refresh", "incremental_merge"])
def test_a_target_that_hides_rows_from_the_role_is_refused(
    house, postgres, database, monkeypatch, mode
):
    postgres.sql(
        f"CREATE ROLE {database} LOGIN PASSWORD 'x'; GRANT ALL ON SCHEMA public TO {database};"
        f"GRANT ALL ON t TO {database}; ALTER TABLE t ENABLE ROW LEVEL SECURITY;"
        "CREATE POLICY recent ON t USING (changed IS NULL) WITH CHECK (true)"
    )
    monkeypatch.setenv("POSTGRES_TEST_USER", database)
    monkeypatch.setenv("POSTGRES_TEST_PASSWORD", "x")
    query = "SELECT 1 AS id, timestamptz '2026-01-03 00:00Z' AS changed"
    house.define("it", postgres.source(query=query), postgres.sink("t", mode, ["id"]))
    result = house.json("run", "it")
    assert postgres.rows("t", "id") == [(1,)]
    assert "Row-level security" in result.json["errors"][0]["message"]
    postgres.sql(f"CREATE POLICY loads ON t TO {database} USING (true)")
    house.load("it")
    assert postgres.rows("t", "id, changed::date") == [(1, date(2026, 1, 3))]
