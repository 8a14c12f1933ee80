"""The web UI in a real API server, with Airflow's simple auth manager."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import duckdb
import httpx
from playwright.sync_api import expect

from tests.web import walk
from tests.web.served import chromium, tab

expect.set_options(timeout=30_000)
PASSWORD = "for-tests-only"
ROLES = {"reader": "viewer", "writer": "user"}


@contextmanager
def api_server(airflow, base=""):
    """Gives a client for each user, and one for nobody."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, passwords = f"http://127.0.0.1:{port}{base}", airflow.home / "passwords.json"
    passwords.write_text(json.dumps(dict.fromkeys(ROLES, PASSWORD)))
    airflow.variables |= {
        "AIRFLOW__API__BASE_URL": url,
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": ",".join(map(":".join, ROLES.items())),
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(passwords),
    }
    argv = f"airflow api-server --host 127.0.0.1 --port {port} --apps core --workers 1".split()
    with (airflow.home / "server.log").open("w") as log:
        server = subprocess.Popen(
            argv, env=airflow.environment, stdout=log, stderr=log, start_new_session=True
        )
    try:
        with ExitStack() as stack:
            clients = {
                name: stack.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=60))
                for name in (None, *ROLES)
            }
            deadline = time.monotonic() + 120
            while server.poll() is None and time.monotonic() < deadline:
                with suppress(httpx.TransportError):
                    clients[None].get("/api/v2/version")
                    break
                time.sleep(0.3)
            for name in ROLES:
                said = {"username": name, "password": PASSWORD}
                token = clients[name].post("/auth/token", json=said).json()["access_token"]
                clients[name].headers["authorization"] = f"Bearer {token}"
            yield url, clients
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
        sys.stdout.write((airflow.home / "server.log").read_text()[-20_000:])


def files(root):
    return {file: file.read_bytes() for file in root.glob("contracts/**/*.*")}


def test_it_serves_the_deployment_to_airflows_users(demo, airflow):
    demo.deploy(environment="dev")
    before = files(demo.root)
    with api_server(airflow) as (url, clients):
        assert airflow.script("result = run('shop_nightly')")["orders"] == "success"
        assert set(walk.statuses(clients[None], "/dpone").values()) == {401}
        forged = clients[None].get("/dpone/", headers={"cookie": "_token=forged"})
        assert forged.status_code == 401
        assert walk.statuses(clients["reader"], "/dpone") == walk.for_a_viewer()

        draft = {"yaml": demo.read("contracts/orders/orders.v1.yaml") + "domain: sales\n"}
        refused = clients["writer"].post("/dpone/editor/publish", json=draft)
        assert (refused.status_code, "no folder" in refused.text) == (422, True)
        slow_queries_hold_nothing_else_up(demo, clients["reader"])

        with chromium() as browser, tab(browser, f"{url}/dpone/") as page:
            page.get_by_role("link", name="Go to Airflow").click()
            page.locator("[name=username]").fill("writer")
            page.locator("[name=password]").fill(PASSWORD)
            page.keyboard.press("Enter")
            page.get_by_role("button", name="Browse").click()
            with page.expect_popup() as opening:
                page.get_by_role("menuitem", name="Data quality").click()
            expect(opening.value.get_by_role("heading", name="Contracts")).to_be_visible()
            opening.value.close()
            as_an_editor(page, url)
        listed = clients["reader"].get("/dpone/activity").text
        assert "<td>writer</td><td>replay</td>" in listed
    assert files(demo.root) == before


def slow_queries_hold_nothing_else_up(demo, client):
    """More of them than Airflow has threads for its own routes. They wait for a locked file."""
    count = "/dpone/quarantine/orders/orders/count"
    with ThreadPoolExecutor(60) as pool:
        with duckdb.connect(demo.root / "warehouse.duckdb"):
            waiting = [pool.submit(client.get, count) for _ in range(60)]
            while sum(each.done() for each in waiting) < 10:  # The last are turned away.
                time.sleep(0.1)
            assert client.get("/api/v2/dags").status_code == 200
            assert client.get("/dpone/contracts/orders").status_code == 200
            assert sum(not each.done() for each in waiting) > 40
        assert {each.result().status_code for each in waiting} == {200, 503}


def as_an_editor(page, url):
    page.goto(f"{url}/dpone/contracts/orders")
    run = page.get_by_role("link", name="Open in Airflow").get_attribute("href")
    assert run.startswith(f"{url}/dags/shop_nightly/runs/")

    page.goto(f"{url}/dpone/quarantine/orders/orders")
    page.get_by_role("button", name="Replay all 5").click()
    expect(page.get_by_role("status")).to_contain_text("0 published, 5 still failing")

    page.goto(f"{url}/dpone/graph?select=domain:finance&workload=revenue_daily")
    expect(page.get_by_label("Reasons")).to_contain_text("It is selected")

    page.goto(f"{url}/dpone/editor?contract=orders")
    page.get_by_label("Required of currency").check()
    page.get_by_role("button", name="Review changes").click()
    review = page.get_by_role("dialog")
    expect(review).to_contain_text("revenue_monthly")
    expect(review.get_by_role("button", name="Publish")).to_have_count(0)
    with page.expect_download() as saving:
        review.get_by_role("button", name="Download YAML").click()
    assert saving.value.path().read_text().count("required: true") == 3


def test_under_a_path_and_with_a_project_it_publishes(demo, airflow):
    airflow.variables["DPONE_UI_PROJECT"] = str(demo.root)
    with api_server(airflow, "/flow") as (_, clients):
        writer = clients["writer"]
        assert "DPONE_STORE" in writer.get("/dpone/").text
        demo.deploy(environment="dev")
        assert 'href="/flow/dpone/contracts/orders"' in writer.get("/dpone/").text
        text = demo.read("contracts/orders/orders.v1.yaml") + "domain: sales\n"
        done = writer.post("/dpone/editor/publish", json={"yaml": text, "base": 1})
        assert done.json()["next"].startswith("/flow/dpone/versions/orders")
    assert '"published_by": "writer"' in demo.read("contracts/orders/versions.json")


def test_it_can_be_switched_off_and_costs_other_processes_no_import(airflow):
    script = """
        from airflow import plugins_manager
        (ours,) = (p for p in plugins_manager.get_plugin_info() if p["name"] == "dpone")
        result = [len(ours["fastapi_apps"]), len(ours["external_views"]), "dpone.web" in sys.modules]
    """
    assert airflow.script(script) == [1, 1, False]
    airflow.variables["DPONE_UI"] = "off"
    assert airflow.script(script) == [0, 0, False]
