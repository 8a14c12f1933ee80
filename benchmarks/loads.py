"""Loads out of PostgreSQL and MariaDB, beside dlt and bare scripts. It starts its own servers.

`python -m benchmarks.loads duckdb` measures one route, `mariadb` that source, `within` a load
inside one PostgreSQL database, `memory` the peak at three sizes, and `growth` ten times the rows.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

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

ROWS = 3_000_000
MEMORY_ROWS = (500_000, 5_000_000, 15_000_000)
ROUNDS = 3
PEERS = {"duckdb": ("dlt", "bare script"), "postgres": ("dlt",), "clickhouse": ("bare script",)}
# How many times as fast as each peer we mean to be. Within 1.25 times a script's time is 0.8.
TARGETS = {
    ("postgres to duckdb, full refresh", "dlt"): 2,
    ("postgres to duckdb, 10% merge", "dlt"): 3,
    ("postgres to duckdb, nothing new", "dlt"): 2,
    ("postgres to postgres, full refresh", "dlt"): 3,
    ("postgres to postgres, 10% merge", "dlt"): 1.3,
    ("postgres to postgres, nothing new", "dlt"): 2,
    ("postgres to clickhouse, full refresh", "bare script"): 0.8,
    ("postgres to clickhouse, 10% merge", "bare script"): 0.8,
    ("mariadb to duckdb, full refresh", "dlt"): 2,
    ("within postgres, full refresh", "dlt"): 3,
}
MARIADB_EVENTS = (
    "SET PASSWORD = PASSWORD('benchmark')",
    "CREATE DATABASE source",
    "USE source",
    """CREATE TABLE events (id bigint PRIMARY KEY, customer_id int, quantity smallint,
      amount decimal(12, 2), score double, paid bool, status varchar(9), country char(2),
      email varchar(99), note text, token char(36), ordered_on date, updated_at datetime(6))""",
    f"""INSERT INTO events SELECT seq, seq * 7919 % 100000, seq % 9 + 1, seq % 100000 / 100,
      sin(seq), seq % 3 = 0, elt(seq % 4 + 1, 'new', 'paid', 'sent', 'closed'),
      elt(seq % 5 + 1, 'DE', 'FR', 'US', 'JP', 'BR'), concat('user', seq, '@example.com'),
      if(seq % 4 > 0, md5(seq), NULL), uuid(), date '2020-01-01' + INTERVAL seq % 1500 DAY,
      timestamp '2020-01-01 00:00:00' + INTERVAL seq SECOND FROM seq_1_to_{ROWS}""",
)


def compared(load: str, found: dict[str, Measured]) -> Iterator[list[str]]:
    us = found["ours"]
    for who in ("dlt", "bare script", "`CREATE TABLE AS`"):
        if them := found.get(who):
            if target := TARGETS.get((load, who)):
                versus(load, who, us.seconds, them.seconds, target)
            yield [
                load,
                shown(us),
                who,
                shown(them),
                f"{them.seconds / us.seconds:.2f}x",
                f"{us.megabytes / them.megabytes:.0%}",
            ]


def route(bench: Bench, sink: str) -> Iterator[list[str]]:
    def contenders(name: str) -> dict:
        theirs = {who: partial(bench.theirs, who, sink, name) for who in PEERS[sink]}
        return {"ours": partial(bench.ours, sink, name), **theirs}

    def edit() -> Measured:
        bench.edit()
        return Measured(0, 0, b"")

    label = f"postgres to {sink}"
    bench.fill(ROWS)
    yield from compared(f"{label}, full refresh", in_turn(contenders("whole"), ROUNDS))
    bench.require_equal(sink, "whole", PEERS[sink])
    for first_load in contenders("merged").values():
        first_load()
    bench.sql("sink", "VACUUM ANALYZE")
    merges = in_turn({"edit": edit, **contenders("merged")}, ROUNDS)
    yield from compared(f"{label}, 10% merge", merges)
    bench.require_equal(sink, "merged", PEERS[sink])
    yield from compared(f"{label}, nothing new", in_turn(contenders("merged"), ROUNDS))
    bench.require_equal(sink, "merged", PEERS[sink])


def from_mariadb(bench: Bench) -> Iterator[list[str]]:
    with servers.mariadb() as started, closing(servers.mariadb_connection(started)) as connection:
        server, cursor = replace(started, password="benchmark"), connection.cursor()
        for statement in (*MARIADB_EVENTS, CHECKSUM.format("events")):
            cursor.execute(statement)
        (wanted,) = cursor.fetchall()
        bench.write_routes("mysql", server)
        url = f"mysql://loader:benchmark@127.0.0.1:{server.port}/source"
        argv = [ours(), "run", "duckdb_whole"]
        contenders = {
            "ours": partial(once, argv, bench.home, server.variables("mysql")),
            "dlt": partial(bench.dlt, url, "duckdb", "dlt.duckdb", "whole", "full"),
        }
        yield from compared("mariadb to duckdb, full refresh", in_turn(contenders, ROUNDS))
        bench.require_equal("duckdb", "whole", ["dlt"], wanted)


def within_postgres(bench: Bench) -> Iterator[list[str]]:
    def after_checkpoint(load: Callable[[], Measured]) -> Measured:
        bench.sql("source", "CHECKPOINT")
        return load()

    bench.fill(ROWS)
    source, sink = ("postgres", "source", "events"), ("postgres", "source", "whole")
    bench.write_project(
        {"source": bench.server.entry("postgres", "source")},
        {"within": [process(source, sink, STRATEGIES["whole"])]},
    )
    url, login = bench.url("source"), bench.server.variables("postgres")
    bare = [sys.executable, SCRIPTS / "bare_postgres.py", url]
    loads = {
        "ours": partial(once, [ours(), "run", "within"], bench.home, login),
        "dlt": partial(bench.dlt, url, "postgres", url, "whole", "full"),
        "`CREATE TABLE AS`": partial(once, bare, bench.home),
    }
    found = in_turn({who: partial(after_checkpoint, load) for who, load in loads.items()}, ROUNDS)
    (wanted,) = bench.sql("source", CHECKSUM.format("events"))
    for target in ("whole", "dlt_whole.events", "bare"):
        require_checksum(target, bench.sql("source", CHECKSUM.format(target))[0], wanted)
    yield from compared("within postgres, full refresh", found)


def memory() -> None:
    """Each size has a new DuckDB file: the first run creates the table, and the rest replace it."""
    runs = {}
    for count in MEMORY_ROWS:
        with bench() as made:
            made.fill(count)
            load = {"ours": partial(made.ours, "duckdb", "whole")}
            runs[count] = in_turn(load, ROUNDS, warm=False)["ours"]
            made.require_equal("duckdb", "whole")
    first = runs[MEMORY_ROWS[0]].megabytes
    rows = [
        [
            f"{count:,}",
            f"{run.seconds:.2f}",
            f"{run.megabytes:,.0f}",
            f"{run.megabytes / first:.2f}x",
        ]
        for count, run in runs.items()
    ]
    table("memory of loads", ["Rows", "Seconds", "Peak MB", "Times the first peak"], rows)


def each_once(bench: Bench, rows: int) -> dict[str, Measured]:
    bench.fill(rows)
    found = {}
    for load in ("first load", "10% merge"):
        if load == "10% merge":
            bench.sql("sink", "VACUUM ANALYZE")
            bench.edit()
        for sink in PEERS:
            found[f"{sink}, {load}"] = bench.ours(sink, "merged")
            bench.require_equal(sink, "merged")
    return found


def growth() -> None:
    def measured(rows: int) -> dict[str, Measured]:
        with bench() as made:
            return each_once(made, rows)

    few, many = measured(ROWS), measured(10 * ROWS)
    rows = [
        [load, shown(few[load]), shown(found), f"{found.seconds / few[load].seconds:.1f}x"]
        for load, found in many.items()
    ]
    table("growth of loads", ["Into", f"{ROWS:,} rows", f"{10 * ROWS:,}", "Times as long"], rows)


def compare(part: str, measure: Callable[[Bench], Iterator[list[str]]]) -> None:
    with bench() as made:
        rows = list(measure(made))
    header = ["Load", "dpone-engine", "Peer", "Its figures", "Speed", "Memory"]
    table(f"loads, {part}", header, rows)


PARTS = {
    **{sink: partial(compare, sink, partial(route, sink=sink)) for sink in PEERS},
    "mariadb": partial(compare, "mariadb", from_mariadb),
    "within": partial(compare, "within", within_postgres),
    "memory": memory,
    "growth": growth,
}


def main(parts: Sequence[str] = tuple(PARTS)) -> None:
    for part in parts:
        PARTS[part]()


if __name__ == "__main__":
    main(sys.argv[1:] or tuple(PARTS))
