"""Each hook, as a user selects it in a project."""

import json
import sys
from pathlib import Path

import pytest

from dpone.app.airflow.worker import Attempt
from dpone.composition.tasks import worker
from dpone_ports.hooks import Hooks
from tests.loads.warehouse import Warehouse, from_file, into, side
from tests.plugins.conftest import NUMBERS, connector
from tests.support import REPOSITORY

RECIPE = """
@hookimpl
def dpone_recipes():
    yield RecipeSpec(
        name="count",
        description="Count.",
        parameters={"source_table": {"type": "string"}, "target_table": {"type": "string"}},
        processes=[{
            "name": {"$context": "pipeline_id"},
            "source": {"type": "numbers", "connection_ref": "far", "table": {"name": {"$param": "source_table"}}},
            "sink": {
                "type": "duckdb",
                "connection_ref": "warehouse",
                "table": {"schema": "first", "name": {"$param": "target_table"}},
                "strategy": {"mode": "full_refresh"},
            },
        }],
    )
"""
COUNTING = NUMBERS + connector("numbers", opener="Numbers")
STORE = """
@attrs.frozen
class Bucket:
    key: str

KEPT = {}

@attrs.frozen
class Store:
    endpoint: Endpoint
    name = "ignored"

    def read(self):
        if self.endpoint.secrets.get("token") != "right":
            raise PermissionError(f"{self.endpoint.secrets.get('token')} is refused")
        return KEPT.get(self.endpoint.settings.key)

    def swap(self, new, *, expected):
        old = self.read()
        if same := (old and digest(old)) == expected:
            KEPT[self.endpoint.settings.key] = new
        return same

@hookimpl
def dpone_baseline_stores():
    return [BaselineStoreSpec("bucket", Bucket, Store)]
"""
BASELINES = """\
baselines:
  main:
    store: bucket
    options: {key: main}
    credentials: {resolver: env_var, fields: {token: BUCKET_TOKEN}}
"""


def test_every_hook_has_docs_and_a_test():
    hooks = [name for name in vars(Hooks) if name.startswith("dpone_")]
    guide, tests = (REPOSITORY / "docs/plugin-hooks.md").read_text(), Path(__file__).read_text()
    assert len(hooks) == 5
    for hook in hooks:
        assert getattr(Hooks, hook).__doc__
        assert f"def {hook}(" in guide + (REPOSITORY / "docs/plugin-guide.md").read_text()
        assert f"def test_{hook}_" in tests


@pytest.fixture
def house(folder):
    made = Warehouse(folder.root)
    made.write("data/rows.csv", "id\n1\n")
    return made


def test_dpone_connectors_give_a_plain_source_cursors_samples_and_audits(house, install):
    install("numbers", COUNTING)
    house.connect("far", {"type": "numbers"})
    options = {"incremental_column": "id", "lookback_values": 0}
    house.define(
        "it", side("numbers", "far", "t", options=options), into("t", "incremental_append")
    )
    assert [house.load("it")["rows_read"] for _ in range(2)] == [3, 1]
    assert house.run("run", "it", "--sample", 2, "--target", "temporary").exit == 0
    house.write(
        "contracts/c/c.v1.yaml",
        "{apiVersion: v3.1.0, kind: DataContract, id: c, version: 1.0.0, status: active, schema: "
        "[{name: t, properties: [{name: id, logicalType: integer, logicalTypeOptions: {minimum: 1}}]}]}",
    )
    checks = house.json("contract", "test", "c@v1", "--connection", "far").json["checks"]
    assert [check["rows_failed"] for check in checks if check["status"] == "fail"] == [1]


WORKBENCH = """
@contextlib.contextmanager
def read(request):
    from dpone_adapters.kit.duckdb import in_memory, rows_of
    from dpone_adapters.kit.sql import reads

    with in_memory(LoadCode.SOURCE_FAILED) as session:
        session.execute("CREATE TABLE t AS SELECT 7 AS id")
        yield rows_of(session, reads.relation(request.source, session), request)
"""


def test_a_table_on_a_plugins_workbench_is_not_taken_for_the_sinks_own(house, install):
    opener = "lambda _: type('Source', (), {'read': read})"
    source = connector("numbers", opener=opener).replace("extra=", "dialect='duckdb', extra=")
    install("numbers", WORKBENCH + source)
    house.write("data/rows.csv", "id\n1\n")
    house.connect("far", {"type": "numbers"})
    house.define("namesake", from_file("rows.csv"), into("t"))
    query = {"type": "numbers", "connection_ref": "far", "query": {"sql": "SELECT id FROM t"}}
    house.define("it", query, into("copy"))
    assert [house.json("run", name).json["errors"] for name in ("namesake", "it")] == [[], []]
    assert house.sql("SELECT id FROM copy") == [(7,)]


UNREADABLE = """
from dpone_adapters.kit.duckdb import DuckDbConnection

DPONE_API = 2

def read(request):
    raise LoadCode.SOURCE_FAILED.error("It cannot be read.", fix="None.")

@hookimpl
def dpone_connectors():
    yield ConnectorSpec(
        Connector(name="vault", connection=DuckDbConnection, source=SOURCE, sink=SinkOptions),
        source=SOURCE and (lambda _: type("Source", (), {"read": read})),
        sink=lazily("dpone_adapters.duckdb.sink:DuckDbSink"),
    )
"""


@pytest.mark.parametrize(
    ("source", "code"),
    [("SourceOptions", "DPONE_LOAD_SOURCE_FAILED"), ("None", "DPONE_LOAD_UNSUPPORTED")],
)
def test_a_quarantine_is_empty_only_if_the_sink_has_none(house, install, source, code):
    install("vault", f"SOURCE = {source}" + UNREADABLE)
    house.connect("safe", {"type": "vault", "connection": {"path": "safe.duckdb"}})
    house.write("data/rows.csv", "id,n\n1,1\n,2\n")
    house.define("it", from_file("rows.csv"), into("t", kind="vault", ref="safe"))
    gate = "quality: {on_fail: quarantine, gates: [{type: not_null, column: id}]}\n"
    house.append(house.path("it"), gate)
    assert "0 rows" in house.run("quarantine", "list").stdout
    house.load("it")
    assert house.json("quarantine", "list").codes == [code]


def test_dpone_recipes_are_written_out_with_their_digest(folder, install):
    install("numbers", COUNTING + RECIPE)
    folder.run("init", "project", "--airflow")
    shown = folder.json("recipe", "show", "count").json
    pinned = f"count@{shown['sha256']}"
    assert (shown["origin"], shown["plugin"]) == ("plugin", "numbers")
    assert folder.run("init", "pipeline", "a", "--recipe", pinned).exit == 0
    assert f"recipe: {pinned}\n" in folder.read("pipelines/a/pipeline.yaml")
    assert list(folder.root.rglob("*.csv")) == []
    assert folder.run("run", "a").exit == 0
    before = folder.run("state", "export").stdout

    install("numbers", COUNTING + RECIPE.replace('"first"', '"second"'))
    assert folder.run("state", "export").stdout == before
    refused = folder.json("init", "pipeline", "b", "--recipe", pinned)
    assert (refused.exit, refused.codes) == (4, ["DPONE_RECIPE_DIGEST_MISMATCH"])


@pytest.mark.parametrize(
    ("later", "cause"),
    [
        (RECIPE.replace('"first"', '"second"'), "The installed one is another: sha256:"),
        ("", "No installed plugin offers it."),
        ("@hookimpl\ndef dpone_recipes(): 1 / 0", "(dpone-numbers 1.2) failed in `dpone_recipes`"),
    ],
    ids=["changed", "gone", "faulty"],
)
def test_check_verifies_the_pin_of_a_recipe(folder, install, later, cause):
    install("numbers", COUNTING + RECIPE)
    folder.run("init", "project")
    folder.run("init", "pipeline", "a", "--recipe", "count")
    folder.run("init", "pipeline", "b")
    assert folder.json("check").json["warnings"] == []

    install("numbers", COUNTING + later)
    for flags in ((), ("--connections",)):
        result = folder.json("check", *flags)
        (warning,) = result.json["warnings"]
        assert (result.exit, warning["code"]) == (0, "DPONE_RECIPE_PIN_STALE")
        assert cause in warning["message"]
        assert "recipe: count@" in folder.read(warning["path"]).splitlines()[warning["line"] - 1]
    assert folder.json("check", "b").json["warnings"] == []


def test_no_recipe_is_asked_for_on_the_way_to_airflow_or_in_it(folder, install):
    install("numbers", COUNTING + RECIPE)
    folder.run("init", "project", "--airflow")
    folder.run("init", "pipeline", "a", "--recipe", "count")
    install("numbers", COUNTING + "ASKED = []\n@hookimpl\ndef dpone_recipes(): ASKED.append(1)")
    built = folder.json("airflow", "build", ".", "--environment", "dev")
    assert built.exit == 0
    (deployment,) = (cache := folder.root / ".dpone-cache").glob("deployments/dev/*")
    with worker(cache, str(deployment.relative_to(cache)), Attempt("run")) as task:
        assert task.run({"workload": "a", "process": "a"}).load.inserted == 3
    assert sys.modules["dpone_numbers"].ASKED == []


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"first"', "lambda: 'first'", "is not JSON serializable"),
        ('"first"', '"{{ ds }}"', "holds a template"),
        ('"schema": "first"', '"python": "os.system"', "would run code"),
        ('"target_table": {"type"', '"target_table": {"typ"', "is not a known key"),
    ],
)
def test_a_recipe_that_is_not_plain_data_is_withheld(folder, install, old, new, cause):
    install("numbers", COUNTING + RECIPE.replace(old, new))
    folder.run("init", "project")
    result = folder.json("init", "pipeline", "a", "--recipe", "count")
    assert result.codes == ["DPONE_PLUGIN_INVALID"]
    assert cause in result.error["message"]
    assert folder.run("init", "pipeline", "a").exit == 0


def test_dpone_credential_resolvers_are_named_in_the_registry(house, install):
    resolvers = """
@hookimpl
def dpone_credential_resolvers():
    return {
        "keyring": lambda wanted, _: {field: key * 2 for field, key in wanted.fields.items()},
        "leaky": lambda wanted, _: {}["hunter2"],
    }
"""
    opener = "lambda endpoint: endpoint.secrets == {'password': 'abab'} and Numbers(endpoint)"
    install("numbers", NUMBERS + connector("numbers", opener=opener) + resolvers)

    def run(resolver):
        credentials = {"resolver": resolver, "fields": {"password": "ab"}}
        house.connect(resolver, {"type": "numbers", "credentials": credentials})
        house.define("it", side("numbers", resolver, "t"))
        return house.json("run", "it")

    assert run("keyring").exit == 0
    leaked = run("leaky")
    assert (leaked.exit, "hunter2" in leaked.stdout) == (3, False)
    assert "(dpone-numbers 1.2), raised KeyError at dpone_numbers.py" in leaked.error["message"]


def test_dpone_baseline_stores_are_named_in_dpone_yaml(flat, install, monkeypatch):
    install("bucket", STORE)
    flat.add("a")
    flat.add("b")
    flat.append("dpone.yaml", BASELINES)
    monkeypatch.setenv("BUCKET_TOKEN", "right")
    modified = ("ls", "--select", "state:modified", "--state", "@main")
    assert flat.json(*modified).codes == ["DPONE_SELECTION_STATE_REQUIRED"]
    assert flat.run("state", "export", "--output", "@main").exit == 0
    flat.edit(flat.path("b"), "schema: raw", "schema: other")
    assert flat.json(*modified, cwd="pipelines").selected == ["b"]
    assert flat.json(*modified[:-1], "@mian").error["fix"] == "Did you mean `main`?"

    monkeypatch.setenv("BUCKET_TOKEN", "hunter2")
    assert "PermissionError: *** is refused" in flat.json(*modified).error["message"]
    flat.edit("dpone.yaml", "{key:", "{kye:")
    error = flat.json("check").error
    assert (error["line"], error["fix"]) == (5, "Did you mean `key`?")

    install("bucket", "import no_such_driver")
    assert flat.json(*modified).codes == ["DPONE_PLUGIN_INVALID"]
    checked = flat.json("check")
    assert (checked.exit, checked.json["warnings"][0]["code"]) == (0, "DPONE_PLUGIN_INVALID")


def test_an_index_is_promoted_into_a_named_baseline(domain_first):
    project = domain_first
    project.add("a")
    project.append("dpone.yaml", "baselines: {ok: {store: file, options: {path: ../disk/i.json}}}")
    project.write("@new.json", project.run("workload", "index").stdout.encode())
    found = project.json(
        "workload", "impact", "--baseline", "./@new.json", "--current", "./@new.json"
    )
    promote = (
        *("workload", "promote", "--candidate", "./@new.json", "--baseline", "@ok"),
        *("--approved-candidate-sha256", found.json["current_content_sha256"]),
        *("--approved-current-fingerprint", found.json["current_fingerprint"]),
        "--expect-baseline-absent",
    )
    assert [project.json(*promote).exit == 0 for _ in range(2)] == [True, False]
    assert project.read("../disk/i.json") == project.read("@new.json")
    assert project.json("workload", "impact", "--baseline", "@ok").exit == 0
    assert project.json("state", "export", "-o", "@ok").codes == ["DPONE_FILE_EXISTS"]


def test_dpone_notifiers_are_named_in_a_route(house, install):
    pager = "{'pager': lambda alert, _: pathlib.Path('paged').write_text(alert.title)}"
    install("pager", f"@hookimpl\ndef dpone_notifiers(): return {pager}")
    gates = {"gates": [{"id": "enough", "type": "min_rows", "threshold": 2}]}
    house.define("it", from_file("rows.csv"), extra=f"quality: {json.dumps(gates)}")
    house.append("dpone.yaml", "alerts:\n  - notifier: pagre\n")
    error = house.json("check").error
    assert (error["line"], error["fix"]) == (
        house.line_of("dpone.yaml", "pagre"),
        "Did you mean `pager`?",
    )
    house.edit("dpone.yaml", "pagre", "pager")
    assert house.run("run", "it").exit == 1
    assert house.read("paged") == "dpone: it in dev: 1 fail"
