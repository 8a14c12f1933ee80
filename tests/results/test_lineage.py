from datetime import UTC, datetime

import pytest

from dpone.composition.plugins import load_plugins
from dpone.domain.results.lineage import DatasetName, dataset_name
from dpone_ports.conformance.results import report
from tests.quality.bench import odcs
from tests.results.support import codes, record, runs


@pytest.fixture
def catalog(house, listener, monkeypatch):
    monkeypatch.setenv("LINEAGE_KEY", "CANARY")
    key = "{resolver: env_var, fields: {api_key: LINEAGE_KEY}}"
    url = f"http://127.0.0.1:{listener.port}/catalog"
    house.append("dpone.yaml", f"lineage: {{url: '{url}', namespace: shop, credentials: {key}}}\n")
    return listener


@pytest.mark.parametrize(
    ("kind", "settings", "table", "namespace", "name"),
    [
        (
            "postgres",
            {"host": "DB.example", "database": "app"},
            "orders",
            "postgres://db.example:5432",
            "app.public.orders",
        ),
        (
            "postgres",
            {"host": "::1", "port": 6432, "database": "app"},
            "raw.orders",
            "postgres://[::1]:6432",
            "app.raw.orders",
        ),
        ("mysql", {"host": "db", "database": "app"}, "orders", "mysql://db:3306", "app.orders"),
        ("mysql", {"host": "db", "database": "app"}, "raw.orders", "mysql://db:3306", "raw.orders"),
        ("mssql", {"host": "db", "database": "app"}, "orders", "mssql://db:1433", "app.dbo.orders"),
        ("clickhouse", {"host": "db"}, "orders", "clickhouse://db:8443", "default.orders"),
        ("clickhouse", {"host": "db", "tls": "disable"}, "a.t", "clickhouse://db:8123", "a.t"),
        ("clickhouse", {"host": "localhost"}, "a.t", "clickhouse://localhost:8123", "a.t"),
        ("clickhouse", {"host": "db", "port": 443}, "a.t", "clickhouse://db:443", "a.t"),
        ("duckdb", {"path": "dw.duckdb"}, "orders", "duckdb:///srv/dw.duckdb", "dw.main.orders"),
        ("file", {"path": "./data"}, "orders.csv", "file", "/srv/data/orders.csv"),
    ],
)
def test_dataset_names(kind, settings, table, namespace, name):
    connector = load_plugins().connectors[kind]
    found = dataset_name(connector, connector.connection(**settings), table, "/srv")
    assert found == DatasetName(namespace, name)


def test_an_audit_is_a_run_with_quality_facets(house, catalog):
    assert record(house, report(0, "pass", "warn", "error", "skipped", "fail")) == []
    start, end = catalog.posted("/catalog/api/v1/lineage")
    assert catalog.requests[0][1]["Authorization"] == "Bearer CANARY"
    assert (start["eventType"], end["eventType"]) == ("START", "FAIL")
    assert start["run"]["runId"] == end["run"]["runId"]
    assert (end["job"]["namespace"], end["job"]["name"]) == ("shop", "orders.gate")
    (dataset,) = end["inputs"]
    assert dataset["name"] == "warehouse.raw.orders"
    facets = dataset["inputFacets"]
    assert [
        (a["success"], a["status"], a["severity"])
        for a in facets["dataQualityAssertions"]["assertions"]
    ] == [
        (True, "pass", "error"),
        (False, "fail", "warn"),
        (False, "error", "error"),
        (False, "skip", "error"),
        (False, "fail", "error"),
    ]
    assert facets["dataQualityMetrics"]["rowCount"] == 2**40
    assert facets["dataQualityMetrics"]["columnMetrics"]["id"]["nullCount"] == 5


def test_a_catalog_that_refuses_is_a_warning(house, catalog):
    catalog.status = 401
    warnings = record(house, report(0))
    assert codes(warnings) == ["LINEAGE_FAILED"]
    assert "CANARY" not in str(warnings)
    assert runs(house) == ["run-0"]


def test_events_that_were_not_delivered_are_sent_by_a_later_run(house, catalog):
    catalog.status = 503
    assert codes(record(house, report(0, checked_at=datetime.now(UTC)))) == ["LINEAGE_FAILED"]
    catalog.status = 200
    for day in (1, 2):
        assert record(house, report(day), job="other") == []
    late = [event["eventType"] for event in catalog.posted() if "orders" in event["job"]["name"]]
    assert late == ["START", "COMPLETE"]


@pytest.mark.parametrize(("table", "file"), [("t", "t.csv"), ("t.csv", "t.csv")])
def test_a_file_is_named_with_its_extension(house, catalog, table, file):
    house.write(f"data/{file}", "id\n1\n")
    house.write("c.yaml", odcs("{name: id}", name=f"t\n    physicalName: {table}"))
    assert house.json("contract", "test", "c.yaml", "--connection", "landing").exit == 0
    assert catalog.posted()[0]["inputs"][0]["name"] == str(house.root / "data" / file)


def test_a_file_that_a_load_writes_is_named_by_its_path(house, catalog):
    house.write("data/raw/orders.parquet", b"")
    record(house, report(0, connection="landing"))
    assert catalog.posted()[0]["inputs"][0]["name"] == str(house.root / "data/raw/orders.parquet")


def test_without_a_url_the_standard_configuration_applies(house, tmp_path, monkeypatch):
    house.append("dpone.yaml", "lineage: {}\n")
    assert "Nothing says where" in record(house, report(0))[0].message
    monkeypatch.setenv("OPENLINEAGE__TRANSPORT__TYPE", "file")
    monkeypatch.setenv("OPENLINEAGE__TRANSPORT__APPEND", "true")
    monkeypatch.setenv("OPENLINEAGE__TRANSPORT__LOG_FILE_PATH", str(tmp_path / "events"))
    assert record(house, report(0)) == []
    assert '"eventType": "COMPLETE"' in (tmp_path / "events").read_text()
