"""What is particular to DuckDB as a sink: its file, its memory and its long statements."""

import os
import signal
import subprocess
import threading
import time
from contextlib import closing

import duckdb
import pytest

from dpone import ProjectLoadService
from dpone_adapters.duckdb import tables
from dpone_ports.progress import Silent
from tests.loads.warehouse import from_file, from_sql, into
from tests.support import DPONE

# Root may write to anything until it gives up that right.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


@pytest.mark.parametrize("locked", ["db/it.duckdb", "db"])
def test_a_file_that_cannot_be_written_is_named_as_the_cause(house, locked):
    house.sql("CREATE TABLE s AS SELECT 1 AS n")
    house.connect("other", {"type": "duckdb", "connection": {"path": "db/it.duckdb"}})
    house.define("it", from_sql("FROM s"), into("t", ref="other"))
    house.load("it")
    (house.root / locked).chmod(0o555)
    argv = [*AS_A_USER, *DPONE, "run", "it"]
    done = subprocess.run(argv, cwd=house.root, capture_output=True, text=True)
    (house.root / locked).chmod(0o755)
    assert done.returncode == 3
    assert "Permission denied. [DPONE_FILE_UNAVAILABLE]" in done.stderr
    assert house.sql("FROM t", "db/it.duckdb") == [(1,)]


def test_a_signal_stops_a_long_publish(house):
    slow = "CHECK (length(sha256(repeat(n::text, 10000))) > 0)"
    house.sql(f"CREATE TABLE t (n bigint {slow}); INSERT INTO t VALUES (7)")
    house.define("it", from_sql("SELECT range % 10 AS n FROM range(20000000)"), into("t"))

    class Interrupting(Silent):
        def advanced(self, rows):
            threading.Timer(1, signal.pthread_kill, [main, signal.SIGINT]).start()

    main, began = threading.get_ident(), time.monotonic()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            ProjectLoadService(house.root, progress=Interrupting()).run("it")
    finally:
        signal.signal(signal.SIGINT, previous)
    assert time.monotonic() - began < 30  # The statement would take many minutes.
    assert (house.tables(), house.sql("FROM t")) == (["t"], [(7,)])


def test_a_stream_in_many_portions_arrives_whole_and_in_order(house, system, monkeypatch):
    monkeypatch.setattr(tables, "_PORTION_BYTES", 2**20)
    house.sql("SELECT 1")
    other = system("duckdb")
    house.define("it", from_sql("SELECT -range AS n FROM range(600000)"), other.sink("t"))
    assert house.load("it")["rows_inserted"] == 600_000
    assert other.sql("SELECT count(*) FROM t WHERE n = -rowid") == [(600_000,)]


def test_a_load_leaves_the_settings_of_a_connection_beside_it(house):
    settings = "SELECT current_setting('memory_limit'), current_setting('preserve_insertion_order')"
    source = from_sql("SELECT 1 AS id", incremental_column="id")
    house.define("it", source, into("t", "incremental_merge", ["id"]))
    with closing(duckdb.connect(house.root / "warehouse.duckdb")) as ours:
        ours.execute("SET memory_limit = '1GiB'")
        assert all(ProjectLoadService(house.root).run("it").passed for _ in range(2))
        assert ours.execute(settings).fetchall() == [("1.0 GiB", True)]


@pytest.mark.parametrize("size", [0, 4096, 8192, 12_287])
def test_a_file_whose_creation_was_cut_short_is_made_again(house, size):
    house.sql("SELECT 1")
    house.write("warehouse.duckdb", (house.root / "warehouse.duckdb").read_bytes()[:size])
    house.write("data/t.csv", "id\n1\n")
    house.define("t", from_file("t.csv"))
    assert house.json("check", ".", "--live").exit == 0
    assert house.load("t")["rows_inserted"] == 1


def test_a_short_file_of_another_kind_is_left_alone(house):
    house.write("warehouse.duckdb", "notes")
    house.write("data/t.csv", "id\n1\n")
    house.define("t", from_file("t.csv"))
    assert (house.json("run", "t").exit, house.read("warehouse.duckdb")) == (1, "notes")


def test_a_merge_sees_a_change_that_the_targets_collation_ignores(house):
    house.sql("CREATE TABLE t (id int, v text COLLATE NOCASE); INSERT INTO t VALUES (1, 'a')")
    house.define("it", from_sql("SELECT 1 AS id, 'A' AS v"), into("t", "incremental_merge", ["id"]))
    assert (house.load("it")["rows_updated"], house.sql("FROM t")) == (1, [(1, "A")])
