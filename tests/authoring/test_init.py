"""What `dpone init` writes, and what it refuses."""

import json
import re
from datetime import date

import duckdb
import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from dpone.app.scaffolds.dag import init_dag
from dpone.composition.authoring import scaffold_ports
from dpone.composition.plugins import load_plugins
from dpone.domain.scaffolds.request import DagRequest
from tests.authoring.platform import REF, Platform, tree
from tests.support import Flat, Folder

REGISTRY = "platform/connection-registries/dev.yaml"
OWNERS = ("--owner-team", "shop", "--owner-contact", "shop@example.com", "--approver-team", "data")
MERGE = ("--recipe", "postgres-to-clickhouse-incremental")


def loaded(project, path):
    return YAML(typ="safe").load(project.read(path))


def actions(result):
    return {change["path"]: change["action"] for change in result.json["changes"]}


@pytest.fixture(params=["flat", "domain-first"])
def started(request, folder):
    assert folder.json("init", "project", "--layout", request.param).exit == 0
    if request.param == "domain-first":
        for domain in ("sales", "finance"):
            assert folder.json("init", "domain", domain, *OWNERS).exit == 0
    folder.pipeline = lambda name, *argv: folder.json(
        "init", "pipeline", name, "--domain", "sales", *argv
    )
    return folder


def test_from_an_empty_folder_to_rows_in_the_warehouse(folder):
    for command in ("init project", "init pipeline orders", "check .", "run orders"):
        result = folder.run(*command.split())
        assert result.exit == 0, result.stderr
    with duckdb.connect(folder.root / "warehouse.duckdb") as database:
        assert database.execute("SELECT count(*), max(item) FROM raw.orders").fetchone() == (
            5,
            "Tray",
        )
    assert ".dpone-cache/" in folder.read(".gitignore").splitlines()


@pytest.mark.parametrize("recipe", load_plugins().recipes)
def test_every_recipe_is_one_pipeline_in_every_mode(tmp_path, recipe):
    fingerprints = set()
    for mode in ("flow", "folder", "classic"):
        assert Folder(tmp_path).json("init", "project", mode).exit == 0
        project = Folder(tmp_path / mode)
        assert (
            project.json("init", "pipeline", "a", "--recipe", recipe, "--authoring", mode).exit == 0
        )
        checked = project.json("check", "a").json
        assert (checked["passed"], checked["warnings"], checked["authoring_mode"]) == (
            True,
            [],
            mode,
        )
        assert project.json("test", "a").json["counts"]["passed"] == 1
        fingerprints.add(checked["semantic_fingerprint"])
    assert len(fingerprints) == 1


def test_files_point_editors_to_schemas_that_are_there_and_accept_them(started):
    started.pipeline("a", *MERGE, "--authoring", "folder")
    started.pipeline("b", "--authoring", "classic")
    started.json("init", "dag", "d", "--domain", "sales", "--schedule", "@daily")
    files = list(started.root.rglob("*.yaml"))
    assert len(files) >= 8
    for file in files:
        hint = re.match(r"# yaml-language-server: \$schema=(.*)", file.read_text())[1]
        schema = json.loads((file.parent / hint).read_text())
        Draft202012Validator(schema).validate(YAML(typ="safe").load(file))


def test_a_repeat_is_a_no_op(started):
    commands = [
        ("init", "project"),
        ("init", "pipeline", "a", "--domain", "sales"),
        ("init", "pipeline", "b", "--domain", "sales", *MERGE, "--authoring", "folder"),
        ("init", "dag", "d", "--domain", "sales", "--pipeline", "a", "--schedule", "0 3 * * *"),
    ]
    for command in commands:
        assert started.json(*command).exit == 0
    for test in started.root.rglob("*.test.yaml"):
        test.write_text(test.read_text() + "# Grown since.\n")
    before = tree(started.root)
    for command in commands:
        result = started.json(*command)
        assert (result.exit, set(actions(result).values())) == (0, {"no_op"})
    assert tree(started.root) == before


def test_a_dag_repeated_on_a_later_day_keeps_its_start(started):
    started.pipeline("a")
    with scaffold_ports(started.root, load_plugins()) as ports:
        init_dag(DagRequest("d", "sales"), date(2026, 1, 1), ports=ports)
    assert set(actions(started.json("init", "dag", "d", "--domain", "sales")).values()) == {"no_op"}


def test_locators_and_keys(started):
    argv = ("--route", "postgres:clickhouse:incremental_merge", "--from", "shop:app.Order Lines")
    result = started.pipeline(
        "a", *argv, "--to", "dwh:lines", "--key", "no,line", "--key", "day", "--airflow"
    )
    source = loaded(started, result.json["pipeline_path"])
    (process,) = source["processes"]
    assert process["source"] == {
        "type": "postgres",
        "connection_ref": "shop",
        "table": {"schema": "app", "name": "Order Lines"},
    }
    assert process["sink"]["table"] == {"schema": "analytics", "name": "lines"}
    assert process["sink"]["strategy"]["unique_key"] == ["no", "line", "day"]
    assert source["metadata"]["airflow"] is result.json["airflow_enabled"] is True
    shop = loaded(started, REGISTRY)["connections"]["shop"]
    assert shop["connection"]["host"] == "127.0.0.1"
    assert shop["credentials"]["fields"]["password"] == "DPONE_CONN_SHOP_PASSWORD"


def test_a_named_file_gets_no_sample_rows_and_data_is_never_replaced(started):
    started.write("data/b.csv", "id\n1\n")
    started.pipeline("a", "--from", "landing:2026.orders.csv")
    started.pipeline("b")
    assert tree(started.root / "data") == {"b.csv": b"id\n1\n"}


def test_a_repeat_never_puts_sample_rows_in_place_of_a_missing_file(started):
    started.pipeline("a")
    (started.root / "data/a.csv").unlink()
    assert set(actions(started.pipeline("a")).values()) == {"no_op"}


def test_two_pipelines_do_not_share_a_target_by_default(started):
    paths = [started.pipeline(name, *MERGE).json["pipeline_path"] for name in ("a", "b")]
    assert [loaded(started, path)["processes"][0]["sink"]["table"]["name"] for path in paths] == [
        "a",
        "b",
    ]


def test_a_catalogs_recipe_is_pinned_and_not_copied(started):
    platform = Platform(started)
    started.write("answers.yaml", "source_table: refunds\nbatch: 20\n")
    result = started.pipeline(
        "a", "--recipe", REF, "--profile", "rules@1.0.0", "--answers", "answers.yaml"
    )
    source = loaded(started, result.json["pipeline_path"])
    assert "processes" not in source
    assert source["recipe"] == YAML(typ="safe").load(
        f"{{catalog_id: house, {platform.pin('recipe', REF)}, profile_ref: rules@1.0.0,"
        " parameters: {batch: 20, source_table: refunds}}"
    )
    assert result.json["recipe_resolution"] == started.json("check", "a").json["recipe_resolution"]


@pytest.mark.parametrize(
    ("argv", "status", "code"),
    [
        ("pipeline ../up --domain sales", 2, "USAGE"),
        ("pipeline b --domain ../up", 2, "USAGE"),
        ("pipeline b --domain sales --recipe x --route y", 2, "USAGE"),
        ("pipeline b --domain sales --from postgres://me:CANARY@db/t", 2, "USAGE"),
        ("pipeline b --domain sales --recipe nothing", 1, "RECIPE_NOT_FOUND"),
        ("pipeline b --domain sales --recipe pg-copy@latest", 2, "RECIPE_REF_INVALID"),
        (f"pipeline b --domain sales --recipe {REF} --profile other@1.0.0", 1, "RECIPE_NOT_FOUND"),
        (
            f"pipeline b --domain sales --recipe {REF} --authoring folder",
            2,
            "RECIPE_AUTHORING_MODE_INVALID",
        ),
        (
            f"pipeline b --domain sales --recipe {REF} --answers locked.yaml",
            1,
            "RECIPE_OVERRIDE_FORBIDDEN",
        ),
        ("pipeline b --domain sales --answers secret.yaml", 4, "RECIPE_ANSWERS_UNSAFE"),
        ("pipeline b --domain sales --answers ../outside.yaml", 4, "DISCOVERY_PATH_INVALID"),
        ("pipeline b --domain sales --answers absent.yaml", 1, "RECIPE_NOT_FOUND"),
        ("pipeline b --domain sales --key id", 1, "RECIPE_PARAMETER_INVALID"),
        (
            "pipeline b --domain sales --route mysql:duckdb:full_refresh",
            2,
            "ROUTE_NOT_SCAFFOLDABLE",
        ),
        ("pipeline b --domain sales --route kafka:duckdb:full_refresh", 2, "ROUTE_NOT_SUPPORTED"),
        ("pipeline b --domain sales --to landing:raw.b", 1, "SCAFFOLD_CONFLICT"),
        ("pipeline a --domain finance", 1, "PIPELINE_ID_DUPLICATE"),
        ("pipeline a --domain sales --to warehouse:other", 1, "SCAFFOLD_CONFLICT"),
        ("dag d --domain sales --schedule often", 2, "USAGE"),
        ("dag d --domain sales --pipeline ghost", 1, "PIPELINE_SOURCE_NOT_FOUND"),
        ("dag d --domain finance", 1, "DAG_INVALID"),
        ("dag taken --domain sales --schedule @daily", 1, "SCAFFOLD_CONFLICT"),
    ],
)
def test_a_refusal_writes_nothing(started, argv, status, code):
    Platform(started)
    started.pipeline("a")
    started.json("init", "dag", "taken", "--domain", "sales")
    started.write("locked.yaml", "target_schema: mine")
    started.write("secret.yaml", "password: CANARY")
    before = tree(started.root.parent)
    result = started.json("init", *argv.split())
    assert (result.exit, result.codes) == (status, [f"DPONE_{code}"])
    assert "CANARY" not in result.stdout
    assert tree(started.root.parent) == before


def test_a_recipe_for_a_route_that_we_lack(flat):
    Platform(flat).publish("component", "type: clickhouse", "type: bigquery")
    assert flat.json("init", "pipeline", "a", "--recipe", REF).codes == [
        "DPONE_ROUTE_NOT_SUPPORTED"
    ]
    assert flat.json("recipe", "show", REF).json["scaffoldable"] is False


def test_a_conflict_says_what_was_held_back(flat):
    flat.write("tests/a.test.yaml", "mine: true")
    changes = actions(flat.json("init", "pipeline", "a"))
    assert (changes["tests/a.test.yaml"], changes[flat.path("a")]) == ("conflict", "not_applied")


def test_a_broken_neighbour_does_not_block_a_scaffold(project):
    project.add("bad", metadata="tags: [")
    result = project.json("init", "pipeline", "a", "--domain", "sales")
    assert (result.exit, result.json["warnings"][0]["code"]) == (0, "DPONE_OTHER_PIPELINES_BROKEN")


def test_a_scaffold_may_not_pass_the_projects_limit(project):
    project.add("only")
    project.append("dpone.yaml", "limits: {workloads: 1}\n")
    assert project.json("init", "pipeline", "a", "--domain", "sales").exit == 4
    assert project.json("ls").selected == ["only"]


class TestLayouts:
    def test_each_layout_asks_for_what_it_needs(self, project):
        if isinstance(project, Flat):
            assert project.json("init", "domain", "x", *OWNERS).codes == [
                "DPONE_DOMAIN_LAYOUT_REQUIRED"
            ]
        else:
            assert project.json("init", "pipeline", "a").codes == ["DPONE_DOMAIN_REQUIRED"]
            assert (
                "dpone init domain x"
                in project.json("init", "pipeline", "a", "--domain", "x").error["fix"]
            )

    @pytest.mark.parametrize("keep_config", [True, False])
    def test_a_layout_is_never_changed(self, project, keep_config):
        project.add("a")
        other, own = (
            ("domain-first", "flat") if isinstance(project, Flat) else ("flat", "domain-first")
        )
        if not keep_config:
            (project.root / "dpone.yaml").unlink()
        result = project.json("init", "project", "--layout", other)
        assert result.codes == ["DPONE_PROJECT_LAYOUT_MIGRATION_REQUIRED"]
        assert project.json("init", "project", "--layout", own).exit == 0
        assert project.json("ls").selected == ["a"]

    def test_airflow_can_be_switched_on_later(self, folder):
        folder.json("init", "project")
        folder.append("dpone.yaml", "# Mine.\n")
        before = folder.read("dpone.yaml")
        folder.json("init", "project", "--airflow")
        assert folder.read("dpone.yaml") == before.replace("enabled: false", "enabled: true")
        assert folder.json("init", "pipeline", "a").json["airflow_enabled"] is True


HEAD = "# Ours.\nschema: dpone.domain-catalog.v1\ndomain: sales  # no other\n"
OLD = "  old:  # first\n    authoring_source: 'pipelines/old/pipeline.yaml'\n"
NEW = "  a:\n    authoring_source: pipelines/a/pipeline.yaml\n"
TAIL = "\n# Groups.\ngroups: {g: [old]}\n"


class TestCatalogEdits:
    def edited(self, flat, text):
        flat.add("old")
        (flat.root / "domains/sales.yaml").unlink()
        file = flat.write("domains/shop.yml", text.encode())
        assert flat.json("init", "pipeline", "a").exit == 0
        assert "a" in flat.json("ls").selected
        return file.read_bytes().decode()

    @pytest.mark.parametrize(
        "style",
        [
            lambda text: text,
            lambda text: "\ufeff" + text.replace("\n", "\r\n"),
            lambda text: re.sub(r"(?m)^ +", lambda spaces: spaces[0] * 2, text),
        ],
        ids=["plain", "windows", "four spaces"],
    )
    @pytest.mark.parametrize("tail", [TAIL, "", "...\n"])
    def test_no_other_byte_changes(self, flat, style, tail):
        before = style(f"{HEAD}workloads:\n{OLD}{tail}")
        assert self.edited(flat, before) == style(f"{HEAD}workloads:\n{OLD}{NEW}{tail}")

    @pytest.mark.parametrize("section", ["", "workloads:", "workloads:\n"])
    def test_the_first_entry(self, flat, section):
        assert self.edited(flat, HEAD + section) == f"{HEAD}workloads:\n{NEW}"

    @pytest.mark.parametrize(
        "section",
        [
            "{}\n",
            f"{{old: {{authoring_source: pipelines/old/pipeline.yaml, tags: [1.10, no]}}}}\n{TAIL}",
        ],
    )
    def test_flow_style_keeps_its_comments_too(self, flat, section):
        after = self.edited(flat, f"{HEAD}workloads: {section}")
        assert after.startswith(HEAD)
        assert after.endswith(TAIL) == section.endswith(TAIL)


def test_connections_go_through_a_binding_set_and_keep_what_is_there(flat):
    bindings = "environments/dev/binding-set.yaml"
    flat.write(
        bindings,
        "schema: dpone.binding-set.v1\nenvironment: dev\nconnection_registry_ref: systems.yaml\n"
        "bindings:\n  landing: {connection_ref: inbox}\n",
    )
    registry = "schema: dpone.connection-registry.v1\nenvironment: dev\nconnections:\n  inbox: {type: file, connection: {path: in}}  # ours\n"
    flat.write("systems.yaml", registry)
    flat.write(".gitignore", "build")
    assert flat.json("init", "pipeline", "a").exit == 0
    assert flat.read("systems.yaml").startswith(registry)
    assert list(loaded(flat, bindings)["bindings"]) == ["landing", "warehouse"]
    assert flat.read(".gitignore") == "build\n.dpone-cache/\n"
    assert (flat.root / "in/a.csv").exists()
    assert flat.json("run", "a").exit == 0


def test_a_null_schedule_is_none(flat):
    flat.add("a")
    assert flat.json("init", "dag", "d", "--domain", "sales", "--schedule", "null").exit == 0
    assert loaded(flat, "domains/sales.yaml")["dags"]["d"]["schedule"] is None


def test_a_repeat_after_a_comment_or_a_formatter_is_still_a_no_op(flat):
    flat.json("init", "pipeline", "a")
    flat.write(flat.path("a"), "# Ours.\n" + json.dumps(loaded(flat, flat.path("a"))))
    before = tree(flat.root)
    assert set(actions(flat.json("init", "pipeline", "a")).values()) == {"no_op"}
    assert tree(flat.root) == before


@pytest.mark.parametrize(
    "argv",
    [(), (*MERGE, "--key", "shop,number"), (*MERGE, "--answers", "a.yaml"), ("--recipe", REF)],
)
def test_a_scaffolded_pipeline_passes_its_test(started, argv):
    Platform(started)
    started.write("a.yaml", "incremental_column: changed_at")
    started.pipeline("a", *argv)
    result = started.json("test", "a")
    assert (result.exit, result.json["counts"]["passed"]) == (0, 1)
