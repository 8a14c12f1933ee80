"""Loads into PostgreSQL. Bookmarks are rows of a table in the target's schema."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import attrs
from sqlglot import exp

from dpone.domain.authoring import process
from dpone.domain.authoring.process import Table
from dpone.domain.loads.codes import ConnectionCode, LoadCode
from dpone.domain.loads.columns import Column, DataType, widened
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.plan import Plan, TargetState
from dpone_adapters.postgres import types
from dpone_adapters.postgres.connecting import connected
from dpone_adapters.postgres.exactness import PostgresExactness
from dpone_adapters.postgres.passthrough import Passthrough
from dpone_adapters.postgres.session import PostgresSession
from dpone_adapters.servers import ServerConnection
from dpone_adapters.sql.transactional import TransactionalTarget
from dpone_adapters.waiting import waited_for
from dpone_ports.connectors import lazily
from dpone_ports.endpoint import Endpoint
from dpone_ports.source import Rows

# IF NOT EXISTS does not keep two loads that create the same thing from colliding.
_IN_TURN = "SELECT pg_advisory_xact_lock(hashtextextended('dpone', 0))"
# Whatever depends on a table would be lost with it, or would stop it from being dropped.
_IS_BARE = """
SELECT old.relkind = 'r' AND old.relpersistence = 'p' AND NOT old.relispartition
  AND NOT old.relrowsecurity AND old.relreplident = 'd'
  AND (old.relowner, old.relacl::text, old.reloptions, old.reltablespace)
    IS NOT DISTINCT FROM (new.relowner, new.relacl::text, new.reloptions, new.reltablespace)
  AND NOT EXISTS (SELECT FROM pg_depend WHERE deptype <> 'i' AND objid IS DISTINCT FROM {index}
    AND refobjid IN (old.oid, old.reltype))
  AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = old.oid)
  AND NOT EXISTS (SELECT FROM pg_description WHERE objoid = old.oid)
  AND NOT EXISTS (SELECT FROM pg_publication_tables
    WHERE tablename = old.relname AND schemaname = {schema})
  AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = old.oid AND attnum > 0
    AND (attnotnull OR attacl IS NOT NULL OR attcollation NOT IN (0, 100)))
FROM pg_class old, pg_class new WHERE old.oid = {old} AND new.oid = {new}
"""
# Only a policy of plain `true` is known to hide no row, now or later.
_HIDES_ROWS = """
SELECT row_security_active({table}) AND NOT coalesce(
  bool_or(polpermissive AND polcmd = '*' AND pg_get_expr(polqual, polrelid) = 'true')
  AND bool_and(polpermissive OR polqual IS NULL OR pg_get_expr(polqual, polrelid) = 'true'),
  false)
FROM pg_policy WHERE polrelid = {table}
  AND EXISTS (SELECT FROM unnest(polroles) role WHERE role = 0 OR pg_has_role(role, 'USAGE'))
"""


class PostgresTarget(TransactionalTarget[PostgresSession]):
    flavour = staticmethod(lazily("dpone_adapters.postgres.auditing:PostgresFlavour"))
    _exactness = PostgresExactness()

    def __init__(self, session: PostgresSession, table: Table) -> None:
        self.schema = table.schema or "public"
        super().__init__(session, Table(table.name, self.schema))
        self._bookmarks = Table("_dpone_bookmarks", self.schema)
        self._index = self.scratch("key")
        self._domains: set[str] = set()
        if len(table.name.encode()) > 63:
            raise LoadCode.UNSUPPORTED.error(
                "PostgreSQL would cut the table's name short.", fix="Use up to 63 bytes."
            )

    def describe(self, table: Table) -> tuple[Column, ...]:
        listed = self.session.rows(
            f"SELECT relkind IN ('r', 'p'), attname, ({types.BASE}), "
            "format_type(atttypid, atttypmod), atthasdef OR attidentity <> '' "
            "FROM pg_attribute JOIN pg_class ON oid = attrelid "
            f"WHERE oid = {self.session.oid(table)} AND attnum > 0 AND NOT attisdropped "
            "ORDER BY attnum"
        )
        if listed and not listed[0][0]:
            raise LoadCode.UNSUPPORTED.error(f"`{table}` is no table.", fix="Load into a table.")
        if table == self.table:
            self._domains = {name for _, name, base, native, _ in listed if base != native}
        return tuple(Column(name, types.stored(base), *rest) for _, name, base, *rest in listed)

    def native(self, type_: DataType) -> str | None:
        return types.spelt(type_)

    def nearest(self, type_: DataType) -> DataType:
        timed = type_.kind in ("time", "timestamp", "timestamptz")
        return attrs.evolve(type_, scale=6) if timed else type_

    def shortcut_columns(self, rows: Rows) -> Sequence[Column] | None:
        if not isinstance(rows.shortcut, Passthrough):
            return None
        stated = {} if self._plan.rebuild else {c.name: c.type for c in self.before.columns}
        return [
            column
            if rows.shortcut.binary or self._has_type(column)
            else Column(column.name, types.without_own_type(column.type, stated.get(column.name)))
            for column in rows.shortcut.columns
        ]

    def create(self, table: Table, columns: Sequence[Column], plan: Plan) -> None:
        session = self.session
        if not self._has_schema():
            session.execute(f"{_IN_TURN}; CREATE SCHEMA IF NOT EXISTS {session.name(self.schema)}")
        # Only a table that may become the target needs to survive a crash.
        kind = "TABLE" if plan.action == "replace" else "UNLOGGED TABLE"
        session.execute(f"CREATE {kind} {session.name(table)} ({self.definitions(columns)})")

    def fill(self, rows: Rows, advanced: Callable[[int], None]) -> int:
        if isinstance(rows.shortcut, Passthrough):
            form, chunks = rows.shortcut.format, rows.shortcut.chunks()
        else:
            from dpone_adapters.postgres.arrow_writer import as_csv

            form, chunks = "csv", ((as_csv(batch), batch.num_rows) for batch in rows.batches)
        connection, name = self.session.connection, self.session.name(self.staging)
        # Frozen rows are visible to a snapshot that is older than the swap.
        statement = f"COPY {name} FROM STDIN (FORMAT {form}, FREEZE)".encode()
        with self.session.step(), connection.transaction():
            cursor = connection.execute(f"TRUNCATE {name}".encode())
            with cursor.copy(statement) as copy:
                for data, count in chunks:
                    copy.write(data)
                    advanced(count)
            return cursor.rowcount

    def changed(self, statement: exp.Expr) -> int:
        return self.session.run(statement).rowcount

    def is_bare(self) -> bool:
        session = self.session
        # From here on, nothing can be attached.
        session.execute(f"LOCK {session.name(self.table)} IN SHARE ROW EXCLUSIVE MODE")
        old, new, index = map(session.oid, (self.table, self.staging, self._index))
        schema = session.text(self.schema)
        return bool(session.value(_IS_BARE.format(old=old, new=new, index=index, schema=schema)))

    def swap(self, plan: Plan) -> None:
        if not plan.newest_wins:
            return super().swap(plan)
        # The index spares a small merge a scan. It is built before readers are made to wait.
        name, draft = self.session.name, self.scratch("draft")
        key = ", ".join(map(name, plan.key))
        self.session.execute(f"CREATE INDEX {name(draft.name)} ON {name(self.staging)} ({key})")
        super().swap(plan)
        return self.session.execute(f"ALTER INDEX {name(draft)} RENAME TO {name(self._index.name)}")

    def empty(self, changes: Changes) -> None:
        session = self.session
        if child := session.value(
            "SELECT conrelid::regclass::text FROM pg_constraint WHERE conrelid <> confrelid "
            f"AND confrelid = {session.oid(self.table)} AND confdeltype NOT IN ('a', 'r') "
            # The column came with version 18.
            """AND NOT to_jsonb(pg_constraint) @> '{"conenforced": false}'"""
        ):
            raise LoadCode.UNSUPPORTED.error(
                f"Replacing the rows would cascade to `{child}`, through its foreign key.",
                fix="Use `incremental_merge`, or drop that key's ON DELETE action.",
            )
        # After TRUNCATE, a reader with an older snapshot would see no rows at all.
        self.changed(exp.delete(session.table(self.table)))
        self.alter(changes, emptied=True)

    def bookmark(self) -> str | None:
        if not self._keeps_bookmarks():
            return None
        session = self.session
        found = session.value(
            f"SELECT bookmark FROM {session.name(self._bookmarks)} "
            f"WHERE name = {session.text(self.table.name)} AND target = {session.oid(self.table)}"
        )
        return None if found is None else str(found)

    def remember(self, bookmark: str | None) -> None:
        session = self.session
        bookmarks, name = session.name(self._bookmarks), session.text(self.table.name)
        if bookmark and not self._keeps_bookmarks():
            session.execute(_IN_TURN)
            session.execute(
                f"CREATE TABLE IF NOT EXISTS {bookmarks} "
                "(name text PRIMARY KEY, target regclass NOT NULL, bookmark text NOT NULL)"
            )
        if bookmark or self.before.bookmark:
            session.execute(f"DELETE FROM {bookmarks} WHERE name = {name}")
        if bookmark:
            values = f"{name}, {session.oid(self.table)}, {session.text(bookmark)}"
            session.execute(f"INSERT INTO {bookmarks} VALUES ({values})")

    def require_writable(self) -> None:
        if self.session.value("SELECT pg_is_in_recovery()"):
            raise ConnectionCode.DENIED.error(
                "The server is a standby, which cannot be written.",
                fix="Give the sink a connection to the primary.",
            )
        if self.session.value(_HIDES_ROWS.format(table=self.session.oid(self.table))):
            raise ConnectionCode.DENIED.error(
                f"Row-level security may hide rows of `{self.table}`, which a load would double.",
                fix="Give the connection's role BYPASSRLS, or a policy `FOR ALL USING (true)` "
                "and no restrictive one.",
            )

    def lacking(self, *, incremental: bool) -> list[str]:
        """The rights that a load needs and this role does not have."""
        session, schema = self.session, self.session.text(self.schema)
        tests: dict[str, str] = {}
        if self._has_schema():
            for right in ("USAGE", "CREATE"):
                tests[f"{right} on `{self.schema}`"] = f"has_schema_privilege({schema}, '{right}')"
        else:
            tests["CREATE on the database"] = "has_database_privilege(current_database(), 'CREATE')"
        for table in (self.table, self._bookmarks) if incremental else (self.table,):
            for right in ("SELECT", "INSERT", "UPDATE", "DELETE"):
                tests[f"{right} on `{table}`"] = (
                    f"has_table_privilege({session.oid(table)}, '{right}')"
                )
        return [right for right, test in tests.items() if session.value(f"SELECT {test}") is False]

    def _stored(self, column: Column, plan: Plan) -> Column:
        """A domain is never widened: its constraints would go with it."""
        new = super()._stored(column, plan)
        if plan.rebuild or new.name not in self._domains or new.name in self._converted:
            return new
        (old,) = (each for each in self.before.columns if each.name == new.name)
        if widened(old.type, new.type) not in (old.type, None):
            raise LoadCode.SCHEMA_CHANGE.error(
                f"`{new.name}` is of the domain {old.native}, too narrow for {new.native}.",
                fix="Convert it in the source, or give the target's column a wider type.",
            )
        return new

    def _has_schema(self) -> bool:
        named = f"nspname = {self.session.text(self.schema)}"
        return bool(self.session.rows(f"SELECT 1 FROM pg_namespace WHERE {named}"))

    def _has_type(self, column: Column) -> bool:
        if column.native.startswith("record"):
            return False
        return bool(self.session.value(f"SELECT to_regtype({self.session.text(column.native)})"))

    def _keeps_bookmarks(self) -> bool:
        return bool(self.session.value(f"SELECT {self.session.oid(self._bookmarks)}"))


@attrs.frozen
class PostgresSink:
    endpoint: Endpoint[ServerConnection]

    @contextmanager
    def open(self, sink: process.Sink) -> Iterator[PostgresTarget]:
        with connected(self.endpoint, LoadCode.SINK_FAILED, read_only=False) as session:
            target = PostgresTarget(session, sink.table)
            target.require_writable()
            key = f"hashtextextended({session.text(f'dpone {target.table}')}, 0)"
            seconds = self.endpoint.settings.lock_timeout_seconds
            waited_for(
                lambda: session.value(f"SELECT pg_try_advisory_lock({key})"),
                seconds,
                f"`{target.table}`",
            )
            with target.tidy():
                yield target

    def inspect(self, sink: process.Sink) -> TargetState:
        with connected(self.endpoint, LoadCode.SINK_FAILED, read_only=True) as session:
            target = PostgresTarget(session, sink.table)
            target.require_writable()
            if lacking := target.lacking(incremental=sink.strategy.mode != "full_refresh"):
                raise ConnectionCode.DENIED.error(
                    f"A load needs {', '.join(lacking)}.",
                    fix="Grant that to the connection's role.",
                )
            return target.state()
