"""A project with every kind of connection, which puts a table anywhere and reads it back."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from benchmarks.harness import Measured, once, ours
from tests.loads import servers

FORMATS = {"csv": "csv", "jsonl": "json", "parquet": "parquet"}
_EMBEDDED = {"duckdb": "duckdb", "clickhouse": "clickhouse", "parquet": "file"}
_FROM_CLICKHOUSE = "import chdb, sys; chdb.connect(sys.argv[1]).query(sys.argv[2])"


@dataclass
class Workshop:
    """`own` holds the original of each table. What a load writes is named `target`, in `out`."""

    home: Path
    own: duckdb.DuckDBPyConnection
    postgres: servers.Server
    mariadb: servers.Server

    def write(self, path: str, content: object) -> None:
        (self.home / path).parent.mkdir(parents=True, exist_ok=True)
        (self.home / path).write_text(json.dumps(content))

    def open(self) -> None:
        connections = {
            f"{side}_{name}": {"type": kind, "connection": {"path": f"{side}/{name}"}}
            for side in ("in", "out")
            for name, kind in _EMBEDDED.items()
        }
        for side in ("in", "out"):
            connections[f"{side}_postgres"] = self.postgres.entry("postgres", "postgres")
        connections["in_mysql"] = self.mariadb.entry("mysql", "source")
        connections["files"] = {"type": "file", "connection": {"path": "."}}
        registry = {"schema": "dpone.connection-registry.v1", "environment": "dev"}
        self.write(
            "platform/connection-registries/dev.yaml", registry | {"connections": connections}
        )
        self.write("dpone.yaml", {"schema": "dpone.project.v1", "layout": {"mode": "domain_first"}})
        owner = {"team": "data", "contact": "data@example.com"}
        self.write(
            "workloads/all/ownership.yaml",
            {"schema": "dpone.domain-ownership.v1", "domain": "all", "owner": owner},
        )

    def dpone(self, *arguments: str, status: int = 0) -> Measured:
        logins = self.postgres.variables("postgres") | self.mariadb.variables("mysql")
        return once([ours(), *arguments], self.home, logins, status=status)

    def file(self, table: str, format_: str, parts: int = 1) -> str:
        """Save `table` in so many files, and give their pattern."""
        path, options = f"{table}_in_{parts}.{format_}", f"FORMAT {FORMATS[format_]}"
        if parts == 1:
            self.own.execute(f"COPY {table} TO '{self.home / path}' ({options})")
            return path
        self.own.execute(
            f"COPY (SELECT *, id % {parts} AS part FROM {table}) TO '{self.home / path}' "
            f"({options}, PARTITION_BY part, FILE_EXTENSION '{format_}')"
        )
        for n, part in enumerate(list((self.home / path).glob("*/*"))):
            part.rename(self.home / path / f"{n}.{format_}")
        return f"{path}/*.{format_}"

    def source(self, table: str, kind: str) -> dict:
        """Put `table` into a file or a database, and say how a process reads it."""
        if kind in FORMATS:
            return from_files(self.file(table, kind))
        if kind == "mysql":
            self._into_mariadb(table)
        else:
            self._run(self.source(table, "parquet"), kind, "in", table)
        return {"type": kind, "connection_ref": f"in_{kind}", "table": {"name": table}}

    def load(self, source: dict, sink: str, **more: object) -> Measured:
        """A first load: the sink starts empty."""
        self.empty()
        if source["type"] == sink == "clickhouse":  # A process can open only one folder.
            shutil.copytree(self.home / "in" / sink, self.home / "out" / sink, symlinks=True)
            source = source | {"connection_ref": "out_clickhouse"}
        return self._run(source, sink, "out", "target", **more)

    def empty(self) -> None:
        shutil.rmtree(self.home / "out", ignore_errors=True)
        (self.home / "out").mkdir()
        with servers.postgres_connection(self.postgres) as connection:
            connection.execute("DROP TABLE IF EXISTS target, target__quarantine")

    def require_equal(self, sink: str, wanted: str, table: str = "target") -> None:
        """A time counts only if `table` holds each value of the SQL relation `wanted`."""
        described = self.own.sql(f"FROM {wanted}")
        typed = zip(described.columns, described.types, strict=True)
        row = ", ".join(f"{name}::{type_}" for name, type_ in typed)
        checksum = f"SELECT count(*), sum(hash({row})) FROM "
        with self._fetched(sink, table) as found:
            if self.own.sql(checksum + found).fetchall() != (
                self.own.sql(checksum + wanted).fetchall()
            ):
                sys.exit(f"`{table}` in {sink} differs from {wanted}.")

    def _run(self, source: dict, sink: str, side: str, table: str, **more: object) -> Measured:
        into = {
            "type": _EMBEDDED.get(sink, sink),
            "connection_ref": f"{side}_{sink}",
            "table": {"name": table},
            "strategy": {"mode": "full_refresh"},
        }
        process = {"name": "load", "source": source, "sink": into, **more}
        self.write(
            "workloads/all/pipelines/move/pipeline.yaml",
            {"kind": "dpone.flow.v1", "metadata": {"id": "move"}, "processes": [process]},
        )
        return self.dpone("run", "move")

    def _into_mariadb(self, table: str) -> None:
        rows, path = self.own.table(table), self.mariadb.home / "rows.csv"
        spelt = {"VARCHAR": "varchar(99)", "TIMESTAMP": "datetime(6)"}
        typed = zip(rows.columns, map(str, rows.types), strict=True)
        columns = ", ".join(f"{name} {spelt.get(type_, type_)}" for name, type_ in typed)
        self.own.execute(
            f"COPY (SELECT * REPLACE (paid::int AS paid) FROM {table}) TO '{path}' "
            "(HEADER false, NULL '\\N')"
        )
        with closing(servers.mariadb_connection(self.mariadb)) as connection:
            for statement in (
                "CREATE DATABASE source",
                f"CREATE TABLE source.{table} ({columns})",
                f"LOAD DATA INFILE '{path}' INTO TABLE source.{table} FIELDS TERMINATED BY ','",
            ):
                connection.cursor().execute(statement)

    @contextmanager
    def _fetched(self, sink: str, table: str) -> Iterator[str]:
        """The rows as a relation of `own`, read by their engine and not by us."""
        place, copy = self.home / "out" / sink, self.home / "out/copy"
        if sink == "duckdb":
            self.own.execute(f"ATTACH '{place}' AS sink (READ_ONLY, TYPE duckdb)")
            yield f"sink.{table}"
            self.own.execute("DETACH sink")
        elif sink == "postgres":
            with (
                servers.postgres_connection(self.postgres) as connection,
                connection.cursor().copy(f"COPY {table} TO STDOUT (FORMAT csv, HEADER)") as lines,
                copy.open("wb") as out,
            ):
                out.writelines(lines)
            yield f"read_csv('{copy}', all_varchar = true, header = true, sample_size = 200)"
        elif sink == "clickhouse":
            query = f"SELECT * FROM {table} INTO OUTFILE '{copy}' TRUNCATE FORMAT Parquet"
            subprocess.run([sys.executable, "-c", _FROM_CLICKHOUSE, place, query], check=True)
            yield f"read_parquet('{copy}')"
        else:
            yield f"read_parquet('{place}/{table}.parquet')"


def from_files(pattern: str) -> dict:
    return {"type": "file", "connection_ref": "files", "table": {"name": pattern}}


@contextmanager
def workshop() -> Iterator[Workshop]:
    with (
        servers.postgres("autovacuum=off") as postgres,
        servers.mariadb() as mariadb,
        tempfile.TemporaryDirectory() as home,
        duckdb.connect() as own,
    ):
        own.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
        made = Workshop(Path(home), own, postgres, mariadb)
        made.open()
        yield made
