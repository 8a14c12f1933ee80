"""One pipeline of many small PostgreSQL tables, beside dlt. It starts a server of its own.

`python -m benchmarks.many_tables duckdb` measures one sink.
"""

import json
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb

from benchmarks.figures import table, versus
from benchmarks.harness import Measured, in_turn, once, ours
from benchmarks.load_setup import (
    CHECKSUM,
    SCRIPTS,
    STRATEGIES,
    Bench,
    bench,
    process,
    require_checksum,
    shown,
)
from tests.loads import servers

TABLES = 100
ROWS = 2_000
ROUNDS = 3
TARGET = 2
SINKS = ("duckdb", "postgres")
OURS = ("command", "python")
# The steps to which dlt gives a worker for each core. Which is fastest depends on the machine.
DLT_SETTINGS = {
    "dlt_default": (),
    "dlt_extract": ("extract",),
    "dlt_extract_load": ("extract", "load"),
    "dlt_all": ("extract", "normalize", "load"),
}


def create_tables(bench: Bench) -> dict[str, tuple]:
    """Give the checksum of each table. No two have the same rows, so a mix-up would show."""
    bench.fill(TABLES * ROWS)
    checksums = {}
    for n in range(TABLES):
        name = f"events_{n}"
        (checksums[name],) = bench.sql(
            "source",
            f"CREATE TABLE {name} AS SELECT * FROM events "
            f"WHERE id > {n * ROWS} AND id <= {(n + 1) * ROWS}",
            f"ALTER TABLE {name} ADD PRIMARY KEY (id)",
            CHECKSUM.format(name),
        )
    bench.sql("source", "DROP TABLE events", "VACUUM (FREEZE, ANALYZE)")
    return checksums


@dataclass
class Contest:
    """One sink and strategy. Each contender has its own database, so catalogs are of one size."""

    bench: Bench
    checksums: dict[str, tuple]
    sink: str
    strategy: str

    def measure(self) -> dict[str, Measured]:
        """The round that warms up is the first load, so the merges after it find nothing new."""
        contenders = (*OURS, *DLT_SETTINGS)
        if self.sink == "postgres":
            self.bench.sql("postgres", *(f"CREATE DATABASE {self.place(c)}" for c in contenders))
        self.write_project()
        found = in_turn({who: partial(self.load, who) for who in contenders}, ROUNDS)
        for who in contenders:
            self.require_equal(who)
        if self.strategy == "merged":
            loads = json.loads(found["command"].stdout)["loads"]
            written = sum(load["rows_inserted"] + load["rows_updated"] for load in loads)
            if written or int(found["python"].stdout):
                sys.exit("A merge wrote rows, though the source had nothing new.")
        return found

    def place(self, who: str) -> str:
        """The name of a contender's pipeline and of its database."""
        return f"{who}_{self.sink}_{self.strategy}"

    def write_project(self) -> None:
        server, strategy = self.bench.server, STRATEGIES[self.strategy]
        connections, pipelines = {"source": server.entry("postgres", "source")}, {}
        for place in map(self.place, OURS):
            connections[place] = (
                server.entry("postgres", place)
                if self.sink == "postgres"
                else {"type": "duckdb", "connection": {"path": f"{place}.duckdb"}}
            )
            pipelines[place] = [
                process(("postgres", "source", name), (self.sink, place, name), strategy)
                for name in self.checksums
            ]
        self.bench.write_project(connections, pipelines)

    def load(self, who: str) -> Measured:
        bench, place = self.bench, self.place(who)
        bench.sql("source", "CHECKPOINT")
        if who in DLT_SETTINGS:
            address = bench.url(place) if self.sink == "postgres" else f"{place}.duckdb"
            mode = "full" if self.strategy == "whole" else "merge"
            arguments = (bench.url("source"), self.sink, address, place, mode, *DLT_SETTINGS[who])
            return bench.dlt(*arguments, script="with_dlt_database.py")
        argv = (
            [ours(), "run", place, "--format", "json"]
            if who == "command"
            else [Path(ours()).with_name("python"), SCRIPTS / "with_service.py", place]
        )
        return once(argv, bench.home, bench.server.variables("postgres"))

    def require_equal(self, who: str) -> None:
        place, schema = self.place(who), "" if who in OURS else "loaded."
        connection = (
            servers.postgres_connection(self.bench.server, place)
            if self.sink == "postgres"
            else duckdb.connect(self.bench.home / f"{place}.duckdb", read_only=True)
        )
        with closing(connection):
            for name, wanted in self.checksums.items():
                found = connection.execute(CHECKSUM.format(schema + name)).fetchone()
                require_checksum(f"{place} {name}", found, wanted)


def measure(sink: str) -> None:
    rows = []
    for strategy, load in (("whole", "full refresh"), ("merged", "nothing new")):
        # A new project each time, because every pipeline in it is read at each run.
        with bench() as made:
            found = Contest(made, create_tables(made), sink, strategy).measure()
        print(f"{load}:", "; ".join(f"{who} {shown(run)}" for who, run in found.items()))
        fastest = min(DLT_SETTINGS, key=lambda who: found[who].seconds)
        command, dlt = found["command"], found[fastest]
        if strategy == "whole":
            versus(f"{TABLES} tables to {sink}", "dlt", command.seconds, dlt.seconds, TARGET)
        steps = ", ".join(DLT_SETTINGS[fastest]) or "its defaults"
        speed = f"{dlt.seconds / command.seconds:.2f}x"
        rows.append([load, shown(command), shown(found["python"]), shown(dlt), steps, speed])
    header = [f"Into {sink}", "`dpone run`", "From Python", "dlt", "Its parallel steps", "Speed"]
    table(f"many tables, {sink}", header, rows)


def main(sinks: Sequence[str] = SINKS) -> None:
    for sink in sinks:
        measure(sink)


if __name__ == "__main__":
    main(sys.argv[1:] or SINKS)
