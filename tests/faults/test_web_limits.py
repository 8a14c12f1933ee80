"""Requests far past each limit of the web UI, to a real server under the caps of test_limits.py."""

import resource
from contextlib import ExitStack

import duckdb
import pytest

from tests.faults.capped import MEMORY, cap_next_request
from tests.faults.corpus import CONTRACT, planted
from tests.support import missing
from tests.web.served import serving

PLACE = "/quarantine/orders/orders"
LONG, HUGE = "a " * 20_000, "a" * 3_000_000
COLUMNS = "apiVersion: v3.1.0\nkind: DataContract\nid: wide\nversion: 1.0.0\nstatus: active\nschema:\n- name: t\n  properties:\n"


@pytest.fixture
def shop(folder):
    return planted(folder.root)


@pytest.fixture
def ask(shop):
    """Requires an answer with a status, and words in it."""
    if not hasattr(resource, "prlimit"):
        missing("Linux's prlimit")

    def answered(path, status, words, most=100_000, memory=MEMORY, **body):
        cap_next_request(server.pid, memory)
        answer = client.request("POST" if body else "GET", path, **body)
        seen = answer.status_code, words in answer.text, len(answer.text) < most
        assert seen == (status, True, True), f"{path[:80]}: {answer.text[-900:]}"
        return answer

    with ExitStack() as stack:
        server = stack.enter_context(serving(shop.root))
        client = stack.enter_context(server.client("editor"))
        yield answered


def test_too_much_in_a_request(shop, ask):
    """They share one test, since a server takes longer to start than to refuse them all."""
    for path in ("/", "/quarantine", "/api/contracts"):
        ask(f"{path}?q={LONG[:30_000]}", 400, "4096")
    for path in ("contracts", "results", "trends"):
        ask(f"/api/{path}?limit=1000000000", 400, "1000")
    ask("/api/results?" + "status=a&" * 7_000, 400, "`status`")
    ask(f"{PLACE}?page={10**30}", 400, "1000000000")
    ask("/contracts/orders?days=1000000000", 400, "3660")
    ask("/graph?select=" + "+".join(f"id:w{n}" for n in range(5_000)), 422, "Nothing is")
    ask("/graph?select=id:" + "a" * 60_000, 400, "256")

    ask(f"{PLACE}/purge", 400, "4096", data={"rows": "all", "rule": "a" * 1_000_000})
    ask(f"{PLACE}/purge", 400, "1000", data={"rows": "ticked", "id": ["1"] * 100_000})
    gibibyte = {"content": (bytes(2**20) for _ in range(1024))}
    ask("/editor/change", 400, "4 MiB", **gibibyte, headers={"content-length": str(2**30)})
    ask("/editor/change", 400, "4 MiB", content=iter([b"{}"]))
    as_json = {"content-type": "application/json"}
    ask("/editor/change", 400, "body", content="[" * 4_000_000, headers=as_json)

    draft = {"yaml": shop.read(CONTRACT), "connection": "warehouse", "table": "t"}
    for route in ("review", "publish", "test"):
        ask(f"/editor/{route}", 422, "1 MiB", json=draft | {"yaml": HUGE})
    ask("/editor/change", 200, "1 MiB", 4_000_000, json={"yaml": HUGE})  # The draft comes back.
    ask("/editor/change", 200, "32 deep", 1_000_000, json={"yaml": "a: " + "[" * 900_000})
    edit = draft | {"action": "set", "keys": ["name"], "kind": "numbers", "text": "1"}
    ask("/editor/change", 400, "262144", json=edit | {"text": "1\n" * 1_000_000})
    ask("/editor/change", 400, "valid integer", json=edit | {"keys": [None] * 600_000})
    ask("/editor/change", 400, "16 items", json=edit | {"keys": [0] * 600_000})
    ask("/editor/change", 400, "4096", json=edit | {"keys": [HUGE]})
    for route in ("start", "test"):
        ask(f"/editor/{route}", 400, "300", json=draft | {"seconds": 10**9})
        ask(f"/editor/{route}", 400, "4096", json=draft | {"connection": HUGE})
    ask("/editor/start", 400, "4096", json=draft | {"table": HUGE})
    for route in ("review", "publish"):
        ask(f"/editor/{route}", 400, "4096", json=draft | {"name": HUGE})
        long_id = draft["yaml"].replace("id: orders", "id: " + "a" * 201)
        ask(f"/editor/{route}", 422, "up to 200", json={"yaml": long_id})
    ask("/editor/review", 200, "First version", json=draft | {"name": "a" * 200})
    ask("/editor/change", 200, "too large for a form", json={"yaml": COLUMNS + columns(2_000)})
    assert ask("/activity", 200, "Activity").text.count("<td") == 0


def columns(count):
    return "".join(f"  - name: c{n}\n" for n in range(count))


@pytest.mark.thorough
class TestTheLargestThatIsTaken:
    def test_a_form(self, ask):
        ask("/editor/change", 200, "of c1998", 10**7, json={"yaml": COLUMNS + columns(1_999)})

    def test_a_draft(self, ask):
        ask("/editor/change", 200, "too large", 10**6, json={"yaml": COLUMNS + columns(30_000)})

    def test_a_review(self, shop, ask):
        draft = {"yaml": shop.read(CONTRACT) + "\n" * 1_000_000, "name": "orders", "base": 1}
        ask("/editor/review", 200, "more lines", json=draft)

    @pytest.mark.parametrize("form", ["csv", "json"])
    def test_an_export(self, shop, ask, form):
        quarantine(shop, 100_000)
        ask(f"{PLACE}/export?format={form}", 200, "row-99999", 10**8, memory=2 * MEMORY)


def test_too_many_rows_for_an_export(shop, ask):
    quarantine(shop, 2_000_000)
    ask(f"{PLACE}/export", 422, "at most 100,000")


def quarantine(shop, rows):
    shop.append("mes données/orders.csv", "3,Bo,-1.00,2026-02-01,2026-02-01 18:00:00\n")
    assert (result := shop.run("run", "orders")).exit == 0, result.stderr
    with duckdb.connect(shop.root / "warehouse.duckdb") as warehouse:
        warehouse.execute(
            "CREATE OR REPLACE TABLE raw.orders__quarantine AS SELECT held.* REPLACE "
            f"('row-' || range AS _dpone_id) FROM raw.orders__quarantine held, range({rows})"
        )
