"""What `ls`, `why` and `check` print, and how they find their project."""

import os
import re
import subprocess
import sys

import pytest
import typer

from dpone.cli.main import COMMANDS, application
from tests.support import DPONE


@pytest.fixture
def shop(flat):
    flat.add("orders", metadata="tags: [daily]")
    flat.add("refunds", metadata="tags: [daily, old]")
    flat.add("facts", metadata="depends_on: [orders, refunds]")
    flat.add("revenue", domain="finance", metadata="depends_on: [facts]")
    return flat


def test_check_gives_the_count_a_reason_each_the_fingerprint_and_a_next_step(shop):
    result = shop.run("check", ".", "--select", "tag:daily+", "--exclude", "tag:old")
    assert re.sub(r"sha256:\w{64}", "H", result.stdout).splitlines() == [
        "dpone check: OK",
        "- selected: 3 of 4 workloads",
        "- facts: downstream of orders",
        "- orders: direct tag:daily",
        "- revenue: downstream of orders via facts",
        "- excluded refunds: direct tag:old",
        "- selection fingerprint: H",
        "- next: dpone run . --select tag:daily+ --exclude tag:old --sample 100 --target temporary",
    ]
    assert result.stderr == ""


def test_commands_agree_on_a_selection(shop):
    selection = ("-s", "+id:revenue", "--depth", "1")
    listed, checked, drawn = (shop.json(c, *selection).json for c in ("ls", "check", "graph"))
    assert listed["selected"] == checked["selection"]["selected"]
    assert listed["selection_fingerprint"] == checked["selection"]["selection_fingerprint"]
    assert listed["selection_fingerprint"] == drawn["selection_fingerprint"]
    assert shop.run("ls", "--ids", *selection).stdout == "facts\nrevenue\n"


def test_a_report_holds_no_connection_sql_or_absolute_path(flat):
    flat.add("a", source="{type: duckdb, connection_ref: CANARY, query: {sql: SELECT 'CANARY'}}")
    for argv in (("check",), ("state", "export"), ("graph",), ("why", "a")):
        output = flat.json(*argv).stdout
        assert "CANARY" not in output
        assert str(flat.root) not in output


@pytest.mark.parametrize(
    ("cwd", "target"),
    [
        (".", "orders"),
        (".", "sales/orders"),
        (".", "pipelines/orders"),
        (".", "./pipelines/orders/"),
        (".", "pipelines/orders/pipeline.yaml"),
        ("pipelines", "orders"),
        ("pipelines/orders", "pipeline.yaml"),
        ("pipelines/facts", "../orders"),
        ("domains", "orders"),
        ("..", "project/pipelines/orders"),
    ],
)
def test_every_spelling_of_a_pipeline(shop, cwd, target):
    assert shop.json("check", target, cwd=cwd).selected == ["orders"]


@pytest.mark.parametrize(
    ("cwd", "target"), [("pipelines/orders", "."), ("..", "project"), ("domains", "..")]
)
def test_every_spelling_of_the_project(shop, cwd, target):
    assert len(shop.json("check", target, cwd=cwd).selected) == 4


def test_a_target_that_is_not_there(shop):
    result = shop.json("check", "order")
    assert (result.exit, result.error["fix"]) == (1, "Did you mean `orders`?")
    assert shop.json("check", "../elsewhere").codes == ["DPONE_PIPELINE_SOURCE_PATH_INVALID"]


def test_dimensions(shop):
    assert shop.json("ls", "--dimensions").json["dimensions"]["tag"] == {"daily": 2, "old": 1}
    assert "- domain: finance (1), sales (3)\n" in shop.run("ls", "--dimensions").stdout
    assert shop.run("ls", "--dimensions", "-s", "tag:old").exit == 2


@pytest.mark.parametrize(
    ("argv", "verdict", "line"),
    [
        ("revenue", "selected", "- select *: nothing narrows the selection"),
        (
            "revenue -s tag:daily+",
            "selected",
            "  - downstream of refunds: refunds -> facts -> revenue",
        ),
        ("orders -s +id:revenue", "selected", "upstream of revenue: orders -> facts -> revenue"),
        (
            "facts -s tag:daily",
            "not_matched",
            "it has no tag; it is downstream of orders, so a `+` after",
        ),
        ("orders -s id:refunds+", "not_matched", "and it is not downstream of a match"),
        (
            "revenue -s id:orders+ --depth 1",
            "not_matched",
            "2 edges downstream of orders: past the depth",
        ),
        (
            "orders --intersect tag:old",
            "not_in_intersection",
            "- intersect tag:old: no match; its tag is daily",
        ),
        (
            "facts -s id:facts --exclude tag:old+",
            "excluded",
            "- exclude tag:old+: downstream of refunds",
        ),
    ],
)
def test_why(shop, argv, verdict, line):
    answer = shop.json("why", *argv.split())
    assert (answer.exit, answer.json["verdict"]) == (0, verdict)
    assert line in shop.run("why", *argv.split()).stdout


def test_why_looks_inside_a_named_selector(shop):
    shop.write(
        "selectors.yaml",
        "{schema: dpone.selectors.v1, selectors: {live: {select: 'tag:daily', exclude: 'tag:old'}}}",
    )
    assert (
        "  - exclude tag:old: direct tag:old"
        in shop.run("why", "refunds", "-s", "selector:live").stdout
    )


@pytest.mark.parametrize(
    "argv", [["ls", "--selct", "x"], ["ls", "--depth", "-1"], ["lss"], ["why"]]
)
def test_wrong_usage_is_a_structured_error_too(shop, argv):
    assert shop.json(*argv).codes == ["DPONE_USAGE"]
    result = shop.run(*argv)
    assert (result.exit, result.stdout) == (2, "")
    assert "--help" in result.stderr


def test_a_projects_text_cannot_steer_the_terminal(flat):
    flat.add("a", metadata='tags: ["\\e]0;title\\a"]')
    assert "\x1b" not in flat.run("ls").stdout + flat.run("ls", "--dimensions").stdout


def test_static_commands_import_no_driver(shop):
    script = (
        "import sys; from dpone.cli.main import main; main(['check', '.']); print(*sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=shop.root, text=True)
    assert "dpone check: OK" in output
    assert not {"duckdb", "pyarrow", "sqlglot", "structlog", "rich"} & set(
        output.splitlines()[-1].split()
    )


def test_a_command_loads_no_other_command(shop):
    script = "import sys; from dpone.cli.main import main; main(['ls']); print(*sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=shop.root, text=True)
    assert re.findall(r"dpone\.cli\.commands\.(\w+)", output) == ["ls"]


def test_every_command_is_registered_under_its_own_name():
    def offered(name=""):
        return set(typer.main.get_command(application(name)).commands)

    assert offered() == set(COMMANDS)
    assert all(name in offered(name) for name in COMMANDS)


def test_output_is_the_same_under_any_hash_seed(shop):
    argv = [*DPONE, "check", ".", "-s", "+tag:daily+", "-s", "domain:sales", "--format", "json"]
    outputs = {
        subprocess.check_output(argv, cwd=shop.root, env={**os.environ, "PYTHONHASHSEED": seed})
        for seed in "123"
    }
    assert len(outputs) == 1


def test_a_closed_pipe_gives_no_traceback(shop):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*DPONE, "ls"], cwd=shop.root, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode != 0, done.stderr) == (True, b"")


def test_version(folder):
    assert re.fullmatch(r"dpone-engine \d+\.\d+\.\d+\n", folder.run("--version").stdout)


def test_the_check_of_one_broken_pipeline_speaks_of_no_other(shop):
    shop.append(shop.path("orders"), "typo: 1\n")
    shop.append(shop.path("refunds"), "typo: 1\n")
    checks = shop.json("check", "orders").json["selected_checks"]
    assert [(check["workload_id"], check["passed"]) for check in checks] == [("orders", False)]


@pytest.mark.parametrize(
    "script",
    [
        'mkdir gone && cd gone && rmdir ../gone && "$@"',
        pytest.param(
            '"$@" > /dev/full',
            marks=pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /dev/full"),
        ),
    ],
)
def test_a_refusal_by_the_system_gives_no_traceback(shop, script):
    argv = ["sh", "-c", script, "sh", *DPONE, "ls"]
    done = subprocess.run(argv, cwd=shop.root, capture_output=True, text=True)
    assert (done.returncode, "DPONE_FILE_UNAVAILABLE" in done.stderr) == (3, True)
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("check finance", "Write `--select domain:finance`"),
        ("check facts --select tag:daily", "`facts` does not match `tag:daily`"),
        ("init", "Choose from project, domain, pipeline, dag."),
        ("ls --format yaml", "'--format': 'yaml' is not one of"),
    ],
)
def test_a_near_miss_is_told_the_way(shop, command, words):
    assert words in shop.run(*command.split()).stderr


def test_a_newcomer_is_sent_to_init(folder):
    assert "`dpone init project`" in folder.run("check").stderr
    folder.run("init", "project")
    assert "`dpone init pipeline NAME`" in folder.run("check").stderr


def test_dimensions_say_which_values_no_expression_can_spell(shop):
    assert "cannot be selected" not in shop.run("ls", "--dimensions").stdout
    shop.add("odd", metadata="owner: CRM Team\ntags: [c++, x+, fine]")
    listed = "until renamed: `tag:c++`, `tag:x+`, `owner:CRM Team`."
    assert listed in shop.run("ls", "--dimensions").stdout


@pytest.mark.parametrize(("target", "command"), [("two", "run"), (".", "graph")])
def test_the_step_after_check_works_with_several_processes(folder, target, command):
    for argv in ("project", "pipeline one", "pipeline two"):
        folder.run("init", *argv.split())
    path = "pipelines/two/pipeline.yaml"
    process = folder.read(path).partition("processes:\n")[2]
    folder.append(path, process.replace("name: two\n", "name: more\n"))
    step = folder.run("check", target).stdout.rpartition("next: dpone ")[2].split()
    assert (step[0], folder.run(*step).exit) == (command, 0)


@pytest.mark.parametrize(
    "argv",
    [("ls", "--state", ""), ("ls", "--state="), ("init", "pipeline", "b", "--recipe", "")],
)
def test_an_unset_variable_does_not_pass_for_an_option_left_out(shop, argv):
    result = shop.json(*argv)
    assert (result.exit, result.error["message"][-9:]) == (2, "is empty.")


def test_check_takes_a_project_that_holds_only_contracts(flat):
    assert flat.json("check").codes == ["DPONE_SELECTION_EMPTY"]
    path = "contracts/a/a.v1.yaml"
    flat.write(path, "id: a\nversion: 1\ndataset: a\nquality: [{rule: rowCount}]\n")
    flat.write("contracts/drafts/b.yaml", "id: [")
    assert (flat.json("check").json["contracts"], flat.run("check").exit) == ([path], 0)
    assert flat.json("check", "--select", "tag:x").codes == ["DPONE_SELECTION_EMPTY"]

    flat.edit(path, "rowCount", "rowCont")
    assert (flat.json("check").error["path"], flat.run("check").exit) == (path, 1)
    flat.add("free")
    assert (flat.json("check").error["path"], flat.run("check", "free").exit) == (path, 0)
    flat.add("held", extra="quality: {contract: a@v1}")
    assert flat.json("check").error["workload"] == "held"
