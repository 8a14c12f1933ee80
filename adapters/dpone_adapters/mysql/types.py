"""MySQL's types. One that is not listed leaves it as its text."""

from typing import Protocol

from asyncmy.constants import FIELD_TYPE, FLAG
from sqlglot import exp

from dpone.domain.loads.columns import TEXT, DataType
from dpone_adapters.sql import reads

_BINARY_CHARSET = 63
_VECTOR = 242  # The driver has no name for it.
_BITS = {
    FIELD_TYPE.TINY: 8,
    FIELD_TYPE.SHORT: 16,
    FIELD_TYPE.INT24: 32,
    FIELD_TYPE.LONG: 32,
    FIELD_TYPE.LONGLONG: 64,
}
_TYPES = {
    FIELD_TYPE.NULL: DataType("null"),
    FIELD_TYPE.BIT: DataType("integer", 64, signed=False),
    FIELD_TYPE.YEAR: DataType("integer", 16),
    FIELD_TYPE.FLOAT: DataType("float", 32),
    FIELD_TYPE.DOUBLE: DataType("float", 64),
    FIELD_TYPE.NEWDECIMAL: DataType("decimal"),
    FIELD_TYPE.DATE: DataType("date"),
    FIELD_TYPE.TIME: TEXT,  # A duration, which may be negative or last for weeks.
    FIELD_TYPE.DATETIME: DataType("timestamp", scale=6),
    FIELD_TYPE.TIMESTAMP: DataType("timestamptz", scale=6),
    FIELD_TYPE.JSON: DataType("json"),
    _VECTOR: DataType("list", item=DataType("float", 32)),
}


class Field(Protocol):
    """A column of a result, as the server describes it."""

    name: str
    type_code: int
    flags: int
    charsetnr: int


def leaving(field: Field) -> DataType:
    code, flags, charset = field.type_code, field.flags, field.charsetnr
    if code in _BITS:
        return DataType("integer", _BITS[code], signed=not flags & FLAG.UNSIGNED)
    return _TYPES.get(code) or (DataType("binary") if charset == _BINARY_CHARSET else TEXT)


def value(field: Field) -> exp.Expr:
    """A FLOAT would be sent with only six digits, and a BIT as raw bytes."""
    column = reads.column(field.name)
    if field.type_code == FIELD_TYPE.FLOAT:
        return column + exp.Literal(this="0e0", is_string=False)
    return column + 0 if field.type_code == FIELD_TYPE.BIT else column
