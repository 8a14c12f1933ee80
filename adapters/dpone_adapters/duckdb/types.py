"""DuckDB's types. One that is not listed leaves it as text, and a nested one as JSON."""

from typing import Any

from dpone.domain.loads.columns import INTERVAL, TEXT, DataType, innermost, typed_or_text

_TYPES = {
    "BOOLEAN": DataType("boolean"),
    **{
        f"{'' if signed else 'U'}{name}": DataType("integer", bits, signed=signed)
        for name, bits in (("TINYINT", 8), ("SMALLINT", 16), ("INTEGER", 32), ("BIGINT", 64))
        for signed in (True, False)
    },
    "FLOAT": DataType("float", 32),
    "DOUBLE": DataType("float", 64),
    "VARCHAR": TEXT,
    "BLOB": DataType("binary"),
    "UUID": DataType("uuid"),
    "JSON": DataType("json"),
    "DATE": DataType("date"),
    "TIME": DataType("time", scale=6),
    "TIME_NS": DataType("time", scale=9),
    "TIMESTAMP_S": DataType("timestamp"),
    "TIMESTAMP_MS": DataType("timestamp", scale=3),
    "TIMESTAMP": DataType("timestamp", scale=6),
    "TIMESTAMP_NS": DataType("timestamp", scale=9),
    "TIMESTAMP WITH TIME ZONE": DataType("timestamptz", scale=6),
    "INTERVAL": INTERVAL,
}
_NATIVE = {type_: name for name, type_ in _TYPES.items()}
_NESTED = ("struct", "map", "union", "variant")


def stored(native: Any) -> DataType:
    """The type of a `DuckDBPyType`."""
    if native.id == "decimal":
        return DataType("decimal", *(size for _, size in native.children))
    if native.id == "list":
        return DataType("list", item=stored(native.children[0][1]))
    return _TYPES.get(str(native)) or DataType("other", name=str(native))


def leaving(native: Any) -> DataType:
    """The type in which values go to another engine."""
    if native.id in ("hugeint", "uhugeint"):
        return DataType("decimal", 38)
    if native.id in ("list", "array"):
        item = leaving(native.children[0][1])
        return item if item.kind == "json" else DataType("list", item=item)
    if native.id in (*_NESTED, "null"):
        return DataType("null" if native.id == "null" else "json")
    return TEXT if (type_ := stored(native)).kind == "other" else type_


def announced(native: Any, stated: DataType | None) -> DataType:
    """`leaving`, except that the text of an interval is known for what it is."""
    own = stored(native)
    return typed_or_text(own, stated) if innermost(own) == INTERVAL else leaving(native)


def spelt(type_: DataType) -> str | None:
    match type_.kind:
        case "decimal":
            return f"DECIMAL({type_.size},{type_.scale})" if (type_.size or 39) <= 38 else None
        case "list":
            item = spelt(type_.item or TEXT)
            return item and f"{item}[]"
        case "text" | "null":
            return "VARCHAR"
    return _NATIVE.get(type_)
