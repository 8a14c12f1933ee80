"""Reads a table or a query of MySQL or MariaDB.

The driver's compiled code splits rows into undecoded bytes, and Arrow parses them by the column.
"""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress

import attrs
import pyarrow as pa
import pyarrow.compute as pc

from dpone.domain.authoring.process import Table
from dpone.domain.errors import DponeError
from dpone.domain.loads.columns import DataType
from dpone.domain.loads.cursors import Activity
from dpone_adapters.mysql import types
from dpone_adapters.mysql.activity import open_transactions, primary_clock
from dpone_adapters.mysql.session import MySqlSession, connected
from dpone_adapters.mysql.uncommitted import CURSOR_KINDS, UncommittedRows
from dpone_adapters.servers import ServerConnection
from dpone_adapters.sql import reads
from dpone_adapters.streams import read_ahead
from dpone_ports import arrow
from dpone_ports.batches import converted, inexact
from dpone_ports.endpoint import Endpoint
from dpone_ports.source import Read, Rows

_BATCH_ROWS = 8192


@attrs.frozen
class MySqlSource:
    endpoint: Endpoint[ServerConnection]

    @contextmanager
    def read(self, request: Read) -> Iterator[Rows]:
        source = request.source
        with connected(self.endpoint) as session:
            has_cursor = request.moves_cursor and source.options.incremental_column
            now = primary_clock(session) if has_cursor else None
            activity = open_transactions(session, now) if now else None
            origin = reads.relation(source, session)
            table = None if source.query else source.table
            declared = _declared(session, table) if table else _Declared()
            key = _unique_key(session, table, request.key) if table else ()
            everything = reads.everything(origin).select(*map(reads.column, declared.invisible))
            described = {each.name: each for each in session.description(everything)}
            names = reads.wanted(request, declared.in_order(described))
            select = reads.narrowed(origin, names, request, session)
            session.description(select)
            if now and not activity and request.limit is None:  # A sample keeps no cursor.
                awaited = self._awaited_rows(session, request, described, key or request.key)
                activity = Activity(now, undated=awaited)
            schema = pa.schema(
                arrow.field(name, declared.decimals.get(name) or types.leaving(described[name]))
                for name in names
            )
            # In place, because MySQL may copy a derived table and drop its order.
            select.set("expressions", [types.value(described[name]) for name in names])
            size = source.options.batch_size or _BATCH_ROWS
            identity = session.connection.thread_id()
            fetched = _batches(session, session.sql(select), schema, size)
            with closing(read_ahead(fetched, lambda: self._cancel(identity))) as batches:
                yield Rows(
                    schema,
                    batches,
                    narrowed=True,
                    key=key,
                    activity=activity,
                    ordered=table is None,
                )

    def _awaited_rows(
        self,
        session: MySqlSession,
        request: Read,
        described: dict[str, types.Field],
        key: tuple[str, ...],
    ) -> frozenset[str]:
        source = request.source
        cursor = described.get(source.options.incremental_column or "")
        if cursor is None or types.leaving(cursor).kind not in CURSOR_KINDS:
            return frozenset()  # The load refuses such a cursor.
        if source.table and not source.query and _lacks_transactions(session, source.table):
            return frozenset()
        others = [name for name in key if name in described and name != cursor.name]
        origin = reads.relation(source, session)
        select = reads.narrowed(origin, [cursor.name, *others], request, session)
        with connected(self.endpoint) as observer:
            return UncommittedRows(session, select, cursor, others, source.options).awaited(
                observer
            )

    def _cancel(self, identity: int) -> None:
        with suppress(DponeError), connected(self.endpoint) as other:
            other.execute(f"KILL {identity:d}")


@attrs.frozen
class _Declared:
    """What a result does not state about its table. `SELECT *` leaves the `invisible` out."""

    names: tuple[str, ...] = ()
    invisible: tuple[str, ...] = ()
    decimals: dict[str, DataType] = attrs.Factory(dict)

    def in_order(self, names: Iterable[str]) -> list[str]:
        places = {name: place for place, name in enumerate(self.names)}
        return sorted(names, key=lambda name: places.get(name, len(places)))


def _declared(session: MySqlSession, table: Table) -> _Declared:
    listed = session.rows(
        "SELECT column_name, data_type, numeric_precision, numeric_scale, extra "
        f"FROM information_schema.columns WHERE {_about(session, table)} ORDER BY ordinal_position"
    )
    return _Declared(
        names=tuple(name for name, *_ in listed),
        invisible=tuple(name for name, *_, extra in listed if "INVISIBLE" in (extra or "")),
        decimals={
            name: DataType("decimal", int(size), int(scale))
            for name, kind, size, scale, *_ in listed
            if kind == "decimal"
        },
    )


def _unique_key(session: MySqlSession, table: Table, wanted: tuple[str, ...]) -> tuple[str, ...]:
    """A key of the table that lies within `wanted`, or else its first. The primary one is first."""
    indexes: dict[str, list[str | None]] = {}
    for index, column, nullable in session.rows(
        "SELECT index_name, column_name, nullable FROM information_schema.statistics "
        f"WHERE {_about(session, table)} AND non_unique = 0 "
        "ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index"
    ):
        # NULL may repeat in a unique index, and an expression has no column.
        indexes.setdefault(index, []).append(None if nullable else column)
    keys = [tuple(filter(None, parts)) for parts in indexes.values() if all(parts)]
    return min(keys, key=lambda key: not set(key) <= set(wanted), default=())


def _lacks_transactions(session: MySqlSession, table: Table) -> bool:
    """Such a table has no uncommitted rows, and a scan of it would lock its writers out."""
    sql = f"SELECT lower(engine) FROM information_schema.tables WHERE {_about(session, table)}"
    return session.value(sql) in ("myisam", "mrg_myisam", "aria", "memory")


def _about(session: MySqlSession, table: Table) -> str:
    schema = session.text(table.schema) if table.schema else "database()"
    return f"table_schema = {schema} AND table_name = {session.text(table.name)}"


def _batches(
    session: MySqlSession, sql: str, schema: pa.Schema, size: int
) -> Generator[pa.RecordBatch, None, None]:
    for rows in session.undecoded(sql, size):
        cells = pa.array(rows, pa.list_(pa.large_binary(), len(schema)))
        arrays = [_parsed(pc.list_element(cells, n), field) for n, field in enumerate(schema)]
        yield pa.RecordBatch.from_arrays(arrays, schema=schema)


def _vectors(cells: pa.Array) -> pa.Array:
    """Each is a run of floats, four bytes apiece."""
    _, offsets, data = pa.concat_arrays([cells]).buffers()  # A copy starts at offset 0.
    ends = pc.divide(pa.Array.from_buffers(pa.int64(), len(cells) + 1, [None, offsets]), 4)
    floats = pa.Array.from_buffers(pa.float32(), ends[-1].as_py(), [None, data])
    return pa.LargeListArray.from_arrays(ends, floats, mask=cells.is_null())


def _parsed(cells: pa.Array, field: pa.Field) -> pa.Array:
    type_ = field.type
    if pa.types.is_null(type_):
        return pa.nulls(len(cells))
    if pa.types.is_list(type_):
        return _vectors(cells).cast(type_)
    try:
        if pa.types.is_binary(type_):
            return cells.cast(type_)
        if pa.types.is_timestamp(type_):  # The session's zone is UTC.
            return cells.cast(pa.string()).cast(pa.timestamp("us")).view(type_)
        texts = cells.cast(pa.string())
        return converted(texts, field) if pa.types.is_decimal(type_) else texts.cast(type_)
    except pa.ArrowInvalid:
        kind = "a zero date, or another that does not exist" if pa.types.is_temporal(type_) else ""
        raise inexact(field.name, kind or f"a value that {type_} cannot hold exactly") from None
