"""Each system as a test sees it from outside: a registry entry, and its own way to run SQL."""

import json
import os
import secrets
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from tests.loads import servers
from tests.loads.warehouse import into, side


@dataclass
class System:
    """`query` runs one statement and gives its rows as dicts. `name` spells a table for it."""

    kind: str
    entry: dict
    query: object
    name: object = '"{}"'.format
    ref: str = "system"

    def sql(self, *statements):
        return [[tuple(row.values()) for row in self.query(each)] for each in statements][-1]

    def rows(self, table, columns="*"):
        return sorted(self.sql(f"SELECT {columns} FROM {self.name(table)}"), key=repr)

    def source(self, table=None, *, query=None, **options):
        more = {"query": {"sql": query}} if query else {}
        return side(self.kind, self.ref, table, options=options, **more)

    def sink(self, table, mode="full_refresh", key=(), **options):
        return into(table, mode, key, kind=self.kind, ref=self.ref, **options)

    def has(self, table):
        if self.kind == "file":
            return Path(self.name(table).strip("'")).exists()
        return (table,) in self.sql("SELECT table_name FROM information_schema.tables")

    def await_idle(self):
        ours = "datname = current_database() AND application_name = 'dpone'"
        while self.kind == "postgres" and self.sql(f"SELECT 1 FROM pg_stat_activity WHERE {ours}"):
            time.sleep(0.02)

    def leftovers(self, root):
        """What a load staged and did not remove."""
        if self.kind == "file":
            return [each for each in Path(root).rglob(".dpone-*") if each.name != ".dpone-cache"]
        tables = self.sql("SELECT table_name FROM information_schema.tables")
        lasting = ("_dpone_bookmarks", "_dpone_seen_")
        return [n for (n,) in tables if n.startswith("_dpone") and not n.startswith(lasting)]


def _dicts(cursor):
    names = [column[0] for column in cursor.description or ()]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()] if names else []


def duckdb_system(path):
    def query(statement):
        with duckdb.connect(path) as connection:
            return _dicts(connection.execute(f"SET TimeZone = 'UTC'; {statement}"))

    return System("duckdb", {"type": "duckdb", "connection": {"path": str(path)}}, query)


def parquet_system(folder):
    entry = {"type": "file", "connection": {"path": str(folder)}}
    return System("file", entry, duckdb_system(":memory:").query, f"'{folder}/{{}}.parquet'".format)


@contextmanager
def postgres_system(server):
    database = f"test_{secrets.token_hex(4)}"
    with servers.postgres_connection(server) as admin:
        quickly = "STRATEGY file_copy" if admin.info.server_version >= 150_000 else ""
        admin.execute(f"CREATE DATABASE {database} {quickly}")

    def query(statement):
        with servers.postgres_connection(server, database, options="-c TimeZone=UTC") as connection:
            return _dicts(connection.execute(statement))

    yield System("postgres", server.entry("postgres", database), query)
    with servers.postgres_connection(server) as admin:
        admin.execute(f"DROP DATABASE {database} WITH (FORCE)")


def series(digits):
    """For MySQL and MariaDB, a table whose `seq` runs from 1 to 10 ** `digits`, in no order."""
    ten = " UNION ALL ".join(f"SELECT {n} AS n" for n in range(10))
    total = " + ".join(f"d{place}.n * {10**place}" for place in range(digits))
    tables = ", ".join(f"({ten}) d{place}" for place in range(digits))
    return f"(SELECT 1 + {total} AS seq FROM {tables}) series"


def mysql_system(server):
    database = f"test_{secrets.token_hex(4)}"

    def query(statement, database=database):
        with closing(servers.mariadb_connection(server, database)) as connection:
            cursor = connection.cursor()
            cursor.execute(
                "SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES', time_zone = '+00:00'"
            )
            cursor.execute(statement)
            return _dicts(cursor)

    query(f"CREATE DATABASE {database}", None)
    return System("mysql", server.entry("mysql", database), query)


def clickhouse_system(folder, front=None):
    def query(statement):
        import chdb

        with closing(chdb.connect(str(folder))) as engine:
            engine.query(
                "SET output_format_json_quote_64bit_integers = 0, output_format_json_quote_decimals = 1"
            )
            lines = engine.query(statement, "JSONEachRow").bytes().splitlines()
        return list(map(json.loads, lines))

    embedded = {"type": "clickhouse", "connection": {"path": str(folder)}}
    return System("clickhouse", front.entry("clickhouse", "default") if front else embedded, query)


def mssql_system(dsn):
    """A server that somebody has given, as `mssql://user:password@host:port/database`."""
    from urllib.parse import unquote, urlsplit

    import mssql_python

    url = urlsplit(dsn)
    server = servers.Server(url.port or 1433, Path(), unquote(url.username), unquote(url.password))
    os.environ.update(server.variables("mssql"))
    entry = server.entry("mssql", url.path[1:], host=url.hostname, tls="require")

    def query(statement):
        address = {"Server": f"{url.hostname},{server.port}", "Database": url.path[1:]}
        login = {"UID": server.user, "PWD": server.password, "TrustServerCertificate": "yes"}
        with closing(mssql_python.connect(autocommit=True, **address, **login)) as connection:
            return _dicts(connection.execute(statement))

    return System("mssql", entry, query)
