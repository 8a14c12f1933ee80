"""Gates, monitors and the checks of hand-written DAGs."""

import textwrap

import duckdb
import pytest

from tests.dags.shipping import rows

CONTRACT = """
apiVersion: v3.1.0
kind: DataContract
id: people
version: 1.0.0
status: active
customProperties: [{property: samples, value: true}]
schema:
  - name: a
    properties:
      - {name: id, logicalType: integer, primaryKey: true}
      - {name: name, logicalType: string, logicalTypeOptions: {pattern: "^[a-z]$"}}
"""
BROKEN = "a.name.pattern"
BY_HAND = """
from datetime import timedelta
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, TaskGroup
from dpone.airflow import build_contract_checks

def checks(**options):
    return build_contract_checks("people@v1", connection="warehouse", schema="raw", **options)
"""


@pytest.fixture
def dirty(shop):
    shop.write("data/rows.csv", "id,name\n1,a\n2,CANARY-1\n")
    shop.write("contracts/people/people.v1.yaml", CONTRACT)
    return shop


def results(shop):
    listed = shop.json("results", "list", "--environment", "prod").json
    return listed["audits"]


def test_a_contract_failure_stops_what_follows(dirty, airflow):
    dirty.workload("a", extra="quality: {contract: people@v1}")
    dirty.workload("b", "a")
    dirty.workload("other")
    dirty.dag("all", "a, b, other", "default_args: {retries: 1, retry_delay_seconds: 0}")
    dirty.deploy()
    assert airflow.command("dags", "test", "all") == 1
    assert airflow.query(
        "SELECT task_id, state, max(try_number) FROM task_instance GROUP BY 1"
    ) == [
        ("a", "failed", 2),
        ("b", "upstream_failed", 0),
        ("other", "success", 1),
    ]
    assert rows(dirty.root / "prod.duckdb", "SELECT table_name FROM duckdb_tables()") == [
        ("other",)
    ]
    assert len(results(dirty)) == 1
    assert BROKEN in airflow.xcoms()
    assert "CANARY" not in airflow.xcoms() + airflow.log


def test_hand_written_checks_in_every_mode(dirty, airflow):
    dirty.workload("a")
    assert dirty.json("run", "a", "--environment", "prod").exit == 0
    dirty.deploy()
    dags = """
        with DAG("by_hand"):
            checks(report_each=True) >> EmptyOperator(task_id="after_fail")
            with TaskGroup("lenient"):
                checks(on_fail="warn", report_each=True) >> EmptyOperator(task_id="after")
            checks(on_fail="quarantine", into="clean") >> EmptyOperator(task_id="after_quarantine")
            checks(task_id="keys", checks=["a.primaryKey"], retries=5, execution_timeout=timedelta(minutes=1))
    """
    dirty.write("dags/by_hand.py", BY_HAND + textwrap.dedent(dags))
    states, retries = airflow.script(
        'result = [run("by_hand"), load()["by_hand"].task_dict["keys"].retries]'
    )
    each = "SELECT task_id, rendered_map_index, state FROM task_instance WHERE task_id LIKE '%each'"
    shown = {(task, check): state for task, check, state in airflow.query(each)}
    assert shown.pop(("check_people_v1_each", BROKEN)) == "failed"
    assert shown.pop(("lenient.check_people_v1_each", BROKEN)) == "skipped"
    assert set(shown.values()) == {"success"}
    assert {task: state for task, state in states.items() if "_each" not in task} == {
        "check_people_v1": "failed",
        "after_fail": "upstream_failed",
        "lenient.check_people_v1": "success",
        "lenient.after": "success",
        "check_people_v1__1": "success",
        "after_quarantine": "success",
        "keys": "success",
    }
    assert retries == 5
    file = dirty.root / "prod.duckdb"
    found = [
        rows(file, f"SELECT id FROM raw.{name}") for name in ("a", "clean", "clean__quarantine")
    ]
    assert found == [[(1,), (2,)], [(1,)], [(2,)]]
    assert len(results(dirty)) == 4
    assert "CANARY" not in airflow.xcoms() + airflow.log


def test_reports_do_not_hide_a_failure_that_no_check_caused(dirty, airflow):
    dirty.workload("a")
    assert dirty.json("run", "a", "--environment", "prod").exit == 0
    with duckdb.connect(dirty.root / "prod.duckdb") as database:
        database.execute("CREATE TABLE raw.clean (id BIGINT CHECK (id < 0), name VARCHAR)")
    dirty.deploy()
    call = 'checks(on_fail="quarantine", into="clean", report_each=True)'
    dirty.write("dags/by_hand.py", f"{BY_HAND}\nwith DAG('by_hand'):\n    {call}\n")
    assert airflow.command("dags", "test", "by_hand") == 1
    assert "DPONE_LOAD_SINK_FAILED" in airflow.log
    assert airflow.query("SELECT state FROM dag_run") == [("failed",)]


@pytest.mark.parametrize(
    ("change", "remedy"),
    [
        ("UPDATE raw.a SET name = '?'", "pass `allow_empty=True`"),
        ("ALTER TABLE raw.clean ADD COLUMN gone INT", "Drop `raw.clean`"),
    ],
)
def test_a_hand_written_quarantine_names_a_remedy_that_it_has(dirty, airflow, change, remedy):
    dirty.workload("a")
    assert dirty.json("run", "a", "--environment", "prod").exit == 0
    with duckdb.connect(dirty.root / "prod.duckdb") as database:
        database.execute(f"CREATE TABLE raw.clean AS FROM raw.a; {change}")
    dirty.deploy()
    call = 'checks(on_fail="quarantine", into="clean")'
    dirty.write("dags/by_hand.py", f"{BY_HAND}\nwith DAG('by_hand'):\n    {call}\n")
    assert airflow.command("dags", "test", "by_hand") == 1
    assert remedy in airflow.log


def test_a_mistake_in_hand_written_checks_is_an_import_error(dirty, airflow):
    dirty.chain("a")
    dirty.deploy()
    mistakes = {
        'checks(on_fail="wran")': "Did you mean `warn`?",
        'checks(checks=["a.name.patern"])': f"Did you mean `{BROKEN}`?",
        'checks(into="clean")': "does not apply",
        'build_contract_checks("people@v2", connection="warehouse")': "Did you mean `people@v1`?",
    }
    for number, call in enumerate(mistakes):
        dirty.write(f"dags/mistake{number}.py", f"{BY_HAND}\nwith DAG('d{number}'):\n    {call}\n")
    errors = airflow.script(
        "result = [error for _, error in sorted(DagBag().import_errors.items())]"
    )
    for error, expected in zip(errors, mistakes.values(), strict=True):
        assert expected in error


def test_rules_count_from_the_interval_of_their_run(dirty, airflow):
    dirty.write("data/rows.csv", "id,name,at\n1,a,2026-03-10 01:00:00\n2,BAD,2026-03-08 01:00:00\n")
    scope = "at >= {{ data_interval_start }} AND at < {{ data_interval_end }}"
    rule = f"{{rule: expression, params: {{where: '{scope}', expression: 'id = 2'}}}}".replace(
        "at ", '"at" '
    )
    contract = CONTRACT.partition("      - {name: name")[0]
    contract += f"    quality: [{{type: custom, engine: dpone, implementation: {rule}}}]\n"
    dirty.write("contracts/people/people.v1.yaml", contract)
    dirty.workload("a", extra="quality: {contract: people@v1}")
    dirty.dag("all", "a", "schedule: '0 2 * * *'\nstart_date: 2026-01-01")
    dirty.deploy()
    states = airflow.script("""
        import pendulum
        result = [run("all", logical_date=pendulum.datetime(2026, 3, day, 2))["a"] for day in (10, 8)]
    """)
    assert states == ["success", "failed"]
    ((extra,),) = airflow.query("SELECT extra FROM asset_event")
    assert '"start": "2026-03-09T02:00:00+00:00"' in extra
