"""Reads a table, a view or a query."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Any

import attrs
import pyarrow as pa
from sqlglot import exp

from dpone_adapters.kit.sql import call, reads, streams
from dpone_ports.adapter import TEXT, Column, DataType, Read, Rows, Table, arrow, batches
from dpone_ports.plugin import Endpoint
from dpone_sqlite import SqliteConnection, types
from dpone_sqlite.session import SqliteSession, connected

_VIEW = Table("_dpone_source", "temp")
_BY_VALUES = {"integer": types.INTEGER, "real": types.REAL, "blob": DataType("binary")}


@attrs.frozen
class SqliteSource:
    endpoint: Endpoint[SqliteConnection]

    @contextmanager
    def read(self, request: Read) -> Iterator[Rows]:
        with connected(self.endpoint, write=False) as session:
            # Only a view tells the declared types of a query's columns.
            everything = reads.everything(reads.relation(request.source, session))
            session.execute(f"CREATE VIEW {session.name(_VIEW)} AS {session.sql(everything)}")
            session.execute("BEGIN DEFERRED")
            present = {column.name: column for column in session.columns(_VIEW)}
            names = reads.wanted(request, list(present))
            columns = [typed(session, _VIEW, present[name]) for name in names]
            schema = pa.schema(arrow.field(column.name, column.type) for column in columns)
            select = _narrowed(session, columns, request)

            def stream() -> Iterator[pa.RecordBatch]:
                size = request.source.options.batch_size or streams.BATCH_ROWS
                with session.translated():
                    cursor = session.connection.execute(session.sql(select))
                    while rows := cursor.fetchmany(size):
                        arrays = map(_array, zip(*rows, strict=True), columns, schema)
                        yield pa.record_batch(list(arrays), schema=schema)

            yield Rows(schema, stream(), narrowed=True)


def typed(session: SqliteSession, table: Table, column: Column) -> Column:
    """A column that declares no type, as one that a query computes, is judged by its values."""
    if column.type.kind != "other":
        return column
    select = exp.select(call("typeof", reads.column(column.name))).distinct()
    seen = {kind for (kind,) in session.rows(select.from_(session.table(table)))} - {"null"}
    if seen == {"integer", "real"}:
        seen = {"real"}
    type_ = _BY_VALUES.get(seen.pop(), TEXT) if seen else DataType("null")
    return attrs.evolve(column, type=type_)


def _narrowed(session: SqliteSession, columns: Sequence[Column], request: Read) -> exp.Select:
    names = [column.name for column in columns]
    unbounded = attrs.evolve(request, since=None, until=None)  # dpone applies `until` itself.
    select = reads.narrowed(session.table(_VIEW), names, unbounded, session)
    if request.since is None:
        return select
    cursor = columns[names.index(request.source.options.incremental_column or "")]
    value, since = reads.column(cursor.name), request.since
    recent: exp.Expr = value >= session.literal(since)
    if isinstance(since, date):
        # Other programs write a `T` or an offset, and such text does not sort as its time does.
        # Its day is within two of the true one, and that much an index can find.
        day = date.fromordinal(max(since.toordinal() - 2, 1))
        exact = reads.cast(value, cursor.native) >= session.literal(since)
        recent = exp.and_(value >= session.literal(day), exact)
    return select.where(exp.or_(recent, value.is_(exp.null())))


def _array(values: Sequence[Any], column: Column, field: pa.Field) -> pa.Array:
    """SQLite lets any column hold any value. One that is not of the column's type fails."""
    read = types.READERS.get(column.type.kind)
    try:
        if read:
            values = [None if value is None else read(value) for value in values]
        return pa.array(values, field.type)
    except (ValueError, TypeError, ArithmeticError):
        raise batches.inexact(column.name, f"a value that is no {field.type}") from None
