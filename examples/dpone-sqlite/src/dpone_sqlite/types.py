"""SQLite stores five kinds of value. A column's declared type says what they stand for."""

import math
import re
from collections.abc import Callable, Mapping
from datetime import UTC, date, datetime, time
from decimal import Decimal
from functools import cache
from typing import Any

from dpone_ports.adapter import TEXT, DataType

Convert = Callable[[Any], Any]

INTEGER, REAL = DataType("integer", 64), DataType("float", 64)
# `TEXT` in a name keeps SQLite from storing the JSON `1.10` as a number.
_TYPES = {
    "BOOLEAN": DataType("boolean"),
    "INTEGER": INTEGER,
    "REAL": REAL,
    "TEXT": TEXT,
    "BLOB": DataType("binary"),
    "UUID TEXT": DataType("uuid"),
    "JSON TEXT": DataType("json"),
    "DATE": DataType("date"),
    "TIME": DataType("time", scale=6),
    "TIMESTAMP": DataType("timestamp", scale=6),
    "TIMESTAMPTZ": DataType("timestamptz", scale=6),
}
_NATIVE = {type_: name for name, type_ in _TYPES.items()}
_ALSO = {"BOOL": "BOOLEAN", "DATETIME": "TIMESTAMP"}
# SQLite's own rules for the names that it does not know.
_AFFINITIES = {"INT": INTEGER, "CHAR|CLOB|TEXT": TEXT, "REAL|FLOA|DOUB": REAL}


@cache
def declared(native: str) -> DataType | None:
    """None if the name says nothing certain, and only the values can."""
    name = " ".join(native.upper().split())
    if sizes := re.fullmatch(r"(?:DECIMAL|NUMERIC) ?\( ?(\d+) ?(?:, ?(\d+) ?)?\)", name):
        return DataType("decimal", int(sizes[1]), int(sizes[2] or 0))
    known = _TYPES.get(_ALSO.get(name, name))
    return known or next((t for part, t in _AFFINITIES.items() if re.search(part, name)), None)


def spelt(type_: DataType) -> str | None:
    if type_.kind == "decimal":
        return f"DECIMAL({type_.size},{type_.scale})" if type_.size else None
    return "TEXT" if type_.kind in ("text", "null") else _NATIVE.get(type_)


def nearest(type_: DataType) -> DataType:
    """SQLite has one width of each type."""
    return next((each for each in _NATIVE if each.kind == type_.kind), type_)


def exact(value: int | float | str) -> Decimal:
    """The shortest digits that give a float are those that were stored in it."""
    return Decimal(repr(value) if isinstance(value, float) else value)


def _number(value: Decimal) -> int | float:
    if value == int(value) and abs(value) < 2**63:
        return int(value)
    # SQLite writes a float with 15 digits, so a cursor or a rule could not see a 16th.
    if Decimal(f"{float(value):.15g}") != value:
        raise ValueError("a decimal of more than 15 significant digits")
    return float(value)


def _real(value: float) -> float:
    if math.isnan(value):
        raise ValueError("NaN, which SQLite would store as NULL")
    return value


def _instant(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _whole(kind: type) -> Convert:
    """Arrow would cut 1.5 down to 1."""

    def convert(value: Any) -> Any:
        if (converted := kind(value)) != value:
            raise ValueError(value)
        return converted

    return convert


def _in_microseconds(parse: Convert) -> Convert:
    def convert(text: str) -> Any:
        if re.search(r"\.\d{6}0*[1-9]", text):
            raise ValueError(text)
        return parse(text)

    return convert


# By kind of type. Times are stored as ISO text in one spelling, which sorts as they do.
WRITERS: Mapping[str, Convert] = {
    "float": _real,
    "decimal": _number,
    **dict.fromkeys(("date", "time", "timestamp"), str),
    "timestamptz": lambda moment: str(moment.astimezone(UTC)),
}
READERS: Mapping[str, Convert] = {
    "boolean": _whole(bool),
    "integer": _whole(int),
    "float": _whole(float),
    "decimal": exact,
    "date": date.fromisoformat,
    "time": _in_microseconds(time.fromisoformat),
    "timestamp": _in_microseconds(lambda text: _instant(text).replace(tzinfo=None)),
    "timestamptz": _in_microseconds(_instant),
}
TIMES = ("date", "time", "timestamp", "timestamptz")


def respelt(text: str | None, kind: str) -> str | None:
    """A time in any ISO spelling, as this plugin stores it."""
    return None if text is None else str(WRITERS[kind](READERS[kind](text)))
