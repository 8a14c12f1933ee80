"""Readers see the old table or the new one, and nobody queues behind a load that is waiting."""

import signal
import subprocess
import time
from contextlib import ExitStack, contextmanager

import duckdb
import pytest

from tests.loads import servers
from tests.loads.feeds import APPEND, TableFeed
from tests.loads.outside import set_lock_timeout
from tests.support import DPONE

# Time enough for a test to act while a load waits, and all that a load that is stuck costs.
LOCK_SECONDS = 10


@pytest.fixture
def warehouse(house, system):
    made = system("postgres")
    set_lock_timeout(house, made, LOCK_SECONDS)
    return made


@pytest.fixture
def connect(postgres_server, warehouse):
    database = warehouse.entry["connection"]["database"]
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            servers.postgres_connection(postgres_server, database, **options)
        )


@contextmanager
def started(house, *argv):
    """A process of its own, once it has reported that its load has begun."""
    command = [*DPONE, *argv, "--retry-attempts", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=house.root, **pipes) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            process.kill()


def require_success(process):
    output, _ = process.communicate(timeout=60)
    assert process.returncode == 0, output


def read_ids(connection):
    return [id_ for (id_,) in connection.execute("SELECT id FROM t ORDER BY id")]


@pytest.mark.parametrize(
    ("same_database", "gated"),
    [(False, True), (True, True), (True, False), (False, False)],
    ids=["held row", "held row, one database", "one database", "plain"],
)
def test_a_repeatable_read_never_finds_the_table_empty(
    house, system, warehouse, connect, same_database, gated
):
    source = warehouse if same_database else system("duckdb")
    feed = TableFeed(house, warehouse, source, "id INT, n INT")
    feed.define("full_refresh", gated=gated)
    feed.load("1, 0")
    reader = connect()
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    feed.load("2, 0", "3, -1")
    new = [1, 2] if gated else [1, 2, 3]
    assert read_ids(reader) in ([1], new)
    assert feed.target() == new


class TestOneOpenReader:
    """The second reader gives up on a lock well before the load would."""

    IMPATIENT = "-c lock_timeout=3s"

    @pytest.fixture
    def feed(self, house, system, warehouse):
        return TableFeed(house, warehouse, system("duckdb"), "id INT")

    def test_a_refresh_ends_and_a_second_reader_reads(self, house, feed, connect):
        feed.define("full_refresh")
        feed.load("1")
        first, second = connect(autocommit=False), connect(options=self.IMPATIENT)
        assert read_ids(first) == [1]
        feed.deliver("2")
        with started(house, "run", "t") as load:
            while load.poll() is None:
                assert read_ids(second) in ([1], [1, 2])
                time.sleep(0.02)
            require_success(load)
        assert read_ids(second) == [1, 2]

    @pytest.mark.parametrize(("mode", "cursor"), [("full_refresh", None), (APPEND, "id")])
    def test_a_second_reader_reads_while_a_new_column_waits(
        self, house, feed, connect, mode, cursor
    ):
        feed.define(mode, cursor=cursor)
        feed.load("1")
        first, second = connect(autocommit=False), connect(options=self.IMPATIENT)
        assert read_ids(first) == [1]
        feed.source.sql("ALTER TABLE s ADD COLUMN store TEXT")
        feed.deliver("2, 'north'")
        with started(house, "run", "t") as load:
            until = time.monotonic() + 2
            while time.monotonic() < until:
                assert read_ids(second) == [1]
                time.sleep(0.02)
            first.commit()
            require_success(load)
        assert feed.target("id, store") == [(1, None), (2, "north")]


def test_loads_in_both_directions_between_two_duckdb_files_end(house, system):
    """Each load gets time to take one file before the other load can go on."""
    a, b = system("duckdb"), system("duckdb")
    for database in (a, b):
        set_lock_timeout(house, database, LOCK_SECONDS)
        database.sql("CREATE TABLE s AS SELECT 1 AS id")
    house.define("forth", a.source("s"), b.sink("t"))
    house.define("back", b.source("s"), a.sink("t"))
    with ExitStack() as stack:
        with duckdb.connect(a.entry["connection"]["path"]):
            forth = stack.enter_context(started(house, "run", "forth"))
            time.sleep(0.5)
            forth.send_signal(signal.SIGSTOP)
        back = stack.enter_context(started(house, "run", "back"))
        time.sleep(0.5)
        forth.send_signal(signal.SIGCONT)
        require_success(forth)
        require_success(back)
    assert a.rows("t") == b.rows("t") == [(1,)]
