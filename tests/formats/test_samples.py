"""What an earlier version stored opens whole. If one of these fails, mend the code, not the sample."""

import json
import re
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import attrs
import pytest

from dpone.composition.console import project_console
from dpone.domain.dags.graph import read_graph
from dpone.domain.results.parcels import Parcel
from dpone_adapters.json_schema import versioned_models
from dpone_adapters.results.sqlite import sqlite_store
from tests.dags.shipping import Shop, rows
from tests.dags.test_deployments import work
from tests.formats.dumps import put_back, statements
from tests.formats.sampled import (
    ACTION,
    RESULTS,
    SAMPLES,
    SHARED_STORE,
    SINKS,
    VERSIONS,
    aliased,
    restored,
)
from tests.governance.test_bundles import verify
from tests.loads.conftest import postgres_server, system  # noqa: F401
from tests.support import REPOSITORY, Folder

# Commands print these or the web API sends them, and dpone never reads one back.
PRINTED = r"""
    error | trend | safe-sample | .*-(report|list|explanation) | airflow-promotion | dbt-import
    | catalog-bundle-(build|verification) | contract-(diff|lint|profile|publication|text)
    | quarantine-(purge|replay|rows) | recipe-(description|pin|validation) | results-upkeep
    | selection-(dimensions|graph) | workload-(change-impact|index-promotion)
    | demo | failure | ui-links
"""
END = datetime(9000, 1, 1, tzinfo=UTC)


@pytest.fixture(params=VERSIONS, ids=lambda path: path.name)
def samples(request):
    return request.param


@pytest.fixture
def house(samples, folder):
    return restored(samples, folder.root)


def holds(now, before):
    """Whether nothing was lost. A later version may say more."""
    if isinstance(before, dict):
        return all(key in now and holds(now[key], value) for key, value in before.items())
    if isinstance(before, list):
        return len(now) == len(before) and all(map(holds, now, before))
    return now == before


def test_every_stored_format_has_a_sample(tmp_path):
    """A document that people do not type is stored, unless `PRINTED` says that it is not."""
    documents = {
        name
        for name, model in versioned_models().items()
        if not attrs.has(model) and not re.fullmatch(rf"dpone\.({PRINTED})\.v\d+", name, re.VERBOSE)
    }
    source = (file for top in ("src", "adapters") for file in (REPOSITORY / top).rglob("*.py"))
    columns = {
        name for file in source for name in re.findall(r'"(_dpone_\w+_v\d+)"', file.read_text())
    }
    with sqlite_store(tmp_path / "new.sqlite", create=True) as store:
        tables = store.database.rows("SELECT name FROM sqlite_master WHERE type = 'table'")
    wanted = {*documents, *columns, *(f'INSERT INTO "{name}"' for (name,) in tables)}
    wanted |= {f"INSERT INTO dpone.{name} " for (name,) in tables}
    assert {"dpone.bookmark.v1", "_dpone_digest_v1", 'INSERT INTO "dpone_audits"'} <= wanted
    kept = b"".join(file.read_bytes() for file in SAMPLES.rglob("*") if file.is_file())
    assert sorted(name for name in wanted if name.encode() not in kept) == [], "see make.py"


def test_a_baseline(house, samples):
    shutil.copy(samples / "baseline.json", house.root)
    ask = ("ls", "--state", "baseline.json", "-s")
    assert house.json(*ask, "state:unmodified").selected == sorted(SINKS)
    house.edit(house.path("parquet"), "rows.csv", "other.csv")
    assert house.json(*ask, "state:modified").selected == ["parquet"]


def test_a_workload_index(house, samples):
    shutil.copy(samples / "workload-index.json", house.root)
    house.edit(house.path("parquet"), "rows.csv", "other.csv")
    impact = house.run("workload", "impact", "--baseline", "workload-index.json").json
    assert (impact["added"], impact["modified"], impact["removed"]) == ([], ["parquet"], [])


def test_the_seals_of_a_contract(house):
    before = json.loads(house.read("contracts/c/versions.json"))["versions"]
    house.write(
        "draft.yaml", house.read("contracts/c/c.v2.yaml").replace("Bo}]", "Bo}, {value: Al}]")
    )
    assert house.json("contract", "publish", "draft.yaml").exit == 0
    assert holds(json.loads(house.read("contracts/c/versions.json"))["versions"][:2], before)
    house.edit("contracts/c/c.v2.yaml", "Bo}]", "Al}]")
    assert set(house.json("check", ".").codes) == {"DPONE_CONTRACT_EDITED"}


@pytest.mark.parametrize("kind", SINKS)
def test_a_bookmark_a_quarantine_and_the_rows_seen(house, samples, system, kind):  # noqa: F811
    """An append carries on only from a bookmark, and its lookback reads both bad rows again."""
    sink = aliased(house, system(kind), kind)
    put_back(samples, kind, sink)
    house.append("data/rows.csv", "4,Bo,4.00,2026-01-31 09:03:00\n")
    house.load(kind)
    assert sink.rows("t", "id") == [(1,), (4,)]
    (held,) = house.json("quarantine", "show", kind).json["page"]
    expected = {"run_id": f"first-{kind}", "rules": ["t.name.acceptedValues"]}
    assert holds(held, expected | {"values": {"id": "2", "name": "Ève", "price": "***"}})


@pytest.mark.parametrize("kind", ["duckdb", "postgres", "clickhouse"])
def test_an_outbox(house, samples, system, kind):  # noqa: F811
    sink = aliased(house, system(kind), kind)
    if kind == "duckdb":
        put_back(samples, kind, sink)
    else:
        sink.sql(*statements(samples / f"outbox-{kind}.sql"))
    parcels = [text for (text,) in sink.rows("_dpone_results_outbox")]
    assert any(Parcel.from_text(text).unsent for text in parcels)
    assert all(holds(json.loads(Parcel.from_text(t).to_text()), json.loads(t)) for t in parcels)
    house.run("results", "drain")
    audits = house.json("results", "list").json["audits"]
    assert [each["run_id"] for each in audits] == [f"first-{kind}"]
    assert sink.rows("_dpone_results_outbox") == []


ALERTS = "SELECT mark FROM {0}dpone_alerts", "SELECT document FROM {0}dpone_unsent ORDER BY id"


def test_a_results_store(house, samples):
    with closing(sqlite3.connect(house.write(RESULTS, b""))) as database:
        database.executescript((samples / "results.sql").read_text(encoding="utf-8"))
        alerts = [database.execute(query.format("")).fetchall() for query in ALERTS]
    require_whole_store(house, samples / "results-as-listed.json", *alerts)


def test_a_results_store_in_postgres(house, samples, system):  # noqa: F811
    team = system("postgres")
    team.sql(";".join(statements(samples / "results-postgres.sql")))
    house.append("dpone.yaml", SHARED_STORE.format(team.ref))
    alerts = [team.sql(query.format("dpone.")) for query in ALERTS]
    require_whole_store(house, samples / "results-postgres-as-listed.json", *alerts)

    aliased(house, system("duckdb"), "duckdb")
    house.load("duckdb", "--run-id", "second")
    latest = house.json("results", "list", "--latest").json["audits"]
    assert [each["run_id"] for each in latest] == ["second", "first-parquet"], "a series goes on"


def require_whole_store(house, listing, told, unsent):
    listed, marks = json.loads(listing.read_text()), [mark for (mark,) in told]
    assert all((listed["results"], told, unsent))
    assert holds(house.json("results", "list", "--checks").json, listed)
    with project_console(house.root).results() as (store, _):
        assert holds(list(store.actions("dev", limit=9).items), [ACTION])
        claimed = sorted(store.claim("dev", END, END, 9), key=lambda each: each.id)
        assert sorted(store.told(marks)) == sorted(marks)
        assert holds([each.to_document() for each in claimed], [json.loads(t) for (t,) in unsent])


def test_a_signed_bundle(samples, tmp_path):
    home = Folder(shutil.copytree(samples / "bundle", tmp_path / "bundle"))
    (bundle,) = home.root.glob("sha256-*")
    assert verify(home, bundle.name).exit == 0


def promoted(project, sample):
    store = shutil.copytree(sample, project.root / "store")
    (deployment,) = (store / "deployments/prod").iterdir()
    assert project.json("airflow", "promote", deployment.name, "--store", store).exit == 0
    return store, deployment


def test_an_airflow_store(samples, folder):
    shutil.copytree(samples / "project/data", folder.root / "data")
    store, deployment = promoted(folder, samples / "airflow")
    assert [(load.inserted, load.quarantined) for load in work(store)] == [(1, 2)]
    graph, _ = read_graph(json.loads((deployment / "graph.json").read_text()))
    assert "duckdb" in graph.nodes


def test_an_airflow_store_without_a_graph(folder):
    store, _ = promoted(Shop(folder.root), SAMPLES / "airflow-without-graph")
    assert [load.inserted for load in work(store)] == [2, 1]
    assert rows(folder.root / "prod.duckdb", "FROM raw.b") == [("A",)]
    assert rows(folder.root / "prod.duckdb", "SELECT name FROM raw.b__quarantine") == [("B",)]
