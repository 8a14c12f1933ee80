"""Describes, creates and fills the tables of a load in DuckDB."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, islice
from typing import Any, NamedTuple

import attrs
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import Column, DataType, folded
from dpone_adapters.duckdb import types
from dpone_adapters.duckdb.exactness import DuckDbExactness
from dpone_adapters.duckdb.session import DuckDbSession, translated
from dpone_adapters.duckdb.source import InEngine
from dpone_adapters.sql.scratch import FEW_ROWS
from dpone_adapters.sql.tables import Placement, SqlTables
from dpone_adapters.streams import portions, relayed
from dpone_ports.source import Rows

_PORTION_BYTES = 256 * 2**20


class TableFacts(NamedTuple):
    """It `is_bare` if it has no index and no constraint."""

    comment: str | None
    is_bare: bool


class DuckDbTables(SqlTables[DuckDbSession]):
    case_sensitive = False
    exactness = DuckDbExactness()

    def __init__(self, session: DuckDbSession, target: Table) -> None:
        super().__init__(session, target)
        self.facts: dict[str, TableFacts] = {}
        self.is_large = False

    def list_tables(self) -> Mapping[str, Sequence[Column]]:
        session, names, text = self.session, self.names, self.session.text
        schema, target = names.target.schema or "main", folded(names.target.name)
        # DuckDB applies such a test before it lists a table, and any other to all that it lists.
        fixed = ", ".join(f"lower({text(name)})" for name in names.fixed)
        own = (
            f"database_name = {text(session.catalog)} "
            f"AND lower(schema_name) = lower({text(schema)}) "
            f"AND (lower(table_name) IN ({fixed}) OR contains(table_name, {text(names.marker)}))"
        )
        listed = session.rows(
            "SELECT schema_name, table_name, comment, index_count + check_constraint_count, sql "
            f"FROM duckdb_tables() WHERE {own}"
        )
        found = {}
        for own_schema, name, comment, attachments, definition in listed:
            if folded(own_schema) != folded(schema):
                continue
            is_bare = not (attachments or " NOT NULL" in definition)
            self.facts[folded(name)] = TableFacts(comment, is_bare)
            self.is_collated |= " COLLATE " in definition and folded(name) == target
            found[name] = self._columns(names.sibling(name), definition)
        if target not in self.facts and session.is_view(names.target):
            raise LoadCode.UNSUPPORTED.error(
                f"`{names.target}` is a view.", fix="Load into a table."
            )
        return found

    def native(self, type_: DataType) -> str | None:
        return types.spelt(type_)

    def type_of(self, native: str) -> DataType:
        session = self.session
        if native not in session.known_types:
            session.flush()
            session.known_types[native] = types.stored(session.connection.sqltype(native))
        return session.known_types[native]

    def nearest(self, type_: DataType) -> DataType:
        if type_.kind == "timestamptz":
            return attrs.evolve(type_, scale=6)
        if type_.kind == "decimal" and (type_.size or 0) > 38:
            return DataType("decimal", 38, min(type_.scale, 18))
        return type_

    def takes_packed(self) -> bool:
        return True

    def shortcut_columns(
        self, rows: Rows, stated: Mapping[str, DataType]
    ) -> Sequence[Column] | None:
        found = rows.shortcut
        usable = isinstance(found, InEngine) and found.path in (None, self.session.path)
        return found.columns if usable and isinstance(found, InEngine) else None

    def create(self, table: Table, columns: Sequence[Column], placement: Placement) -> None:
        self.session.defer(f"{self._creation(table, placement)} ({self.definitions(columns)})")

    def create_as(
        self, table: Table, columns: Sequence[Column], placement: Placement, select: exp.Query
    ) -> int:
        query = self.cast_by_position(columns, select)
        return self._counted(self.session.value(f"{self._creation(table, placement)} AS {query}"))

    def fill(
        self, table: Table, columns: Sequence[Column], rows: Rows, advanced: Callable[[int], None]
    ) -> int:
        session, count = self.session, 0
        if isinstance(rows.shortcut, InEngine):
            session.flush()  # What fails from here on is the source's fault.
            insert = f"INSERT INTO {session.name(table)} {rows.shortcut.sql}"
            with translated(LoadCode.SOURCE_FAILED), session.planning(len(columns)):
                ((count,),) = session.stoppably(insert)
            advanced(count)
            return self._counted(count)
        from dpone_adapters.duckdb.intervals import with_parsable_intervals

        batches = iter(with_parsable_intervals(rows.batches, columns))
        first = list(islice(batches, 2))
        self.is_large = len(first) > 1
        with self.writing_in_bulk(ordered=rows.ordered):
            for portion in portions(chain(_drained(first), batches), _PORTION_BYTES):
                if count:
                    session.release_memory()
                with relayed(rows.schema, portion, advanced) as reader:
                    count += session.inserted(table, reader)
        return self._counted(count)

    def writing_in_bulk(self, *, ordered: bool) -> AbstractContextManager[None]:
        """Each thread compresses and writes its rows as soon as it has a group of them."""
        if not self.is_large:
            return nullcontext()
        self.session.commit()  # Settings cannot be restored in a transaction that has failed.
        return self.session.setting(
            preserve_insertion_order=ordered, write_buffer_row_group_count=1
        )

    def _columns(self, table: Table, definition: str) -> list[Column]:
        session, automatic = self.session, list[tuple[str]]()
        if " DEFAULT" in definition or " GENERATED " in definition:
            has_default = "column_default IS NOT NULL"
            automatic = session.about(table, "duckdb_columns", "column_name", has_default)
        return [
            Column(name, types.stored(native), str(native), (name,) in automatic)
            for name, native in session.result_columns(f"FROM {session.name(table)}")
        ]

    def _counted(self, rows: int) -> int:
        self.is_large |= rows > FEW_ROWS
        return int(rows)

    def _creation(self, table: Table, placement: Placement) -> str:
        """A small load is one transaction, so that it waits for the disk once."""
        session = self.session
        if not self.is_large:
            session.begin()
        if placement.small and not placement.durable:
            session.temporary.add(table)  # It is neither compressed nor synced.
            return f"CREATE TEMP TABLE {session.name(table)}"
        if table.schema and not self.existing:
            schema = f"{session.name(session.catalog)}.{session.name(table.schema)}"
            session.defer(f"CREATE SCHEMA IF NOT EXISTS {schema}")
        return f"CREATE TABLE {session.name(table)}"


def _drained(items: list[Any]) -> Iterator[Any]:
    """Its items, which the list then no longer keeps in memory."""
    while items:
        yield items.pop(0)
