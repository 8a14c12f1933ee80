"""Loads a table. Rows are staged in the connection's own temporary database, so the file is
locked only while they are published, and a load that is killed leaves nothing in it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import attrs
import pyarrow as pa
from sqlglot import exp

from dpone_adapters.kit.sql import TransactionalTarget, folder_held, reads, require_writable, writes
from dpone_ports.adapter import (
    Changes,
    Column,
    DataType,
    Plan,
    Rows,
    Table,
    TargetState,
    batches,
    process,
    require_columns,
)
from dpone_ports.plugin import Endpoint, LoadCode, digest, lazily
from dpone_sqlite import SqliteConnection, SqliteSinkOptions, types
from dpone_sqlite.session import SqliteSession, connected, path_of


class SqliteTarget(TransactionalTarget[SqliteSession]):
    flavour = staticmethod(lazily("dpone_sqlite.checks:SqliteFlavour"))
    case_sensitive = False
    indexed: Sequence[str] = ()

    def scratch(self, suffix: str) -> Table:
        return Table(super().scratch(suffix).name, "temp")

    def describe(self, table: Table) -> tuple[Column, ...]:
        if table.schema != "temp" and self._definitions("view", table):
            raise LoadCode.UNSUPPORTED.error(f"`{table}` is a view.", fix="Load into a table.")
        return self.session.columns(table)

    def native(self, type_: DataType) -> str | None:
        return types.spelt(type_)

    def nearest(self, type_: DataType) -> DataType:
        return types.nearest(type_)

    def create(self, table: Table, columns: Sequence[Column], plan: Plan) -> None:
        self.session.execute(
            f"CREATE TABLE {self.session.name(table)} ({self.definitions(columns)})"
        )

    def fill(self, rows: Rows, advanced: Callable[[int], None]) -> int:
        session, count = self.session, 0
        marks = ", ".join("?" * len(self.columns))
        insert = f"INSERT INTO {session.name(self.staging)} VALUES ({marks})"
        with session.translated(), session.connection:
            session.execute("BEGIN DEFERRED")
            for batch in rows.batches:
                values = map(_stored, batch.columns, self.columns)
                session.connection.executemany(insert, zip(*values, strict=True))
                count += batch.num_rows
                advanced(batch.num_rows)
        return count

    def changed(self, statement: exp.Expr) -> int:
        self.session.execute(statement)
        return int(self.session.value("SELECT changes()"))

    def is_bare(self) -> bool:
        return False  # No table can be renamed out of the temporary database.

    def swap(self, plan: Plan) -> None:
        self.create(self.table, self.columns, plan)
        table, staging = map(self.session.table, (self.table, self.staging))
        self.changed(writes.insert(table, self.columns, writes.selected(self.columns, staging)))

    def apply(self, plan: Plan, changes: Changes) -> tuple[int, int]:
        require_columns(self.indexed, [column.name for column in self.columns], "indexed_columns")
        counts = super().apply(plan, changes)
        for names in (plan.key, *([name] for name in self.indexed)):
            self._index(names)
        return counts

    def merge(self, plan: Plan, rows: exp.Select) -> tuple[int, int]:
        self._index(plan.key)
        return super().merge(plan, rows)

    def alter(self, changes: Changes, *, emptied: bool = False) -> None:
        """SQLite cannot change a column's type, so a new column, the last, takes its place."""
        session, name = self.session, self.session.name
        table, spare = name(self.table), name("_dpone_altered")
        if changes.altered or changes.dropped:
            for index, _ in self._definitions("index", self.table):
                if index.startswith("_dpone_"):
                    session.execute(f"DROP INDEX main.{name(index)}")
        for column in changes.altered:
            native = self.spelt(column)
            session.execute(f"ALTER TABLE {table} ADD COLUMN {spare} {native}")
            if not emptied:
                value = session.sql(reads.cast(reads.column(column.name), native))
                session.execute(f"UPDATE {table} SET {spare} = {value}")
            session.execute(f"ALTER TABLE {table} DROP COLUMN {name(column.name)}")
            session.execute(f"ALTER TABLE {table} RENAME COLUMN {spare} TO {name(column.name)}")
        super().alter(attrs.evolve(changes, altered=()))

    # The bookmark is the text of an empty index: it commits with the rows, and goes with the table.

    def bookmark(self) -> str | None:
        sql = dict(self._definitions("index", self.table)).get(self._own("bookmark"))
        found = re.search(r"x'([0-9a-f]*)'\)\) WHERE 0$", sql or "")
        return bytes.fromhex(found[1]).decode() if found else None

    def remember(self, bookmark: str | None) -> None:
        name = self.session.name
        index = f"main.{name(self._own('bookmark'))}"
        self.session.execute(f"DROP INDEX IF EXISTS {index}")
        if bookmark is not None:
            text = f"length(x'{bookmark.encode().hex()}')"
            self.session.execute(
                f"CREATE INDEX {index} ON {name(self.table.name)} ({text}) WHERE 0"
            )

    def _index(self, columns: Sequence[str]) -> None:
        if columns:
            name = self.session.name
            self.session.execute(
                f"CREATE INDEX IF NOT EXISTS main.{name(self._own('index', *columns))} "
                f"ON {name(self.table.name)} ({', '.join(map(name, columns))})"
            )

    def _own(self, kind: str, *parts: str) -> str:
        return f"_dpone_{kind}_{digest(repr((self.table.name.lower(), parts)).encode())[-16:]}"

    def _definitions(self, kind: str, table: Table) -> list[tuple[Any, ...]]:
        text = self.session.text
        return self.session.rows(
            f"SELECT name, sql FROM main.sqlite_master WHERE type = {text(kind)} "
            f"AND tbl_name = {text(table.name)} COLLATE NOCASE"
        )


def _stored(array: pa.Array, column: Column) -> list[Any]:
    values: list[Any] = array.to_pylist()
    if write := types.WRITERS.get(column.type.kind):
        try:
            return [None if value is None else write(value) for value in values]
        except ValueError as error:
            raise batches.inexact(column.name, str(error)) from None
    return values


@attrs.frozen
class SqliteSink:
    endpoint: Endpoint[SqliteConnection]

    @contextmanager
    def open(self, sink: process.Sink) -> Iterator[SqliteTarget]:
        path, settings = path_of(self.endpoint), self.endpoint.settings
        lock = path.with_name(f".{path.name}.lock")
        with (
            folder_held(lock, settings.lock_timeout_seconds, settings.path),
            connected(self.endpoint, write=True) as session,
        ):
            target = SqliteTarget(session, sink.table)
            if isinstance(sink.options, SqliteSinkOptions):
                target.indexed = sink.options.indexed_columns
            yield target

    def inspect(self, sink: process.Sink) -> TargetState:
        path = path_of(self.endpoint)
        require_writable(path, self.endpoint.settings.path)
        if not path.exists():
            return TargetState()
        with connected(self.endpoint, write=False) as session:
            return SqliteTarget(session, sink.table).state()
