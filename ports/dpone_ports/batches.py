"""Converts Arrow batches without changing a value, or fails and names the column."""

import binascii
from itertools import pairwise

import pyarrow as pa
import pyarrow.compute as pc

from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import LoadCode

# The years 1 to 9999 in days from 1970. Drivers hand `infinity` over as a number beyond them.
YEARS = (-719_162, 2_932_897)
_PER_DAY = {"us": 86_400 * 10**6, "ns": 86_400 * 10**9}


def inexact(column: str, cause: str) -> DponeError:
    return LoadCode.VALUE_INEXACT.error(
        f"`{column}` holds {cause}.",
        fix="Round, cast or replace it in a query, or list it under `exclude_columns`.",
        column=column,
    )


def conformed(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """The columns of `batch` that `schema` names, in its types."""
    arrays = [converted(batch.column(field.name), field) for field in schema]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


def within(array: pa.Array, days: tuple[int, int]) -> bool:
    """Whether every date or timestamp is from the first of `days` and before the second."""
    while pa.types.is_list(array.type):
        array = array.flatten()
    is_date = pa.types.is_date32(array.type)
    if not (is_date or pa.types.is_timestamp(array.type)) or array.null_count == len(array):
        return True
    bounds = pc.min_max(array.view(pa.int32() if is_date else pa.int64())).as_py()
    per_day = 1 if is_date else _PER_DAY[array.type.unit]
    return bool(days[0] * per_day <= bounds["min"] and bounds["max"] < days[1] * per_day)


def hexadecimal(array: pa.Array) -> pa.Array:
    """Binary values as text, two digits to a byte."""
    array = pa.concat_arrays([array.cast(pa.large_binary())])  # A copy starts at offset 0.
    validity, offsets, data = array.buffers()
    ends = pa.Array.from_buffers(pa.int64(), len(array) + 1, [None, offsets])
    buffers = [validity, pc.add(ends, ends).buffers()[1], pa.py_buffer(binascii.hexlify(data))]
    return pa.Array.from_buffers(pa.large_string(), len(array), buffers).cast(pa.string())


def converted(array: pa.Array, field: pa.Field) -> pa.Array:
    if isinstance(array.type, pa.UuidType):
        if array.type == field.type:
            return array
        digits = hexadecimal(array.storage)
        parts = (
            pc.utf8_slice_codeunits(digits, *ends) for ends in pairwise((0, 8, 12, 16, 20, 32))
        )
        return pc.binary_join_element_wise(*parts, "-")
    if isinstance(array, pa.ExtensionArray):
        array = array.storage
    if pa.types.is_decimal(_leaf_type(field.type)) and pa.types.is_string(_leaf_type(array.type)):
        array = _fitting_digits(array, field)
    try:
        array = array if array.type == field.type else array.cast(field.type)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        # Arrow's own message quotes the value, which may be sensitive.
        raise inexact(field.name, f"a value that {field.type} cannot hold exactly") from None
    if not within(array, YEARS):
        raise inexact(field.name, "an infinite date, or one outside the years 1 to 9999")
    return array


def _leaf_type(type_: pa.DataType) -> pa.DataType:
    return _leaf_type(type_.value_type) if pa.types.is_list(type_) else type_


def _fitting_digits(array: pa.Array, field: pa.Field) -> pa.Array:
    """Arrow's own parser overflows silently on a number that is far too long."""
    if pa.types.is_list(array.type):
        array = pa.concat_arrays([array])
        items = _fitting_digits(array.values, field)
        return pa.ListArray.from_arrays(array.offsets, items, mask=array.is_null())
    decimal = _leaf_type(field.type)
    if (pc.max(pc.binary_length(array)).as_py() or 0) + decimal.scale <= 38:
        return array
    whole, scale = decimal.precision - decimal.scale, decimal.scale
    array = pc.replace_substring_regex(array, rf"(\.\d{{{scale}}})0+$", r"\1")
    if pc.match_substring_regex(array, rf"^-?0*\d{{0,{whole}}}(\.\d{{0,{scale}}})?$").false_count:
        raise inexact(field.name, f"a value that {decimal} cannot hold exactly")
    return array
