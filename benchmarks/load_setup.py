"""What the load benchmarks share: a PostgreSQL server with an `events` table, and a project."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from benchmarks.harness import Measured, once, ours, peer
from tests.loads import servers

SINKS = ("duckdb", "postgres", "clickhouse")
STRATEGIES = {
    "whole": {"mode": "full_refresh"},
    "merged": {"mode": "incremental_merge", "unique_key": "id"},
}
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
# Something of every column, in words that all four engines have.
CHECKSUM = """SELECT count(*), sum(id), sum(customer_id), sum(quantity), sum(amount),
  round(sum(score) * 1000), sum(CASE WHEN paid THEN 1 ELSE 0 END), sum(ascii(status)),
  sum(ascii(country)), sum(length(email)), sum(ascii(note)), sum(ascii(concat(token, ''))),
  sum(extract(day FROM ordered_on)), sum(extract(minute FROM updated_at)) FROM {}"""


def process(source: tuple[str, str, str], sink: tuple[str, str, str], strategy: dict) -> dict:
    """The source and the sink are each a type, a connection and a table."""

    def endpoint(kind: str, connection: str, table: str) -> dict:
        return {"type": kind, "connection_ref": connection, "table": {"name": table}}

    return {
        "name": source[2],
        "source": endpoint(*source) | {"options": {"incremental_column": "updated_at"}},
        "sink": endpoint(*sink) | {"strategy": strategy},
    }


def require_checksum(target: str, found: Sequence[object], wanted: Sequence[object]) -> None:
    """A time counts only if the target holds what the source does."""
    if list(map(float, found)) != list(map(float, wanted)):
        sys.exit(f"{target} holds {found}, and the source {wanted}.")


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

    def write_project(self, connections: Mapping[str, dict], pipelines: Mapping[str, list]) -> None:
        """`pipelines` has the processes of each pipeline, by its id."""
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
        for name, processes in pipelines.items():
            files[f"workloads/all/pipelines/{name}/pipeline.yaml"] = {
                "kind": "dpone.flow.v1",
                "metadata": {"id": name},
                "processes": processes,
            }
        for path, content in files.items():
            (self.home / path).parent.mkdir(parents=True, exist_ok=True)
            (self.home / path).write_text(json.dumps(content))

    def write_routes(self, kind: str, server: servers.Server) -> None:
        """A pipeline from `events` in `server` into each sink, with each strategy."""
        connections = {
            "source": server.entry(kind, "source"),
            "postgres": self.server.entry("postgres", "sink"),
            "duckdb": {"type": "duckdb", "connection": {"path": "ours.duckdb"}},
            "clickhouse": {"type": "clickhouse", "connection": {"path": "ours.clickhouse"}},
        }
        pipelines = {
            f"{sink}_{name}": [process((kind, "source", "events"), (sink, sink, name), strategy)]
            for sink in SINKS
            for name, strategy in STRATEGIES.items()
        }
        self.write_project(connections, pipelines)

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

    def dlt(self, *arguments: str, script: str = "with_dlt.py") -> Measured:
        python = peer("dlt", *DLT) / "python"
        return once([python, SCRIPTS / script, *arguments], self.home, AS_WE_RUN)

    def require_equal(
        self, sink: str, name: str, peers: Sequence[str] = (), wanted: Sequence[object] = ()
    ) -> None:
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
            require_checksum(f"{place} {target}", found, wanted)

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
        made.write_routes("postgres", made.server)
        yield made


def shown(run: Measured) -> str:
    return f"{run.seconds:.2f} s, {run.megabytes:,.0f} MB"
