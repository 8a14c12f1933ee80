"""`dpone test`."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.loads.warehouse import from_sql, into, side
from tests.support import Folder


def rows(*items):
    return "".join(json.dumps(item) + "\n" for item in items)


def add_test(house, name="it", workload="it", **parts):
    test = {
        "kind": "dpone.test.v1",
        "pipeline": f"../{house.path(workload)}",
        "input": {"fixture": "in.jsonl", "initial_target": {"fixture": "before.jsonl"}},
        "expect": {
            "rows": 3,
            "output_fixture": "after.jsonl",
            "schema": {"id": "int64", "v": "object"},
        },
    }
    house.write(f"tests/{name}.test.yaml", json.dumps(test | parts, indent=1))


@pytest.fixture
def house(house):
    source = side("mssql", "unregistered", "t", options={"incremental_column": "at"})
    house.define(
        "it", source, into("mart.t", "incremental_merge", ["id"], kind="clickhouse", ref="neither")
    )
    first, second = "2026-01-01T08:00:00Z", "2026-01-01T11:00:00+02:00"
    house.write(
        "tests/before.jsonl", rows({"id": 1, "at": first, "v": {"a": 1.5}}, {"id": 2, "at": first})
    )
    house.write(
        "tests/in.jsonl",
        rows({"id": 2, "at": second, "v": {"b": 1, "a": 2}}, {"id": 2, "at": first}, {"id": 3}),
    )
    house.write(
        "tests/after.jsonl",
        rows(
            {"id": 3, "v": None},
            {"id": 1, "at": first, "v": {"a": 1.5}},
            {"id": 2, "at": second, "v": {"a": 2, "b": 1}},
        ),
    )
    add_test(house)
    return house


@pytest.mark.parametrize("target", [".", "it", "tests/it.test.yaml"])
def test_a_merge_runs_with_no_connection(house, target):
    report = house.json("test", target).json
    assert report["errors"] == []
    assert report["counts"] == {"total": 1, "passed": 1, "failed": 0, "blocked": 0}


def test_the_diff_says_what_differs(house):
    house.edit("tests/after.jsonl", '"a": 1.5', '"a": "1.5"')
    house.edit("tests/after.jsonl", '"id": 3', '"id": 4')
    result = house.json("test", "--junit", "out/junit.xml", "--output", "out/report.json")
    assert (result.exit, result.codes) == (1, ["DPONE_TEST_EXPECTED_OUTPUT_MISMATCH"])
    diff = ['- {"id": 4}', '~ {"id": 1}: v is {"a": 1.5}, not {"a": "1.5"}', '+ {"id": 3}']
    assert result.json["tests"][0]["diff"] == diff
    assert json.loads(house.read("out/report.json")) == result.json
    failure = ElementTree.fromstring(house.read("out/junit.xml")).find("testcase/failure")
    assert failure.text.splitlines()[1:] == diff
    assert f"- it: {diff[1]}" in house.run("test", "--junit", "out/junit.xml").stdout


@pytest.mark.parametrize(
    ("parts", "code"),
    [
        ({"expect": {"rows": 2}}, "DPONE_TEST_EXPECTED_OUTPUT_MISMATCH"),
        ({"expect": {"rows": 3, "rejected_rows": 1}}, "DPONE_TEST_EXPECTED_OUTPUT_MISMATCH"),
        (
            {"expect": {"rows": 3, "schema": {"id": "string"}}},
            "DPONE_TEST_EXPECTED_OUTPUT_MISMATCH",
        ),
        ({"expect": {"rowz": 3}}, "DPONE_TEST_INVALID"),
        ({"input": {"fixture": "gone.jsonl"}}, "DPONE_TEST_INVALID"),
        ({"input": {"fixture": "../../outside.jsonl"}}, "DPONE_DISCOVERY_PATH_INVALID"),
        ({"input": {"tables": {"t": {"fixture": "in.jsonl"}}}}, "DPONE_TEST_EXECUTION_UNSUPPORTED"),
        ({"pipeline": "nowhere"}, "DPONE_TEST_INVALID"),
        ({"process": "other"}, "DPONE_PIPELINE_PROCESS_NOT_FOUND"),
        ({"limits": {"max_rows": 2}}, "DPONE_TEST_LIMIT_EXCEEDED"),
        ({"limits": {"max_bytes": 9}}, "DPONE_TEST_LIMIT_EXCEEDED"),
        ({"limits": {"max_line_bytes": 9}}, "DPONE_TEST_LIMIT_EXCEEDED"),
    ],
)
def test_one_bad_test_does_not_stop_the_others(house, parts, code):
    add_test(house, "bad", **parts)
    result = house.json("test")
    assert (result.codes, result.json["counts"]["passed"]) == ([code], 1)


def test_a_bad_fixture_is_named_with_its_line(house):
    house.append("tests/in.jsonl", "{oops\n")
    error = house.json("test").error
    assert (error["path"], error["line"]) == ("tests/in.jsonl", 4)


def test_a_model_runs_over_fixture_tables(house):
    house.define("sums", from_sql("SELECT k, sum(price) AS total FROM raw.lines GROUP BY k"))
    house.write("tests/lines.csv", "k,price\na,0.10\na,0.20\n")
    house.write("tests/sums.jsonl", rows({"k": "a", "total": 0.3}))
    given = {"tables": {"raw.lines": {"fixture": "lines.csv"}}}
    add_test(house, "sums", "sums", input=given, expect={"rows": 1, "output_fixture": "sums.jsonl"})
    (test,) = house.json("test", "sums").json["tests"]
    assert (test["errors"], test["query_run"]) == ([], True)
    add_test(house, "sums", "sums", input={"fixture": "sums.jsonl"}, expect={"rows": 1})
    assert "the fixture stood for the query's result" in house.run("test", "sums").stdout


def test_a_quality_block_applies(house):
    gate = "quality: {on_fail: quarantine, gates: [{type: not_null, column: at}]}"
    house.append(house.path("it"), f"    {gate}\n")
    add_test(house, expect={"rows": 2, "rejected_rows": 1})
    assert house.json("test").json["errors"] == []
    house.edit(house.path("it"), "quarantine", "fail")
    assert house.json("test").exit == 1


def test_no_test_is_no_success(house):
    house.define("untested", from_sql("SELECT 1"))
    assert house.json("test", "untested").codes == ["DPONE_TEST_NOT_FOUND"]


def test_a_report_replaces_only_a_report(house):
    assert house.json("test", "--output", "dpone.yaml").codes == ["DPONE_FILE_EXISTS"]


@pytest.mark.parametrize("layout", ["flat", "domain-first"])
def test_a_scaffolded_test_passes(tmp_path, layout):
    project = Folder(tmp_path)
    assert project.run("init", "project", "--layout", layout).exit == 0
    team = ("--owner-team", "a", "--owner-contact", "a@example.com", "--approver-team", "b")
    if layout != "flat":
        assert project.run("init", "domain", "sales", *team).exit == 0
    recipe = ("--recipe", "mssql-to-clickhouse-incremental")
    assert project.run("init", "pipeline", "orders", "--domain", "sales", *recipe).exit == 0
    assert project.json("test", "orders").json["errors"] == []


def add_endless_test(house, seconds):
    endless = "WITH RECURSIVE r(n) AS (SELECT 1 FROM t UNION ALL SELECT n FROM r) SELECT max(n) AS n FROM r"
    house.define("endless", from_sql(endless))
    given = {"tables": {"t": {"fixture": "in.jsonl"}}}
    limits = {"timeout_seconds": seconds}
    add_test(house, "endless", "endless", input=given, expect={"rows": 1}, limits=limits)


def test_off_the_main_thread_a_query_that_never_ends_is_stopped_too(house):
    """Python does not exit while a query runs."""
    add_endless_test(house, 1)
    script = (
        "import concurrent.futures as futures, dpone\n"
        "report = futures.ThreadPoolExecutor().submit(dpone.ProjectLoadService('.').test).result()\n"
        "print(*(test.errors[0].code if test.errors else 'passed' for test in report.tests))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=house.root, capture_output=True, text=True, timeout=60
    )
    assert (done.stderr, sorted(done.stdout.split())) == (
        "",
        ["DPONE_TEST_LIMIT_EXCEEDED", "passed"],
    )


def test_a_test_that_never_ends_is_stopped_and_the_next_one_runs(house):
    add_endless_test(house, 2)
    result = house.json("test")
    assert (result.codes, result.json["counts"]["passed"]) == (["DPONE_TEST_LIMIT_EXCEEDED"], 1)
    assert "stopped after 2 s" in result.error["message"]


@pytest.mark.parametrize("table", ["t", "raw.t"])
def test_no_test_finds_what_an_earlier_one_left(house, table):
    house.write("tests/one.jsonl", rows({"id": 1}))
    house.define("sum", from_sql(f"SELECT * FROM {table}"), into("out", "incremental_append"))
    for name, given in (("a", table), ("b", table), ("c", "other")):
        tables = {given: {"fixture": "one.jsonl"}}
        add_test(house, name, "sum", input={"tables": tables}, expect={"rows": 1})
    found = house.json("test", "sum").json["tests"]
    assert [test["status"] for test in found] == ["passed", "passed", "failed"]
    assert "does not exist" in found[2]["errors"][0]["message"]
