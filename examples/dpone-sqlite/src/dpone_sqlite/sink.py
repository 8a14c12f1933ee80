"""Publishes staged rows in one transaction, with their checkpoints."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import attrs

from dpone_adapters.kit.sql import (
    TableUpdate,
    TransactionalTarget,
    folder_held,
    reads,
    require_writable,
    sql_destination,
)
from dpone_ports.adapter import (
    Counts,
    Destination,
    Replace,
    Table,
    TargetState,
    Upsert,
    process,
    require_columns,
)
from dpone_ports.plugin import Endpoint, digest, lazily
from dpone_sqlite import SqliteConnection, SqliteSinkOptions
from dpone_sqlite.session import connected, path_of
from dpone_sqlite.tables import SqliteTables


class SqliteTarget(TransactionalTarget[SqliteTables]):
    """Its checkpoints are the text of an empty index, which goes when the table is dropped."""

    indexed_columns: Sequence[str] = ()

    def read_state(self) -> tuple[bool, str | None]:
        sql = self._indexes(self.table).get(_index_name(self.table, "bookmark"))
        found = re.search(r"x'([0-9a-f]*)'\)\) WHERE 0$", sql or "")
        return self.has_rows(), bytes.fromhex(found[1]).decode() if found else None

    def write_checkpoints(self, checkpoints: str | None) -> None:
        session, name = self.tables.session, self.tables.session.name
        index = f"main.{name(_index_name(self.table, 'bookmark'))}"
        session.execute(f"DROP INDEX IF EXISTS {index}")
        if checkpoints is not None:
            text = f"length(x'{checkpoints.encode().hex()}')"
            session.execute(f"CREATE INDEX {index} ON {name(self.table.name)} ({text}) WHERE 0")

    def apply(self, update: TableUpdate) -> Counts:
        counts = super().apply(update)
        if isinstance(update.write, Replace):
            self.index(update.table, update.write.key)
        if update.table == self.table and update.rows:
            names = [column.name for column in update.rows.columns]
            require_columns(self.indexed_columns, names, "indexed_columns")
            for name in self.indexed_columns:
                self.index(self.table, [name])
        return counts

    def index(self, table: Table, key: Sequence[str]) -> None:
        if key:
            name = self.tables.session.name
            self.tables.session.execute(
                f"CREATE INDEX IF NOT EXISTS main.{name(_index_name(table, 'index', *key))} "
                f"ON {name(table.name)} ({', '.join(map(name, key))})"
            )

    def alter(self, update: TableUpdate, *, emptied: bool = False) -> None:
        """SQLite cannot change a column's type, so a new column, the last, takes its place."""
        session, name, changes = self.tables.session, self.tables.session.name, update.changes
        table, spare = name(update.table), name("_dpone_altered")
        if changes.altered or changes.dropped:
            for index in self._indexes(update.table):
                if index.startswith("_dpone_index_"):
                    session.execute(f"DROP INDEX main.{name(index)}")
        for column in map(self.tables.as_stored, changes.altered):
            session.execute(f"ALTER TABLE {table} ADD COLUMN {spare} {column.native}")
            if not emptied:
                value = session.sql(reads.cast(reads.column(column.name), column.native))
                session.execute(f"UPDATE {table} SET {spare} = {value}")
            session.execute(f"ALTER TABLE {table} DROP COLUMN {name(column.name)}")
            session.execute(f"ALTER TABLE {table} RENAME COLUMN {spare} TO {name(column.name)}")
        super().alter(attrs.evolve(update, changes=attrs.evolve(changes, altered=())))
        if isinstance(update.write, Upsert):  # Without an index, it scans the table for each row.
            self.index(update.table, update.write.key)

    def _indexes(self, table: Table) -> dict[str, str | None]:
        """The SQL of each, by its name."""
        session = self.tables.session
        listed = session.rows(
            "SELECT name, sql FROM main.sqlite_master WHERE type = 'index' "
            f"AND tbl_name = {session.text(table.name)} COLLATE NOCASE"
        )
        return dict(listed)


def _index_name(table: Table, kind: str, *columns: str) -> str:
    """These names are a stored format."""
    return f"_dpone_{kind}_{digest(repr((table.name.lower(), columns)).encode())[-16:]}"


@attrs.frozen
class SqliteSink:
    endpoint: Endpoint[SqliteConnection]
    concurrent_loads = 1

    @contextmanager
    def open(self, sink: process.Sink) -> Iterator[Destination]:
        path, settings = path_of(self.endpoint), self.endpoint.settings
        lock = path.with_name(f".{path.name}.lock")
        with (
            folder_held(lock, settings.lock_timeout_seconds, settings.path),
            connected(self.endpoint, write=True) as session,
        ):
            target = SqliteTarget(SqliteTables(session, sink.table))
            if isinstance(sink.options, SqliteSinkOptions):
                target.indexed_columns = sink.options.indexed_columns
            with sql_destination(target, lazily("dpone_sqlite.checks:SqliteFlavour")) as opened:
                yield opened

    def inspect(self, sink: process.Sink) -> TargetState:
        path = path_of(self.endpoint)
        require_writable(path, self.endpoint.settings.path)
        if not path.exists():
            return TargetState()
        with connected(self.endpoint, write=False) as session:
            return SqliteTarget(SqliteTables(session, sink.table)).state()
