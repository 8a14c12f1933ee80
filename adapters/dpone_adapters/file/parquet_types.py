"""The one type that holds a column's values from several Parquet files exactly."""

import duckdb
from duckdb.sqltypes import TIMESTAMP, TIMESTAMP_TZ, DuckDBPyType

from dpone.domain.loads.columns import DataType, folded, innermost, widened
from dpone_adapters.duckdb import types

_ZONED_NS = "TIMESTAMPTZ_NS"


def _members(type_: DuckDBPyType) -> dict[str, DuckDBPyType]:
    if type_.id not in ("list", "struct", "map"):
        return {}
    return {name: each for name, each in type_.children if isinstance(each, DuckDBPyType)}


def _with_members(type_: DuckDBPyType, members: dict[str, DuckDBPyType]) -> DuckDBPyType:
    match type_.id:
        case "list":
            return duckdb.list_type(*members.values())
        case "map":
            return duckdb.map_type(*members.values())
        case "struct":
            return duckdb.struct_type(members)
    return type_


def in_microseconds(type_: DuckDBPyType, *, zoneless: bool = False) -> DuckDBPyType:
    """Sinks have no common type for a zone with nanoseconds. `zoneless` drops the others too."""
    if str(type_) == _ZONED_NS:
        return TIMESTAMP_TZ
    if type_.id == "timestamp_ns" and zoneless:
        return TIMESTAMP
    members = {n: in_microseconds(each, zoneless=zoneless) for n, each in _members(type_).items()}
    return _with_members(type_, members)


def keeps_nanoseconds(target: DataType | None) -> bool:
    """Whether a target's column holds zoned timestamps as text, or in DuckDB's type for them."""
    if target is None:
        return False
    inner = innermost(target)
    return inner.kind in ("text", "json") or _ZONED_NS in (inner.name or "")


def unite_types(one: DuckDBPyType, other: DuckDBPyType) -> DuckDBPyType | None:
    """None if no type holds both. DuckDB's own choice may round, guess a zone or make text."""
    if other.id == "null" or str(one) == str(other):
        return one
    if one.id == "null":
        return other
    if {str(one), str(other)} == {_ZONED_NS, str(TIMESTAMP_TZ)}:
        return one if str(one) == _ZONED_NS else other
    if one.id == other.id and (members := _members(one)):
        spellings = {folded(name): name for name in members}
        for written, member in _members(other).items():
            name = spellings.get(folded(written), written)
            if (united := unite_types(members.get(name, member), member)) is None:
                return None
            members[name] = united
        return _with_members(one, members)
    first, second = types.stored(one), types.stored(other)
    wide = widened(first, second) or widened(second, first)
    spelt = wide and types.spelt(wide)
    return duckdb.sqltype(spelt) if spelt else None
