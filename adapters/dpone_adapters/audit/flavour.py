"""How one engine spells the few things that checks need and SQL does not settle."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Generic

import attrs
from sqlglot import exp

from dpone.domain import wording
from dpone.domain.authoring.process import Table
from dpone.domain.errors import DponeError
from dpone.domain.loads.columns import Column
from dpone.domain.quality.codes import QualityCode
from dpone_adapters.sql import reads
from dpone_adapters.sql.expressions import among, as_text, call
from dpone_adapters.sql.reads import aliased
from dpone_adapters.sql.session import S

# A column counts as having few values if its first rows do.
_FIRST_ROWS, _FEW_VALUES = 5_000, 40


def cannot(cause: str, fix: str = "Correct the rule, or the table.") -> DponeError:
    return QualityCode.CHECK_FAILED.error(cause, fix=fix)


def timed_out(seconds: int) -> DponeError:
    return cannot(f"It ran for more than {seconds:,} s.", "Narrow it, or allow it more time.")


@attrs.frozen
class Relation:
    """Rows to select from. `table` is set if they are all those of a real table.

    `size` is their number, if that is known.
    """

    origin: exp.Table | exp.Query
    columns: Sequence[Column]
    table: Table | None = None
    size: int | None = None

    @property
    def is_small(self) -> bool:
        """Whether a query that finds a quicker way would cost more than it saves."""
        return self.size is not None and self.size <= _FIRST_ROWS

    def named(self, alias: str) -> exp.Expr:
        if isinstance(self.origin, exp.Table):
            return self.origin.as_(alias, quoted=True)
        return aliased(self.origin.copy(), alias)

    def column(self, name: str) -> Column:
        """By its exact name, or else by the only one that differs in letter case."""
        for fold in (str, str.casefold):
            found = [column for column in self.columns if fold(column.name) == fold(name)]
            if len(found) == 1:
                return found[0]
        names = [column.name for column in self.columns]
        raise cannot(f"There is no column {wording.shown(name)}.", wording.choose(name, names))


@attrs.frozen
class Flavour(ABC, Generic[S]):
    session: S

    @abstractmethod
    def describe(self, table: Table) -> Sequence[Column]:
        """The columns of a table or view. There are none if it is not there."""

    @abstractmethod
    def run(self, select: exp.Query, seconds: int) -> list[tuple[Any, ...]]:
        """Read only, and for no longer than that. A failure leaves the session usable."""

    @abstractmethod
    def matches(self, text: exp.Expr, regex: str) -> exp.Expr:
        """Whether a portable pattern matches anywhere in `text`."""

    @abstractmethod
    def median(self, value: exp.Expr) -> exp.Expr: ...

    @abstractmethod
    def length(self, value: exp.Expr, column: Column) -> exp.Expr:
        """In code points, or in the items of a list."""

    def is_nan(self, value: exp.Expr, column: Column) -> exp.Expr | None:
        return call("isnan", value) if column.type.kind == "float" else None

    def number(self, value: Decimal, column: Column) -> exp.Expr:
        """A constant that a value of the column equals if it is written the same."""
        if column.type.kind == "float":
            width = "float" if column.type.size == 32 else "double"
            return exp.cast(exp.Literal.string(f"{value:f}"), width)
        return exp.Paren(this=self.session.literal(value))

    def exact(self, value: exp.Expr, column: Column) -> exp.Expr:
        """A number in a type in which sums and remainders neither round nor wrap."""
        # By way of text, because 0.1 is 0.1000000015 in 32 bits.
        return exp.cast(as_text(value), "decimal(38, 10)") if column.type.kind == "float" else value

    def remainder(self, value: exp.Expr, step: Decimal, column: Column) -> exp.Expr:
        return exp.Paren(this=self.exact(value, column) % exp.Literal.number(f"{step:f}"))

    def zoned(self, column: Column) -> Column:
        """The column, given that a contract says which zone its clock readings are in."""
        return column

    def contains(self, text: exp.Expr, part: str) -> exp.Expr:
        return exp.StrPosition(this=text, substr=exp.Literal.string(part)) > 0

    def count_where(self, condition: exp.Expr) -> exp.Expr:
        return exp.Count(this=exp.Case(ifs=[exp.If(this=condition, true=exp.convert(1))]))

    def distinct_count(
        self, select: exp.Select, value: exp.Expr, column: Column, seconds: int
    ) -> exp.Expr:
        """Of `value`, among the rows of `select`."""
        return exp.Count(this=exp.Distinct(expressions=[self.session.comparable(value, column)]))

    def surplus(
        self, select: exp.Select, key: Sequence[tuple[exp.Expr, Column]], seconds: int
    ) -> exp.Select:
        """How many rows of `select`, which has no columns yet, repeat a key."""
        if len(key) == 1:
            distinct = self.distinct_count(select, *key[0], seconds)
            return select.select(exp.Count(this=exp.Star()) - distinct)
        grouped = (self.session.comparable(*part) for part in key)
        groups = select.select(exp.Count(this=exp.Star()).as_("n")).group_by(*grouped)
        repeated = groups.having(exp.Count(this=exp.Star()) > 1)
        return exp.select(exp.Sum(this=exp.column("n") - 1)).from_(aliased(repeated, "repeated"))

    def one_of(self, value: exp.Expr, few: exp.Select) -> exp.Expr:
        return among([value], few)

    # What spares work. Neither can change an answer.

    def is_unique(self, table: Table, columns: Sequence[str]) -> bool:
        """Whether a constraint proves it."""
        return False

    def known_to_match(
        self, rows: Relation, column: Column, regex: str, value: exp.Expr, seconds: int
    ) -> exp.Expr | None:
        """A cheap test that is true of most values which match, and of none that does not.

        Matching is slow, so a few values that recur are matched only once.
        """
        if not isinstance(rows.origin, exp.Table) or rows.is_small:
            return None
        first = exp.select(as_text(reads.column(column.name)).as_("v")).from_(rows.origin.copy())
        seen = exp.select("v").distinct().from_(aliased(first.limit(_FIRST_ROWS), "first"))
        count = exp.select(exp.Count(this=exp.Star())).from_(aliased(seen.copy(), "seen"))
        if self.run(count, seconds)[0][0] > _FEW_VALUES:
            return None
        return self.one_of(value, seen.where(self.matches(exp.column("v"), regex)))

    def relation(self, table: Table) -> Relation:
        for name in dict.fromkeys((table, Table(table.name.lower(), table.schema))):
            if columns := self.describe(name):
                return Relation(self.session.table(name), columns, name)
        raise cannot(
            f"There is no table `{table}`.", "Load it first, or correct its name or schema."
        )
