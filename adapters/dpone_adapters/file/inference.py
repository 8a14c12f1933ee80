"""Finds the spellings that every value of a text column has. One exception leaves it text."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence, Set
from functools import cached_property
from typing import Self

import attrs

from dpone.domain.loads.columns import DataType
from dpone_adapters.duckdb import types
from dpone_adapters.duckdb.session import DuckDbSession
from dpone_adapters.file.spellings import GAPS, INTEGERS, ON_REQUEST, PLAIN, Spelling, decimal_up_to

_HEAD = 200
_DIGITS = (18, 38)
# More digits than this after a point are a float's, and a later row is likely to have more still.
_STEADY_SCALE = 9


@attrs.frozen
class Fit:
    """A spelling that a whole column has. A decimal has up to `whole` digits, then `scale`.

    One that is `guessed` is known only of the first rows.
    """

    spelling: Spelling
    whole: int = 0
    scale: int = 0
    guessed: bool = False

    def decimal(self, expected: DataType | None) -> tuple[int, int]:
        sizes = [(size, self.scale) for size in _DIGITS]
        if expected and expected.kind == "decimal" and (expected.size or 39) <= _DIGITS[-1]:
            sizes.insert(0, (expected.size or 0, expected.scale))
        return next((n, s) for n, s in sizes if self.scale <= s and self.whole <= n - s)


def preferring(spellings: Sequence[Spelling], expected: DataType | None) -> list[Spelling]:
    """What the target already has comes first, so a column's type does not follow each file."""
    if expected is None:
        return list(spellings)
    if expected.kind == "text":
        return []
    fitting = [each for each in (*spellings, *ON_REQUEST) if each.kind == expected.kind]
    if fitting and (as_wide := INTEGERS.get(types.spelt(expected) or "")):
        fitting.insert(0, as_wide)
    return list(dict.fromkeys((*fitting, *spellings)))


def nothing_of(expected: DataType | None) -> str:
    """The SQL for a column that has no value at all."""
    if expected is None or expected.kind == "null":
        return "NULL"
    return f"CAST(NULL AS {types.spelt(expected) or 'VARCHAR'})"


def _misfit(value: str, holds: str) -> str:
    """The aggregate that gives a value of which `holds` is not true, if there is one."""
    return f"any_value(CASE WHEN {value} IS NULL OR ({holds}) THEN NULL ELSE {value} END)"


@attrs.frozen
class Inference:
    """Over the rows of the SQL `relation`. `values` has the SQL for each column's text.

    While `guessing`, a column whose first rows leave no doubt is spared the scan, and `read` tests
    its values instead. That fails, or gives just what the scan would have.

    A scan keeps `witnesses`: a value of each column, and one that each failed spelling does not
    read. They spare later scans nearly every spelling that the first rows did not rule out. It also
    notes the columns that are `all_null` in `relation`: blank text is no value, but is not NULL.
    """

    session: DuckDbSession
    relation: str
    values: Mapping[str, str]
    guessing: bool = False
    padding: str = ""
    witnesses: defaultdict[str, set[str]] = attrs.field(factory=lambda: defaultdict(set))
    all_null: set[str] = attrs.field(factory=set)

    @cached_property
    def head(self) -> dict[str, set[str]]:
        """The values that each column has in the first rows."""
        wanted = ", ".join(self.values.values()) or "1"
        with self.session.planning(len(self.values)):
            head = self.session.rows(f"SELECT {wanted} FROM {self.relation} LIMIT {_HEAD}")
        return {name: {row[n] for row in head} - {None} for n, name in enumerate(self.values)}

    def likely(
        self, spellings: Mapping[str, Sequence[Spelling]], gaps: Sequence[str] = ()
    ) -> dict[str, list[Spelling]]:
        """Those that the first rows do not rule out, which is nearly all that need no scan."""
        return {n: self._of(self.head[n].difference(gaps), some) for n, some in spellings.items()}

    def best(
        self,
        likely: Mapping[str, Sequence[Spelling]],
        rivals: Callable[[Sequence[Spelling]], Sequence[Spelling]] = lambda _: (),
    ) -> dict[str, list[Fit] | None]:
        """The first spelling that a whole column has, and those of its `rivals` that it has too.

        The very first nearly always holds, so each of the others waits for one more scan. A column
        that has no value at all gets None.
        """

        def foremost(some: Sequence[Spelling]) -> list[Spelling]:
            return [*some[:1], *rivals(some)]

        found = {n: self._guess(n, foremost(some)) for n, some in likely.items() if self.guessing}
        left = {name: some for name, some in likely.items() if found.get(name) is None}
        while left := {name: self._of(self.witnesses[name], some) for name, some in left.items()}:
            for name, fits in self._fits({n: foremost(some) for n, some in left.items()}).items():
                found[name] = [] if fits and fits[0].spelling != left[name][0] else fits
            left = {name: some[1:] for name, some in left.items() if some[1:] and found[name] == []}
        return found

    def read(self, name: str, fit: Fit, expected: DataType | None) -> str:
        """The SQL for the column's values."""
        spelling, text = fit.spelling, self.values[name]
        value = self.session.name(name) if fit.guessed else text
        read = spelling.of(value)
        if spelling.kind == "decimal":
            size, scale = fit.decimal(expected)
            read = f"CAST({read} AS DECIMAL({size}, {scale}))"
            spelling = decimal_up_to(scale)
        if not fit.guessed:
            return read
        tested = f"CASE WHEN {self._matches(value, spelling)} THEN {read} END"
        return f"CASE WHEN {text} IS NOT NULL THEN coalesce({tested}, error('guess')) END"

    def without(self, words: Sequence[str], values: Mapping[str, str]) -> Self:
        """Over `values` that take these `words` for no value."""
        left = {name: some.difference(words) for name, some in self.witnesses.items()}
        return attrs.evolve(self, values=values, guessing=False, witnesses=defaultdict(set, left))

    def stray(self, name: str, spellings: Sequence[Spelling]) -> str | None:
        """The first value that has none of these spellings."""
        some = " OR ".join(self._holds("_dpone_0", each) for each in spellings)
        found: str | None = self.session.value(
            f"FROM (SELECT {self.values[name]} AS _dpone_0 FROM {self.relation}) "
            f"WHERE _dpone_0 IS NOT NULL AND NOT ({some}) LIMIT 1"
        )
        return found

    def _fits(self, spellings: Mapping[str, Sequence[Spelling]]) -> dict[str, list[Fit] | None]:
        """Test them in one scan."""
        found: dict[str, list[Fit] | None] = {name: [] for name in spellings}
        known = self.witnesses
        if not (left := {n: some for n, some in spellings.items() if some or not known[n]}):
            return found
        # Each value gets a name: the cost of planning a wide table follows the length of its SQL.
        aliases = {name: f"_dpone_{index}" for index, name in enumerate(left)}
        values = ", ".join(f"{self.values[name]} AS {alias}" for name, alias in aliases.items())
        measures = [f"any_value({alias})" for alias in aliases.values()]
        empty = [name for name in left if not self.head[name]]
        values += "".join(f", {self.session.name(n)} AS {aliases[n]}_text" for n in empty)
        measures += (f"count({aliases[name]}_text)" for name in empty)
        trials = [(name, each) for name, some in left.items() for each in some]
        for name, each in trials:
            measures += self._measures(aliases[name], each)
        with self.session.planning(len(left)):
            (row,) = self.session.rows(
                f"SELECT {', '.join(measures)} FROM (SELECT {values} FROM {self.relation})"
            )
        results = iter(row)
        for name in left:
            if (value := next(results)) is None:
                found[name] = None
            else:
                known[name].add(value)
        self.all_null.update(name for name in empty if not next(results))
        for name, each in trials:
            misfit = next(results)
            digits = (next(results), next(results)) if each.kind == "decimal" else ()
            if misfit is not None:
                known[name].add(misfit)
            elif (fits := found[name]) is not None and sum(digits) <= _DIGITS[-1]:
                fits.append(Fit(each, *digits))
        return found

    def _guess(self, name: str, spellings: Sequence[Spelling]) -> list[Fit] | None:
        seen = self.head[name]
        if seen and not spellings:
            return []
        if not seen or spellings[1:] or spellings[0] not in PLAIN or not seen.isdisjoint(GAPS):
            return None
        if spellings[0].kind != "decimal":
            return [Fit(spellings[0], guessed=True)]
        scale = max(len(value.strip().partition(".")[2]) for value in seen)
        return [Fit(spellings[0], 0, scale, guessed=True)] if 0 < scale <= _STEADY_SCALE else None

    def _of(self, values: Set[str], spellings: Sequence[Spelling]) -> list[Spelling]:
        """Those that all these values have."""
        patterns = ((each, re.compile(self._pattern(each), re.ASCII)) for each in spellings)
        return [each for each, regex in patterns if all(map(regex.fullmatch, values))]

    def _pattern(self, spelling: Spelling) -> str:
        return f"{self.padding}({spelling.pattern}){self.padding}"

    def _matches(self, value: str, spelling: Spelling) -> str:
        return f"regexp_full_match({value}, {self.session.text(self._pattern(spelling))})"

    def _holds(self, value: str, spelling: Spelling) -> str:
        return f"{self._matches(value, spelling)} AND {spelling.of(value)} IS NOT NULL"

    def _measures(self, value: str, spelling: Spelling) -> list[str]:
        read, matches = spelling.of(value), self._matches(value, spelling)
        if spelling.kind != "decimal":
            holds = self._holds(value, spelling)
            if spelling.kind == "integer":  # Most are written as they print: a quicker test.
                holds = f"CASE WHEN CAST({read} AS VARCHAR) = {value} THEN true ELSE {holds} END"
            return [_misfit(value, holds)]
        # Positions, because to cut the text up costs three times as much.
        point = f"coalesce(nullif(strpos({read}, '.'), 0), strlen({read}) + 1)"
        lead = f"({read} ^@ '-')::INT + ({read} ^@ '0' OR {read} ^@ '-0')::INT"
        return [
            _misfit(value, matches),
            f"max({point} - 1 - ({lead}))",
            f"greatest(max(strlen({read}) - {point}), 0)",
        ]
