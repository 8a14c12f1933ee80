"""PostgreSQL's types. One that is not listed leaves it as its text."""

import re

import attrs

from dpone.domain.loads.columns import INTERVAL, TEXT, DataType, innermost, typed_or_text

_TYPES = {
    "boolean": DataType("boolean"),
    "smallint": DataType("integer", 16),
    "integer": DataType("integer", 32),
    "bigint": DataType("integer", 64),
    "real": DataType("float", 32),
    "double precision": DataType("float", 64),
    "numeric": DataType("decimal"),
    "character varying": TEXT,
    "character": TEXT,
    "bpchar": TEXT,
    "text": TEXT,
    "bytea": DataType("binary"),
    "uuid": DataType("uuid"),
    "json": DataType("json"),
    "jsonb": DataType("json"),
    "date": DataType("date"),
    "time without time zone": DataType("time", scale=6),
    "timestamp without time zone": DataType("timestamp", scale=6),
    "timestamp with time zone": DataType("timestamptz", scale=6),
    "interval": INTERVAL,
}
MONEY = DataType("other", name="money")
# How many digits `money` has after the point depends on the database's `lc_monetary`.
MONEY_SCALE = "scale(0::money::numeric)"
_NATIVE = {type_: name for name, type_ in _TYPES.items()}  # The last name of each type wins.
# In a query of pg_attribute, the column's type beneath any domains.
BASE = """
WITH RECURSIVE under(type, modifier, depth) AS (
  SELECT atttypid, atttypmod, 0
  UNION ALL SELECT typbasetype, typtypmod, depth + 1 FROM under JOIN pg_type ON pg_type.oid = type
  WHERE typtype = 'd')
SELECT format_type(type, modifier) FROM under ORDER BY depth DESC LIMIT 1
"""
_MODIFIER = re.compile(r"\((\d+)(?:,(-?\d+))?\)")


def stored(native: str) -> DataType:
    """The type that `format_type` spells so."""
    if native.endswith("[]"):
        return DataType("list", item=stored(native.removesuffix("[]")))
    known, modifier = _TYPES.get(_MODIFIER.sub("", native)), _MODIFIER.search(native)
    if known is None or (known == INTERVAL and modifier):
        return DataType("other", name=native)
    if modifier is None:
        return known
    first, scale = int(modifier[1]), int(modifier[2] or 0)
    if known.kind == "decimal":
        return DataType("decimal", max(first, scale) - min(scale, 0), max(scale, 0))
    return DataType("text", first) if known.kind == "text" else attrs.evolve(known, scale=first)


def leaving(type_: DataType, stated: DataType | None, money_scale: int) -> DataType:
    """The type in which values go to another engine, whose column may have a `stated` type."""
    item = innermost(type_)
    if item.kind == "decimal" and (item.size or 0) > 76:
        item = DataType("decimal")
    elif item == MONEY:
        item = DataType("decimal", 19, money_scale)
    elif item.kind == "other":
        item = INTERVAL if re.match(r"interval( |\(|$)", item.name) else TEXT
    whole = DataType("list", item=item) if type_.item else item
    return typed_or_text(whole, stated) if innermost(type_).kind == "other" else whole


def without_own_type(type_: DataType, stated: DataType | None) -> DataType:
    """What a column becomes in another PostgreSQL that lacks its type, such as an enum."""
    is_array = type_.item and (stated is None or stated.item)
    return DataType("list", item=TEXT) if is_array else TEXT


def spelt(type_: DataType) -> str | None:
    match type_.kind:
        case "integer":
            bits = max((type_.size or 64) * (1 if type_.signed else 2), 16)
            return _NATIVE.get(DataType("integer", bits), "numeric(20,0)")
        case "decimal" if type_.size:
            return f"numeric({type_.size},{type_.scale})"
        case "text" if type_.size:
            return f"character varying({type_.size})"
        case "list" if type_.item and not type_.item.item:
            item = spelt(type_.item)
            return item and f"{item}[]"
        case "time" | "timestamp" | "timestamptz" if type_.scale < 6:
            return _NATIVE[attrs.evolve(type_, scale=6)]
        case "null":
            return "text"
    return _NATIVE.get(type_)
