"""What `run` and `contract test` record, and what records nothing."""

import pytest

from tests.loads.warehouse import from_file
from tests.results.support import runs

CONTRACT = """
    id: orders
    version: 1
    owner: sales
    samples: true
    schema:
      - name: orders
        properties:
          - {name: id, logicalType: integer, required: true}
          - {name: card, logicalType: string, classification: restricted}
    quality: [{rule: pattern, property: card, params: {pattern: '^[0-9]+$'}}]
"""


@pytest.fixture
def shop(house, listener, monkeypatch):
    monkeypatch.setenv("ALERT_URL", f"json://127.0.0.1:{listener.port}/alert")
    house.append(
        "dpone.yaml", "alerts: [{credentials: {resolver: env_var, fields: {url: ALERT_URL}}}]\n"
    )
    house.append("dpone.yaml", f"lineage: {{url: 'http://127.0.0.1:{listener.port}'}}\n")
    house.write("contracts/orders/orders.v1.yaml", CONTRACT)
    house.write("data/orders.csv", "id,card\n1,0042\n2,CANARY-1\n")

    def gated(on_fail):
        house.define(
            "orders",
            from_file("orders.csv"),
            extra=f"quality: {{contract: orders@v1, on_fail: {on_fail}}}",
        )
        return house

    return gated


@pytest.mark.parametrize(
    ("on_fail", "status", "held"), [("fail", 1, 0), ("warn", 0, 0), ("quarantine", 0, 1)]
)
def test_a_retried_load_is_recorded_and_told_of_once(shop, listener, on_fail, status, held):
    house = shop(on_fail)
    assert [house.json("run", "orders", "--run-id", "r").exit for _ in range(2)] == [status] * 2
    (audit,) = house.json("results", "list").json["audits"]
    assert (audit["job"], audit["origin"], audit["verdict"]) == ("orders", "gate", "fail")
    assert (audit["on_fail"], audit["rows_quarantined"]) == (on_fail, held)
    (failed,) = house.json("results", "list", "--status", "fail").json["results"]
    assert failed["samples"] == [{"id": "2", "card": "***"}]
    assert len(listener.posted("/alert")) == 1
    assert listener.posted("/api/v1/lineage")[-1]["inputs"][0]["name"] == "warehouse.raw.orders"
    assert "CANARY" not in str(listener.posted())
    assert b"CANARY" not in (house.root / ".dpone/results/results.sqlite").read_bytes()


def test_a_load_goes_on_when_the_store_and_every_service_are_down(shop, listener):
    house, listener.status = shop("warn"), 403
    house.append("dpone.yaml", down := "results: {connection_ref: gone}\n")
    result = house.json("run", "orders", "--run-id", "first")
    assert result.exit == 0
    assert {warning["code"] for warning in result.json["warnings"]} >= {
        "DPONE_RESULTS_DEFERRED",
        "DPONE_ALERT_FAILED",
        "DPONE_LINEAGE_FAILED",
    }
    assert house.sql("SELECT count(*) FROM raw.orders") == [(2,)]
    house.edit("dpone.yaml", down, "")
    house.load("orders", "--run-id", "second")
    assert runs(house) == ["second", "first"]


def test_a_monitor_is_recorded_unless_it_is_told_not_to(shop, listener):
    house, command = shop("fail"), ["contract", "test", "orders@v1", "--connection", "landing"]
    house.json(*command, "--no-record")
    assert (runs(house), listener.posted()) == ([], [])
    listener.status = 403
    result = house.json(*command, "--run-id", "m")
    assert result.json["warnings"][0]["code"] == "DPONE_ALERT_FAILED"
    assert runs(house, "--origin", "monitor") == ["m"]


def test_a_sample_records_nothing(shop, listener):
    house = shop("warn")
    assert house.run("run", "orders", "--sample", "5", "--target", "temporary").exit == 0
    assert (runs(house), listener.posted()) == ([], [])


def test_a_mistyped_contract_does_not_look_like_a_clean_record(shop):
    house = shop("warn")
    house.run("run", "orders")
    (warning,) = house.json("results", "list", "odrers", "--status", "fail").json["warnings"]
    assert warning["fix"] == "Did you mean `orders`?"
    assert house.json("results", "list", "orders", "--status", "error").json["warnings"] == []
