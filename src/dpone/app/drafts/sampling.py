"""Reads a sample of a table, and sums up each of its columns."""

from decimal import Decimal

import pyarrow as pa
import pyarrow.compute as pc

from dpone.app.loads.reading import as_requested
from dpone.domain.drafts.profile import MOST_VALUES, NUMBERS, Seen
from dpone.domain.loads.columns import Column
from dpone.domain.quality.properties import FORMATS
from dpone_ports.arrow import columns_of
from dpone_ports.source import Read, Source

_MOST_BYTES = 256 * 1024 * 1024
_LONGEST_VALUE = 100


def sample(source: Source, request: Read) -> tuple[int, list[Seen], tuple[str, ...]]:
    """The number of rows that were read, their columns, and the source's key."""
    with source.read(request) as given:
        rows, batches, size = as_requested(given, request), [], 0
        for batch in rows.batches:
            batches.append(batch)
            if (size := size + batch.nbytes) > _MOST_BYTES:
                break
    table = pa.Table.from_batches(batches, rows.schema)
    seen = [_seen(column, table[column.name]) for column in columns_of(rows.schema)]
    return table.num_rows, seen, rows.key


def _seen(column: Column, array: pa.ChunkedArray) -> Seen:
    kind, present = column.type.kind, array.drop_null()
    if not len(present):
        return Seen(column, len(array))
    distinct = pc.unique(present) if kind in ("integer", "text", "uuid") else None
    count, ends = None if distinct is None else len(distinct), None
    if kind in NUMBERS:
        found = pc.min_max(present).as_py()
        least, most = (found[end] for end in ("min", "max"))
        ends = (float(least), float(most)) if isinstance(least, Decimal) else (least, most)
    if distinct is None or kind != "text":
        return Seen(column, array.null_count, count, ends=ends)
    short = pc.max(pc.utf8_length(distinct)).as_py() <= _LONGEST_VALUE
    values = tuple(sorted(distinct.to_pylist())) if short and len(distinct) <= MOST_VALUES else ()
    emails = pc.all(pc.match_substring_regex(distinct, FORMATS["email"])).as_py()
    return Seen(column, array.null_count, count, values, emails=emails)
