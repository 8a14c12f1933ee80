"""Loads into PostgreSQL. Checkpoints are rows of a table in the target's schema."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

import attrs
from sqlglot import exp

from dpone.domain.authoring import process
from dpone.domain.authoring.process import Table
from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import ConnectionCode, LoadCode
from dpone.domain.loads.plan import TargetState
from dpone.domain.loads.writes import Counts, Upsert
from dpone_adapters.destination import sql_destination
from dpone_adapters.postgres.connecting import connected
from dpone_adapters.postgres.tables import IN_TURN, PostgresTables
from dpone_adapters.servers import ServerConnection
from dpone_adapters.sql import reads, writes
from dpone_adapters.sql.transactional import TransactionalTarget
from dpone_adapters.sql.updates import NewRows, TableUpdate
from dpone_adapters.waiting import busy, tried_for, waited_for
from dpone_ports.connectors import lazily
from dpone_ports.endpoint import Endpoint
from dpone_ports.sink import Destination

_FLAVOUR = lazily("dpone_adapters.postgres.auditing:PostgresFlavour")
# Whatever depends on a table would be lost with it, or would stop it from being dropped.
_IS_BARE = """
SELECT old.relkind = 'r' AND old.relpersistence = 'p' AND NOT old.relispartition
  AND NOT old.relrowsecurity AND old.relreplident = 'd'
  AND (old.relowner, old.relacl::text, old.reloptions, old.reltablespace)
    IS NOT DISTINCT FROM (new.relowner, new.relacl::text, new.reloptions, new.reltablespace)
  AND NOT EXISTS (SELECT FROM pg_depend WHERE deptype <> 'i' AND objid IS DISTINCT FROM {index}
    AND refclassid IN ('pg_class'::regclass, 'pg_type'::regclass)
    AND refobjid IN (old.oid, old.reltype))
  AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = old.oid)
  AND NOT EXISTS (SELECT FROM pg_description WHERE objoid = old.oid)
  AND NOT EXISTS (SELECT FROM pg_publication_tables
    WHERE tablename = old.relname AND schemaname = {schema})
  AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = old.oid AND attnum > 0
    AND (attnotnull OR attacl IS NOT NULL OR attcollation NOT IN (0, 100)))
  {more}
FROM pg_class old, pg_class new WHERE old.oid = {old} AND new.oid = {new}
"""
# To a snapshot from before its rows were committed, a table that is renamed into place is empty.
# Those of a standby cannot be seen from here.
_NO_OLDER_SNAPSHOT = """
AND NOT EXISTS (SELECT FROM pg_stat_replication)
AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database()
  AND pid <> pg_backend_pid() AND usesysid IS NOT NULL AND age(backend_xmin) >= age(new.xmin))
"""
# The last condition's column came with version 18.
_CASCADES = """
WITH RECURSIVE family(member) AS (
  SELECT {table}::oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = member)
SELECT conrelid::regclass::text FROM pg_constraint
WHERE confrelid IN (TABLE family) AND conrelid NOT IN (TABLE family)
  AND confdeltype NOT IN ('a', 'r') AND NOT to_jsonb(pg_constraint) @> '{{"conenforced": false}}'
"""
# About so many rows can be deleted and inserted in a second, which a swap is worth waiting for.
_ROWS_PER_SECOND = 500_000
# Readers queue behind a request for an exclusive lock, so it waits only briefly and comes again.
_BRIEFLY, _BETWEEN_TRIES = "50ms", 0.25


class PostgresTarget(TransactionalTarget[PostgresTables]):
    def __init__(self, tables: PostgresTables, lock_seconds: int) -> None:
        super().__init__(tables)
        self.session, self._lock_seconds = tables.session, lock_seconds
        self._store, self._index = tables.names.checkpoints, tables.scratch_table("key")

    def read_state(self) -> tuple[bool, str | None]:
        session = self.session
        if not self.tables.columns_of(self._store):
            return self.has_rows(), None
        ((has_rows, checkpoints),) = session.rows(
            f"SELECT EXISTS (SELECT FROM {session.name(self.table)}), "
            f"(SELECT bookmark FROM {session.name(self._store)} "
            f"WHERE name = {session.text(self.table.name)} AND target = {session.oid(self.table)})"
        )
        return has_rows, checkpoints

    def write_checkpoints(self, checkpoints: str | None) -> None:
        session = self.session
        store, name = session.name(self._store), session.text(self.table.name)
        if checkpoints is None:
            return session.defer(f"DELETE FROM {store} WHERE name = {name}")
        if not self.tables.columns_of(self._store):
            session.defer(IN_TURN)
            session.defer(
                f"CREATE TABLE IF NOT EXISTS {store} "
                "(name text PRIMARY KEY, target regclass NOT NULL, bookmark text NOT NULL)"
            )
        return session.defer(
            f"INSERT INTO {store} VALUES ({name}, {session.oid(self.table)}, "
            f"{session.text(checkpoints)}) ON CONFLICT (name) "
            "DO UPDATE SET target = excluded.target, bookmark = excluded.bookmark"
        )

    def publish(self, updates: Sequence[TableUpdate], checkpoints: str | None) -> Counts:
        rows = updates[-1].rows if updates and updates[-1].existing else None
        if rows and rows.durable and rows.durable not in self.tables.frozen:
            self.session.commit()  # Every snapshot that is taken from now on sees the staged rows.
        return super().publish(updates, checkpoints)

    def lock(self, updates: Sequence[TableUpdate]) -> None:
        """To change a table's columns takes an exclusive lock."""
        altered = [each.table for each in updates if each.existing and each.changes]
        attempt = partial(self._locked_exclusively, altered, briefly=True)
        if altered and not tried_for(attempt, self._lock_seconds, _BETWEEN_TRIES):
            raise busy(f"`{altered[-1]}`", self._lock_seconds)

    def swap(self, update: TableUpdate, staged: Table, key: Sequence[str]) -> bool:
        session, name = self.session, self.session.name
        if update.existing and not self._is_bare(staged):
            return False
        # The index spares a small merge a scan. It is built before readers are made to wait.
        draft = self.tables.scratch_table("draft")
        self._create_index(draft, staged, key)
        patience = ((update.rows and update.rows.count) or 0) / _ROWS_PER_SECOND
        attempt = partial(self._locked_exclusively, [update.table], briefly=False)
        if update.existing and not tried_for(attempt, patience):
            return False
        self.rename(staged, update)
        if key:
            session.defer(f"ALTER INDEX {name(draft)} RENAME TO {name(self._index.name)}")
        return True

    def index(self, table: Table, key: Sequence[str]) -> None:
        self._create_index(self._index if table == self.table else None, table, key)

    def empty(self, update: TableUpdate) -> None:
        # After TRUNCATE, a reader with an older snapshot would see no rows at all.
        self._require_no_cascade(update.table)
        self.session.defer(exp.delete(self.session.table(update.table)))
        self.alter(update, emptied=True)

    def delete(self, table: Table, condition: exp.Expr) -> int:
        self._require_no_cascade(table)
        return super().delete(table, condition)

    def upsert(
        self, update: TableUpdate, rows: NewRows, write: Upsert, kept: Collection[str] = ()
    ) -> Counts:
        """UPDATE may not assign to a column that is GENERATED ALWAYS AS IDENTITY."""
        identities = self.tables.identities - set(write.key) if update.table == self.table else ()
        if not (fixed := [each for each in rows.columns if each.name in identities]):
            return super().upsert(update, rows, write)
        session, table = self.session, self.session.table(update.table)
        pairs = writes.count(table.as_("old", quoted=True)).join(
            reads.aliased(rows.select.copy(), "new"), on=writes.same_key(write.key)
        )
        if session.value(pairs.where(writes.differs(session, fixed))):
            raise LoadCode.SINK_FAILED.error(
                f"`{fixed[0].name}` is GENERATED ALWAYS, and has a new value for an old row.",
                fix="Make it GENERATED BY DEFAULT, or list it under `exclude_columns`.",
            )
        return super().upsert(update, rows, write, kept=identities)

    def lacking(self) -> list[str]:
        """The rights that a load needs and this role does not have."""
        session, schema = self.session, self.tables.schema
        tests: dict[str, str] = {}
        if self.tables.existing or self.tables.has_schema:
            for right in ("USAGE", "CREATE"):
                tests[f"{right} on `{schema}`"] = (
                    f"has_schema_privilege({session.text(schema)}, '{right}')"
                )
        else:
            tests["CREATE on the database"] = "has_database_privilege(current_database(), 'CREATE')"
        for table in (self.table, self._store):
            for right in ("SELECT", "INSERT", "UPDATE", "DELETE"):
                tests[f"{right} on `{table}`"] = (
                    f"has_table_privilege({session.oid(table)}, '{right}')"
                )
        return [right for right, test in tests.items() if session.value(f"SELECT {test}") is False]

    def _is_bare(self, staged: Table) -> bool:
        session = self.session
        # From here on, nothing can be attached. Readers do not wait for this lock.
        session.defer(f"LOCK {session.name(self.table)} IN SHARE ROW EXCLUSIVE MODE")
        old, new, index = map(session.oid, (self.table, staged, self._index))
        more = "" if staged in self.tables.frozen else _NO_OLDER_SNAPSHOT
        schema = session.text(self.tables.schema)
        query = _IS_BARE.format(old=old, new=new, index=index, schema=schema, more=more)
        return bool(session.value(query))

    def _locked_exclusively(self, tables: Sequence[Table], *, briefly: bool) -> bool:
        """Without waiting, or else `briefly`. On failure it holds none of these locks."""
        session = self.session
        lock = f"LOCK {', '.join(map(session.name, tables))} IN ACCESS EXCLUSIVE MODE"
        timeout = "SET LOCAL lock_timeout = '{}'".format
        steps = (timeout(_BRIEFLY), lock, timeout(f"{self._lock_seconds}s"))
        session.flush()  # A failure of what was deferred must not pass for this one's.
        try:
            session.execute(f"SAVEPOINT dpone; {'; '.join(steps) if briefly else lock + ' NOWAIT'}")
        except DponeError as error:
            if error.code is not LoadCode.BUSY:
                raise
            session.execute("ROLLBACK TO dpone; RELEASE dpone")
            return False
        return True

    def _create_index(self, index: Table | None, table: Table, key: Sequence[str]) -> None:
        if key:
            name = self.session.name
            named = name(index.name) if index else ""
            self.session.defer(
                f"CREATE INDEX {named} ON {name(table)} ({', '.join(map(name, key))})"
            )

    def _require_no_cascade(self, table: Table) -> None:
        """A foreign key may also point at one of its partitions, or at a table that inherits it."""
        if table != self.table:
            return
        if child := self.session.value(_CASCADES.format(table=self.session.oid(table))):
            raise LoadCode.UNSUPPORTED.error(
                f"Removing the target's rows would cascade to `{child}`, through its foreign key.",
                fix="Use `incremental_merge`, or drop that key's ON DELETE action.",
            )


@attrs.frozen
class PostgresSink:
    endpoint: Endpoint[ServerConnection]
    concurrent_loads = None

    @contextmanager
    def open(self, sink: process.Sink) -> Iterator[Destination]:
        seconds = self.endpoint.settings.lock_timeout_seconds
        with connected(self.endpoint, LoadCode.SINK_FAILED, read_only=False) as session:
            target = PostgresTarget(PostgresTables(session, sink.table), seconds)
            waited_for(target.tables.try_lock, seconds, f"`{target.table}`")
            with sql_destination(target, _FLAVOUR) as destination:
                yield destination
            # If the block fails or the server has gone, the lock ends with the session.
            with suppress(DponeError):
                target.tables.unlock()

    def inspect(self, sink: process.Sink) -> TargetState:
        with connected(self.endpoint, LoadCode.SINK_FAILED, read_only=True) as session:
            target = PostgresTarget(PostgresTables(session, sink.table), 0)
            if lacking := target.lacking():
                raise ConnectionCode.DENIED.error(
                    f"A load needs {', '.join(lacking)}.",
                    fix="Grant that to the connection's role.",
                )
            return target.state()
