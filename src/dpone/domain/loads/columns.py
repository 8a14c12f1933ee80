"""Columns and their types, in terms that no engine owns."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal

import attrs

from dpone.domain import wording
from dpone.domain.loads.codes import LoadCode

Kind = Literal[
    "null",
    "boolean",
    "integer",
    "float",
    "decimal",
    "text",
    "binary",
    "uuid",
    "json",
    "date",
    "time",
    "timestamp",
    "timestamptz",
    "list",
    "other",
]


@attrs.frozen
class DataType:
    """`size` is bits for a number or a short date, digits for a decimal, and characters for text.

    None means no bound. `scale` is the digits after the point, of a decimal or of seconds. A type
    of kind `other` is known only by its engine's `name` for it.
    """

    kind: Kind
    size: int | None = None
    scale: int = 0
    signed: bool = True
    item: "DataType | None" = None
    name: str = ""


@attrs.frozen
class Column:
    """`native` is the type as its engine spells it. `automatic` columns have a default."""

    name: str
    type: DataType
    native: str = ""
    automatic: bool = False


TEXT = DataType("text")
# Months, days and time. It travels as text: ISO 8601, or as in `1 month 2 days 03:04:05`.
INTERVAL = DataType("other", name="interval")
# Names the file that a staged row came from. It is never published.
ORIGIN = "_dpone_origin"


def folded(name: str) -> str:
    """Engines that ignore the case of names do so only in ASCII: `Ü` and `ü` are two columns."""
    return name.encode().lower().decode()


def innermost(type_: DataType) -> DataType:
    """The type of a list's items, at any depth. Any other type is its own."""
    return innermost(type_.item) if type_.item else type_


def typed_or_text(type_: DataType, stated: DataType | None) -> DataType:
    """`type_`, or text if the column is `stated` to be of a type that cannot take it as it is.

    So a target that holds such values as text goes on receiving them, in the same spelling.
    """
    if stated is None or widened(stated, type_):
        return type_
    return DataType("list", item=typed_or_text(type_.item, TEXT)) if type_.item else TEXT


def widened(old: DataType, new: DataType) -> DataType | None:
    """The least that `old` must become to hold every value of both exactly, if anything can."""
    match old.kind, new.kind:
        case _ if old == new:
            return old
        case "integer", "integer" if (bits := _bits(old, new)) <= 64:
            return DataType("integer", bits, signed=old.signed or new.signed)
        case "integer" | "decimal", "integer" | "decimal":
            if old.size is None or new.size is None:
                return DataType("decimal")
            scale = max(old.scale, new.scale)
            return DataType("decimal", max(_whole_digits(old), _whole_digits(new)) + scale, scale)
        case "float", "float":
            return DataType("float", 64)
        case ("float", "integer") | ("integer", "float"):
            whole = old if old.kind == "integer" else new
            return DataType("float", 64) if (whole.size or 64) <= 32 else None
        case "text", "text" | "uuid" | "json":
            return DataType("text", old.size and new.size and max(old.size, new.size))
        case ("time", "time") | ("timestamptz", "timestamptz"):
            return DataType(old.kind, scale=max(old.scale, new.scale))
        case "date", "date":
            return DataType("date")
        case "date" | "timestamp", "date" | "timestamp":
            return DataType("timestamp", scale=max(old.scale, new.scale))
        case "list", "list" if old.item and new.item and (item := widened(old.item, new.item)):
            return DataType("list", item=item)
    return None


def _bits(*types: DataType) -> int:
    signed = any(each.signed for each in types)
    return max((each.size or 64) * (2 if signed and not each.signed else 1) for each in types)


def _whole_digits(number: DataType) -> int:
    size = number.size or 0
    return (
        size - number.scale if number.kind == "decimal" else len(str(2 ** (size - number.signed)))
    )


def require_columns(wanted: Iterable[str], present: Sequence[str], setting: str) -> None:
    for name in wanted:
        if name not in present:
            raise LoadCode.COLUMN_INVALID.error(
                f"`{setting}` names {wording.shown(name)}, which the source does not give.",
                fix=wording.choose(name, present),
            )


def chosen(present: Sequence[str], only: Sequence[str], without: Sequence[str]) -> list[str]:
    """The columns that `columns` and `exclude_columns` leave."""
    require_columns(only, present, "columns")
    # A misspelt exclusion would let through the very column that was meant to stay behind.
    require_columns(without, present, "exclude_columns")
    names = [name for name in dict.fromkeys(only or present) if name not in without]
    if not names:
        raise LoadCode.COLUMN_INVALID.error("No column is left to load.", fix="Exclude fewer.")
    counts = Counter(present)
    if twice := next((name for name in names if counts[name] > 1), None):
        raise LoadCode.COLUMN_INVALID.error(
            f"The source has two columns named {wording.shown(twice)}.", fix="Rename one of them."
        )
    return names
