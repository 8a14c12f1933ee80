"""A database that restarts during a load, and a disk that is full."""

import re
import shutil
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import count

import pytest

from dpone import ProjectResultService
from dpone_adapters.posix.clock import SystemClock
from tests.faults.bulk import Bulk
from tests.faults.disk import Disk, small_disk
from tests.faults.errands import ERRANDS
from tests.faults.steps import is_step, statements
from tests.faults.world import require_clear
from tests.loads import servers, systems
from tests.loads.warehouse import Warehouse
from tests.support import missing

thorough = pytest.mark.thorough
RUN = ("run", "t", "--format", "json")
MODES = ("full_refresh", "incremental_merge", "incremental_append")
# PostgreSQL ends its sessions in good order on the first, and crashes on the second.
SHUTDOWN, CRASH = signal.SIGINT, signal.SIGQUIT


def slow(*values):
    return pytest.param(*values, marks=thorough)


class TestRestart:
    @pytest.mark.parametrize(
        ("how", "strategy", "every"),
        [
            (CRASH, "merge", "COMMIT"),
            *(slow(CRASH, strategy, "") for strategy in ("append", "refresh")),
            slow(SHUTDOWN, "batches", ""),
        ],
    )
    def test_of_the_sink(self, world, postgres_server, no_pauses, tally, how, strategy, every):
        """After each step in turn, and before its reply is seen. The load tries again by itself."""
        made = world("duckdb>postgres", strategy)
        import psycopg

        def run(nth, *argv):
            seen = count(1)

            def restarting(call, text, error):
                reply = call()
                ours = error is psycopg.OperationalError and is_step(text)
                if ours and re.match(f"(?!COPY){every}", text) and next(seen) == nth:
                    postgres_server.restart(how)
                    restarts.append(text)
                    raise error("server closed the connection unexpectedly")
                return reply

            with statements(restarting):
                return made.house.run(*argv)

        restarts = []
        for earlier, nth in enumerate(count(1, 1 if every else 3)):
            made.change_both()
            assert made.load(partial(run, nth)).exit == 0, made.tell(*restarts)
            if len(restarts) == earlier:
                break
        made.require_settled(made.house.run)
        assert len(restarts) >= 2
        tally("restarts of a database", len(restarts))

    @pytest.mark.parametrize(
        ("kind", "how", "into"),
        [
            ("postgres", CRASH, "duckdb"),
            slow("postgres", SHUTDOWN, "duckdb"),
            slow("postgres", CRASH, "postgres"),
            slow("postgres", SHUTDOWN, "postgres"),
            slow("postgres", CRASH, "clickhouse"),
            slow("postgres", CRASH, "parquet"),
            slow("mysql", signal.SIGKILL, "duckdb"),
            slow("mysql", signal.SIGTERM, "postgres"),
            slow("mariadb", signal.SIGKILL, "duckdb"),
            slow("mariadb", signal.SIGTERM, "postgres"),
        ],
    )
    @pytest.mark.parametrize("retries", [2, slow(0)])
    def test_half_way_through_the_rows(
        self, request, house, system, monkeypatch, tally, kind, how, into, retries
    ):
        """The source waits for a lock at its middle row. One PostgreSQL server is also the sink."""
        source, sink, bulk = system(kind), system(into), Bulk(house, 20_000)
        bulk.aim(sink, "full_refresh")
        house.load("t")
        bulk.grow()
        bulk.aim(sink, "full_refresh", source)
        server = request.getfixturevalue(f"{kind}_server")
        connect, view, lock, waiting = STALLS[source.kind]
        source.sql(view.format(rows=bulk.rows, half=bulk.rows // 2))

        def restart():
            with closing(connect(server, source.entry["connection"]["database"])) as holder:
                holder.cursor().execute(lock)
                locked.set()
                deadline = time.monotonic() + 60
                while not source.sql(waiting):
                    assert time.monotonic() < deadline
                    time.sleep(0.05)
                server.restart(how)

        locked = threading.Event()
        with ThreadPoolExecutor(1) as thread:
            restarted = thread.submit(restart)
            monkeypatch.setattr(SystemClock, "sleep", lambda *_: restarted.result())
            assert locked.wait(60)
            result = house.json("run", "t", "--retry-attempts", retries)
            restarted.result()
        if not retries:
            assert (result.exit, result.codes) == (3, ["DPONE_CONNECTION_UNAVAILABLE"])
            assert bulk.editions(sink) == (bulk.step, bulk.step)
            result = house.run(*RUN)
        bulk.require_success(result)
        bulk.require_loaded(sink)
        tally("restarts of a database")


# How to connect; a view that needs a lock half-way; how to take that; and who waits for it.
STALLS = {
    "postgres": (
        servers.postgres_connection,
        "CREATE VIEW s AS SELECT g::bigint AS id, (g % 10 - 1)::bigint AS n, CASE g WHEN {half} "
        "THEN pg_advisory_lock_shared(7)::text ELSE md5(g::text) END AS pad "
        "FROM generate_series(0, {rows} - 1) g",
        "SELECT pg_advisory_lock(7)",
        "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted",
    ),
    "mysql": (
        servers.mariadb_connection,
        "CREATE VIEW s AS SELECT CAST(seq AS SIGNED) - 1 AS id, CAST((seq - 1) % 10 AS SIGNED) - 1 AS n, "
        "IF(seq = {half}, GET_LOCK('half', 60), left(sha2(seq, 256), 32)) AS pad "
        f"FROM {systems.series(5)} WHERE seq <= {{rows}}",
        "DO GET_LOCK('half', 60)",
        "SELECT 1 FROM information_schema.processlist WHERE state = 'User lock'",
    ),
}


@pytest.fixture(scope="module")
def mounted(tmp_path_factory):
    with small_disk(tmp_path_factory.mktemp("disk")) as disk:
        yield disk


@pytest.fixture
def disk(mounted):
    yield mounted
    mounted.wipe()


def growing(factor):
    """Amounts of room, from none."""
    room = 0
    while True:
        yield room
        room = max(room + 1, int(room * factor))


def require_told_of_space(life):
    require_clear(life)
    assert life.exit > 0
    assert "free space" in life.stdout


class TestFullDisk:
    @pytest.mark.parametrize(
        ("name", "unit", "factor"),
        [
            *((name, "pages", 2) for name in ("init dag", "first preview")),
            *(slow(name, unit, 1) for name in ERRANDS for unit in ("pages", "files")),
        ],
    )
    def test_under_a_command(self, folder, disk, tally, name, unit, factor):
        errand, root = ERRANDS[name](folder.root), disk.path / "project"
        for failures, room in enumerate(growing(factor)):
            shutil.rmtree(root, ignore_errors=True)
            shutil.copytree(folder.root, root, symlinks=True)
            disk.push()
            with disk.leaving(**{unit: room}):
                life = disk.nursery.run(root, *errand.argv, "--format", "json")
            disk.pull()
            errand.require_whole(root)
            if life.exit:
                require_told_of_space(life)
                errand.require_undone(root)
            errand.require_recovery(root)
            if not life.exit:
                # A promotion only makes a link, which takes no page.
                assert failures or (name, unit) == ("promote", "pages")
                tally("full disks", failures)
                break

    @pytest.mark.parametrize("first", [True, slow(False)], ids=["first load", "later load"])
    @pytest.mark.parametrize(
        ("kind", "factor"),
        [("duckdb", 12), *(slow(kind, 2.5) for kind in ("duckdb", "parquet", "clickhouse"))],
    )
    def test_under_a_sink(self, house, system, disk, tally, kind, factor, first):
        sink, bulk = system(kind, idle=True, within=disk.path), Bulk(house, 10_000)
        bulk.aim(sink)
        for failures, room in enumerate(growing(factor)):
            old = 0
            if first:
                disk.wipe()
            else:
                bulk.require_success(disk.nursery.run(house.root, *RUN))
                old = bulk.rows
                bulk.grow()
            with disk.leaving(pages=room):
                life = disk.nursery.run(house.root, *RUN)
            if life.exit:
                require_told_of_space(life)
                if not first:
                    disk.pull()
                    bulk.require_old_or_new(sink, old)
                bulk.require_success(disk.nursery.run(house.root, *RUN))
            disk.pull()
            bulk.require_loaded(sink)
            if not life.exit:
                assert failures
                tally("full disks", failures)
                break

    @pytest.mark.parametrize("first", [True, slow(False)], ids=["new store", "used store"])
    @pytest.mark.parametrize(
        ("unit", "factor"), [("pages", 8), slow("pages", 1.6), slow("files", 1)]
    )
    def test_under_the_results_store(self, tmp_path, disk, tally, unit, factor, first):
        """The rows move all the same, and their audit reaches the store with the next run."""
        house = Warehouse(disk.path / "project")
        sink, bulk = systems.duckdb_system(tmp_path / "roomy.duckdb"), Bulk(house, 100)
        house.connect(sink.ref, sink.entry)
        bulk.aim(sink, "full_refresh")
        runs = 1 if first else 2
        for failures, room in enumerate(growing(factor)):
            shutil.rmtree(house.root / ".dpone", ignore_errors=True)
            disk.push()
            if not first:
                bulk.require_success(disk.nursery.run(house.root, *RUN))
            with disk.leaving(**{unit: room}):
                life = disk.nursery.run(house.root, *RUN)
            assert life.exit == 0, life.stdout + life.stderr
            bulk.require_success(disk.nursery.run(house.root, *RUN))
            disk.pull()
            assert len(ProjectResultService(house.root).audits().items) == runs + 1
            assert house.read(".dpone/results/.gitignore") == "*\n"
            if "DPONE_RESULTS_DEFERRED" not in life.stdout:
                assert failures
                tally("full disks", failures)
                break


@dataclass
class Cramped:
    """A database of a PostgreSQL on the small disk. `stops` counts the times that it gave up."""

    house: Warehouse
    disk: Disk
    server: servers.Server
    database: systems.System
    logged: bool
    stops: int = 0

    def run(self, pages, log_bytes=None):
        """A load while so many pages are free. Afterwards there is room, and the server is up.

        `log_bytes` is what the log's current file has left, of which headers take some 3,200.
        """
        self.database.sql("CHECKPOINT")  # Dropped tables give their room back now, and not later.
        if self.logged:
            used = max(2**20 - (log_bytes or 8192 + pages * 2048), 0)
            self.database.sql(NEXT_LOG_FILE, WRITE_TO_LOG.format(used))
        with self.disk.leaving(pages=pages):
            result = self.house.run(*RUN)
        if "PANIC" in (self.server.home / "log").read_text():
            self.server.restart(CRASH)
            self.stops += 1
        return result


WRITE_TO_LOG = "SELECT pg_logical_emit_message(true, '', repeat('a', {}))"
NEXT_LOG_FILE = f"{WRITE_TO_LOG.format(1)}, pg_switch_wal()"


@thorough
class TestFullDiskOfPostgres:
    @pytest.fixture(params=["tables", "log"])
    def cramped(self, request, house, disk, drivers, no_pauses, monkeypatch):
        """With `log`, the write-ahead log needs a new file in mid-load, and PostgreSQL stops when
        it cannot have one. With `tables`, that log has files to spare, as on a disk of its own.
        """
        logged = request.param == "log"
        settings = ("fsync=off", "autovacuum=off", f"wal_recycle={not logged}")
        settings += ("min_wal_size=32MB", "max_wal_size=32MB")
        if not servers.find("initdb"):
            missing("initdb")
        with (
            servers.postgres(*settings, disk=disk) as server,
            systems.postgres_system(server) as database,
        ):
            for name, value in server.variables("postgres").items():
                monkeypatch.setenv(name, value)
            house.connect(database.ref, database.entry)
            database.sql(*[NEXT_LOG_FILE] * (1 if logged else 24))
            yield Cramped(house, disk, server, database, logged)

    @pytest.mark.parametrize(
        ("mode", "first"),
        [("incremental_merge", True), *((mode, False) for mode in MODES)],
        ids=["first load", *MODES],
    )
    def test_under_a_sink(self, house, cramped, tally, mode, first):
        sink, bulk = cramped.database, Bulk(house, 5_000)
        bulk.aim(sink, mode)
        if not first:
            bulk.require_success(house.run(*RUN))
        for failures, room in enumerate(growing(2.5)):
            old = 0 if first else bulk.rows
            if first:
                sink.sql("DROP SCHEMA public CASCADE", "CREATE SCHEMA public")
            else:
                bulk.grow()
            stops, result = cramped.stops, cramped.run(room)
            if result.exit:
                require_clear(result)
                # A server that stops may have no time to say why.
                if cramped.stops == stops or result.codes != ["DPONE_CONNECTION_UNAVAILABLE"]:
                    require_told_of_space(result)
                bulk.require_old_or_new(sink, old)
                bulk.require_success(house.run(*RUN))
            bulk.require_loaded(sink)
            if not result.exit:
                assert failures
                tally("full disks", failures)
                break
        assert bool(cramped.stops) == cramped.logged

    @pytest.mark.parametrize("first", [True, False], ids=["new store", "empty store"])
    def test_under_the_results_store(self, house, system, cramped, tally, first):
        """The rows move all the same, and their audit reaches the store with the next run."""
        store, sink, bulk = cramped.database, system("duckdb"), Bulk(house, 100)
        bulk.aim(sink, "full_refresh")
        house.append("dpone.yaml", f"results: {{connection_ref: {store.ref}}}\n")
        for failures, room in enumerate(growing(3)):
            store.sql("DROP SCHEMA IF EXISTS dpone CASCADE")
            if not first:
                assert house.run("results", "drain").exit == 0
            bulk.grow()
            # An audit logs so little that it would fit into any more room.
            result = cramped.run(room, log_bytes=3_600)
            assert (result.exit, bulk.editions(sink)) == (0, (bulk.rows, bulk.rows))
            bulk.require_success(house.run(*RUN))
            stored = ProjectResultService(house.root)
            assert (len(stored.audits().items), len(stored.results().items)) == (2, 4)
            if "DPONE_RESULTS_DEFERRED" not in result.stdout:
                assert failures
                tally("full disks", failures)
                break
            assert cramped.logged or "free space" in result.stdout
        assert bool(cramped.stops) == cramped.logged

    @pytest.mark.parametrize("cramped", ["tables"], indirect=True)
    @pytest.mark.parametrize("into", ["duckdb", "postgres"])
    def test_under_a_source_that_sorts(self, house, system, cramped, tally, into):
        sink = system(into)
        query = "SELECT md5(g::text) AS id FROM generate_series(1, 200000) g ORDER BY 1"
        house.define("t", cramped.database.source(query=query), sink.sink("t"))
        assert cramped.run(64).codes == ["DPONE_SERVER_DISK_FULL"]
        assert not sink.has("t")
        house.load("t")
        assert sink.sql("SELECT count(DISTINCT id) FROM t") == [(200_000,)]
        tally("full disks")
