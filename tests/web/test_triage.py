"""Quarantines over HTTP."""

import csv
import io
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import duckdb
import pytest

from dpone.app.console import triage
from dpone.composition.console import project_console
from dpone.domain.errors import DponeError
from dpone.domain.quality.quarantine import EVERYTHING

PLACE = "/quarantine/orders/orders"


def sql(demo, statement, *values):
    with duckdb.connect(demo.root / "warehouse.duckdb") as warehouse:
        return warehouse.execute(statement, values).fetchall()


def exported(client, **query):
    answer = client.get(f"{PLACE}/export", params=query)
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))


def test_a_viewer_sees_values_only_where_the_contract_opts_in(viewer, editor, demo):
    sql(demo, "UPDATE raw.orders__quarantine SET customer_id = 987654321")
    pages = (PLACE, f"{PLACE}/export", f"{PLACE}/export?format=json")

    def seen(client, value):
        return {value in client.get(page).text for page in pages}

    assert (seen(editor, "15:35:00"), seen(viewer, "15:35:00")) == ({True}, {False})
    opt_in = "customProperties: [{property: samples, value: true}]\n"
    demo.append("contracts/orders/orders.v1.yaml", opt_in)
    assert seen(viewer, "15:35:00") == {True}
    assert seen(viewer, "987654321") == seen(editor, "987654321") == {False}


def test_an_export_holds_no_formula(editor, demo):
    update = "UPDATE raw.orders__quarantine SET currency = ?, status = ?"
    sql(demo, update, '=1+1,"x"', "-12.5")
    rows = exported(editor, rule="orders.currency.pattern")
    assert [(row["currency"], row["status"]) for row in rows] == [('\'=1+1,"x"', "-12.5")] * 3
    assert all("orders.currency.pattern" in row["_dpone_rules"] for row in rows)


def test_an_export_past_its_limit_is_refused(demo, monkeypatch):
    monkeypatch.setattr(triage, "MOST_EXPORTED", 4)
    ports = project_console(demo.root)
    place = triage.place("orders", "orders", ports=ports)
    with pytest.raises(DponeError, match="These are 5 rows"):
        triage.export(place, EVERYTHING, "someone", trusted=True, ports=ports)


def test_ticking_no_row_never_means_all_of_them(editor):
    for data in ({}, {"rows": "ticked"}):
        assert editor.post(f"{PLACE}/purge", data=data).status_code == 400
    assert len(exported(editor)) == 5


def test_a_purge_spares_rows_that_came_after_it_was_confirmed(editor):
    earlier = (datetime.now(UTC) - timedelta(days=1)).isoformat()
    editor.post(f"{PLACE}/purge", data={"rows": "all", "before": earlier})
    assert len(exported(editor)) == 5


def test_pages_neither_repeat_nor_skip_a_row(editor, demo):
    sql(
        demo,
        "INSERT INTO raw.orders__quarantine SELECT * EXCLUDE (n) REPLACE (_dpone_id || n AS _dpone_id) "
        "FROM raw.orders__quarantine, range(20) AS copies(n)",
    )
    pages = [editor.get(PLACE, params={"page": n}).text for n in (1, 2, 3)]
    ids = [piece.split('"')[0] for page in pages for piece in page.split('name="id" value="')[1:]]
    assert sorted(ids) == sorted(row["_dpone_id"] for row in exported(editor))
    assert len(ids) == 105
    assert "Page 3 of 3" in editor.get(PLACE, params={"page": 99}).text


def test_processes_that_write_one_name_in_two_places_are_told_apart(editor, demo):
    registry = "platform/connection-registries/dev.yaml"
    demo.append(registry, "  spare: {type: duckdb, connection: {path: spare.duckdb}}\n")
    demo.append(
        "workloads/sales/pipelines/orders/pipeline.yaml",
        "  - name: copy\n"
        "    source: {type: file, connection_ref: landing, table: {name: orders.csv}}\n"
        "    sink: {type: duckdb, connection_ref: spare, table: {schema: raw, name: orders},\n"
        "           strategy: {mode: full_refresh}}\n"
        "    quality: {contract: orders@v1, on_fail: warn}\n",
    )
    assert demo.run("run", "orders", "--selector", "copy").exit == 0
    gates, _ = triage.gates(ports=project_console(demo.root))
    assert {g.process: g.last["rows_quarantined"] for g in gates} == {"orders": 5, "copy": 0}
    assert "orders on raw.orders in spare" in editor.get("/contracts/orders").text


def test_a_replay_says_what_went_wrong_in_recording_it(editor, viewer, demo):
    with closing(sqlite3.connect(demo.root / ".dpone/results/results.sqlite")) as store:
        store.execute(
            "CREATE TRIGGER refuse BEFORE INSERT ON dpone_audits BEGIN SELECT raise(FAIL, 'no'); END"
        )
    answer = editor.post(f"{PLACE}/replay", data={"rows": "all"}, follow_redirects=True)
    for page in (answer.text, editor.get("/activity").text):
        assert "5 still failing. Warning: The results wait in" in page
        assert str(demo.root) in page
    for address in (answer.url, "/activity", f"/versions/orders?{answer.url.query.decode()}"):
        page = viewer.get(address).text
        assert ("with a warning" in page, str(demo.root) in page) == (True, False)
