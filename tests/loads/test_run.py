"""`dpone run ID`."""

import json
import os
import pty
import subprocess

import pytest

from dpone import DponeError, ProjectLoadService
from tests.loads.warehouse import REGISTRY, from_file, from_sql, into, side
from tests.support import DPONE


@pytest.fixture
def house(house):
    house.write("data/orders.csv", "id,total\n1,10\n2,32\n")
    house.define("orders", from_file("orders.csv"))
    return house


def steps(house, *processes):
    metadata = {"kind": "dpone.flow.v1", "metadata": {"id": "steps"}}
    house.add("steps", json.dumps({**metadata, "processes": processes}))


def test_a_file_and_then_a_model_in_the_same_database(house):
    house.define(
        "sums",
        from_sql("select sum(total) as total from raw.orders; -- all"),
        into("warehouse.sums"),
    )
    result = house.run("run", "orders")
    assert result.exit == 0
    assert "load: replaced raw.orders; read 2, inserted 2, updated 0 in" in result.stdout
    assert "event=load.finished load=orders rows_read=2" in result.stderr
    assert house.load("sums")["rows_inserted"] == 1
    assert house.sql("FROM warehouse.warehouse.sums") == [(42,)]
    assert house.tables() == ["orders", "sums"]


def test_processes_run_in_dependency_order_and_stop_at_a_failure(house):
    steps(
        house,
        {"name": "c", "depends_on": ["#b"], "source": from_sql("from b"), "sink": into("c")},
        {
            "name": "b",
            "depends_on": ["#a"],
            "source": from_sql("select oops from a"),
            "sink": into("b"),
        },
        {"name": "a", "source": from_file("orders.csv"), "sink": into("a")},
    )
    result = house.json("run", "steps")
    assert (result.exit, result.codes) == (1, ["DPONE_LOAD_SOURCE_FAILED"])
    assert (result.json["failed"], result.json["unscheduled"]) == ("b", ["c"])
    assert house.tables() == ["a"]
    assert house.load("steps", "--selector", "a")["process"] == "a"
    assert house.json("run", "steps", "--selector", "z").codes == [
        "DPONE_PIPELINE_PROCESS_NOT_FOUND"
    ]


def test_an_empty_refresh_keeps_the_target_unless_it_is_allowed(house):
    house.load("orders")
    house.write("data/orders.csv", "id,total\n")
    assert house.json("run", "orders").codes == ["DPONE_LOAD_EMPTY"]
    assert house.sql("SELECT count(*) FROM raw.orders") == [(2,)]
    house.define("orders", from_file("orders.csv"), into("raw.orders", allow_empty=True))
    house.load("orders")
    assert house.sql("FROM raw.orders") == []


def test_losing_a_column_needs_the_flag(house):
    house.load("orders")
    house.write("data/orders.csv", "id\ntrue\n")
    result = house.json("run", "orders")
    assert (result.exit, result.codes) == (4, ["DPONE_LOAD_SCHEMA_CHANGE"] * 2)
    assert house.load("orders", "--full-refresh")["columns_dropped"] == ["total"]
    assert house.sql("FROM raw.orders") == [(True,)]


def test_a_refresh_may_be_allowed_to_follow_its_columns(house):
    house.load("orders")
    house.write("data/orders.csv", "id\nx\n")
    assert "allow_column_changes" in house.json("run", "orders").json["errors"][0]["fix"]
    house.define("orders", from_file("orders.csv"), into("raw.orders", allow_column_changes=True))
    done = house.load("orders")
    assert (done["columns_altered"], done["columns_dropped"]) == (["id"], ["total"])
    assert house.sql("FROM raw.orders") == [("x",)]


@pytest.mark.parametrize(
    ("mode", "verb"), [("incremental_merge", "merged into"), ("incremental_append", "appended to")]
)
def test_a_first_load_replaces_nothing(house, mode, verb):
    source = from_file("orders.csv", incremental_column="id")
    house.define("orders", source, into("raw.orders", mode, ["id"]))
    assert f"load: {verb} raw.orders; read 2" in house.run("run", "orders").stdout
    assert "load: replaced raw.orders" in house.run("run", "orders", "--full-refresh").stdout


def test_a_predicate_cannot_leave_its_brackets(house):
    house.load("orders")
    options = {"custom_predicate": "true); drop table raw.orders; select (1"}
    house.define("copy", side("duckdb", "warehouse", "raw.orders", options=options))
    assert house.json("run", "copy").codes == ["DPONE_LOAD_SOURCE_FAILED"]
    assert house.tables() == ["orders"]


def test_a_binding_set_leads_to_another_entry(house):
    registry = house.read(REGISTRY).replace("dev", "prod").replace("warehouse", "big")
    house.write("platform/connection-registries/prod.yaml", registry)
    assert house.json("run", "orders", "--environment", "prod").codes == [
        "DPONE_CONNECTION_UNKNOWN"
    ]
    house.write(
        "environments/prod/binding-set.yaml",
        "schema: dpone.binding-set.v1\nenvironment: prod\n"
        "bindings: {landing: {connection_ref: landing}, warehouse: {connection_ref: big}}\n",
    )
    house.load("orders", "--environment", "prod")
    assert house.sql("SELECT count(*) FROM raw.orders", "big.duckdb") == [(2,)]
    assert not (house.root / "warehouse.duckdb").exists()


def test_environment_names(house):
    assert house.json("run", "orders", "--environment", "development").json["environment"] == "dev"
    assert house.json("run", "orders", "--environment", "dve").error["fix"] == "Did you mean `dev`?"
    house.write("platform/connection-registries/prod.yaml", house.read(REGISTRY))
    result = house.json("run", "orders", "--environment", "prod")
    assert (result.codes, result.error["line"]) == (["DPONE_ENVIRONMENT_INVALID"], 2)


def test_paths_count_from_the_project_wherever_it_is_run(house):
    assert house.json("run", "orders", cwd="pipelines").exit == 0
    assert house.tables() == ["orders"]


def test_from_python(house):
    service = ProjectLoadService(house.root)
    report = service.run("orders")
    assert (report.passed, report.loads[0].inserted) == (True, 2)
    assert service.sample(rows=1).results[0].load.inserted == 1
    with pytest.raises(DponeError, match="RUN_REQUIRES_SAFE_SAMPLE"):
        service.run(".")


def test_a_terminal_gets_a_bar_and_no_events(house):
    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    argv = [*DPONE, "run", "orders"]
    subprocess.run(argv, cwd=house.root, env=environment, stderr=theirs, check=True)
    os.write(theirs, b"END")
    shown = b""
    while not shown.endswith(b"END"):
        shown += os.read(ours, 2**16)
    os.close(ours)
    os.close(theirs)
    assert b"2 rows" in shown
    assert b"event=" not in shown
