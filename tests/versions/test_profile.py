import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from ruamel.yaml import YAML

from dpone_adapters.posix.deadline import within
from tests.loads.warehouse import from_sql
from tests.support import DPONE

# The sample is the first 100 rows, which say nothing of the last.
ROWS = """
    SELECT i AS id, CASE WHEN i < 900 THEN i ELSE 5 END AS at_first_unique,
        CASE WHEN i < 900 THEN 'x' END AS at_first_filled,
        CASE WHEN i < 900 THEN 'x' ELSE 'y' END AS at_first_x,
        ['CANARY-a', 'null', '', '007'][i % 4 + 1] AS kind,
        (70001.25 - i * 77)::DECIMAL(9, 2) AS amount, (i / 7)::FLOAT AS weight,
        'CANARY-' || i % 3 || '@example.com' AS email, DATE '2026-01-01' + i::INT AS "The day",
        i % 2 = 0 AS even
    FROM range(1000) AS t(i)
"""


def profile(house, table, ref, *flags):
    result = house.json(
        "contract", "profile", table, "--connection", ref, "-o", "draft.yaml", *flags
    )
    assert result.exit == 0, result.json["errors"]
    assert house.json("contract", "lint", "draft.yaml").json["warnings"] == []
    checks = house.json("contract", "test", "draft.yaml", "--connection", ref).json["checks"]
    assert [check for check in checks if check["status"] != "pass"] == []
    (described,) = YAML(typ="safe").load(house.read("draft.yaml"))["schema"]
    return result.json, {each["name"]: each for each in described["properties"]}


def filled(house, system, kind):
    place = system(kind)
    house.sql("SELECT 1")
    house.define("rows", from_sql(ROWS), place.sink("rows"))
    house.load("rows")
    return "rows.parquet" if kind == "parquet" else "rows", place.ref


@pytest.mark.parametrize("kind", ["duckdb", "postgres", "clickhouse", "parquet"])
def test_the_draft_passes_on_a_table_larger_than_its_sample(house, system, kind):
    result, columns = profile(house, *filled(house, system, kind), "--rows", "100", "--values")
    assert (result["rows_sampled"], result["warnings"]) == (100, [])
    assert columns["id"] == {
        "name": "id",
        "logicalType": "integer",
        "required": True,
        "unique": True,
        "logicalTypeOptions": {"minimum": 0},
    }
    assert columns["amount"]["logicalTypeOptions"] == {"minimum": -6921.75, "maximum": 70001.25}
    assert columns["weight"]["logicalTypeOptions"] == {"minimum": 0, "maximum": 143}
    assert columns["kind"]["quality"][0]["arguments"]["validValues"] == [
        "",
        "007",
        "CANARY-a",
        "null",
    ]
    assert (columns["email"]["tags"], "quality" in columns["email"]) == (["pii"], False)
    assert {
        "rows.at_first_unique.unique",
        "rows.at_first_filled.notNull",
        "rows.at_first_x.acceptedValues",
    } <= set(result["dropped"])


def test_no_value_is_copied_unless_asked_for(house, system):
    result, columns = profile(house, *filled(house, system, "duckdb"), "--rows", "100")
    assert "CANARY" not in str(result)
    assert "7000" not in str(result)
    assert "logicalTypeOptions" not in columns["amount"]


@pytest.mark.parametrize("kind", ["mysql", "mariadb"])
def test_a_source_without_an_auditor_and_its_key(house, system, kind):
    place = system(kind)
    place.sql(
        "CREATE TABLE t (a INT, b VARCHAR(9), PRIMARY KEY (a, b))",
        "INSERT INTO t VALUES (1, 'x'), (1, 'y')",
    )
    _, columns = profile(house, "t", place.ref)
    assert columns["a"]["required"]


def test_a_table_that_names_its_schema_keeps_it(house):
    house.sql("CREATE SCHEMA raw; CREATE TABLE raw.t AS SELECT 1 AS a")
    _, columns = profile(house, "raw.t", "warehouse", "--schema", "main")
    assert list(columns) == ["a"]


def test_to_a_file_the_schema_is_its_folder(house):
    house.write("data/2026/rows.csv", "id\n1\n2\n")
    house.write("data/rows.csv", "other\n1\n")
    place = ("--connection", "landing", "--schema", "2026")
    drafted = house.json("contract", "profile", "rows.csv", "-o", "draft.yaml", *place).json
    assert (drafted["rows_sampled"], drafted["dropped"], drafted["warnings"]) == (2, [], [])
    assert house.json("contract", "test", "draft.yaml", *place).json["passed"]


def test_a_key_a_schema_and_odd_types(house):
    house.sql(
        "CREATE SCHEMA raw; CREATE TABLE raw.t (a INT, b TEXT, big HUGEINT, s STRUCT(x INT), f DOUBLE, "
        "l INT[], u UUID, i INTERVAL, e ENUM('p'), n BLOB, PRIMARY KEY (b, a)); "
        "INSERT INTO raw.t VALUES (1, 'x', 5, {x: 1}, 'nan', [1], uuid(), '1 day', 'p', 'a'), "
        "(1, 'y', 6, NULL, 1, [], uuid(), NULL, 'p', NULL)"
    )
    _, columns = profile(house, "t", "warehouse", "--schema", "raw", "--values")
    assert (columns["b"]["primaryKeyPosition"], columns["a"]["primaryKeyPosition"]) == (1, 2)


def test_an_empty_file_gives_only_its_columns(house):
    house.write("data/new orders.csv", "id,name\n")
    result, columns = profile(house, "new orders.csv", "landing", "--values")
    assert (result["contract"], result["rules"], list(columns)) == ("new_orders", 1, ["id", "name"])


def test_it_prints_the_draft_and_replaces_no_file(house):
    house.write("data/a.csv", "id\n1\n2\n")
    command = ["contract", "profile", "a.csv", "--connection", "landing"]
    assert house.run(*command).stdout.startswith("apiVersion: v3.1.0\n")
    assert house.json(*command, "-o", "dpone.yaml").codes == ["DPONE_FILE_EXISTS"]
    assert house.json(*command[:2], "b.csv", *command[3:]).codes == ["DPONE_LOAD_SOURCE_FAILED"]


@pytest.mark.parametrize(
    ("view", "status", "said"),
    [
        ("SELECT i AS id FROM range(1000000000000000) AS t(i)", 0, "could not be tried"),
        ("SELECT max(hash(i)) AS id FROM range(1000000000000000) AS t(i)", 3, "No sample"),
    ],
    ids=["proof", "sample"],
)
def test_a_table_without_end_is_given_up_on(house, view, status, said):
    house.sql(f"CREATE VIEW endless AS {view}")
    command = "contract profile endless --connection warehouse --rows 50 --timeout 4"
    done = subprocess.run(
        [*DPONE, *command.split()], cwd=house.root, capture_output=True, text=True, timeout=60
    )
    assert (done.returncode, said in done.stderr) == (status, True), done.stderr
    assert "required" not in done.stdout


def test_a_server_stops_working_when_we_stop_waiting(house, system):
    place = system("postgres")
    place.sql("CREATE VIEW slow AS SELECT 1 AS id FROM pg_sleep(600)")
    assert (
        house.json("contract", "profile", "slow", "--connection", place.ref, "--timeout", "1").exit
        == 3
    )
    busy = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
    assert any(time.sleep(0.2) or not place.sql(busy) for _ in range(100))


def test_off_the_main_thread_the_wait_ends_too():
    never = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(within, 0.05, never.wait).result() is None
        assert pool.submit(within, 30, lambda: 7).result() == 7
        with pytest.raises(ZeroDivisionError):
            pool.submit(within, 30, lambda: 1 / 0).result()
    never.set()


def test_a_decimal_with_more_digits_than_a_float_keeps_its_range(house):
    wide = "123456789012345678.123456789::DECIMAL(38, 9) + range"
    house.sql(f"CREATE TABLE t AS SELECT {wide} AS d FROM range(3)")
    found, columns = profile(house, "t", "warehouse", "--values")
    assert (found["dropped"], list(columns["d"]["logicalTypeOptions"])) == (
        [],
        ["minimum", "maximum"],
    )


def test_a_missing_table_is_not_blamed_on_a_process(house):
    house.sql("SELECT 1")
    result = house.json("contract", "profile", "ghost", "--connection", "warehouse")
    assert result.error["fix"].startswith("Check the table's name")
