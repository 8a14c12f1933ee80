"""Describes, creates and fills the tables of a load in PostgreSQL."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import attrs
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.loads.codes import ConnectionCode, LoadCode
from dpone.domain.loads.columns import Column, DataType, innermost, widened
from dpone_adapters.postgres import types
from dpone_adapters.postgres.exactness import PostgresExactness
from dpone_adapters.postgres.faults import translated
from dpone_adapters.postgres.passthrough import Passthrough
from dpone_adapters.postgres.session import FIRST_USER_OID, PostgresSession
from dpone_adapters.sql.tables import Placement, SqlTables
from dpone_ports.source import Rows

# IF NOT EXISTS does not keep two loads that create the same thing from colliding.
IN_TURN = "SELECT pg_advisory_xact_lock(hashtextextended('dpone', 0))"
_LONGEST_NAME = 63
# Only a policy of plain `true` is known to hide no row, now or later.
_HIDES_ROWS = """
SELECT row_security_active({table}) AND NOT coalesce(
  bool_or(polpermissive AND polcmd = '*' AND pg_get_expr(polqual, polrelid) = 'true')
  AND bool_and(polpermissive OR polqual IS NULL OR pg_get_expr(polqual, polrelid) = 'true'),
  false)
FROM pg_policy WHERE polrelid = {table}
  AND EXISTS (SELECT FROM unnest(polroles) role WHERE role = 0 OR pg_has_role(role, 'USAGE'))
"""
# There is a row even if there is no table or schema.
_CATALOG = f"""
SELECT pg_is_in_recovery(), namespace.oid IS NOT NULL, relname, relkind IN ('r', 'p'),
  relrowsecurity, attname, ({types.BASE}), format_type(atttypid, atttypmod),
  atthasdef OR attidentity <> '', attidentity = 'a',
  attcollation IN (SELECT oid FROM pg_collation WHERE NOT collisdeterministic)
FROM (SELECT) one LEFT JOIN pg_namespace namespace ON nspname = {{schema}}
LEFT JOIN pg_class ON relnamespace = namespace.oid AND relkind NOT IN ('i', 'I')
  AND (relname IN ({{names}}) OR strpos(relname, {{marker}}) > 0)
LEFT JOIN pg_attribute ON attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped
ORDER BY relname, attnum
"""
# A query that only reads holds no stronger lock, on anything but the table that it is filling.
_WRITTEN = f"""
SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation'
  AND mode <> 'AccessShareLock' AND relation >= {FIRST_USER_OID} AND relation <> {{table}}
  AND NOT EXISTS (SELECT FROM pg_class
    WHERE oid = relation AND relnamespace = 'pg_toast'::regnamespace)
"""


class PostgresTables(SqlTables[PostgresSession]):
    """The rows of a `frozen` table are visible to every snapshot, however old."""

    exactness = PostgresExactness()

    def __init__(self, session: PostgresSession, target: Table) -> None:
        super().__init__(session, target)
        _require_short(target.name, "the table's name", LoadCode.UNSUPPORTED)
        self.schema = self.names.target.schema or ""
        self.has_schema = False
        self.frozen: set[Table] = set()
        self.identities: set[str] = set()
        self._domains: set[str] = set()
        self._listed: list[Any] = []
        text, names = session.text, self.names
        self._lock = f"hashtextextended({text(f'dpone {names.target}')}, 0)"
        fixed = ", ".join(map(text, names.fixed))
        self._catalog = _CATALOG.format(
            schema=text(self.schema), names=fixed, marker=text(names.marker)
        )

    def resolve(self, table: Table) -> Table:
        return Table(table.name, table.schema or "public")

    def try_lock(self) -> bool:
        """Keep other loads from the target. The catalog is read in the same round trip."""
        cursor = self.session.run_together(
            f"SELECT pg_try_advisory_lock({self._lock})", self._catalog
        )
        self._listed = cursor.set_result(-1).fetchall()
        return bool(cursor.set_result(-2).fetchall()[0][0])

    def unlock(self) -> None:
        self.session.execute(f"SELECT pg_advisory_unlock({self._lock})")

    def list_tables(self) -> Mapping[str, Sequence[Column]]:
        names, listed = self.names, self._listed or self.session.rows(self._catalog)
        is_standby, self.has_schema = listed[0][:2]
        if is_standby:
            raise ConnectionCode.DENIED.error(
                "The server is a standby, which cannot be written.",
                fix="Give the sink a connection to the primary.",
            )
        found, secured = defaultdict[str, list[Column]](list), set[str]()
        for _, _, table, is_table, has_policies, name, base, native, *traits in listed:
            automatic, always, is_collated = traits
            if table and not is_table:
                raise LoadCode.UNSUPPORTED.error(
                    f"`{names.sibling(table)}` is no table.", fix="Load into a table."
                )
            if name:
                found[table].append(Column(name, types.stored(base), native, automatic))
            secured |= {table} if has_policies else set()
            if table == names.target.name:
                self._domains |= {name} if base != native else set()
                self.identities |= {name} if always else set()
                self.is_collated |= bool(is_collated)
        for table in sorted(secured):
            self._require_no_hidden_rows(names.sibling(table))
        return found

    def native(self, type_: DataType) -> str | None:
        return types.spelt(type_)

    def type_of(self, native: str) -> DataType:
        return types.stored(native)

    def nearest(self, type_: DataType) -> DataType:
        timed = type_.kind in ("time", "timestamp", "timestamptz")
        return attrs.evolve(type_, scale=6) if timed else type_

    def shortcut_columns(
        self, rows: Rows, stated: Mapping[str, DataType]
    ) -> Sequence[Column] | None:
        if not isinstance(rows.shortcut, Passthrough):
            return None
        return [
            column
            if rows.shortcut.binary or self._has_type(column)
            else Column(column.name, types.without_own_type(column.type, stated.get(column.name)))
            for column in rows.shortcut.columns
        ]

    def require_storable(self, column: Column, old: Column | None) -> None:
        """A domain is never widened: its constraints would go with it."""
        _require_short(column.name, f"the name `{column.name}`", LoadCode.COLUMN_INVALID)
        if (
            old
            and old.name in self._domains
            and widened(old.type, column.type) not in (old.type, None)
        ):
            raise LoadCode.SCHEMA_CHANGE.error(
                f"`{old.name}` is of the domain {old.native}, too narrow for {column.native}.",
                fix="Convert it in the source, or give the target's column a wider type.",
            )

    def load(
        self,
        table: Table,
        columns: Sequence[Column],
        placement: Placement,
        rows: Rows,
        advanced: Callable[[int], None],
    ) -> int:
        source = rows.shortcut
        if not (isinstance(source, Passthrough) and source.can_run_in(self.session)):
            return super().load(table, columns, placement, rows, advanced)
        count = self._load_in_place(table, columns, placement, source)
        advanced(count)
        return count

    def create(self, table: Table, columns: Sequence[Column], placement: Placement) -> None:
        self.session.defer(f"{self._creation(table, placement)} ({self.definitions(columns)})")

    def create_as(
        self, table: Table, columns: Sequence[Column], placement: Placement, select: exp.Query
    ) -> int:
        query = self.cast_by_position(columns, select)
        return self.session.changed(f"{self._creation(table, placement)} AS {query}")

    def fill(
        self, table: Table, columns: Sequence[Column], rows: Rows, advanced: Callable[[int], None]
    ) -> int:
        if isinstance(rows.shortcut, Passthrough):
            form, chunks = rows.shortcut.format, rows.shortcut.chunks()
        else:
            from dpone_adapters.postgres.arrow_writer import as_csv

            form, chunks = "csv", ((as_csv(batch), batch.num_rows) for batch in rows.batches)
        session = self.session
        session.flush()
        statement = f"COPY {session.name(table)} FROM STDIN (FORMAT {form}, FREEZE)".encode()
        with session.step():
            cursor = session.connection.cursor()
            with cursor.copy(statement) as copy:
                for data, count in chunks:
                    copy.write(data)
                    advanced(count)
        self.frozen.add(table)
        return cursor.rowcount

    def drop(self, tables: Sequence[Table]) -> None:
        self.session.defer(f"DROP TABLE IF EXISTS {', '.join(map(self.session.name, tables))}")

    def _load_in_place(
        self, table: Table, columns: Sequence[Column], placement: Placement, source: Passthrough
    ) -> int:
        """The source's query runs in this session, so the rows never leave the server."""
        session, name = self.session, self.session.name
        values = []
        for column in columns:
            # The table must not inherit a domain or a collation, which it would not get by COPY.
            collation = ' COLLATE "default"' if innermost(column.type).kind == "text" else ""
            own = name(column.name)
            values.append(f"CAST({own} AS {column.native}){collation} AS {own}")
        select = f'SELECT {", ".join(values)} FROM ({source.sql}) AS "given"'
        statement = f"{self._creation(table, placement)} AS {select}"
        with translated(LoadCode.SOURCE_FAILED, reading=True):
            count = session.send(statement).set_result(-1).rowcount
        written = (
            session.value(_WRITTEN.format(table=session.oid(table))) if source.may_write else 0
        )
        if written:
            raise LoadCode.SOURCE_FAILED.error(
                "The source's SQL writes to the database, and a source may only read.",
                fix="Remove the function that writes. Its writes were rolled back.",
            )
        # Until then the source's tables stay locked, and another load could not replace them.
        session.commit()
        return count

    def _creation(self, table: Table, placement: Placement) -> str:
        """Only a table that may be published needs to survive a crash."""
        session = self.session
        if not self.has_schema:
            session.execute(f"{IN_TURN}; CREATE SCHEMA IF NOT EXISTS {session.name(self.schema)}")
            self.has_schema = True
        session.begin()
        return f"CREATE {'' if placement.durable else 'UNLOGGED '}TABLE {session.name(table)}"

    def _has_type(self, column: Column) -> bool:
        if (column.type.item or column.type).kind != "other":
            return True
        if column.native.startswith("record"):
            return False
        return bool(self.session.value(f"SELECT to_regtype({self.session.text(column.native)})"))

    def _require_no_hidden_rows(self, table: Table) -> None:
        if self.session.value(_HIDES_ROWS.format(table=self.session.oid(table))):
            raise ConnectionCode.DENIED.error(
                f"Row-level security may hide rows of `{table}`, which a load would double.",
                fix="Give the connection's role BYPASSRLS, or a policy `FOR ALL USING (true)` "
                "and no restrictive one.",
            )


def _require_short(name: str, what: str, code: LoadCode) -> None:
    if len(name.encode()) > _LONGEST_NAME:
        raise code.error(f"PostgreSQL would cut {what} short.", fix="Use up to 63 bytes.")
