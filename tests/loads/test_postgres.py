"""What is particular to PostgreSQL: open transactions, locks, and what hangs on a table."""

import signal
import subprocess
import time
from contextlib import contextmanager
from functools import partial

import pytest

from tests.loads import servers
from tests.loads.warehouse import from_sql, into
from tests.support import DPONE, missing


@pytest.fixture
def postgres(system):
    made = system("postgres")
    made.sql("CREATE TABLE t (id int, changed timestamptz)")
    return made


@pytest.fixture
def session(postgres_server, postgres):
    @contextmanager
    def opened():
        database = postgres.entry["connection"]["database"]
        with servers.postgres_connection(postgres_server, database, autocommit=False) as connection:
            yield connection

    return opened


@pytest.mark.parametrize("mode", ["incremental_merge", "incremental_append"])
@pytest.mark.parametrize("cursor", ["changed", "id"])
def test_a_transaction_that_commits_late_is_waited_for(house, postgres, session, mode, cursor):
    house.define("it", postgres.source("t", incremental_column=cursor), into("t", mode, ["id"]))
    with session() as slow:
        slow.execute("INSERT INTO t VALUES (1, '2026-01-01 08:00Z')")
        for first, last in ((2, 5000), (5001, 9000)):
            postgres.sql(
                "INSERT INTO t SELECT n, timestamptz '2026-01-01 08:00Z' + n * interval '1 min' "
                f"FROM generate_series({first}, {last}) n"
            )
            assert house.load("it")["cursor"]["open_transactions"] == "waited_for"
    assert house.load("it")["rows_inserted"] == 1
    done = house.load("it")
    lookback = {"changed": 61, "id": 1001}[cursor]
    assert (done["rows_read"], done["cursor"]["open_transactions"]) == (lookback, "none")


def test_a_table_that_always_has_a_writer_still_moves_on(house, postgres, session):
    house.define(
        "it",
        postgres.source("t", incremental_column="id", lookback_values=0),
        into("t", "incremental_append"),
    )
    read = []
    for number in range(5):
        postgres.sql(f"INSERT INTO t VALUES ({number})")
        with session() as writer:
            writer.execute("DELETE FROM t WHERE false")
            read.append(house.load("it")["rows_read"])
    assert read == [1, 2, 3, 3, 3]


def test_a_transaction_that_has_not_written_yet_counts_too(house, postgres, session):
    source = postgres.source("t", incremental_column="changed", lookback_minutes=0)
    house.define("it", source, into("t", "incremental_append"))
    with session() as slow:
        slow.execute("SELECT 1")
        time.sleep(1.1)
        postgres.sql("INSERT INTO t VALUES (2, now())")
        house.load("it")
        slow.execute("INSERT INTO t VALUES (1, now())")
    assert house.load("it")["rows_inserted"] == 1


def test_a_role_that_may_select_one_column_sees_transactions_too(house, postgres, monkeypatch):
    role = postgres.entry["connection"]["database"]
    postgres.sql(
        f"CREATE ROLE {role} LOGIN PASSWORD 'x'",
        f"GRANT SELECT (id) ON t TO {role}",
        "INSERT INTO t VALUES (1)",
    )
    monkeypatch.setenv("POSTGRES_TEST_USER", role)
    monkeypatch.setenv("POSTGRES_TEST_PASSWORD", "x")
    house.define(
        "it",
        postgres.source("t", incremental_column="id", exclude_columns="changed"),
        into("t", "incremental_append"),
    )
    assert house.load("it")["cursor"]["open_transactions"] == "none"


@pytest.mark.parametrize(
    ("attach", "still_there"),
    [
        ("CREATE VIEW v AS SELECT id FROM copy", "SELECT FROM v WHERE id = 2"),
        ("CREATE INDEX i ON copy (id)", "SELECT FROM pg_indexes WHERE indexname = 'i'"),
        (
            "GRANT SELECT ON copy TO PUBLIC",
            "SELECT WHERE has_table_privilege('public', 'copy', 'SELECT')",
        ),
        (
            "COMMENT ON COLUMN copy.id IS 'x'",
            "SELECT WHERE col_description('copy'::regclass, 1) = 'x'",
        ),
        (
            "ALTER TABLE copy ADD stamp date DEFAULT now()",
            "SELECT FROM copy WHERE stamp IS NOT NULL",
        ),
        ("ALTER TABLE copy ENABLE ROW LEVEL SECURITY", "SELECT FROM pg_class WHERE relrowsecurity"),
        ("SELECT 1", "SELECT"),
    ],
)
def test_a_refresh_keeps_what_hangs_on_the_table(house, postgres, session, attach, still_there):
    house.define("it", postgres.source("t"), postgres.sink("copy"))
    postgres.sql("INSERT INTO t VALUES (1)")
    house.load("it")
    postgres.sql(attach, "UPDATE t SET id = 2", "ALTER TABLE t ADD more text")
    with session() as reader:
        reader.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        house.load("it")
        assert reader.execute("SELECT id FROM copy").fetchall() in ([(1,)], [(2,)])
    assert postgres.sql(f"SELECT count(*) FROM ({still_there}) found") == [(1,)]
    assert postgres.rows("copy", "id, more") == [(2, None)]


def test_a_refresh_does_not_cascade(house, postgres):
    postgres.sql(
        "CREATE TABLE copy (id int PRIMARY KEY, changed timestamptz)",
        "CREATE TABLE child (id int REFERENCES copy ON DELETE CASCADE)",
        "INSERT INTO t VALUES (1); INSERT INTO copy VALUES (1); INSERT INTO child VALUES (1)",
    )
    house.define("it", postgres.source("t"), postgres.sink("copy"))
    assert house.json("run", "it").codes == ["DPONE_LOAD_UNSUPPORTED"]
    assert postgres.rows("child") == [(1,)]


def test_a_publish_that_fails_leaves_rows_and_cursor(house, postgres):
    house.sql("CREATE TABLE s AS SELECT 1 id, 'a' v")
    house.define(
        "it",
        from_sql("FROM s", incremental_column="id"),
        postgres.sink("copy", "incremental_merge", ["id"]),
    )
    house.load("it")
    postgres.sql("ALTER TABLE copy ADD CHECK (v <> 'CANARY')")
    before = postgres.rows("_dpone_bookmarks")
    house.sql("UPDATE s SET v = 'b'; INSERT INTO s VALUES (9000, 'CANARY')")
    result = house.json("run", "it")
    assert (result.codes, "CANARY" in result.stdout) == (["DPONE_LOAD_SINK_FAILED"], False)
    assert (postgres.rows("copy"), postgres.rows("_dpone_bookmarks")) == ([(1, "a")], before)


def test_a_source_that_fails_half_way_leaves_the_target(house, postgres, sink):
    query = (
        "SELECT 1 / (limit_ - g) AS n, repeat('x', 99) AS pad FROM generate_series(1, 200000) g, "
    )
    house.define(
        "it", postgres.source(query=query + "(SELECT 0 limit_) l LIMIT 1"), sink.sink("copy")
    )
    house.load("it")
    house.define("it", postgres.source(query=query + "(SELECT 190000 limit_) l"), sink.sink("copy"))
    result = house.json("run", "it")
    assert (result.exit, result.error["message"]) == (1, "PostgreSQL: division by zero.")
    assert (sink.rows("copy", "n"), sink.leftovers(house.root.parent)) == ([(-1,)], [])


def test_a_query_cannot_write(house, postgres, sink):
    postgres.sql("CREATE SEQUENCE s")
    house.define("it", postgres.source(query="SELECT nextval('s') AS n"), sink.sink("copy"))
    assert "read-only" in house.json("run", "it").error["message"]


@pytest.mark.parametrize("kind", ["duckdb", "postgres"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize(
    "rows", ["SELECT 1 AS n FROM pg_sleep(60)", "SELECT generate_series(1, 2000000000) AS n"]
)
def test_an_interrupted_load_leaves_nothing_behind(house, postgres, system, kind, stop, rows):
    sink = system(kind)
    house.define("it", postgres.source(query=rows), sink.sink("copy"))
    active = (
        "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'COPY (%'"
    )
    # A job that a script starts in the background inherits a SIGINT that is ignored.
    listening = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        [*DPONE, "run", "it"], cwd=house.root, stderr=subprocess.PIPE, preexec_fn=listening
    ) as run:
        while not postgres.sql(active):
            assert run.poll() is None
        time.sleep(0.2)
        run.send_signal(stop)
        assert b"Traceback" not in run.communicate(timeout=20)[1]
    if stop == signal.SIGKILL:
        house.define("it", postgres.source("t"), sink.sink("copy"))
        house.load("it")
    else:
        assert run.returncode == 130
    assert sink.leftovers(house.root) == []


@pytest.fixture
def domains(house, postgres):
    house.sql("SELECT 1")
    postgres.sql(
        "CREATE DOMAIN whole AS int",
        "CREATE DOMAIN positive AS whole CHECK (VALUE > 0)",
        "CREATE DOMAIN code AS varchar(3)",
        "CREATE TABLE target (id positive, v code)",
    )

    def load(kind, mode, values):
        query = f"SELECT * FROM (VALUES {values}) AS v(id, v)"
        side = (
            from_sql if kind == "duckdb" else lambda sql, **more: postgres.source(query=sql, **more)
        )
        house.define(
            "it", side(query, incremental_column="id"), postgres.sink("target", mode, ["id"])
        )
        return house.json("run", "it")

    yield load
    kept = "SELECT domain_name FROM information_schema.columns WHERE table_name = 'target'"
    assert sorted(postgres.sql(kept)) == [("code",), ("positive",)]


@pytest.mark.parametrize("kind", ["duckdb", "postgres"])
@pytest.mark.parametrize("mode", ["full_refresh", "incremental_merge"])
def test_a_column_of_a_domain_keeps_it_and_its_rules(postgres, domains, kind, mode):
    assert domains(kind, mode, "(1, 'a')").json["errors"] == []
    assert domains(kind, mode, "(1, 'abc'), (2, NULL)").json["errors"] == []
    assert domains(kind, mode, "(-1, 'a')").codes == ["DPONE_LOAD_SINK_FAILED"]
    assert "`v`" in domains(kind, mode, "(1, 'abcd')").error["message"]
    wider = domains(kind, mode, f"({2**40}, 'a')")
    assert (wider.exit, "domain positive" in wider.error["message"]) == (4, True)
    assert postgres.rows("target") == [(1, "abc"), (2, None)]


def test_a_uuid_arrives_the_same_in_every_sink(house, postgres, sink):
    known = "00112233-4455-6677-8899-aabbccddeeff"
    query = f"SELECT u::uuid FROM (VALUES ('{known}'), ('ff{known[2:]}'), (NULL)) AS v(u)"
    house.define("it", postgres.source(query=query), sink.sink("copy"))
    house.load("it")
    assert {str(u) for (u,) in sink.rows("copy")} == {known, f"ff{known[2:]}", "None"}


def test_a_merge_sees_a_change_that_the_targets_collation_ignores(house, postgres):
    if not postgres.sql("SELECT 1 FROM pg_collation WHERE collprovider = 'i'"):
        missing("A PostgreSQL with ICU")
    postgres.sql(
        "CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false)",
        "CREATE TABLE copy (id int, v text COLLATE nocase); INSERT INTO copy VALUES (1, 'a')",
    )
    source = postgres.source(query="SELECT 1 AS id, 'A' AS v")
    house.define("it", source, postgres.sink("copy", "incremental_merge", ["id"]))
    assert (house.load("it")["rows_updated"], postgres.rows("copy")) == (1, [(1, "A")])
