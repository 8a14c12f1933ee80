"""Describes, creates and fills tables. Rows are staged in the connection's temporary database, so
the file is locked only while they are published, and a load that is killed leaves nothing in it.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from dpone_adapters.kit.sql import Placement, SqlTables
from dpone_ports.adapter import Column, DataType, Rows, Table, batches
from dpone_ports.plugin import LoadCode
from dpone_sqlite import types
from dpone_sqlite.session import SqliteSession


class SqliteTables(SqlTables[SqliteSession]):
    case_sensitive = False

    def list_tables(self) -> Mapping[str, Sequence[Column]]:
        session, names, found = self.session, self.names, {}
        for name, kind in session.rows(
            "SELECT name, type FROM main.sqlite_master WHERE type IN ('table', 'view') "
            f"AND (name COLLATE NOCASE IN ({', '.join(map(session.text, names.fixed))}) "
            f"OR instr(name, {session.text(names.marker)}))"
        ):
            if kind == "view":
                raise LoadCode.UNSUPPORTED.error(f"`{name}` is a view.", fix="Load into a table.")
            found[name] = session.columns(names.sibling(name))
        return found

    def scratch_table(self, suffix: str) -> Table:
        return Table(super().scratch_table(suffix).name, "temp")

    def native(self, type_: DataType) -> str | None:
        return types.spelt(type_)

    def type_of(self, native: str) -> DataType:
        return types.declared(native) or DataType("other")

    def nearest(self, type_: DataType) -> DataType:
        return types.nearest(type_)

    def create(self, table: Table, columns: Sequence[Column], placement: Placement) -> None:
        name = self.session.name(table)
        self.session.execute(f"CREATE TABLE {name} ({self.definitions(columns)})")

    def fill(
        self, table: Table, columns: Sequence[Column], rows: Rows, advanced: Callable[[int], None]
    ) -> int:
        session, count = self.session, 0
        insert = f"INSERT INTO {session.name(table)} VALUES ({', '.join('?' * len(columns))})"
        with session.translated(), session.connection:
            session.execute("BEGIN DEFERRED")
            for batch in rows.batches:
                values = map(_stored, batch.columns, columns)
                session.connection.executemany(insert, zip(*values, strict=True))
                count += batch.num_rows
                advanced(batch.num_rows)
        return count


def _stored(array: pa.Array, column: Column) -> list[Any]:
    values: list[Any] = array.to_pylist()
    if write := types.WRITERS.get(column.type.kind):
        try:
            return [None if value is None else write(value) for value in values]
        except ValueError as error:
            raise batches.inexact(column.name, str(error)) from None
    return values
