"""Finds the spellings that every value of a text column has. One exception leaves it text."""

import re
from collections.abc import Mapping, Sequence

import attrs

from dpone.domain.loads.columns import DataType
from dpone_adapters.duckdb import types
from dpone_adapters.duckdb.session import DuckDbSession
from dpone_adapters.file.spellings import ON_REQUEST, Spelling

_HEAD = 200
_DIGITS = (18, 38)


@attrs.frozen
class Fit:
    """A spelling that a whole column has. A decimal has up to `whole` digits, then `scale`."""

    spelling: Spelling
    whole: int = 0
    scale: int = 0

    def of(self, value: str, expected: DataType | None) -> str:
        read = self.spelling.of(value)
        if self.spelling.kind != "decimal":
            return read
        sizes = [(size, self.scale) for size in _DIGITS]
        if expected and expected.kind == "decimal" and (expected.size or 39) <= _DIGITS[-1]:
            sizes.insert(0, (expected.size or 0, expected.scale))
        size, scale = next((n, s) for n, s in sizes if self.scale <= s and self.whole <= n - s)
        return f"CAST({read} AS DECIMAL({size}, {scale}))"


def preferring(spellings: Sequence[Spelling], expected: DataType | None) -> list[Spelling]:
    """What the target already has comes first, so a column's type does not follow each file."""
    if expected is None:
        return list(spellings)
    if expected.kind == "text":
        return []
    fitting = [each for each in (*spellings, *ON_REQUEST) if each.kind == expected.kind]
    return list(dict.fromkeys((*fitting, *spellings)))


def nothing_of(expected: DataType | None) -> str:
    """The SQL for a column that has no value at all."""
    return f"CAST(NULL AS {(expected and types.spelt(expected)) or 'VARCHAR'})"


@attrs.frozen
class Inference:
    """Over the rows of the SQL `relation`. `values` has the SQL for each column's text."""

    session: DuckDbSession
    relation: str
    values: Mapping[str, str]
    padding: str = ""

    def likely(
        self, spellings: Mapping[str, Sequence[Spelling]], gaps: Sequence[str] = ()
    ) -> dict[str, list[Spelling]]:
        """Those that the first rows do not rule out, which is nearly all that need no scan."""
        wanted = ", ".join(self.values[name] for name in spellings) or "1"
        head = self.session.rows(f"SELECT {wanted} FROM {self.relation} LIMIT {_HEAD}")
        return {
            name: [
                each
                for each in spellings[name]
                if all(
                    row[index] in (None, *gaps)
                    or re.fullmatch(self._pattern(each), row[index], re.ASCII)
                    for row in head
                )
            ]
            for index, name in enumerate(spellings)
        }

    def fits(self, spellings: Mapping[str, Sequence[Spelling]]) -> dict[str, list[Fit] | None]:
        """Test them in one scan. A column that has no value at all gets None."""
        measures = [f"count({self.values[name]})" for name in spellings]
        trials = [(name, each) for name, some in spellings.items() for each in some]
        for name, each in trials:
            measures += self._measures(self.values[name], each)
        (row,) = self.session.rows(
            f"SELECT count(*), {', '.join(measures) or 1} FROM {self.relation}"
        )
        results = iter(row[1:])
        found: dict[str, list[Fit] | None] = {n: [] if next(results) else None for n in spellings}
        for name, each in trials:
            fitting = next(results)
            digits = (next(results), next(results)) if each.kind == "decimal" else ()
            if fitting and (fits := found[name]) is not None and sum(digits) <= _DIGITS[-1]:
                fits.append(Fit(each, *digits))
        return found

    def _pattern(self, spelling: Spelling) -> str:
        return f"{self.padding}({spelling.pattern}){self.padding}"

    def _measures(self, value: str, spelling: Spelling) -> list[str]:
        read = spelling.of(value)
        matches = f"regexp_full_match({value}, {self.session.text(self._pattern(spelling))})"
        measures = [f"bool_and({value} IS NULL OR ({matches} AND {read} IS NOT NULL))"]
        if spelling.kind == "decimal":
            measures += (
                f"max(strlen(ltrim(split_part({read}, '.', 1), '-0')))",
                f"max(strlen(split_part({read}, '.', 2)))",
            )
        return measures
