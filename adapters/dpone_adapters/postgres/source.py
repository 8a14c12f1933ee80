"""Reads a table or a query of PostgreSQL."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial

import attrs
import pyarrow as pa
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import Column, innermost
from dpone.domain.loads.cursors import Activity
from dpone_adapters.postgres import activity, types
from dpone_adapters.postgres.connecting import connected
from dpone_adapters.postgres.passthrough import Passthrough
from dpone_adapters.postgres.session import PostgresSession
from dpone_adapters.servers import ServerConnection
from dpone_adapters.sql import reads
from dpone_ports import arrow
from dpone_ports.endpoint import Endpoint
from dpone_ports.source import Read, Rows

# A table that others inherit from shows their rows, which its keys do not cover.
_TABLE = """
SELECT attname, atttypid, atttypmod, format_type(atttypid, atttypmod), relkind IN ('r', 'p'),
  ARRAY(SELECT CASE WHEN indisprimary THEN 'primary' ELSE indexrelid::text END FROM pg_index
    WHERE indrelid = attrelid AND indisunique AND indisvalid AND indpred IS NULL
    AND indexprs IS NULL AND attnum = ANY((indkey::int2[])[:indnkeyatts - 1])
    AND (relkind = 'p' OR NOT relhassubclass))
FROM pg_attribute JOIN pg_class ON oid = attrelid
WHERE attrelid = {table} AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""


@attrs.frozen
class _Declared:
    """What the catalog says of a table. A role may have the right to only some of its `names`."""

    names: Sequence[str] = ()
    keys: Sequence[tuple[str, ...]] = ()
    primary: tuple[str, ...] = ()
    is_table: bool = False


@attrs.frozen
class PostgresSource:
    endpoint: Endpoint[ServerConnection]

    @contextmanager
    def read(self, request: Read) -> Iterator[Rows]:
        source = request.source
        with connected(self.endpoint, LoadCode.SOURCE_FAILED, read_only=True) as session:
            origin = reads.relation(source, session)
            table = None if source.query else source.table
            declared = _declared(session, table) if table else _Declared()
            names = reads.wanted(request, declared.names or _names(session, origin))
            select = reads.narrowed(origin, names, request, session)
            has_cursor = request.moves_cursor and bool(source.options.incremental_column)
            columns, others = _described(session, select, has_cursor)
            money = any(innermost(column.type) == types.MONEY for column in columns)
            money_scale = session.value(f"SELECT {types.MONEY_SCALE}") if money else 2
            leaving = tuple(
                attrs.evolve(c, type=types.leaving(c.type, request.stated(c.name), money_scale))
                for c in columns
            )
            shortcut = Passthrough(
                session,
                session.sql(select),
                columns,
                binary=all(innermost(column.type).kind != "other" for column in columns),
                may_write=bool(source.options.custom_predicate) or not declared.is_table,
            )
            version = session.connection.info.server_version
            with closing(self._batches(select, leaving, version)) as batches:
                yield Rows(
                    pa.schema(map(_field, leaving)),
                    batches,
                    narrowed=True,
                    key=request.best_key(declared.keys, declared.primary),
                    ordered=table is None,
                    activity=others,
                    shortcut=shortcut,
                )

    def _batches(
        self, select: exp.Select, columns: tuple[Column, ...], version: int
    ) -> Generator[pa.RecordBatch, None, None]:
        from dpone_adapters.postgres.arrow_reader import batches  # A passthrough needs none of it.

        yield from batches(self.endpoint, version, select, columns)


def _field(column: Column) -> pa.Field:
    if column.type.kind == "uuid":
        return pa.field(column.name, pa.uuid())
    return arrow.field(column.name, column.type)


def _declared(session: PostgresSession, table: Table) -> _Declared:
    listed = session.rows(_TABLE.format(table=session.oid(table)))
    keys = defaultdict[str, tuple[str, ...]](tuple)
    for name, type_id, modifier, native, _, indexes in listed:
        session.known_types[type_id, modifier] = native
        for index in indexes:
            keys[index] += (name,)
    names, is_table = [row[0] for row in listed], any(row[4] for row in listed)
    return _Declared(names, list(keys.values()), keys.get("primary", ()), is_table)


def _names(session: PostgresSession, origin: exp.Expr) -> list[str]:
    return [each.name for each in session.run(reads.everything(origin).limit(0)).description or ()]


def _described(
    session: PostgresSession, select: exp.Select, with_activity: bool
) -> tuple[tuple[Column, ...], Activity | None]:
    """To describe the rows locks their tables, and so shows whose transactions matter."""
    nothing, others = session.sql(select.limit(0)), None
    if with_activity:
        ask = partial(session.run_together, nothing, activity.SQL)
        cursor = ask()
        row = cursor.set_result(-1).fetchall()[0]
        others = activity.open_transactions(row, lambda: ask().set_result(-1).fetchall()[0])
        result = cursor.set_result(-2).pgresult
    else:
        result = session.run(nothing).pgresult
    assert result
    natives = zip(select.named_selects, session.type_names(result), strict=True)
    return tuple(Column(name, types.stored(native), native) for name, native in natives), others
