"""Gives every source the same meaning, however little it does by itself."""

import math
from collections.abc import Iterator, Sequence
from decimal import Decimal

import attrs
import pyarrow as pa

from dpone.domain.loads import cursors
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import ORIGIN, Column, chosen, require_columns
from dpone.domain.loads.cursors import Value
from dpone.domain.loads.job import Job
from dpone.domain.loads.plan import WritePlan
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
        origin = [ORIGIN] if request.incremental and ORIGIN in schema.names else []
        given = [name for name in schema.names if name not in origin]
        names = chosen(given, options.columns, options.exclude_columns)
        schema = pa.schema(map(schema.field, (*names, *origin)))
    if not request.incremental and ORIGIN in schema.names:
        raise LoadCode.COLUMN_INVALID.error(
            f"The name `{ORIGIN}` is reserved.", fix="Rename that column, or exclude it."
        )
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


def require_named_columns(job: Job, plan: WritePlan, columns: Sequence[Column]) -> None:
    by_name = {column.name: column for column in columns}
    cursor = job.cursor if plan.checkpoint else None
    require_columns([cursor] if cursor else [], list(by_name), "incremental_column")
    require_columns(plan.key, list(by_name), "unique_key")
    if cursor:
        cursors.require_fit(by_name[cursor], job.process.source.options)


def _batches(rows: Rows, schema: pa.Schema, request: Read) -> Iterator[pa.RecordBatch]:
    # A shortcut never gets here, and is spared the import of Arrow's kernels.
    import pyarrow.compute as pc

    from dpone_ports.batches import conformed

    left, since = request.limit, None if rows.narrowed else request.since
    column, until = request.source.options.incremental_column, request.until
    for given in rows.batches:
        batch = conformed(given.slice(0, left), schema)
        if since is not None:
            cursor = batch.column(column)
            batch = batch.filter(pc.greater_equal(cursor, _bound(since, cursor)).fill_null(True))
        if until is not None:  # Even if they are `narrowed`: older sources do not know of it.
            cursor = batch.column(column)
            batch = batch.filter(pc.less(cursor, _bound(until, cursor)))
        if batch.num_rows:
            yield batch
        if left is not None and not (left := left - batch.num_rows):
            return


def _bound(value: Value, cursor: pa.Array) -> object:
    whole = isinstance(value, Decimal) and pa.types.is_integer(cursor.type)
    return math.ceil(value) if whole else value  # type: ignore[arg-type]
