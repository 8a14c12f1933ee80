"""From a sample of a table to the rules that it suggests."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from math import ceil, floor, inf, isfinite, nextafter

import attrs

from dpone.domain.drafts.documents import Document, draft, filled
from dpone.domain.loads.columns import Column, Kind
from dpone.domain.quality.contract import LogicalType

MOST_VALUES = 20
NUMBERS = ("integer", "decimal", "float")

_FEWEST_FOR_UNIQUE = 20
_REPEATS_FOR_LIST = 5
_KEY_LIKE = r"(?i:(^|_)(id|key|uuid|code|no))$|[a-z]Id$"
_TYPES: Mapping[Kind, LogicalType] = {
    "boolean": "boolean",
    "integer": "integer",
    "float": "number",
    "decimal": "number",
    "text": "string",
    "uuid": "string",
    "date": "date",
    "time": "time",
    "timestamp": "timestamp",
    "timestamptz": "timestamp",
    "list": "array",
}

# A suggestion is known by the rule that it compiles to, and that rule's columns.
Suggestion = tuple[str, tuple[str, ...]]


@attrs.frozen
class Seen:
    """One column of the sample. Text has `values` if they are few, and numbers have `ends`."""

    column: Column
    nulls: int
    distinct: int | None = None
    values: tuple[str, ...] = ()
    ends: tuple[float, float] | None = None
    emails: bool = False


@attrs.frozen
class Profile:
    """`key` is what the source says is one. Only `with_values` may a row's value be written."""

    name: str
    physical: str
    rows: int
    columns: Sequence[Seen]
    key: tuple[str, ...] = ()
    with_values: bool = False

    def ranged(self) -> list[str]:
        """The columns whose ends would be written. Those of a key only grow."""
        numbers = (seen for seen in self.columns if seen.ends and self.with_values)
        return [seen.column.name for seen in numbers if not self._names_a_row(seen)]

    def widened(self, ends: Mapping[str, tuple[float, float]]) -> "Profile":
        """With the ends of the whole table, where they are known."""
        columns = [attrs.evolve(s, ends=ends.get(s.column.name, s.ends)) for s in self.columns]
        return attrs.evolve(self, columns=columns)

    def document(self, without: Collection[Suggestion] = ()) -> Document:
        ranged = set(self.ranged())
        counted = self.rows and ("rowCount", ()) not in without
        table = filled(
            name=self.name,
            physicalName=self.physical != self.name and self.physical,
            properties=[self._property(s, s.column.name in ranged, without) for s in self.columns],
            quality=[{"metric": "rowCount", "mustBeGreaterThan": 0}] if counted else None,
        )
        return draft(self.name, table)

    def _property(self, seen: Seen, ranged: bool, without: Collection[Suggestion]) -> Document:
        name = seen.column.name

        def kept(rule: str) -> bool:
            return (rule, (name,)) not in without

        primary = name in self.key and ("unique", self.key) not in without
        listed = self.with_values and not seen.emails and kept("acceptedValues")
        values = listed and self.rows >= _REPEATS_FOR_LIST * len(seen.values) and list(seen.values)
        typed = kept("schema") and _TYPES.get(seen.column.type.kind)
        options = dict(_range(seen, ranged)) if kept("valueRange") else {}
        return filled(
            name=name,
            logicalType=typed,
            primaryKey=primary,
            primaryKeyPosition=primary and len(self.key) > 1 and self.key.index(name) + 1,
            required=bool(self.rows) and not seen.nulls and kept("notNull"),
            unique=self.key != (name,) and self._unique(seen) and kept("unique"),
            tags=seen.emails and ["pii"],
            logicalTypeOptions=typed
            and filled(**options, format=seen.emails and kept("format") and "email"),
            quality=values
            and [{"metric": "invalidValues", "arguments": {"validValues": values}, "mustBe": 0}],
        )

    def _unique(self, seen: Seen) -> bool:
        """In a few rows, any column may be unique by chance."""
        telling = self.rows >= _FEWEST_FOR_UNIQUE or re.search(_KEY_LIKE, seen.column.name)
        return bool(telling) and self.rows > 1 and not seen.nulls and seen.distinct == self.rows

    def _names_a_row(self, seen: Seen) -> bool:
        return seen.column.name in self.key or bool(re.search(_KEY_LIKE, seen.column.name))


def _range(seen: Seen, ranged: bool) -> Iterator[tuple[str, float]]:
    """Both ends are inclusive. That a column is never negative gives no value away."""
    if not seen.ends or not all(map(isfinite, seen.ends)):
        return
    least, most = seen.ends
    if ranged and max(-least, most) < 1e30:
        # No decimal text is exactly a binary float, and a float holds 15 digits of a decimal.
        kind = seen.column.type.kind
        if kind == "decimal" and any(
            float(f"{end:.15g}") != end or abs(end) >= 1e15 for end in seen.ends
        ):
            yield from _named((floor(nextafter(least, -inf)), ceil(nextafter(most, inf))))
        else:
            yield from _named((floor(least), ceil(most)) if kind == "float" else (least, most))
    elif least >= 0:
        yield "minimum", 0


def _named(ends: Iterable[float]) -> Iterator[tuple[str, float]]:
    whole = (int(end) if end == int(end) else end for end in ends)
    return zip(("minimum", "maximum"), whole, strict=True)
