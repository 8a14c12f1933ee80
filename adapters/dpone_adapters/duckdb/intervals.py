"""Respells intervals for DuckDB, which does not parse ISO 8601."""

from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from dpone.domain.loads.columns import INTERVAL, Column, innermost
from dpone_ports.batches import inexact

# DuckDB's own spelling has no capital letter, so these leave it as it is.
_WORDS = {
    "Y": " years ",
    "M": " months ",
    "D": " days ",
    "H": " hours ",
    "S": " seconds",
    "P": "",
    "T": "",
}


def with_parsable_intervals(
    batches: Iterable[pa.RecordBatch], staged: Sequence[Column]
) -> Iterator[pa.RecordBatch]:
    """`batches`, with text that DuckDB casts exactly in each column that is staged as INTERVAL."""
    places = [place for place, column in enumerate(staged) if innermost(column.type) == INTERVAL]
    for batch in batches:
        for place in places:
            field = batch.schema.field(place)
            batch = batch.set_column(place, field, _respelt(batch.column(place), field.name))
        yield batch


def _respelt(array: pa.Array, column: str) -> pa.Array:
    if pa.types.is_list(array.type):
        array = pa.concat_arrays([array])  # A copy starts at offset 0.
        items = _respelt(array.values, column)
        return pa.ListArray.from_arrays(array.offsets, items, array.type, mask=array.is_null())
    if pc.ends_with(array, "infinity").true_count:
        raise inexact(column, "an infinite interval, which DuckDB cannot")
    array = pc.replace_substring_regex(array, "(T.*)M", r"\1 minutes ")
    for letter, word in _WORDS.items():
        array = pc.replace_substring(array, letter, word)
    return array
