"""Credentials, TLS, timeouts, retries, and the checks that use a connection."""

import sys
import threading
import time
from contextlib import closing

import duckdb
import pytest

from dpone_adapters.duckdb import session
from dpone_adapters.posix.clock import SystemClock
from tests.loads import servers
from tests.loads.conftest import MYSQLS
from tests.loads.systems import series
from tests.loads.warehouse import from_file, into, side

RUNTIME = "environments/dev/credential-runtime.yaml"


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(SystemClock, "sleep", lambda _, seconds: taken.append(seconds))
    return taken


def attempt(house, entry, query="SELECT 1 AS n", *flags):
    """Load through a registry entry. No outcome may show the password."""
    ref = f"c{time.monotonic_ns()}"
    house.connect(ref, entry)
    house.define("it", side(entry["type"], ref, query={"sql": query}))
    result = house.json("run", "it", *flags)
    assert "CANARY" not in result.stdout + result.stderr
    return result


def changed(entry, **settings):
    return {**entry, "connection": {**entry["connection"], **settings}}


@pytest.fixture(params=["postgres", *MYSQLS])
def server(request, system):
    return system(request.param), request.getfixturevalue(f"{request.param}_server")


def test_a_variable_that_is_not_set_is_named(house, system, monkeypatch):
    entry = system("postgres").entry
    monkeypatch.delenv("POSTGRES_TEST_PASSWORD")
    result = attempt(house, entry)
    assert (result.exit, result.codes) == (3, ["DPONE_CREDENTIALS_UNAVAILABLE"])
    assert "POSTGRES_TEST_PASSWORD" in result.error["message"]


@pytest.mark.parametrize("kind", ["postgres", *MYSQLS, "clickhouse-http"])
def test_a_wrong_password_is_not_retried(house, system, kind, monkeypatch, pauses):
    made = system(kind)
    monkeypatch.setenv(f"{made.kind.upper()}_TEST_PASSWORD", "CANARY-wrong")
    assert (attempt(house, made.entry).codes, pauses) == (["DPONE_CONNECTION_DENIED"], [])


def test_secret_files(house, system, tmp_path):
    credentials = {
        "resolver": "secret_files",
        "path": str(tmp_path),
        "fields": {"username": "user", "password": "db-password"},
    }
    entry = {**system("postgres").entry, "credentials": credentials}
    (tmp_path / "user").write_text("loader\n")
    assert attempt(house, entry).codes == ["DPONE_CREDENTIALS_UNAVAILABLE"]
    (tmp_path / "db-password").write_text(servers.PASSWORD + "\r\n")
    assert attempt(house, entry).exit == 0


@pytest.mark.parametrize("version", [1, 2])
def test_vault(house, system, vault_server, monkeypatch, version):
    import hvac

    address, mount = f"http://127.0.0.1:{vault_server.port}", f"kv{version}"
    client = hvac.Client(address, vault_server.password)
    with closing(client.adapter):
        client.sys.enable_secrets_engine("kv", mount, options={"version": version})
        time.sleep(0.3)  # A new engine of version 2 is unavailable for a moment.
        engine = getattr(client.secrets.kv, f"v{version}")
        engine.create_or_update_secret(
            "pg", {"u": "loader", "p": servers.PASSWORD}, mount_point=mount
        )
    house.write(
        RUNTIME,
        f"schema: dpone.credential-runtime.v1\nenvironment: dev\nvault: {{address: '{address}'}}\n",
    )
    credentials = {
        "resolver": "vault_kv",
        "mount": mount,
        "kv_version": version,
        "fields": {"username": "u", "password": "p"},
    }
    entry = system("postgres").entry

    def message(token, path):
        monkeypatch.setenv("VAULT_TOKEN", token)
        errors = attempt(house, {**entry, "credentials": {**credentials, "path": path}}).json[
            "errors"
        ]
        return errors[0]["message"] if errors else None

    assert message(vault_server.password, "pg") is None
    assert "no secret" in message(vault_server.password, "gone")
    assert "refused" in message("CANARY-wrong", "pg")
    assert "no usable answer" in message("CANARY\nbroken", "pg")


def test_tls(house, server):
    made, running = server
    authority = str(running.home / "tls.crt")
    assert attempt(house, changed(made.entry, tls="require")).exit == 0
    assert attempt(house, changed(made.entry, host="localhost", ca_file=authority)).exit == 0
    for wrong in ({"host": "localhost", "tls": "verify"}, {"ca_file": authority}):
        assert attempt(house, changed(made.entry, **wrong)).codes == ["DPONE_CONNECTION_DENIED"]


def test_another_machine_must_prove_its_name_by_default():
    from dpone_adapters.servers import ServerSettings

    assert [ServerSettings().tls_for(host) for host in ("db.example", "127.0.0.1")] == [
        "verify",
        "disable",
    ]


def test_a_statement_timeout(house, server):
    made, _ = server
    slow = {
        "postgres": "SELECT 1 AS n FROM pg_sleep(30)",
        "mysql": f"SELECT sum(seq % 7) AS n FROM {series(10)}",
    }
    result = attempt(house, changed(made.entry, statement_timeout_seconds=1), slow[made.kind])
    assert (result.exit, result.codes) == (3, ["DPONE_STATEMENT_TIMEOUT"])


def test_a_connect_timeout_does_not_limit_a_statement(house, server):
    made, _ = server
    slow = {"postgres": "SELECT 1 AS n FROM pg_sleep(1.2)", "mysql": "SELECT sleep(1.2) AS n"}
    assert attempt(house, changed(made.entry, connect_timeout_seconds=1), slow[made.kind]).exit == 0


def test_a_server_that_accepts_and_says_nothing_is_given_up_on(house, server, pauses):
    import socket

    with socket.create_server(("127.0.0.1", 0)) as silent:
        entry = changed(server[0].entry, port=silent.getsockname()[1], connect_timeout_seconds=1)
        result = attempt(house, entry, "SELECT 1 AS n", "--retry-attempts", "0")
    assert result.codes == ["DPONE_CONNECTION_UNAVAILABLE"]


@pytest.mark.parametrize("kind", MYSQLS)
def test_mysql_does_not_read_far_ahead_of_its_sink(house, system, kind, monkeypatch):
    import socket
    import tracemalloc

    def connect(self, address, plain=socket.socket.connect):
        # A read takes all that the kernel holds, and on a busy machine that would grow to 32 MB.
        self.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**19)
        return plain(self, address)

    monkeypatch.setattr(socket.socket, "connect", connect)
    query = f"SELECT repeat('x', 60000) AS pad FROM {series(3)}"
    house.define("it", system(kind).source(query=query, batch_size=10))
    house.load("it", "--full-refresh")  # Imports are not to be counted.
    tracemalloc.start()
    try:
        assert house.load("it")["rows_read"] == 1000
        assert tracemalloc.get_traced_memory()[1] < 25e6  # The rows are 60 MB.
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", MYSQLS)
def test_mysql_gives_every_row_whatever_its_default_limit(house, system, kind):
    made = system(kind)
    house.define("it", made.source(query=f"SELECT seq FROM {series(1)}"))
    made.sql("SET GLOBAL sql_select_limit = 2")
    try:
        assert house.load("it")["rows_read"] == 10
    finally:
        made.sql("SET GLOBAL sql_select_limit = DEFAULT")


@pytest.mark.parametrize("kind", MYSQLS)
def test_mysql_takes_any_password_and_runs_inside_an_event_loop(house, system, kind, monkeypatch):
    import asyncio

    made = system(kind)
    made.sql("CREATE USER zoe IDENTIFIED BY 'pä€'")
    monkeypatch.setenv("MYSQL_TEST_USER", "zoe")
    monkeypatch.setenv("MYSQL_TEST_PASSWORD", "pä€")

    async def notebook():
        return attempt(house, changed(made.entry, database="information_schema"))

    assert asyncio.run(notebook()).json["errors"] == []


@pytest.mark.parametrize("kind", ["postgres", *MYSQLS, "clickhouse-http"])
def test_retries_are_bounded(house, system, kind, pauses):
    import socket

    with socket.socket() as closed:  # Ours, and not listening.
        closed.bind(("127.0.0.1", 0))
        entry = changed(system(kind).entry, port=closed.getsockname()[1])
        result = attempt(house, entry, "SELECT 1 AS n", "--retry-attempts", "3")
    assert (result.exit, result.codes, pauses) == (3, ["DPONE_CONNECTION_UNAVAILABLE"], [1, 2, 4])


def test_a_connection_that_breaks_half_way_is_retried(house, server, pauses):
    made, _ = server
    rows, find, kill = {
        "postgres": (
            "SELECT g, repeat('x', 99) AS pad, CASE g WHEN 150000 THEN pg_sleep(1)::text END AS z FROM generate_series(1, 200000) g",
            "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
            "SELECT pg_terminate_backend({})",
        ),
        "mysql": (
            f"SELECT seq, IF(seq = 75000, sleep(1), 0) AS z FROM {series(5)}, (SELECT 1 UNION SELECT 2) twice",
            "SELECT id FROM information_schema.processlist WHERE state = 'User sleep'",
            "KILL {}",
        ),
    }[made.kind]

    def sever():
        deadline = time.monotonic() + 30
        while not (found := made.sql(find)) and time.monotonic() < deadline:
            time.sleep(0.05)
        made.sql(kill.format(found[0][0]))

    thread = threading.Thread(target=sever)
    thread.start()
    result = attempt(house, made.entry, rows)
    thread.join()
    assert (result.json["errors"], pauses) == ([], [1])
    assert house.sql("SELECT count(*) FROM raw.it") == [(200_000,)]


@pytest.mark.parametrize("kind", ["postgres", *MYSQLS, "clickhouse"])
def test_a_sample_comes_from_every_source(house, system, kind):
    endless = {
        "postgres": "SELECT generate_series(1, 2000000000) AS n",
        "mysql": f"SELECT seq AS n FROM {series(10)}",
        "clickhouse": "SELECT number AS n FROM system.numbers",
    }
    made = system(kind)
    result = attempt(
        house, made.entry, endless[made.kind], "--sample", "7", "--target", "temporary"
    )
    assert result.json["results"][0]["load"]["rows_read"] == 7


def test_a_missing_driver_names_its_extra(house, monkeypatch):
    monkeypatch.setitem(sys.modules, "mssql_python", None)
    for name in ("source", "session"):
        monkeypatch.delitem(sys.modules, f"dpone_adapters.mssql.{name}", raising=False)
    result = attempt(house, {"type": "mssql", "connection": {"host": "127.0.0.1"}})
    assert (result.exit, "'.[mssql]'" in result.error["fix"]) == (3, True)


def test_check_connections_resolves_and_opens_nothing(house):
    credentials = {"resolver": "env_var", "fields": {"password": "NOT_SET_ANYWHERE"}}
    entry = {"type": "postgres", "connection": {"host": "127.0.0.1"}, "credentials": credentials}
    house.connect("pg", entry)
    house.connect("odd", {**entry, "credentials": {"resolver": "envvar"}})
    house.define("good", side("postgres", "pg", "t"))
    assert "connections of dev: registered" in house.run("check", "--connections").stdout
    house.define("unknown", side("postgres", "pq", "t"))
    house.define("mistyped", side("mysql", "pg", "t"))
    house.define("resolver", side("postgres", "odd", "t"))
    report = house.json("check", "--connections").json
    assert [c["workload_id"] for c in report["selected_checks"] if c["passed"]] == ["good"]
    assert (report["mode"], len(report["errors"]), house.json("check").exit) == (
        "connections",
        3,
        0,
    )


def test_check_live(house, system, sink):
    source = system("postgres")
    source.sql("CREATE TABLE t AS SELECT 1 AS id, 2 AS v")
    house.define(
        "good",
        source.source("t"),
        sink.sink("fresh.copy", "incremental_merge", ["id"])
        if sink.kind != "file"
        else sink.sink("copy"),
    )
    assert house.json("check", "--live").json["errors"] == []
    house.load("good")
    assert house.json("check", "--live").exit == 0
    source.sql("ALTER TABLE t ALTER v TYPE text")
    house.define("no_key", source.source("t"), sink.sink("other", "incremental_merge", ["idd"]))
    house.define("no_table", source.source("gone"), sink.sink("other"))
    house.define("predicate", source.source("t", custom_predicate="w > 1"), sink.sink("other"))
    assert {e["workload"]: e["code"] for e in house.json("check", "--live").json["errors"]} == {
        "good": "DPONE_LOAD_SCHEMA_CHANGE",
        "no_key": "DPONE_LOAD_COLUMN_INVALID",
        "no_table": "DPONE_LOAD_SOURCE_FAILED",
        "predicate": "DPONE_LOAD_SOURCE_FAILED",
    }
    assert sink.leftovers(house.root.parent) == []


@pytest.mark.parametrize("names", ["a", "ab"])
def test_check_live_creates_no_target(house, names):
    house.write("data/a.csv", "id\n1\n")
    for name in names:
        source = from_file("a.csv", incremental_column="id")
        house.define(name, source, into(name, "incremental_append"))
    assert house.json("check", "--live").exit == 0
    assert not (house.root / "warehouse.duckdb").exists()


def test_check_live_takes_the_embedded_engines_in_turn(house, system):
    sinks = [system(kind, idle=True) for kind in ("clickhouse", "duckdb", "clickhouse")]
    house.write("data/a.csv", "id\n1\n")
    names = [f"p{n}" for n in range(6)]
    for name, sink in zip(names, sinks * 2, strict=True):
        house.define(name, from_file("a.csv"), sink.sink(name, "incremental_merge", ["id"]))
        house.load(name)
    assert house.json("check", "--live").json["errors"] == []
    house.write("data/a.csv", "other\n1\n")
    errors = house.json("check", "--live").json["errors"]
    assert [(e["workload"], e["code"]) for e in errors] == [
        (name, "DPONE_LOAD_COLUMN_INVALID") for name in names
    ]


def test_check_live_waits_once_for_a_file_that_is_held(house, monkeypatch):
    settings = {"path": "held.duckdb", "lock_timeout_seconds": 1}
    house.connect("held", {"type": "duckdb", "connection": settings})
    house.write("data/a.csv", "id\n1\n")
    for name in "abc":
        house.define(name, from_file("a.csv"), into(name, ref="held"))
    house.load("a")
    waits, busy = [], session.busy
    monkeypatch.setattr(session, "busy", lambda *why: waits.append(why) or busy(*why))
    with duckdb.connect(house.root / "held.duckdb", read_only=True):
        result = house.json("check", "--live")
    assert (result.codes, len(waits)) == (["DPONE_LOAD_TARGET_BUSY"] * 3, 1)


def test_check_live_names_missing_rights(house, system, monkeypatch):
    made = system("postgres")
    role = made.entry["connection"]["database"]
    made.sql(
        f"CREATE ROLE {role} LOGIN PASSWORD 'x-y'",
        "CREATE TABLE t (id int)",
        "CREATE TABLE copy (id int)",
        "REVOKE CREATE ON SCHEMA public FROM PUBLIC",  # Everybody has it before version 15.
    )
    monkeypatch.setenv("POSTGRES_TEST_USER", role)
    monkeypatch.setenv("POSTGRES_TEST_PASSWORD", "x-y")
    house.define("it", made.source("t"), made.sink("copy"))
    result = house.json("check", "--live")
    of_sink, of_source = (error["message"] for error in result.json["errors"])
    assert (result.exit, result.codes) == (3, ["DPONE_CONNECTION_DENIED"] * 2)
    assert "CREATE on `public`, SELECT on `public.copy`, INSERT" in of_sink
    assert "permission denied for table t" in of_source
