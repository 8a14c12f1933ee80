"""Reads a table or a query of PostgreSQL."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager

import attrs
import pyarrow as pa
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import Column
from dpone.domain.loads.cursors import Activity
from dpone_adapters.postgres import types
from dpone_adapters.postgres.connecting import READER, beginning, connected, conninfo
from dpone_adapters.postgres.passthrough import Passthrough
from dpone_adapters.postgres.session import PostgresSession
from dpone_adapters.servers import ServerConnection
from dpone_adapters.sql import reads
from dpone_ports import arrow
from dpone_ports.endpoint import Endpoint
from dpone_ports.source import Read, Rows

_FIRST_USER_OID = 16_384
# Describing the source has locked the tables behind it, so our own locks say which they are. A
# prepared transaction has lost its start, and counts as older than any. Those who write what
# a foreign table or a materialized view will show cannot be found.
_ACTIVITY = f"""
SELECT pg_has_role('pg_read_all_stats', 'USAGE') AND NOT pg_is_in_recovery()
    AND NOT EXISTS (SELECT FROM pg_locks JOIN pg_class ON oid = relation
      WHERE pid = pg_backend_pid() AND relkind IN ('f', 'm')),
  clock_timestamp(),
  min(xact_start),
  least(
    min(xact_start) FILTER (WHERE pid IN (
      SELECT theirs.pid FROM pg_locks theirs JOIN pg_locks ours USING (database, relation)
      WHERE ours.pid = pg_backend_pid() AND relation >= {_FIRST_USER_OID}
        AND theirs.mode = 'RowExclusiveLock')),
    (SELECT min(timestamptz 'epoch') FROM pg_prepared_xacts WHERE database = current_database()))
FROM pg_stat_activity
WHERE datname = current_database() AND application_name <> '{READER}'
  AND backend_type <> 'autovacuum worker'
"""


@attrs.frozen
class PostgresSource:
    endpoint: Endpoint[ServerConnection]

    @contextmanager
    def read(self, request: Read) -> Iterator[Rows]:
        source = request.source
        with connected(self.endpoint, LoadCode.SOURCE_FAILED, read_only=True) as session:
            session.execute("BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY")
            origin = reads.relation(source, session)
            table = None if source.query else source.table
            names = reads.wanted(request, _names(session, origin, table))
            select = reads.narrowed(origin, names, request, session)
            columns, built_in = _described(session, select)
            key = _primary_key(session, table) if table else ()
            activity = _activity(session) if source.options.incremental_column else None
            # Its locks would make a change of the table wait for us, and our reader for that.
            session.execute("COMMIT")
            version = session.connection.info.server_version
            with closing(self._batches(select, columns, version)) as batches:
                yield Rows(
                    pa.schema(map(_field, columns)),
                    batches,
                    narrowed=True,
                    key=key,
                    ordered=table is None,
                    activity=activity,
                    shortcut=Passthrough(session, session.sql(select), columns, built_in),
                )

    def _batches(
        self, select: exp.Select, columns: tuple[Column, ...], version: int
    ) -> Generator[pa.RecordBatch, None, None]:
        from dpone_adapters.postgres.arrow_reader import batches  # A passthrough needs none of it.

        begin = beginning(self.endpoint, version, read_only=True)
        yield from batches(conninfo(self.endpoint, read_only=True), begin, select, columns)


def _field(column: Column) -> pa.Field:
    if column.type.kind == "uuid":
        return pa.field(column.name, pa.uuid())
    return arrow.field(column.name, types.leaving(column.type))


def _names(session: PostgresSession, origin: exp.Expr, table: Table | None) -> list[str]:
    if table:  # A role may have the right to only some of its columns.
        listed = session.rows(
            f"SELECT attname FROM pg_attribute WHERE attrelid = {session.oid(table)} "
            "AND attnum > 0 AND NOT attisdropped ORDER BY attnum"
        )
        if listed:
            return [name for (name,) in listed]
    return [each.name for each in session.run(reads.everything(origin).limit(0)).description or ()]


def _described(session: PostgresSession, select: exp.Select) -> tuple[tuple[Column, ...], bool]:
    result = session.run(select.limit(0)).pgresult
    assert result
    fields = [(result.ftype(index), result.fmod(index)) for index in range(result.nfields)]
    (natives,) = session.rows(f"SELECT {', '.join(f'format_type{field}' for field in fields)}")
    columns = tuple(
        Column(name, types.stored(native), native)
        for name, native in zip(select.named_selects, natives, strict=True)
    )
    return columns, all((c.type.item or c.type).kind != "other" for c in columns)


def _primary_key(session: PostgresSession, table: Table) -> tuple[str, ...]:
    # A table that others inherit from shows their rows, which its key does not cover.
    listed = session.rows(
        "SELECT attname FROM pg_constraint JOIN pg_class ON pg_class.oid = conrelid "
        "JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY(conkey) "
        f"WHERE conrelid = {session.oid(table)} AND contype = 'p' "
        "AND (relkind = 'p' OR NOT relhassubclass) ORDER BY attnum"
    )
    return tuple(name for (name,) in listed)


def _activity(session: PostgresSession) -> Activity | None:
    ((visible, *moments),) = session.rows(_ACTIVITY)
    return Activity(*moments) if visible else None
