"""Loads out of PostgreSQL and MariaDB, beside dlt and bare scripts. It starts its own servers.

`python -m benchmarks.loads duckdb` measures one route, `mariadb` that source, and `growth`
ten times the rows.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import quote

from benchmarks.figures import table, versus
from benchmarks.harness import Measured, in_turn, once, ours, peer
from tests.loads import servers

ROWS = 3_000_000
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
}
PARTS = (*PEERS, "mariadb", "growth")
AS_WE_RUN = {"OPENBLAS_NUM_THREADS": "1"}
SCRIPTS = Path(__file__).parent / "load_scripts"
DLT = (
    "dlt[duckdb,postgres,parquet]==1.31.*",
    "adbc-driver-postgresql",
    "connectorx",
    "numpy",
    "pymysql",
    "sqlalchemy",
)
EVENTS = """
SELECT n::bigint AS id, (n::bigint * 7919 % 100000)::int AS customer_id,
  (n % 9 + 1)::smallint AS quantity, (n % 100000 / 100.0)::numeric(12, 2) AS amount,
  sin(n) AS score, n % 3 = 0 AS paid, (ARRAY['new', 'paid', 'sent', 'closed'])[n % 4 + 1] AS status,
  (ARRAY['DE', 'FR', 'US', 'JP', 'BR'])[n % 5 + 1] AS country,
  'user' || n || '@example.com' AS email,
  CASE WHEN n % 4 > 0 THEN md5(n::text) END AS note, md5('t' || n)::uuid AS token,
  date '2020-01-01' + n % 1500 AS ordered_on,
  timestamptz '2020-01-01Z' + n * interval '1 second' AS updated_at
FROM generate_series(1, {rows}) n
"""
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
# Something of every column, in words that all four engines have.
CHECKSUM = """SELECT count(*), sum(id), sum(customer_id), sum(quantity), sum(amount),
  round(sum(score) * 1000), sum(CASE WHEN paid THEN 1 ELSE 0 END), sum(ascii(status)),
  sum(ascii(country)), sum(length(email)), sum(ascii(note)), sum(ascii(concat(token, ''))),
  sum(extract(day FROM ordered_on)), sum(extract(minute FROM updated_at)) FROM {}"""


@dataclass
class Bench:
    server: servers.Server
    home: Path
    edits: int = 0

    def url(self, database: str) -> str:
        password = quote(self.server.password, safe="")
        address = f"127.0.0.1:{self.server.port}/{database}"
        # We use no TLS on loopback, so the peers must not pay for it.
        return f"postgresql://loader:{password}@{address}?sslmode=disable"

    def sql(self, database: str, *statements: str) -> list[tuple]:
        with servers.postgres_connection(self.server, database) as connection:
            cursors = [connection.execute(statement) for statement in statements]
            return cursors[-1].fetchall() if cursors[-1].description else []

    def fill(self, rows: int) -> None:
        self.sql(
            "source",
            "DROP TABLE IF EXISTS events",
            f"CREATE TABLE events AS {EVENTS.format(rows=rows)}",
            "ALTER TABLE events ADD PRIMARY KEY (id)",
            "VACUUM (FREEZE, ANALYZE) events",
            "CHECKPOINT",
        )

    def edit(self) -> None:
        """Change a tenth of the rows, spread over the whole table, to later than any row."""
        self.edits += 1
        self.sql(
            "source",
            "UPDATE events SET quantity = quantity + 1, updated_at = updated_at + "
            f"interval '{400 * self.edits} days' WHERE id % 10 = {self.edits}",
            "VACUUM events",
            "CHECKPOINT",
        )

    def write_project(self, kind: str, server: servers.Server) -> None:
        connections = {
            "source": server.entry(kind, "source"),
            "postgres": self.server.entry("postgres", "sink"),
            "duckdb": {"type": "duckdb", "connection": {"path": "ours.duckdb"}},
            "clickhouse": {"type": "clickhouse", "connection": {"path": "ours.clickhouse"}},
        }
        files = {
            "dpone.yaml": {"schema": "dpone.project.v1", "layout": {"mode": "domain_first"}},
            "workloads/all/ownership.yaml": {
                "schema": "dpone.domain-ownership.v1",
                "domain": "all",
                "owner": {"team": "data", "contact": "data@example.com"},
            },
            "platform/connection-registries/dev.yaml": {
                "schema": "dpone.connection-registry.v1",
                "environment": "dev",
                "connections": connections,
            },
        }
        strategies = {
            "whole": {"mode": "full_refresh"},
            "merged": {"mode": "incremental_merge", "unique_key": "id"},
        }
        for sink in PEERS:
            for name, strategy in strategies.items():
                source = {
                    "table": {"name": "events"},
                    "options": {"incremental_column": "updated_at"},
                }
                into = {"table": {"name": name}, "strategy": strategy}
                process = {
                    "name": "load",
                    "source": {"type": kind, "connection_ref": "source", **source},
                    "sink": {"type": sink, "connection_ref": sink, **into},
                }
                files[f"workloads/all/pipelines/{sink}_{name}/pipeline.yaml"] = {
                    "kind": "dpone.flow.v1",
                    "metadata": {"id": f"{sink}_{name}"},
                    "processes": [process],
                }
        for path, content in files.items():
            (self.home / path).parent.mkdir(parents=True, exist_ok=True)
            (self.home / path).write_text(json.dumps(content))

    def ours(self, sink: str, name: str) -> Measured:
        self.sql("sink", "CHECKPOINT")
        return once([ours(), "run", f"{sink}_{name}"], self.home, self.server.variables("postgres"))

    def theirs(self, who: str, sink: str, name: str) -> Measured:
        self.sql("sink", "CHECKPOINT")
        mode = "full" if name == "whole" else "merge"
        if who == "dlt":
            address = self.url("sink") if sink == "postgres" else "dlt.duckdb"
            return self.dlt(self.url("source"), sink, address, name, mode)
        argv = [SCRIPTS / f"bare_{sink}.py", self.url("source"), f"bare.{sink}", name, mode]
        return once([sys.executable, *argv], self.home, AS_WE_RUN)

    def dlt(self, *arguments: str) -> Measured:
        python = peer("dlt", *DLT) / "python"
        return once([python, SCRIPTS / "with_dlt.py", *arguments], self.home, AS_WE_RUN)

    def require_equal(
        self, sink: str, name: str, peers: Sequence[str] = (), wanted: Sequence[object] = ()
    ) -> None:
        """A time counts only if the target holds what the source does."""
        places = {
            "ours": (f"ours.{sink}", name),
            "dlt": (f"dlt.{sink}", f"dlt_{name}.events"),
            "bare script": (f"bare.{sink}", name),
        }
        wanted = wanted or self.sql("source", CHECKSUM.format("events"))[0]
        for who in ("ours", *peers):
            place, target = places[who]
            query = CHECKSUM.format(target)
            found = (
                self.sql("sink", query)[0]
                if sink == "postgres"
                else self._embedded(sink, place, query)
            )
            if list(map(float, found)) != list(map(float, wanted)):
                sys.exit(f"{place} {target} holds {found}, and the source {wanted}.")

    def _embedded(self, sink: str, place: str, query: str) -> list[str]:
        # In a process of its own: a child's peak memory starts from its parent's.
        code = {
            "duckdb": "import duckdb; c = duckdb.connect({!r}); "
            "c.sql('SET enable_progress_bar = 0'); print(*c.sql({!r}).fetchall()[0])",
            "clickhouse": "import chdb; print(chdb.connect({!r}).query({!r}, 'TSV'))",
        }[sink].format(place, query)
        return subprocess.check_output(
            [sys.executable, "-c", code], cwd=self.home, text=True
        ).split()


@contextmanager
def bench() -> Iterator[Bench]:
    settings = ("shared_buffers=1GB", "max_wal_size=16GB", "autovacuum=off")
    with servers.postgres(*settings) as server, tempfile.TemporaryDirectory() as home:
        # dlt cannot pass on a password that holds a space.
        Bench(server, Path(home)).sql("postgres", "ALTER ROLE loader PASSWORD 'benchmark'")
        made = Bench(replace(server, password="benchmark"), Path(home))
        made.sql("postgres", "CREATE DATABASE source", "CREATE DATABASE sink")
        made.write_project("postgres", made.server)
        yield made


def shown(run: Measured) -> str:
    return f"{run.seconds:.2f} s, {run.megabytes:,.0f} MB"


def compared(load: str, found: dict[str, Measured]) -> Iterator[list[str]]:
    us = found["ours"]
    for who in ("dlt", "bare script"):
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
        bench.write_project("mysql", server)
        url = f"mysql://loader:benchmark@127.0.0.1:{server.port}/source"
        argv = [ours(), "run", "duckdb_whole"]
        contenders = {
            "ours": partial(once, argv, bench.home, server.variables("mysql")),
            "dlt": partial(bench.dlt, url, "duckdb", "dlt.duckdb", "whole", "full"),
        }
        yield from compared("mariadb to duckdb, full refresh", in_turn(contenders, ROUNDS))
        bench.require_equal("duckdb", "whole", ["dlt"], wanted)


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


def main(parts: Sequence[str] = PARTS) -> None:
    for part in parts:
        if part == "growth":
            growth()
            continue
        with bench() as made:
            rows = list(from_mariadb(made) if part == "mariadb" else route(made, part))
        header = ["Load", "dpone-engine", "Peer", "Its figures", "Speed", "Memory"]
        table(f"loads, {part}", header, rows)


if __name__ == "__main__":
    main(sys.argv[1:] or PARTS)
