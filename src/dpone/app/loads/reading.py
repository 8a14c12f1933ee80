"""Gives every source the same meaning, however little it does by itself."""

from collections.abc import Iterator
from decimal import Decimal

import attrs
import pyarrow as pa

from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import chosen
from dpone_ports import arrow
from dpone_ports.source import Read, Rows


def as_requested(rows: Rows, request: Read) -> Rows:
    """The rows that `request` asks for, in the Arrow types that sinks receive."""
    options, schema = request.source.options, rows.schema
    if not rows.narrowed:
        if options.custom_predicate:
            raise LoadCode.UNSUPPORTED.error(
                f"The `{request.source.type}` source cannot apply a `custom_predicate`.",
                fix="Remove it, and filter the rows once they are loaded.",
            )
        names = chosen(schema.names, options.columns, options.exclude_columns)
        schema = pa.schema(map(schema.field, names))
    plain = pa.schema(arrow.field(each.name, each.type) for each in arrow.columns_of(schema))

    def conforming(wanted: pa.Schema) -> Rows:
        return attrs.evolve(
            rows,
            schema=wanted,
            batches=_batches(rows, wanted, request),
            narrowed=True,
            key=rows.key if set(rows.key) <= set(wanted.names) else (),
            shortcut=rows.shortcut if rows.narrowed else None,
        )

    return attrs.evolve(conforming(plain), packed=conforming(arrow.packed(plain, like=schema)))


def _batches(rows: Rows, schema: pa.Schema, request: Read) -> Iterator[pa.RecordBatch]:
    # A shortcut never gets here, and is spared the import of Arrow's kernels.
    import pyarrow.compute as pc

    from dpone_ports.batches import conformed

    left, since = request.limit, None if rows.narrowed else request.since
    for given in rows.batches:
        batch = conformed(given.slice(0, left), schema)
        if since is not None:
            cursor = batch.column(request.source.options.incremental_column)
            whole = isinstance(since, Decimal) and pa.types.is_integer(cursor.type)
            recent = pc.greater_equal(cursor, int(since) if whole else since)  # type: ignore[arg-type]
            batch = batch.filter(recent.fill_null(True))
        if batch.num_rows:
            yield batch
        if left is not None and not (left := left - batch.num_rows):
            return
