"""A password and a row's value go down every failing path, and must come out of none."""

import json
import logging
import re
import socket
from importlib.util import find_spec

import pytest

from tests.loads import servers
from tests.loads.conftest import MYSQLS
from tests.loads.warehouse import from_file, from_sql, side
from tests.quality.bench import PATH, Bench, odcs, values
from tests.quality.test_rules import ours
from tests.support import missing
from tests.web.served import serving

TEXT, NUMBER = "CANARY x", 987654321
CANARY = re.compile(rf"canary|{NUMBER}".encode(), re.IGNORECASE)


class Watch:
    """Runs commands in both formats, and looks at all that they leave."""

    def __init__(self, house, capfd, caplog):
        self.house, self.capfd, self.caplog = house, capfd, caplog

    def run(self, *argv):
        result = self.house.json(*argv)
        self.clean(result.stdout, result.stderr)
        return result

    def fails(self, *argv):
        text = self.house.run(*argv)
        self.clean(text.stdout, text.stderr)
        assert text.exit, text.stdout
        return self.run(*argv)

    def clean(self, *texts):
        said = "".join((*texts, *self.capfd.readouterr(), self.caplog.text))
        assert not CANARY.search(said.encode(errors="replace")), said

    def artifacts(self):
        """Rows belong in their source and their target, a sample's target included."""
        rows = ("data", "warehouse.duckdb", "rows.duckdb")
        root = self.house.root
        return [
            file
            for file in root.rglob("*")
            if file.is_file() and not set(rows) & set(file.relative_to(root).parts)
        ]


@pytest.fixture
def watch(house, capfd, caplog, no_pauses):
    caplog.set_level(logging.INFO)  # What Airflow keeps of every library in a task's log.
    watching = Watch(house, capfd, caplog)
    yield watching
    assert [file for file in watching.artifacts() if CANARY.search(file.read_bytes())] == []


@pytest.fixture
def closed_port():
    with socket.socket() as ours_and_not_listening:
        ours_and_not_listening.bind(("127.0.0.1", 0))
        yield ours_and_not_listening.getsockname()[1]


# Engines quote `v` and `n` in quotes, in brackets and bare. A value may also read like an error.
FAILING = {
    "duckdb": [
        "v::int",
        "error(v)",
        "n * n",
        "timezone(v, now())",
        "regexp_matches('a', '(' || v)",
        "make_date(n, n, n)",
    ],
    "postgres": [
        "v::int",
        "chr(n)",
        "make_date(n, n, n)",
        "v::tsquery",
        "('permission denied for deadlock ' || v)::int",
    ],
    "clickhouse": [
        "toInt32(v)",
        "toUUID(v)",
        "base64Decode(v)",
        "CAST(v AS JSON)",
        "toInt32(concat('READONLY ', v))",
    ],
    "mysql": [
        "n * n * n",
        "uuid_to_bin(v)",
        "v ->> '$.a'",
        "json_extract('{}', v)",
        "extractvalue('<a/>', concat('!', v))",
    ],
    "mariadb": ["n * n * n", "extractvalue('<a/>', concat('!', v))"],
}


@pytest.mark.parametrize("kind", [*FAILING, "clickhouse-http"])
def test_a_source_that_fails_on_a_value(watch, house, system, kind):
    made = system(kind)
    engine = " ENGINE = Log" if made.kind == "clickhouse" else ""
    made.sql(
        f"CREATE TABLE t (v text, n int){engine}", f"INSERT INTO t VALUES ('{TEXT}', {NUMBER})"
    )
    # Within one engine rows take a shortcut, which has errors of its own.
    sinks = [None, made.sink("copy")] if kind in ("duckdb", "postgres") else [None]
    for value in FAILING[made.kind][-2:] if kind == "clickhouse-http" else FAILING[kind]:
        for into in sinks:
            house.define("it", made.source(query=f"SELECT {value} AS x FROM t"), into)
            assert watch.run("run", "it").codes == ["DPONE_LOAD_SOURCE_FAILED"], value
    assert watch.run("run", "it", "--sample", 5, "--target", "temporary").exit == 1


def test_an_error_still_says_what_is_wrong_and_where(house):
    house.sql(f"CREATE TABLE t AS SELECT '{TEXT}' AS card")
    house.define("it", from_sql("SELECT card::int AS n FROM t"))
    assert house.json("run", "it").error["message"] == (
        "DuckDB, in the column `card`: Conversion Error: Could not convert string "
        "(the rest may quote a row, and is not shown)."
    )


def test_mysql_fails_on_a_value_while_it_plans(watch, house, system):
    made = system("mysql")
    made.sql("CREATE TABLE t (id int PRIMARY KEY, v text)", f"INSERT INTO t VALUES (1, '{TEXT}')")
    query = "SELECT DISTINCT id, (SELECT v FROM t) AS x FROM t WHERE id = 1 AND uuid_to_bin(v)"
    house.define("it", made.source(query=query))
    assert "error 1411" in watch.run("check", "it", "--live").stdout


@pytest.mark.parametrize("kind", MYSQLS)
def test_a_warning_of_mysql(watch, house, system, kind):
    made = system(kind)
    made.sql(f"CREATE TABLE t AS SELECT '{TEXT}' AS v")
    house.define("it", made.source(query="SELECT CAST(v AS signed) AS n FROM t"))
    assert watch.run("run", "it").exit == 0


TRIGGER = """
CREATE TABLE t (v text, n int);
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS
  $$ BEGIN RAISE 'bad %', NEW.v USING ERRCODE = 'check_violation'; END $$;
CREATE TRIGGER refuse BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION refuse()
"""
REFUSING = {
    "duckdb": [
        "CREATE TABLE t (v text UNIQUE, n int)",
        "CREATE TABLE t (v text, n int CHECK (n < 0))",
        "CREATE TABLE t (v enum('a'), n int)",
    ],
    "postgres": [
        "CREATE TABLE t (v text UNIQUE, n int)",
        "CREATE TABLE t (v text, n int CHECK (n < 0))",
        "CREATE TABLE t (v inet, n int)",
        TRIGGER,
    ],
    "clickhouse": [
        "CREATE TABLE t (v String, n Int32, CONSTRAINT c CHECK n < 0) ENGINE = MergeTree ORDER BY v",
        "CREATE TABLE t (v IPv4, n Int32) ENGINE = MergeTree ORDER BY n",
        "CREATE TABLE t (v Enum8('a' = 1), n Int32) ENGINE = MergeTree ORDER BY n",
    ],
}


@pytest.mark.parametrize("kind", REFUSING)
def test_a_sink_that_refuses_a_value(watch, house, system, kind):
    made = system(kind)
    house.sql(f"CREATE TABLE s AS SELECT '{TEXT}' AS v, {NUMBER} AS n FROM range(2)")
    house.define("it", from_sql("FROM s"), made.sink("t"))
    for table in REFUSING[kind]:
        made.sql("DROP TABLE IF EXISTS t", table)
        (code,) = watch.run("run", "it").codes
        assert code in ("DPONE_LOAD_SINK_FAILED", "DPONE_LOAD_VALUE_INEXACT"), table


def test_a_key_that_two_rows_share(watch, house, sink):
    house.sql(f"CREATE TABLE s AS SELECT '{TEXT}' AS v, range AS n FROM range(2)")
    house.define("it", from_sql("FROM s"), sink.sink("t", "incremental_merge", ["v"]))
    assert watch.run("run", "it").codes == ["DPONE_LOAD_KEY_INVALID"]


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", f"id,v\n1,a\n2,{TEXT},{NUMBER}\n", {}),
        ("a.csv", f'id,v\n1,a\n2,"{TEXT}\n3,b\n', {}),
        ("a.csv", f"id,v\n1,{TEXT}\xe9\n".encode("latin-1"), {}),
        ("a.csv", f"id,v\n1,{TEXT}\n", {"custom_predicate": "v::int > 0"}),
        ("a.jsonl", f'{{"v": "a"}}\n{{"v": {TEXT}}}\n', {}),
        ("a.jsonl", f'{{"v": "a"}}\n"{TEXT}"\n', {}),
        ("a.parquet", TEXT * 9, {}),
    ],
    ids=range(7),
)
def test_a_broken_file(watch, house, name, content, options):
    house.write(f"data/{name}", content)
    house.define("it", from_file(name, **options))
    watch.fails("run", "it")
    watch.run("check", "--live")


def test_a_pipelines_test_that_fails_on_a_value(watch, house):
    house.write("data/t.csv", f"v\n{TEXT}\n")
    house.define("it", from_sql("SELECT error(v) AS x FROM t"))
    house.write(
        "it.test.yaml",
        "kind: dpone.test.v1\npipeline: pipelines/it/pipeline.yaml\n"
        "input: {tables: {t: {fixture: data/t.csv}}}\nexpect: {rows: 1}\n",
    )
    failed = watch.fails("test", "it.test.yaml", "--junit", "junit.xml", "--output", "report.json")
    assert "DPONE_LOAD_SOURCE_FAILED" in failed.stdout


SECRET = "{name: v, classification: restricted, unique: true, logicalTypeOptions: {pattern: '@'}}, {name: n, tags: [pii], logicalTypeOptions: {maximum: 5}}"
UNRUNNABLE = f"{{{ours('expression', 'expression: CAST(v AS UUID) IS NULL', 'severity: warning')}}}"
CONTRACT = odcs(
    f"{{name: id}}, {SECRET}", UNRUNNABLE, "customProperties: [{property: samples, value: true}]\n"
)
ROWS = values("id, v, n", f"1, '{TEXT}', {NUMBER}", f"2, '{TEXT}', {NUMBER}", "3, 'a@b', 1")


def tell(house, monkeypatch, port):
    monkeypatch.setenv("ALERT_URL", f"json://u:CANARY-1@127.0.0.1:{port}/CANARY-2")
    monkeypatch.setenv("LINEAGE_KEY", "CANARY-3")
    house.append(
        "dpone.yaml",
        "alerts: [{credentials: {resolver: env_var, fields: {url: ALERT_URL}}}]\n"
        f"lineage: {{url: 'http://127.0.0.1:{port}', "
        "credentials: {resolver: env_var, fields: {api_key: LINEAGE_KEY}}}\n",
    )


# A Parquet sink is gated by DuckDB.
@pytest.mark.parametrize("sink", ["duckdb", "postgres", "clickhouse"], indirect=True)
def test_a_gate_and_all_that_hears_of_it(watch, house, sink, listener, monkeypatch):
    bench = Bench(house, sink)
    tell(house, monkeypatch, listener.port)
    bench.offer("t", ROWS)
    bench.gate(CONTRACT, "fail")
    assert watch.run("run", "t").exit == 1
    watch.run("run", "t", "--sample", 5, "--target", "temporary")
    bench.gate(CONTRACT, "quarantine")
    assert watch.run("run", "t").json["loads"][0]["rows_quarantined"] == 2
    for command in ("show", "replay"):
        watch.run("quarantine", command, "t")
    bench.gate(CONTRACT, "warn")
    watch.run("run", "t")
    watch.fails("contract", "test", "c@v1", "--connection", sink.ref)
    assert watch.run("contract", "profile", "t", "--connection", sink.ref).exit == 0
    assert watch.run("results", "list", "--checks").json["results"]
    assert listener.posted("/CANARY-2")
    assert listener.posted("/api/v1/lineage")
    watch.clean(json.dumps(listener.posted()))


@pytest.mark.parametrize("how", ["refusing", "down"])
def test_a_store_and_services_that_fail(
    watch, house, system, listener, closed_port, how, monkeypatch
):
    listener.status = 500
    tell(house, monkeypatch, listener.port if how == "refusing" else closed_port)
    entry = system("postgres").entry
    if how == "down":
        entry["connection"]["port"] = closed_port
    monkeypatch.setenv("POSTGRES_TEST_PASSWORD", "CANARY-wrong")
    house.connect("store", entry)
    house.append("dpone.yaml", "results: {connection_ref: store}\n")
    bench = Bench(house, system("duckdb"))
    bench.offer("t", ROWS)
    bench.gate(CONTRACT)
    assert {each["code"] for each in watch.run("run", "t").json["warnings"]} >= {
        "DPONE_RESULTS_DEFERRED",
        "DPONE_ALERT_FAILED",
        "DPONE_LINEAGE_FAILED",
    }
    watch.fails("results", "drain")
    watch.fails("results", "list")
    watch.clean(str(bench.system.rows("_dpone_results_outbox")))


def every_use(watch, house, entry):
    """Each command that opens a connection. All must fail, and for one reason."""
    kind, ref = entry["type"], f"c{len(house.read('platform/connection-registries/dev.yaml'))}"
    house.connect(ref, entry)
    house.write(PATH, CONTRACT)
    house.define("it", side(kind, ref, "t"))
    commands = [
        ("run", "it"),
        ("run", "it", "--sample", 5, "--target", "temporary"),
        ("check", "it", "--live"),
        ("contract", "test", "c@v1", "--connection", ref),
        ("contract", "profile", "t", "--connection", ref),
    ]
    outputs = [watch.run(*argv) for argv in commands]
    if kind in ("postgres", "clickhouse"):
        house.write("data/t.csv", "id\n1\n")
        into = side(kind, ref, "t", strategy={"mode": "full_refresh"})
        gate = "quality: {contract: c@v1, on_fail: quarantine}"
        house.define("it", from_file("t.csv"), into, extra=gate)
        commands = [("run", "it"), ("check", "it", "--live"), ("quarantine", "show", "it")]
        outputs += [watch.run(*argv) for argv in commands]
    assert all(each.exit for each in outputs)
    codes = {code for each in outputs for code in re.findall(r'"(DPONE_\w+)"', each.stdout)}
    # A system that is audited through a copy refuses each check, and not the audit.
    (code,) = codes - {"DPONE_CONTRACT_VIOLATED"} if kind == "mysql" else codes
    return code


@pytest.mark.parametrize("kind", ["postgres", *MYSQLS, "clickhouse-http"])
def test_a_server_that_refuses_or_is_down(watch, house, system, kind, closed_port, monkeypatch):
    entry = system(kind).entry
    down = {**entry, "connection": {**entry["connection"], "port": closed_port}}
    assert every_use(watch, house, down) == "DPONE_CONNECTION_UNAVAILABLE"
    monkeypatch.setenv(f"{entry['type'].upper()}_TEST_PASSWORD", "CANARY 'ä€\"\\ ;}=%\n")
    assert every_use(watch, house, entry) == "DPONE_CONNECTION_DENIED"


def test_sql_server_that_is_down(watch, house, closed_port, monkeypatch):
    if not find_spec("mssql_python"):
        missing("mssql-python")
    server = servers.Server(closed_port, house.root, "loader", "{CANARY 'ä€\";}=")
    for name, value in server.variables("mssql").items():
        monkeypatch.setenv(name, value)
    house.connect("ms", server.entry("mssql", "app", connect_timeout_seconds=1))
    house.define("it", side("mssql", "ms", "t"))
    assert watch.run("run", "it", "--retry-attempts", 0).codes == ["DPONE_CONNECTION_UNAVAILABLE"]


@pytest.mark.parametrize(
    ("resolver", "secret"),
    [
        ("env_var", "CANARY\udce9"),  # Bytes that are not UTF-8.
        ("secret_files", b"CANARY\xe9"),
        ("secret_files", "CANARY".encode("utf-16-le")),
        ("vault_kv", None),
        ("vault_kv", {"nested": "CANARY"}),
        ("airflow_connection", None),
    ],
    ids=range(6),
)
def test_a_resolver_that_gives_no_usable_secret(
    request, watch, house, closed_port, resolver, secret, tmp_path, monkeypatch
):
    credentials = {"resolver": resolver, "fields": {"password": "THE_SECRET"}}
    if resolver == "env_var":
        monkeypatch.setenv("THE_SECRET", secret)
    elif resolver == "secret_files":
        (tmp_path / "THE_SECRET").write_bytes(secret)
        credentials["path"] = str(tmp_path)
    elif resolver == "vault_kv":
        vault = request.getfixturevalue("vault_server")
        servers.keep_in_vault(vault, "odd", {"THE_SECRET": secret, "other": "CANARY"})
        monkeypatch.setenv("VAULT_ADDR", f"http://127.0.0.1:{vault.port}")
        monkeypatch.setenv("VAULT_TOKEN", vault.password)
        credentials["path"] = "odd"
    entry = servers.Server(closed_port, house.root).entry("postgres", "app")
    code = every_use(watch, house, {**entry, "credentials": credentials})
    assert code == "DPONE_CREDENTIALS_UNAVAILABLE"


def test_a_build_for_airflow(watch, house, system):
    house.define("it", system("postgres").source("t"))
    assert watch.run("airflow", "preview", "it").exit == 0
    built = watch.run("airflow", "build", "--environment", "dev")
    assert watch.run("airflow", "promote", built.json["deployment"]["deployment_id"]).exit == 0
    assert watch.run("state", "export", "--output", "state.json").exit == 0


def test_the_web_ui(watch, house, system, monkeypatch):
    bench = Bench(house, system("duckdb"))
    bench.offer("t", ROWS)
    bench.gate(CONTRACT)
    house.load("t")
    locked = system("postgres")
    monkeypatch.setenv("POSTGRES_TEST_PASSWORD", "CANARY-wrong")
    gate = "quality: {contract: c@v1, on_fail: quarantine}"
    house.define("locked", from_file("t.parquet"), locked.sink("t"), extra=gate)
    with serving(house.root) as server, server.client("editor") as editor:
        pages = ["/", "/contracts/c", "/api/results", "/activity", "/quarantine"]
        for place in ("/quarantine/t/load", "/quarantine/locked/load"):
            pages += [place, f"{place}/count", f"{place}/export", f"{place}/export?format=json"]
        answers = [editor.get(page) for page in pages]
        for name, ref in (("t", bench.system.ref), ("locked", locked.ref)):
            answers.append(editor.post("/editor/test", json={"yaml": CONTRACT, "connection": ref}))
            answers.append(editor.post(f"/quarantine/{name}/load/replay", data={"rows": "all"}))
    assert {answer.status_code for answer in answers} <= {200, 303, 503}
    shown = "".join(answer.text for answer in answers)
    assert "password authentication failed" in shown
    assert "may quote a row" in shown
    watch.clean(shown)
