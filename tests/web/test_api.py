"""The JSON API."""

import pytest

from tests.support import validate


def get(client, address, **query):
    answer = client.get(f"/api/{address}", params=query)
    validate(answer.json())
    return answer.json()


def every(client, address, key, **query):
    page = get(client, address, **query)
    yield from page[key]
    while page["next"]:
        page = get(client, address, **query, after=page["next"])
        yield from page[key]


def test_results_are_those_of_the_command_line(viewer, demo):
    listed = demo.json("results", "list", "--status", "fail", "--limit", "1000").json["results"]
    assert len(listed) > 7
    assert list(every(viewer, "results", "results", status="fail", limit=7)) == listed


def test_results_are_filtered_and_sorted(viewer):
    flagged = get(viewer, "results", contract="orders", anomalous=True, order="rows_failed")
    assert [(each["id"], each["rows_failed"]) for each in flagged["results"]] == [
        ("orders.currency.pattern", 180)
    ] * 2
    assert get(viewer, "results", contract="orders@v9")["results"] == []
    assert get(viewer, "results", until="2001-01-01")["results"] == []


def test_a_trend_keeps_gates_and_monitors_apart(viewer):
    gate = list(every(viewer, "trends", "points", origin="gate", limit=5))
    assert len(gate) == 22
    assert gate[0]["pass_rate"] == 3 / 7
    assert sum(point["anomalies"] for point in gate) == 2
    assert {p["pass_rate"] for p in get(viewer, "trends", origin="monitor")["points"]} == {1}


def test_contracts_come_worst_first_and_page(viewer, demo):
    for name in ("a", "b"):
        demo.write(
            f"contracts/{name}/{name}.v2.yaml", f"id: {name}\nversion: 2\nowner: own-{name}\n"
        )
    demo.write("contracts/b/b.v10.yaml", "id: b\nversion: 10\nowner: own-b\n")
    found = list(every(viewer, "contracts", "contracts", limit=2))
    assert [(each["id"], each["health"], each["versions"]) for each in found] == [
        ("orders", "fail", [1]),
        ("a", "unchecked", [2]),
        ("b", "unchecked", [2, 10]),
    ]
    assert [each["id"] for each in get(viewer, "contracts", q="OWN-B")["contracts"]] == ["b"]
    assert get(viewer, "contracts", health="pass")["total"] == 0
    assert get(viewer, "contracts/b")["contract"] == "b@v10"
    assert get(viewer, "contracts/orders")["yaml"] == demo.read("contracts/orders/orders.v1.yaml")


@pytest.mark.parametrize(
    ("address", "status", "words"),
    [
        ("results?limit=0", 400, "`limit`"),
        ("results?status=failed", 400, "`status`"),
        ("results?after=nonsense", 400, "does not continue"),
        ("results?since=yesterday", 400, "`since`"),
        ("contracts/ordres", 404, "Did you mean `orders`?"),
        ("contracts/orders?version=7", 404, "`orders@v7`"),
        ("contracts/dpone.yaml", 404, "no contract"),
        ("nothing", 404, "nothing at this address"),
    ],
)
def test_a_bad_question_gets_a_structured_error(viewer, address, status, words):
    answer = viewer.get(f"/api/{address}")
    validate(answer.json())
    (error,) = answer.json()["errors"]
    assert answer.status_code == status
    assert words in f"{error['message']} {error['fix']}"


def test_a_mistyped_filter_is_refused_and_not_ignored(viewer):
    answer = viewer.get("/api/results?stauts=fail")
    assert (answer.status_code, answer.json()["errors"][0]["fix"]) == (
        400,
        "Did you mean `status`?",
    )


def test_a_blocking_rule_that_cannot_run_explains_the_verdict(viewer, demo):
    demo.append("contracts/orders/orders.v1.yaml", "      - {type: custom, engine: soda}\n")
    demo.run("contract", "test", "orders@v1", "--connection", "warehouse", "--schema", "raw")
    (audit,) = viewer.get("/api/trends?origin=monitor&latest=true").json()["points"]
    assert (audit["verdict"], audit["pass_rate"]) == ("error", 1)
    assert "1 blocking</a>" in viewer.get(f"/contracts/orders?audit={audit['audit']}").text
