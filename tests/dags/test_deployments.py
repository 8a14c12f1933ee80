"""Builds, promotions, and what a worker makes of them."""

import os
import shutil
import subprocess
import sys

import attrs
import pytest

from dpone import DponeError
from dpone.app.airflow import audits
from dpone.app.airflow.deployed import Deployed
from dpone.app.airflow.worker import Attempt
from dpone.composition.deployments import folder_store
from dpone.composition.tasks import worker
from dpone.domain.dags.checks import Checks
from dpone.domain.dags.packs import as_written
from dpone.domain.dags.specs import DagDocument
from tests.dags.shipping import CACHE, contents, rows
from tests.dags.test_preview import touch

PROD = "environments/prod"
REGISTRY = "platform/connection-registries/prod.yaml"


def promote(shop, *argv):
    return shop.json("airflow", "promote", *argv)


def current(shop):
    return shop.index(PROD)["deployment_id"]


def work(store, environment="prod"):
    """Run every task as a worker does, in the order of the ids."""
    with folder_store(store) as opened:
        deployed = Deployed.current(opened, environment)
        dags = [deployed.document(each, DagDocument) for each in deployed.index["dag_specs"]]
    with worker(store, deployed.folder, Attempt("run")) as own:
        outcomes = [own.run(t) for dag in dags for t in dag["tasks"] if t["action"] == "load"]
    assert [outcome.errors for outcome in outcomes] == [()] * len(outcomes)
    return [outcome.load for outcome in outcomes]


def test_one_release_serves_every_environment(shop):
    shop.chain("a")
    shop.preview()
    assert shop.deploy(environment="dev") != shop.deploy()
    (release,) = shop.held("releases")
    assert b"prod" not in b"".join(contents(shop.root / CACHE / "releases" / release).values())


def test_neither_a_build_nor_a_preview_moves_an_environment(shop):
    shop.chain("a")
    live = shop.deploy()
    touch(shop, "a")
    shop.preview()
    assert shop.build() != live == current(shop)


def test_a_rollback_is_the_command_that_a_promotion_prints(shop):
    shop.chain("a")
    first = shop.deploy()
    shop.workload("b")
    offered = shop.run("airflow", "build", "--environment", "prod").stdout.split("next: dpone")[1]
    said = shop.run(*offered.split()).stdout
    assert shop.shipped(PROD) == ["a", "b"]
    assert shop.json(*said.split("to roll back: dpone")[1].split()).json["removed"] == ["b"]
    assert current(shop) == first


def test_a_stale_promotion_changes_nothing(shop):
    shop.chain("a")
    made = []
    for _ in range(3):
        touch(shop, "a")
        made.append(shop.build())
    assert promote(shop, made[0], "--expect-current", "none").exit == 0
    for expected in ("none", made[2]):
        stale = promote(shop, made[1], "--expect-current", expected)
        assert (stale.exit, stale.codes) == (4, ["DPONE_DEPLOYMENT_PROMOTION_CONFLICT"])
    assert current(shop) == made[0]


def test_a_partial_release_needs_a_flag_to_replace_a_fuller_one(shop):
    shop.chain("a", "b", "c")
    shop.deploy("a")
    shop.deploy("--exclude", "id:c")
    whole, part = shop.deploy(), shop.build("--select", "id:b+")
    refused = promote(shop, part)
    assert (refused.exit, refused.error["removed"], current(shop)) == (4, ["a"], whole)
    assert promote(shop, part, "--allow-partial").json["removed"] == ["a"]


PARCELS = (
    "{id: parcels, version: 1, schema: [{name: parcels, properties: [{name: n, required: true}]}]}"
)


def test_a_project_of_contracts_alone_ships_them(shop):
    assert shop.json("airflow", "build", "--environment", "prod").codes == ["DPONE_SELECTION_EMPTY"]
    shop.write("contracts/parcels/parcels.v1.yaml", PARCELS)
    shop.deploy()
    assert [each["id"] for each in shop.index(PROD)["contracts"]] == ["parcels@v1"]


def test_contracts_alone_need_a_flag_to_replace_workloads(shop):
    shop.write("contracts/parcels/parcels.v1.yaml", PARCELS)
    alone = shop.build()
    shop.chain("a")
    whole = shop.deploy()
    refused = promote(shop, alone)
    assert (refused.exit, refused.error["removed"], current(shop)) == (4, ["a"], whole)
    assert promote(shop, alone, "--allow-partial").json["removed"] == ["a"]


def test_deployments_are_pruned_only_on_request(shop):
    shop.chain("a")
    made = []
    for _ in range(6):
        touch(shop, "a")
        made.append(shop.deploy())
    promote(shop, made[1])
    assert len(shop.held("deployments/prod")) == 6
    assert promote(shop, made[0], "--keep", 2).json["pruned"] == [made[3], made[2]]
    assert len(shop.held("releases")) == 4
    assert promote(shop, made[1]).exit == 0


@pytest.mark.parametrize("typed", ["abc", "sha256:" + "0" * 64, "../current"])
def test_an_unknown_deployment_is_a_usage_error(shop, typed):
    assert promote(shop, typed).exit == 2
    assert not (shop.root / CACHE).exists()


@pytest.mark.parametrize("harm", ["edit", "remove"])
def test_no_damaged_file_is_promoted(shop, harm):
    shop.chain("a")
    made = shop.build()
    files = [path for path in (shop.root / CACHE).glob("*/**/*") if path.is_file()]
    assert len(files) == 8
    for file in files:
        before = file.read_bytes()
        if harm == "remove" or not before:
            file.unlink()
        else:
            file.write_bytes(before.replace(b'"a"', b'"b"').replace(b"prod.duckdb", b"test.duckdb"))
        assert promote(shop, made).codes == ["DPONE_DEPLOYMENT_INTEGRITY_FAILED"], file.name
        file.write_bytes(before)
    assert promote(shop, made).exit == 0


def test_a_damaged_deployment_can_be_replaced(shop):
    shop.chain("a", "b")
    shop.deploy()
    shop.write(f"{CACHE}/{PROD}/airflow-index.json", "cut sho")
    touch(shop, "a")
    assert promote(shop, shop.build("a")).codes == ["DPONE_DEPLOYMENT_PARTIAL"]
    assert len(promote(shop, shop.build()).json["warnings"]) == 1


@pytest.mark.parametrize(
    ("path", "old", "new", "code"),
    [
        (REGISTRY, "warehouse:", "other:", "DPONE_CONNECTION_UNKNOWN"),
        (
            REGISTRY,
            "duckdb}",
            "duckdb}, credentials: {resolver: x}",
            "DPONE_CREDENTIALS_UNAVAILABLE",
        ),
        (REGISTRY, "path: data", "path: data, password: hunter2", "DPONE_INLINE_SECRET"),
        (
            "workloads/sales/pipelines/a/pipeline.yaml",
            "sink: {",
            "sink: [",
            "DPONE_PIPELINE_YAML_INVALID",
        ),
    ],
)
def test_a_failed_build_leaves_the_store_as_it_was(shop, path, old, new, code):
    shop.chain("a")
    shop.deploy()
    before = contents(shop.root / CACHE)
    shop.edit(path, old, new)
    result = shop.json("airflow", "build", "--environment", "prod")
    assert result.exit
    assert (result.codes, contents(shop.root / CACHE)) == ([code], before)


def test_of_a_binding_sets_runtime_only_the_pool_is_supported(shop):
    shop.chain("a")
    shop.write(
        "environments/prod/binding-set.yaml",
        """
        schema: dpone.binding-set.v1
        environment: prod
        bindings: {landing: {connection_ref: landing}, warehouse: {connection_ref: warehouse}}
        runtime: {pool: loads}
        """,
    )
    shop.deploy()
    assert shop.index(PROD)["pool"] == "loads"
    shop.edit("environments/prod/binding-set.yaml", "pool:", "service_account:")
    error = shop.json("airflow", "build", "--environment", "prod").error
    assert ("service_account" in error["message"], error["line"]) == (True, 4)


class TestWorker:
    def test_it_needs_only_the_store_and_the_data(self, shop, tmp_path):
        shop.workload("a")
        query = "query: {sql: 'SELECT upper(name) AS name FROM raw.a'}"
        shop.workload("b", "a", source=f"{{type: duckdb, connection_ref: warehouse, {query}}}")
        store, data = tmp_path / "store", tmp_path / "volume"
        made = shop.build("--store", store, "--data-root", data)
        data.mkdir()
        (shop.root / "data").rename(data / "data")
        shutil.rmtree(shop.root)
        shop.root.mkdir()
        assert promote(shop, made, "--store", store).exit == 0
        work(store)
        assert rows(data / "prod.duckdb", "FROM raw.b ORDER BY 1") == [("A",), ("B",)]

    def test_a_retry_doubles_nothing(self, shop):
        shop.workload("a")
        shop.edit(shop.path("a"), "full_refresh", "incremental_append")
        shop.deploy()
        assert [work(shop.root / CACHE)[0].inserted for _ in range(2)] == [2, 0]

    def test_an_edited_pack_does_not_run(self, shop):
        shop.chain("a")
        shop.deploy()
        pack = shop.file_of("workload_packs", "a", PROD)
        pack.write_text(pack.read_text().replace("raw", "bad"))
        with pytest.raises(DponeError, match="does not match its digest"):
            work(shop.root / CACHE)

    def test_a_preview_does_not_run(self, shop):
        shop.chain("a")
        shop.preview()
        with pytest.raises(DponeError, match="DPONE_DEPLOYMENT_NOT_RUNNABLE"):
            work(shop.root / CACHE, "local-preview")


def test_a_model_that_gains_a_field_writes_what_it_did():
    @attrs.frozen
    class Tuning:
        seconds: int = attrs.field(default=1, eq=False)

    @attrs.frozen
    class Before:
        name: str
        tuning: Tuning = Tuning()

    @attrs.frozen
    class After(Before):
        added: tuple = attrs.field(factory=tuple)

    assert as_written(After("a")) == as_written(Before("a")) == {"name": "a"}
    assert as_written(After("a", Tuning(2))) == {"name": "a", "tuning": {"seconds": 2}}


def test_without_airflow_3_1_the_provider_says_so(tmp_path):
    script = "import sys; sys.path.insert(0, '.'); from dpone.airflow import load_dags"
    for module, cause in (
        ("raise ImportError", "not installed"),
        ("__version__ = '2.10.5'", "is Airflow 2.10.5"),
    ):
        (tmp_path / "airflow.py").write_text(module)
        done = subprocess.run(
            [sys.executable, "-Bc", script], cwd=tmp_path, capture_output=True, text=True
        )
        assert "DPONE_AIRFLOW_UNSUPPORTED" in done.stderr
        assert cause in done.stderr


CONTRACT = """
apiVersion: v3.1.0
kind: DataContract
id: people
version: 1.0.0
status: active
schema:
  - name: people
    properties: [{name: id, logicalType: integer, unique: true}]
"""


class TestContracts:
    @pytest.fixture
    def gated(self, shop):
        shop.write("contracts/people/people.v1.yaml", CONTRACT)
        shop.workload("a", extra="quality: {contract: people@v1}")
        return shop

    def audit(self, shop, action):
        store = shop.root / CACHE
        with worker(store, os.path.relpath((store / PROD).resolve(), store), Attempt("run")) as own:
            return action(own)

    def test_each_has_a_monitor_on_its_table(self, gated):
        gated.dag("all", "a", "default_args: {queue: near, depends_on_past: true}")
        dag = gated.dags()["monitor.a"]
        assert (dag["assets"], dag["operator"]) == (["dpone://warehouse/raw/a"], {"queue": "near"})
        gated.append("dpone.yaml", "airflow: {monitors: false}\n")
        assert list(gated.dags()) == ["all"]

    def test_a_monitor_sees_what_was_written_past_the_gate(self, gated):
        (task,) = gated.dags()["monitor.a"]["tasks"]
        gated.deploy()
        work(gated.root / CACHE)
        assert self.audit(gated, lambda own: audits.monitor(own, task, "job")).errors == ()
        rows(gated.root / "prod.duckdb", "INSERT INTO raw.a VALUES (1, 'again') RETURNING id")
        (error,) = self.audit(gated, lambda own: audits.monitor(own, task, "job")).errors
        assert error.context == {"check": "people.id.unique"}

    @pytest.mark.parametrize("on_fail", ["fail", "warn"])
    def test_an_outage_is_recorded_and_stops_only_a_check_that_fails(self, gated, on_fail):
        gated.edit(REGISTRY, "prod.duckdb", "prod.duckdb, lock_timeout_seconds: 1")
        gated.deploy()
        hold = "import duckdb; held = duckdb.connect('prod.duckdb'); print(flush=True); input()"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": gated.root}
        wanted = Checks("people@v1", "warehouse", "raw", on_fail=on_fail)
        with subprocess.Popen([sys.executable, "-c", hold], **pipes) as holder:
            holder.stdout.readline()
            outcome = self.audit(gated, lambda own: audits.check(own, wanted, "job"))
            holder.communicate(b"\n")
        assert bool(outcome.errors) == (on_fail == "fail")
        assert {result.status for result in outcome.report.results} == {"error"}
        assert len(gated.json("results", "list", "--environment", "prod").json["audits"]) == 1

    def test_a_quarantine_never_replaces_the_audited_table(self, gated):
        gated.deploy()
        wanted = Checks("people@v1", "warehouse", "raw", on_fail="quarantine", into="People")
        with pytest.raises(DponeError, match="itself"):
            self.audit(gated, lambda own: audits.check(own, wanted, "job"))

    def test_one_that_no_pipeline_names_is_shipped_and_must_be_valid(self, gated):
        gated.write("contracts/people/people.v2.yaml", CONTRACT.replace("1.0.0", "2.0.0"))
        gated.preview()
        assert [each["id"] for each in gated.index()["contracts"]] == ["people@v1", "people@v2"]
        gated.edit("contracts/people/people.v2.yaml", "integer", "intger")
        error = gated.json("airflow", "build", "--environment", "prod").error
        assert error["path"] == "contracts/people/people.v2.yaml"

    def test_the_results_store_belongs_to_the_deployment(self, gated):
        release = gated.preview()["release"]["release_id"]
        gated.append("dpone.yaml", "results: {path: elsewhere/results.sqlite}\n")
        gated.deploy()
        work(gated.root / CACHE)
        assert (gated.root / "elsewhere/results.sqlite").exists()
        assert gated.index(PROD)["release_id"] == release
        gated.edit("dpone.yaml", "path: elsewhere/results.sqlite", "connection_ref: absent")
        assert gated.json("airflow", "build", "--environment", "prod").codes == [
            "DPONE_CONNECTION_UNKNOWN"
        ]
