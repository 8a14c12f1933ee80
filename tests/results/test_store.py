import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from dpone.domain.digest import digest
from dpone.domain.errors import DponeError
from dpone.domain.results.queries import Filter, Scope
from dpone_adapters.results.migrations import STEPS, migrate
from dpone_adapters.results.sqlite import sqlite_store
from dpone_adapters.servers import ServerConnection
from dpone_ports.conformance.results import ResultStoreContract, audit, report
from dpone_ports.endpoint import Endpoint
from tests.results.support import codes, record, runs
from tests.support import program


@pytest.fixture(params=["sqlite", "postgres"])
def opener(request, tmp_path):
    if request.param == "sqlite":
        return partial(sqlite_store, tmp_path / "results.sqlite", create=True)
    server = request.getfixturevalue("postgres_server")
    from dpone_adapters.results.postgres import postgres_store

    settings = ServerConnection(host="127.0.0.1", port=server.port, database="postgres")
    secrets = {"username": server.user, "password": server.password}
    endpoint = Endpoint("team", settings, tmp_path, secrets)
    return partial(postgres_store, endpoint, f"s{uuid.uuid4().hex}")


@pytest.fixture
def store(opener):
    with opener() as opened:
        yield opened


class TestStores(ResultStoreContract):
    pass


def test_workers_that_start_together_migrate_once_and_lose_nothing(opener):
    def work(worker):
        with opener() as store:
            for day in range(5):
                store.save(audit(day + worker / 10, "pass", "fail"))
                store.save(audit(0, run_id="shared"))

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(work, range(6)))
    with opener() as store:
        assert len(store.results(Scope(), Filter(), limit=100).items) == 61
        assert [a["run_id"] for a in store.audits(Scope(latest=True), limit=9).items] == ["run-4.5"]


def test_a_migration_is_whole_or_absent_and_keeps_the_rows(opener, store):
    store.save(audit(0))
    step = "ALTER TABLE dpone_audits ADD COLUMN note TEXT"
    with pytest.raises(DponeError):
        migrate(store.database, [*STEPS, f"{step}; SELECT no_such_column FROM dpone_audits"])
    migrate(store.database, [*STEPS, step])
    assert store.database.rows("SELECT run_id, note FROM dpone_audits") == [("run-0", None)]
    with pytest.raises(DponeError, match="Upgrade dpone"), opener():
        pass


def test_released_steps_and_ids_do_not_change():
    """Stores hold both, so a change to either needs a further step."""
    assert [digest(step.encode())[-8:] for step in STEPS] == ["8709be8e", "095f75ad", "51db9381"]
    assert audit(0).id == "f8c69ffddeb8bbed92652170"


def test_the_default_store_is_private_and_ignored_by_git(house):
    assert runs(house) == []
    assert not (house.root / ".dpone").exists()
    house.write(".dpone/schemas/kept.json", "{}")
    assert record(house, report(0)) == []
    assert (house.root / ".dpone/results/results.sqlite").stat().st_mode & 0o777 == 0o600
    git = partial(subprocess.run, cwd=house.root, check=True, capture_output=True, text=True)
    git([program("git"), "init"])
    assert git(["git", "ls-files", "-o", "--exclude-standard", ".dpone"]).stdout.split() == [
        ".dpone/schemas/kept.json"
    ]


def test_two_like_audits_of_one_run_are_both_kept_and_a_retry_doubles_neither(house):
    for _ in range(2):
        record(house, report(0, "pass"), report(0, "fail"))
    assert runs(house) == ["run-0", "run-0"]


def test_a_team_store_serves_only_the_environments_that_name_it(house, system):
    team = system("postgres")
    house.append("dpone.yaml", f"results: {{connection_ref: {team.ref}}}\n")
    assert record(house, report(0)) == []
    assert runs(house) == ["run-0"]
    assert not (house.root / ".dpone").exists()
    house.edit("dpone.yaml", "results: {", "results: {environments: prod, ")
    assert runs(house) == []


def test_listing_filters_and_pages(house):
    for day in range(3):
        record(house, report(day, "pass", "fail" if day else "pass"))
    first = house.json("results", "list", "orders", "--limit", "2").json
    assert runs(house, "--after", first["next"]) == ["run-0"]
    assert runs(house, "--since", "2026-03-02T15:00+09:00", "--until", "2026-03-03") == ["run-1"]
    assert runs(house, "--job", "\udcff\0") == []
    assert runs(house, "--latest") == ["run-2"]
    failed = house.json("results", "list", "--status", "FAIL", "--order", "oldest").json["results"]
    assert [(each["run_id"], each["id"]) for each in failed] == [("run-1", "c1"), ("run-2", "c1")]
    text = house.run("results", "list", "--limit", "1").stdout
    assert "2026-03-03 06:00Z orders@v1 (gate of orders): fail; 1 pass, 1 fail" in text
    assert "--after" in text


@pytest.mark.parametrize(
    "flags",
    ["list --status failed", "list --since monday", "list --limit 0", "list --after x", "prune"],
)
def test_wrong_usage(house, flags):
    assert house.json("results", *flags.split()).codes == ["DPONE_USAGE"]


def test_a_file_that_is_no_store_is_named_and_left_alone(house):
    house.write(".dpone/results/results.sqlite", "not a database, but somebody's notes\n" * 9)
    result = house.json("results", "list")
    assert (result.exit, result.codes) == (3, ["DPONE_RESULTS_UNAVAILABLE"])
    assert codes(record(house, report(0))) == ["RESULTS_DEFERRED"]
    assert house.read(".dpone/results/results.sqlite").startswith("not a database")


def test_retention_on_request_and_by_itself(house):
    def aged(days):
        return report(days, checked_at=datetime.now(UTC) - timedelta(days=days))

    record(house, aged(50))
    record(house, aged(20))
    assert house.json("results", "prune", "--older-than", "9", "--dry-run").json["audits"] == 2
    assert house.json("results", "prune", "--older-than", "30").json["audits"] == 1
    assert runs(house) == ["run-20"]
    house.append("dpone.yaml", "results: {keep_days: 10}\n")
    record(house, aged(1))
    assert runs(house) == ["run-1"]
