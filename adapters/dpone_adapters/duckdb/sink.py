"""Loads into a DuckDB file. Checkpoints are rows of a table in the target's schema."""

import secrets
import threading
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

import attrs
from sqlglot import exp

from dpone.domain.authoring import process
from dpone.domain.authoring.process import Table
from dpone.domain.loads.columns import folded
from dpone.domain.loads.plan import TargetState
from dpone.domain.loads.writes import Counts, Upsert
from dpone_adapters.destination import sql_destination
from dpone_adapters.duckdb import DuckDbConnection
from dpone_adapters.duckdb.session import exists, path_of, reading, writing
from dpone_adapters.duckdb.tables import DuckDbTables
from dpone_adapters.posix.access import require_writable
from dpone_adapters.sql import comments, reads, writes
from dpone_adapters.sql.transactional import TransactionalTarget
from dpone_adapters.sql.updates import NewRows, TableUpdate
from dpone_adapters.waiting import waited_for
from dpone_ports.connectors import lazily
from dpone_ports.endpoint import Endpoint
from dpone_ports.sink import Destination

FLAVOUR = lazily("dpone_adapters.duckdb.auditing:DuckDbFlavour")
# DuckDB's own lock keeps other processes out, but not other threads.
_WRITERS: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
_LABEL = "Loaded by dpone"


class DuckDbTarget(TransactionalTarget[DuckDbTables]):
    """DuckDB gives a table no lasting identity, so its checkpoints note how to recognise it.

    It is the same table if it has the same comment, for which it is given one if it has none. If
    someone has changed the comment, it must have the same number of rows and the same first ones.
    """

    def read_state(self) -> tuple[bool, str | None]:
        session, store = self.tables.session, self.tables.names.checkpoints
        _, old_format = comments.split_checkpoint(self._comment)
        if old_format or not self.tables.columns_of(store):
            return self.has_rows(), old_format
        ((has_rows, comment, content, checkpoints),) = session.rows(
            f"SELECT EXISTS (FROM {session.name(self.table)}), any_value(comment), "
            f"any_value(content), any_value(checkpoints) FROM {session.name(store)} "
            f"WHERE name = {self._name}"
        )
        same = comment == self._comment or (content and content == session.value(self._content))
        return has_rows, checkpoints if same else None

    def write_checkpoints(self, checkpoints: str | None) -> None:
        session, store = (
            self.tables.session,
            self.tables.session.name(self.tables.names.checkpoints),
        )
        comment, _ = comments.split_checkpoint(self._comment)
        if checkpoints and not comment:
            comment = f"{_LABEL} ({secrets.token_hex(4)})"
        elif not checkpoints and comment.startswith(_LABEL):
            comment = ""
        if comment != (self._comment or ""):
            self._set_comment(self.table, comment)
        if self.tables.columns_of(self.tables.names.checkpoints):
            session.defer(f"DELETE FROM {store} WHERE name = {self._name}")
        elif checkpoints:
            columns = "name VARCHAR, comment VARCHAR, content VARCHAR, checkpoints VARCHAR"
            session.defer(f"CREATE TABLE {store} ({columns})")
        if checkpoints:
            values = (
                self._name,
                session.text(comment),
                f"({self._content})",
                session.text(checkpoints),
            )
            session.defer(f"INSERT INTO {store} SELECT {', '.join(values)}")

    def publish(self, updates: Sequence[TableUpdate], checkpoints: str | None) -> Counts:
        merges = any(isinstance(each.write, Upsert) for each in updates if each.table == self.table)
        with self.tables.writing_in_bulk(ordered=not merges):
            try:
                return super().publish(updates, checkpoints)
            finally:
                self.tables.session.rollback()

    def swap(self, update: TableUpdate, staged: Table, key: Sequence[str]) -> bool:
        facts = self.tables.facts.get(folded(update.table.name))
        if facts and (not facts.is_bare or self.tables.session.has_column_comments(update.table)):
            return False
        self.rename(staged, update)
        if facts and facts.comment:
            self._set_comment(update.table, facts.comment)
        return True

    def upsert(
        self, update: TableUpdate, rows: NewRows, write: Upsert, kept: Collection[str] = ()
    ) -> Counts:
        """In a column store, deleting and inserting is faster than updating every column."""
        keeps_columns = len(update.existing) + len(update.changes.added) > len(rows.columns)
        if keeps_columns or not self.tables.facts[folded(update.table.name)].is_bare:
            return super().upsert(update, rows, write, kept)
        session, key, window = self.tables.session, write.key, write.window
        table, named = session.table(update.table), {each.name: each for each in rows.columns}
        updated, doubtful, differs = 0, rows.select, writes.differs(session, rows.columns)
        if window:
            # Most changes show in the cursor. Only rows in the window need all their columns read.
            moved = writes.differs(session, [named[window.column]])
            updated = session.changed(writes.delete_matched(table, rows.select, key, moved))
            doubtful = writes.not_newer(rows.select, table, window.column)
            differs = exp.and_(differs, reads.within(window, session, "old"))
        updated += session.changed(writes.delete_matched(table, doubtful, key, differs))
        # Joined with the whole table, every staged row would be copied into a hash table.
        unchanged = writes.matched(table, doubtful, [named[name] for name in key])
        new = writes.unmatched(unchanged, rows.select, rows.columns, key)
        return Counts(self.insert(update.table, NewRows(new, rows.columns)) - updated, updated)

    def _set_comment(self, table: Table, comment: str) -> None:
        session = self.tables.session
        text = session.text(comment) if comment else "NULL"
        session.defer(f"COMMENT ON TABLE {session.name(table)} IS {text}")

    @property
    def _comment(self) -> str | None:
        facts = self.tables.facts.get(folded(self.table.name))
        return facts.comment if facts else None

    @property
    def _name(self) -> str:
        return self.tables.session.text(folded(self.table.name))

    @property
    def _content(self) -> str:
        table = self.tables.session.name(self.table)
        first = f"SELECT sum(hash(*COLUMNS(*))) FROM (FROM {table} ORDER BY rowid LIMIT 1000)"
        return f"SELECT concat(count(*), ' ', ({first})) FROM {table}"


@attrs.frozen
class DuckDbSink:
    endpoint: Endpoint[DuckDbConnection]
    concurrent_loads = 1

    @contextmanager
    def open(self, sink: process.Sink) -> Iterator[Destination]:
        settings, lock = self.endpoint.settings, _WRITERS[path_of(self.endpoint)]
        waited_for(lambda: lock.acquire(False), settings.lock_timeout_seconds, settings.path)
        try:
            with writing(self.endpoint) as session:
                tables = DuckDbTables(session, sink.table)
                with sql_destination(DuckDbTarget(tables), FLAVOUR) as destination:
                    yield destination
                if tables.is_large:  # Closing may rewrite the table without its deleted rows.
                    session.release_memory()
        finally:
            lock.release()

    def inspect(self, sink: process.Sink) -> TargetState:
        path = path_of(self.endpoint)
        require_writable(path, self.endpoint.settings.path)
        if not exists(path):
            return TargetState()
        with reading(self.endpoint) as session:
            return DuckDbTarget(DuckDbTables(session, sink.table)).state()
