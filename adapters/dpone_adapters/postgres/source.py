"""Reads a table or a query of PostgreSQL."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager

import attrs
import pyarrow as pa
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import Column
from dpone_adapters.postgres import activity, types
from dpone_adapters.postgres.connecting import beginning, connected, conninfo
from dpone_adapters.postgres.passthrough import Passthrough
from dpone_adapters.postgres.session import PostgresSession
from dpone_adapters.servers import ServerConnection
from dpone_adapters.sql import reads
from dpone_ports import arrow
from dpone_ports.endpoint import Endpoint
from dpone_ports.source import Read, Rows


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
            columns, built_in, money_scale = _described(session, select)
            leaving = tuple(
                attrs.evolve(c, type=types.leaving(c.type, request.stated(c.name), money_scale))
                for c in columns
            )
            key = _primary_key(session, table) if table else ()
            others = None
            if source.options.incremental_column:
                others = activity.open_transactions(session, session.rows(activity.SQL)[0])
            # Its locks would make a change of the table wait for us, and our reader for that.
            session.execute("COMMIT")
            version = session.connection.info.server_version
            with closing(self._batches(select, leaving, version)) as batches:
                yield Rows(
                    pa.schema(map(_field, leaving)),
                    batches,
                    narrowed=True,
                    key=key,
                    ordered=table is None,
                    activity=others,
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
    return arrow.field(column.name, column.type)


def _names(session: PostgresSession, origin: exp.Expr, table: Table | None) -> list[str]:
    if table:  # A role may have the right to only some of its columns.
        listed = session.rows(
            f"SELECT attname FROM pg_attribute WHERE attrelid = {session.oid(table)} "
            "AND attnum > 0 AND NOT attisdropped ORDER BY attnum"
        )
        if listed:
            return [name for (name,) in listed]
    return [each.name for each in session.run(reads.everything(origin).limit(0)).description or ()]


def _described(
    session: PostgresSession, select: exp.Select
) -> tuple[tuple[Column, ...], bool, int]:
    result = session.run(select.limit(0)).pgresult
    assert result
    fields = [(result.ftype(index), result.fmod(index)) for index in range(result.nfields)]
    spelt = ", ".join(f"format_type{field}" for field in fields)
    ((money_scale, *natives),) = session.rows(f"SELECT {types.MONEY_SCALE}, {spelt}")
    columns = tuple(
        Column(name, types.stored(native), native)
        for name, native in zip(select.named_selects, natives, strict=True)
    )
    return columns, all((c.type.item or c.type).kind != "other" for c in columns), money_scale


def _primary_key(session: PostgresSession, table: Table) -> tuple[str, ...]:
    # A table that others inherit from shows their rows, which its key does not cover.
    listed = session.rows(
        "SELECT attname FROM pg_constraint JOIN pg_class ON pg_class.oid = conrelid "
        "JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY(conkey) "
        f"WHERE conrelid = {session.oid(table)} AND contype = 'p' "
        "AND (relkind = 'p' OR NOT relhassubclass) ORDER BY attnum"
    )
    return tuple(name for (name,) in listed)
