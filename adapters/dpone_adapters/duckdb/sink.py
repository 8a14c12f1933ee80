"""Loads into a DuckDB file. The bookmark is kept in the table's comment."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

import attrs
from sqlglot import exp

from dpone.domain.authoring import process
from dpone.domain.authoring.process import Table
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import Column, DataType
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.plan import Plan, TargetState
from dpone_adapters.duckdb import DuckDbConnection, types
from dpone_adapters.duckdb.exactness import DuckDbExactness
from dpone_adapters.duckdb.session import (
    DuckDbSession,
    exists,
    path_of,
    reading,
    translated,
    writing,
)
from dpone_adapters.duckdb.source import InEngine
from dpone_adapters.posix.access import require_writable
from dpone_adapters.sql import comments, reads, writes
from dpone_adapters.sql.transactional import TransactionalTarget
from dpone_adapters.streams import portions, relayed
from dpone_adapters.waiting import waited_for
from dpone_ports.connectors import lazily
from dpone_ports.endpoint import Endpoint
from dpone_ports.source import Rows

# DuckDB's own lock keeps other processes out, but not other threads.
_WRITERS: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
_PORTION_BYTES = 256 * 2**20


class DuckDbTarget(TransactionalTarget[DuckDbSession]):
    flavour = staticmethod(lazily("dpone_adapters.duckdb.auditing:DuckDbFlavour"))
    case_sensitive = False
    _exactness = DuckDbExactness()
    _comment: str | None = None

    def describe(self, table: Table) -> tuple[Column, ...]:
        session = self.session
        listed = session.about(table, "duckdb_columns", "column_name, column_default IS NOT NULL")
        if not listed:
            return ()
        if not session.about(table, "duckdb_tables", "1"):
            raise LoadCode.UNSUPPORTED.error(f"`{table}` is a view.", fix="Load into a table.")
        automatic = dict(listed)
        with translated(session.failure):
            bound = session.connection.sql(session.sql(reads.everything(session.table(table))))
        return tuple(
            Column(name, types.stored(native), str(native), automatic[name])
            for name, native in zip(bound.columns, bound.types, strict=True)
        )

    def native(self, type_: DataType) -> str | None:
        return types.spelt(type_)

    def nearest(self, type_: DataType) -> DataType:
        if type_.kind == "timestamptz":
            return attrs.evolve(type_, scale=6)
        if type_.kind == "decimal" and (type_.size or 0) > 38:
            return DataType("decimal", 38, min(type_.scale, 18))
        return type_

    def takes_packed(self) -> bool:
        return True

    def shortcut_columns(self, rows: Rows) -> Sequence[Column] | None:
        shortcut = self._shortcut(rows)
        return shortcut.columns if shortcut else None

    def create(self, table: Table, columns: Sequence[Column], plan: Plan) -> None:
        name = self.session.name
        if plan.since is not None and table in (self.staging, self._spare):
            # A few rows, to be written again. A temporary table is not compressed or synced.
            self.session.temporary.add(table)
            self.session.execute(f"CREATE TEMP TABLE {name(table)} ({self.definitions(columns)})")
            return
        schema = f"{name(self.session.catalog)}.{name(table.schema or 'main')}"
        self.session.execute(f"CREATE SCHEMA IF NOT EXISTS {schema}")
        self.session.execute(f"CREATE TABLE {name(table)} ({self.definitions(columns)})")

    def fill(self, rows: Rows, advanced: Callable[[int], None]) -> int:
        session, insert = self.session, f"INSERT INTO {self.session.name(self.staging)}"
        if self.shortcut_columns(rows) and (shortcut := self._shortcut(rows)):
            with translated(LoadCode.SOURCE_FAILED), session.planning(len(self.columns)):
                ((count,),) = session.stoppably(f"{insert} {shortcut.sql}")
            advanced(count)
            return int(count)
        from dpone_adapters.duckdb.intervals import with_parsable_intervals

        count, batches = 0, with_parsable_intervals(rows.batches, self.columns)
        with self._writing(ordered=rows.ordered):
            for portion in portions(batches, _PORTION_BYTES):
                if count:
                    session.release_memory()
                with relayed(rows.schema, portion, advanced) as reader:
                    count += session.inserted(self.staging, reader)
        return count

    def publish(self, plan: Plan, changes: Changes, bookmark: str | None) -> tuple[int, int]:
        with self._writing(ordered=plan.action != "merge"):
            return super().publish(plan, changes, bookmark)

    def swap(self, plan: Plan) -> None:
        assert self.staging not in self.session.temporary
        super().swap(plan)

    def changed(self, statement: exp.Expr) -> int:
        return int(self.session.value(statement))

    def merge(self, plan: Plan, rows: exp.Select) -> tuple[int, int]:
        """In a column store, deleting and inserting is faster than updating every column."""
        if len(self.describe(self.table)) > len(self.columns) or not self.is_bare():
            return super().merge(plan, rows)
        session, table = self.session, self.session.table(self.table)
        updated, doubtful, differs = 0, rows, writes.differs(session, self.columns)
        if plan.cursor:
            # Most changes show in the cursor. Only rows in the window need all their columns read.
            moved = writes.differs(session, self.named([plan.cursor]))
            updated = self.changed(writes.delete_matched(table, rows, plan.key, moved))
            doubtful = writes.not_newer(rows, table, plan.cursor)
            if plan.since is not None:
                differs = exp.and_(differs, reads.window(plan.cursor, plan.since, session, "old"))
        updated += self.changed(writes.delete_matched(table, doubtful, plan.key, differs))
        # Joined with the whole table, every staged row would be copied into a hash table.
        unchanged = writes.matched(table, doubtful, self.named(plan.key))
        new = writes.unmatched(unchanged, rows, self.columns, plan.key)
        return self.changed(writes.insert(table, self.columns, new)) - updated, updated

    def is_bare(self) -> bool:
        about = self.session.about
        return not (
            about(self.table, "duckdb_constraints", "1")
            or about(self.table, "duckdb_indexes", "1")
            or about(self.table, "duckdb_columns", "1", "comment IS NOT NULL")
        )

    def bookmark(self) -> str | None:
        ((self._comment,),) = self.session.about(self.table, "duckdb_tables", "comment")
        return comments.bookmark_in(self._comment)

    def remember(self, bookmark: str | None) -> None:
        comment = comments.with_bookmark(self._comment, bookmark)
        if comment or self._comment:
            text = self.session.text(comment) if comment else "NULL"
            self.session.execute(f"COMMENT ON TABLE {self.session.name(self.table)} IS {text}")

    def _writing(self, *, ordered: bool) -> AbstractContextManager[None]:
        """Each thread compresses and writes its rows as soon as it has a group of them."""
        return self.session.setting(
            preserve_insertion_order=ordered, write_buffer_row_group_count=1
        )

    def _shortcut(self, rows: Rows) -> InEngine | None:
        found = rows.shortcut
        return (
            found
            if isinstance(found, InEngine) and found.path in (None, self.session.path)
            else None
        )


@attrs.frozen
class DuckDbSink:
    endpoint: Endpoint[DuckDbConnection]

    @contextmanager
    def open(self, sink: process.Sink) -> Iterator[DuckDbTarget]:
        settings, lock = self.endpoint.settings, _WRITERS[path_of(self.endpoint)]
        waited_for(lambda: lock.acquire(False), settings.lock_timeout_seconds, settings.path)
        try:
            with writing(self.endpoint) as session:
                with DuckDbTarget(session, sink.table).tidy() as target:
                    yield target
                session.release_memory()  # Closing may rewrite the table without its deleted rows.
        finally:
            lock.release()

    def running(self) -> AbstractContextManager[object]:
        return writing(self.endpoint) if exists(path_of(self.endpoint)) else nullcontext()

    def inspect(self, sink: process.Sink) -> TargetState:
        path = path_of(self.endpoint)
        require_writable(path, self.endpoint.settings.path)
        if not exists(path):
            return TargetState()
        with reading(self.endpoint) as session:
            return DuckDbTarget(session, sink.table).state()
