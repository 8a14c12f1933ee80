"""How the domain's types travel in Arrow.

A UUID, a JSON value or an interval travels as its text, in a field that `field` has marked. Arrow's
own extension types for the first two are accepted as well.
"""

import pyarrow as pa

from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import INTERVAL, TEXT, Column, DataType

_MARK = b"dpone.type"
_UNITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_MARKED = {b"uuid": DataType("uuid"), b"json": DataType("json"), b"interval": INTERVAL}
_PLAIN = {
    pa.null(): DataType("null"),
    pa.bool_(): DataType("boolean"),
    pa.date32(): DataType("date"),
    pa.string(): TEXT,
    pa.binary(): DataType("binary"),
    pa.float32(): DataType("float", 32),
    pa.float64(): DataType("float", 64),
}
_ARROW = {type_: arrow for arrow, type_ in _PLAIN.items()}
_ALSO = {
    pa.date64(): DataType("date"),
    pa.large_string(): TEXT,
    pa.string_view(): TEXT,
    pa.large_binary(): DataType("binary"),
    pa.binary_view(): DataType("binary"),
    pa.float16(): DataType("float", 32),
}


def field(name: str, type_: DataType) -> pa.Field:
    """The one Arrow field in which sinks receive this type."""
    unit = "ns" if type_.scale > 6 else "us"
    match type_.kind:
        case "uuid" | "json":
            return pa.field(name, pa.string(), metadata={_MARK: type_.kind})
        case "other" if type_ == INTERVAL:
            # Arrow's own interval counts nanoseconds, and so overflows at 292 years of them.
            return pa.field(name, pa.string(), metadata={_MARK: type_.name})
        case "text" | "other":
            arrow = pa.string()
        case "integer":
            arrow = pa.type_for_alias(f"{'' if type_.signed else 'u'}int{type_.size}")
        case "decimal" if type_.size is None:
            arrow = pa.decimal128(38, 18)
        case "decimal":
            wide = (type_.size or 0) > 38
            arrow = (pa.decimal256 if wide else pa.decimal128)(type_.size, type_.scale)
        case "time":
            arrow = pa.time64(unit)
        case "timestamp" | "timestamptz":
            arrow = pa.timestamp(unit, "UTC" if type_.kind == "timestamptz" else None)
        case "list":
            arrow = pa.list_(field("item", type_.item or TEXT))
        case _:
            arrow = _ARROW[type_]
    return pa.field(name, arrow)


def packed(schema: pa.Schema, *, like: pa.Schema) -> pa.Schema:
    """`schema` with a UUID as 16 bytes wherever `like` has it so."""
    pairs = zip(schema, like, strict=True)
    return pa.schema(
        pa.field(own.name, other.type) if isinstance(other.type, pa.UuidType) else own
        for own, other in pairs
    )


def columns_of(schema: pa.Schema) -> list[Column]:
    return [Column(each.name, _type_of(each, each.name), str(each.type)) for each in schema]


def _type_of(described: pa.Field, column: str) -> DataType:
    arrow, types = described.type, pa.types
    if isinstance(arrow, pa.BaseExtensionType):
        known = _MARKED.get(arrow.extension_name.removeprefix("arrow.").encode())
        return known or _type_of(described.with_type(arrow.storage_type), column)
    marked = _MARKED.get((described.metadata or {}).get(_MARK, b""))
    if known := marked or _PLAIN.get(arrow) or _ALSO.get(arrow):
        return known
    if types.is_integer(arrow):
        return DataType("integer", arrow.bit_width, signed=types.is_signed_integer(arrow))
    if types.is_decimal(arrow) and 0 <= arrow.scale <= arrow.precision:
        return DataType("decimal", arrow.precision, arrow.scale)
    if types.is_timestamp(arrow) or types.is_time(arrow):
        scale = max(_UNITS[arrow.unit], 6)
        if types.is_time(arrow):
            return DataType("time", scale=scale)
        return DataType("timestamptz" if arrow.tz else "timestamp", scale=scale)
    if types.is_fixed_size_binary(arrow):
        return DataType("binary")
    if types.is_dictionary(arrow):
        return _type_of(described.with_type(arrow.value_type), column)
    if types.is_list(arrow) or types.is_large_list(arrow) or types.is_fixed_size_list(arrow):
        return DataType("list", item=_type_of(arrow.value_field, column))
    raise LoadCode.COLUMN_INVALID.error(
        f"`{column}` is of the Arrow type {arrow}, which cannot be loaded.",
        fix="Have the source give it as text or JSON, or list it under `exclude_columns`.",
    )
