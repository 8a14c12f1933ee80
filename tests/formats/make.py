"""Stores one sample of every format, as this version writes it: `pytest tests/formats/make.py`.

They go into samples/VERSION. Once that version is released its folder is never made again or
edited, because it stands for what users have. Until then, delete the folder to make it again.
"""

import json
import shutil
import sqlite3
import sys
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from dpone.app.results import outbox
from dpone.composition.console import project_console
from dpone_adapters.results.sqlite import sqlite_store
from tests.authoring.platform import Platform
from tests.formats.dumps import clickhouse_dump, postgres_dump, save, script
from tests.formats.make_tables import make_tables
from tests.formats.sampled import (
    ACTION,
    DOWN,
    RESULTS,
    ROWS,
    SAMPLES,
    SHARED_STORE,
    SINKS,
    aliased,
    restored,
)
from tests.governance import test_bundles as bundles
from tests.loads.conftest import house, postgres_server, system  # noqa: F401
from tests.loads.warehouse import REGISTRY, from_file
from tests.quality.bench import odcs
from tests.results.conftest import listener  # noqa: F401
from tests.support import Flat

PROPERTIES = (
    "{name: id, logicalType: integer}, {name: name, logicalType: string, enum: [{value: Zoë}, {value: Bo}]}, "
    "{name: price, logicalType: number, classification: confidential}"
)
ALERTS = "alerts: [{credentials: {resolver: env_var, fields: {url: ALERT_URL}}}]\n"


def test_make(house, system, postgres_server, listener, monkeypatch, tmp_path):  # noqa: F811
    out = SAMPLES / version("dpone-engine")
    out.mkdir()  # It fails if there are samples of this version already.

    def run(*argv):
        result = house.json(*argv)
        assert result.exit == 0, result.stdout
        return result

    registry = house.read(REGISTRY)
    sinks = {kind: system(kind) for kind in SINKS}
    house.write("data/rows.csv", ROWS)
    house.write(
        "draft.yaml",
        odcs(PROPERTIES, more="customProperties: [{property: samples, value: true}]\n"),
    )
    run("contract", "publish", "draft.yaml", "--by", "platform")
    house.edit("draft.yaml", "{name: price,", "{name: price, required: true,")
    run("contract", "publish", "draft.yaml", "--allow-breaking")
    for kind, sink in sinks.items():
        cursor = "seen" if kind in ("duckdb", "postgres") else "id"
        house.define(
            kind,
            from_file("rows.csv", incremental_column=cursor),
            sink.sink("t", "incremental_append"),
            extra="quality: {contract: c@v2, on_fail: quarantine}",
        )
    house.append(
        "domains/sales.yaml", "dags:\n  nightly: {workloads: [duckdb], schedule: '@daily'}\n"
    )
    prod = registry.replace("dev", "prod").replace("warehouse:", "duckdb-0:")
    house.write(REGISTRY.replace("dev", "prod"), prod)
    for name in ("dpone.yaml", "contracts", "data", "domains", "pipelines", "platform"):
        copy = shutil.copy if "." in name else shutil.copytree
        (out / "project").mkdir(exist_ok=True)
        copy(house.root / name, out / "project" / name)
    (out / "project" / REGISTRY).write_text(registry)

    (out / "baseline.json").write_text(house.run("state", "export").stdout)
    (out / "workload-index.json").write_text(house.run("workload", "index").stdout)
    run("airflow", "build", "-s", "id:duckdb", "--environment", "prod")
    for name in ("releases", "deployments"):
        shutil.copytree(house.root / ".dpone-cache" / name, out / "airflow" / name)

    # One alert is delivered, the next ones wait in the store, and the last waits in an outbox.
    monkeypatch.setenv("ALERT_URL", f"json://127.0.0.1:{listener.port}")
    house.append("dpone.yaml", ALERTS)
    for kind in reversed(SINKS):
        house.append("dpone.yaml", DOWN if kind == "duckdb" else "")
        run("run", kind, "--run-id", f"first-{kind}")
        listener.status = 503
    house.edit("dpone.yaml", DOWN, "")
    with sqlite_store(house.root / RESULTS, create=False) as store:
        store.note(ACTION)
    with closing(sqlite3.connect(house.root / RESULTS)) as database:
        (out / "results.sql").write_text("\n".join(database.iterdump()) + "\n")
    listed = run("results", "list", "--checks").json
    (out / "results-as-listed.json").write_text(json.dumps(listed, indent=1) + "\n")

    # Only the table of rows seen now knows of the row that is purged.
    monkeypatch.delenv("ALERT_URL")
    for kind in SINKS:
        run("quarantine", "purge", kind, "--rule", "t.price.notNull")
        save(out, kind, sinks[kind], postgres_server)

    platform = Flat(tmp_path / "platform")
    Platform(platform)
    bundle = bundles.build(platform).json["bundle_dir"]
    bundles.sign(platform, bundle, "ed25519")
    shutil.copytree(platform.root / bundle, out / "bundle" / bundle.removeprefix("out/"))
    for name in ("bundle.sig", "key.pub"):
        shutil.copy(platform.root / name, out / "bundle")


def test_make_results_in_servers(house, system, postgres_server, listener, monkeypatch):  # noqa: F811
    """The store in PostgreSQL, and an outbox in each kind of server."""
    out = SAMPLES / version("dpone-engine")
    restored(out, house.root)
    sinks = {kind: aliased(house, system(kind), kind) for kind in SINKS}
    team = system("postgres")
    monkeypatch.setenv("ALERT_URL", f"json://127.0.0.1:{listener.port}")

    def keep(name, text):
        with (out / name).open("x", encoding="utf-8") as file:
            file.write(text)

    house.append("dpone.yaml", ALERTS + (store := SHARED_STORE.format(team.ref)))
    for kind in ("duckdb", "parquet"):
        house.load(kind, "--run-id", f"first-{kind}")
        listener.status = 503
    with project_console(house.root).results() as (opened, _):
        opened.note(ACTION)
    keep("results-postgres.sql", postgres_dump(team, postgres_server))
    listed = house.json("results", "list", "--checks").json
    keep("results-postgres-as-listed.json", json.dumps(listed, indent=1) + "\n")

    house.edit("dpone.yaml", store, DOWN)
    for kind in ("postgres", "clickhouse"):
        house.load(kind, "--run-id", f"first-{kind}")
    only = f"--table={outbox.TABLE}"
    keep("outbox-postgres.sql", postgres_dump(sinks["postgres"], postgres_server, only))
    dump = clickhouse_dump(sinks["clickhouse"])
    keep("outbox-clickhouse.sql", script(each for each in dump if outbox.TABLE in each))


def test_make_tables(postgres_server):  # noqa: F811
    out = SAMPLES / version("dpone-engine") / "tables"
    make_tables(Path(sys.executable).with_name("dpone"), out, postgres_server)
