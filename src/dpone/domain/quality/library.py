"""One entry of a `quality` list into one check."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, Protocol

import attrs

from dpone.domain import wording
from dpone.domain.errors import Location, Problem
from dpone.domain.fields import key_of
from dpone.domain.quality import rules
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.contract import (
    NONE_AT_ALL,
    Bound,
    Check,
    Comparison,
    Dataset,
    Thresholds,
    check_id,
)
from dpone.domain.quality.files import Arguments, Implementation, Operators, RuleEntry, Values
from dpone.domain.quality.literals import blocks, invalid, number, pattern, time_unit, value_range
from dpone.domain.quality.rules import Limit, Test
from dpone.domain.tree import Map

OUR_ENGINES = ("dpone", "airflow-dq")
DIMENSIONS = {
    "notNull": "completeness",
    "missingValues": "completeness",
    "rowCount": "completeness",
    "unique": "uniqueness",
    "referentialIntegrity": "consistency",
    "reconciliation": "consistency",
    "expression": "consistency",
    "freshness": "timeliness",
    "anomaly": "accuracy",
    "sql": "accuracy",
}
# The standard's names for our rules.
_ALIASES = {
    "nullValues": "notNull",
    "duplicateValues": "unique",
    "duplicateCount": "unique",
    "validValues": "acceptedValues",
}
_COMPARISONS: Mapping[str, Comparison] = {
    "must_be": "=",
    "must_not_be": "!=",
    "must_be_greater_than": ">",
    "must_be_greater_or_equal_to": ">=",
    "must_be_less_than": "<",
    "must_be_less_or_equal_to": "<=",
    "must_be_between": "between",
    "must_not_be_between": "not between",
}
# Together they keep every computed time within the calendar.
_YEARS, _OLDEST = ("1000", "9000"), 500 * time_unit("years", None)[0]


class Surroundings(Protocol):
    """What a rule needs from the contract around it."""

    def borrow(self, name: str) -> Dataset: ...

    def implementation(self, tree: Map) -> Implementation: ...

    def notice(self, problem: Problem) -> None: ...


def check_of(
    entry: RuleEntry, dataset: Dataset, column: str | None, around: Surroundings, at: Location
) -> Check:
    """`column` is that of the property under which the entry stands."""
    name, named, given = entry.metric or entry.rule, entry.property, entry.arguments or entry.params
    _require_one_reading(entry, at)
    if entry.engine in OUR_ENGINES and isinstance(entry.implementation, Map):
        inner = around.implementation(entry.implementation)
        name, named, given = inner.rule, named or inner.property, inner.params
    given = given or Arguments()
    named = given.properties or given.columns or named or tuple(filter(None, [given.column]))
    columns = tuple(map(dataset.column, named)) or tuple(filter(None, [column]))
    rule = _Rule(entry, given, columns, around, at)

    kind = entry.type or ("sql" if entry.query else "custom" if entry.engine else "library")
    test: Test
    if kind == "text" or (
        entry.type is None
        and entry.description
        and not name
        and kind == "library"
        and not rule.bounds
    ):
        name, test = "text", rules.Inert("skipped", "It is prose.")
    elif kind == "sql":
        name, test = rule.sql()
    elif kind == "custom" and entry.engine not in OUR_ENGINES:
        why = f"It is for another engine: {entry.engine or 'none is named'}."
        name, test = "custom", rules.Inert("unsupported", why)
    else:
        name, test = rule.library(name)
    if not isinstance(test, rules.Inert):
        rule.require_nothing_unused(name, test)

    subject = entry.name or given.name
    return Check(
        entry.id or check_id(dataset, [subject] if subject else columns, name),
        name,
        dataset.name,
        test,
        columns,
        blocks(entry.severity),
        rule.bounds or NONE_AT_ALL,
        rule.in_percent(test),
        rule.thresholds(),
        given.where,
        entry.dimension or DIMENSIONS.get(name, "conformity"),
        entry.description,
        at,
    )


def _require_one_reading(entry: RuleEntry, at: Location) -> None:
    """Of two keys that fill one role, only one would be read."""
    body = entry.implementation if entry.engine in OUR_ENGINES else None
    named, arguments = entry.metric or entry.rule, entry.arguments or entry.params
    clashes = {
        "`metric` and `rule`": entry.metric and entry.rule and entry.metric != entry.rule,
        "`arguments` and `params`": entry.arguments and entry.params,
        "a `query` and a metric": entry.query and (named or body),
        "an `implementation` and arguments outside it": body and arguments,
        "`type: text` and something to run": entry.type == "text" and (named or entry.query),
    }
    for both in (both for both, found in clashes.items() if found):
        raise invalid(f"The rule has both {both}.", "Keep one, or make two rules.", at)


def _bounds(operators: Operators, at: Location) -> tuple[Bound, ...]:
    found = []
    for field, comparison in _COMPARISONS.items():
        if (typed := getattr(operators, field)) is not None:
            values = tuple(number(v, at) for v in ([typed] if isinstance(typed, str) else typed))
            if not isinstance(typed, str) and (len(values) != 2 or values[0] >= values[1]):
                raise invalid("A range needs two numbers.", "Write the smaller one first.", at)
            found.append(Bound(comparison, values))
    return tuple(found)


def _texts(values: Values) -> tuple[str, ...]:
    return tuple(sorted({value for value in values if value is not None}))


class _Rule:
    """Reads one entry, and remembers which arguments it has used."""

    def __init__(
        self,
        entry: RuleEntry,
        given: Arguments,
        columns: tuple[str, ...],
        around: Surroundings,
        at: Location,
    ) -> None:
        self.entry, self.given, self.columns, self.around, self.at = (
            entry,
            given,
            columns,
            around,
            at,
        )
        self.bounds = _bounds(entry, at)
        self._used = {"name", "where", "properties", "columns", "column"}

    def sql(self) -> tuple[str, Test]:
        query = self.entry.query
        if not query:
            raise invalid("A SQL rule has no `query`.", "Add one.", self.at)
        if not re.search(r"(?i)^\W*(select|with|from)\b|^\s*(--|/\*)", query):
            return "expression", rules.Expression(query)  # as airflow-dq writes one
        if not self.bounds:
            raise invalid("A SQL rule has no operator.", "Add one, such as `mustBe: 0`.", self.at)
        if self.given.where:
            raise invalid("`where` does not narrow a query.", "Put it in the query.", self.at)
        return "sql", rules.Query(query)

    def library(self, name: str | None) -> tuple[str, Test]:
        readers: dict[str, tuple[Callable[[], Test], range]] = {
            "notNull": (rules.Missing, _SOME),
            "missingValues": (self._missing, _ONE),
            "unique": (rules.Duplicate, _SOME),
            "valueRange": (self._range, _ONE),
            "acceptedValues": (self._invalid, _ONE),
            "invalidValues": (self._invalid, _ONE),
            "pattern": (self._invalid, _ONE),
            "referentialIntegrity": (self._orphan, _SOME),
            "freshness": (self._age, _ONE),
            "rowCount": (self._row_count, _ANY),
            "expression": (lambda: rules.Expression(self._needed("expression")), _ANY),
            "anomaly": (self._outlier, _ONE),
            "reconciliation": (self._reconciliation, range(2)),
            "schema": (rules.Shape, _ANY),
        }
        ours = _ALIASES.get(name or "", name or "")
        if ours not in readers:
            cause = (
                f"{wording.shown(name)} is no metric or rule." if name else "No `metric` is named."
            )
            raise invalid(cause, wording.choose(name or "", [*readers, *_ALIASES]), self.at)
        read, counts = readers[ours]
        if len(self.columns) not in counts:
            cause = f"`{name}` needs {'one column' if counts is not _SOME else 'a column'}."
            raise invalid(cause, "Put it under a property, or name one in `property`.", self.at)
        test = read()
        if ours == "invalidValues" and isinstance(test, rules.Invalid):
            ours = "pattern" if test.values is None else "acceptedValues"
        return ours, test

    def in_percent(self, test: Test) -> bool:
        gap = isinstance(test, rules.Reconciliation)
        if not gap and not rules.blames_rows(test):
            return False
        unit = (self.entry.unit or ("percent" if gap else "rows")).lower()
        if unit not in ("rows", "percent"):
            raise invalid(
                f"{wording.shown(unit)} is no unit.", "Write `rows` or `percent`.", self.at
            )
        return unit == "percent"

    def thresholds(self) -> Thresholds | None:
        given = self.given
        found = Thresholds(
            given.warn_if_greater_than,
            given.fail_if_greater_than,
            given.warn_if_percent_greater_than,
            given.fail_if_percent_greater_than,
        )
        if found == Thresholds():
            return None
        for warn, fail in ((found.warn, found.fail), (found.warn_percent, found.fail_percent)):
            if warn is not None and fail is not None and warn > fail:
                raise invalid("It would fail before it warns.", "Swap the thresholds.", self.at)
        if self.bounds:
            raise invalid("It has both an operator and thresholds.", "Keep one kind.", self.at)
        if blocks(self.entry.severity) and not found.can_fail:
            self.around.notice(
                QualityCode.NOTICE.warning(
                    "This rule blocks, so passing its warning threshold fails it.",
                    fix="Add a `failIf...` threshold, or `severity: warning`.",
                    at=self.at,
                )
            )
        return found

    def require_nothing_unused(self, name: str, test: Test) -> None:
        if self.entry.valid_values and not isinstance(test, rules.Invalid):
            raise invalid(f"`{name}` takes no `validValues`.", "Use `invalidValues`.", self.at)
        graded = rules.blames_rows(test) or isinstance(test, rules.Reconciliation)
        for field in attrs.fields(Arguments):
            used = field.name in self._used or (graded and "_if_" in field.name)
            if not used and getattr(self.given, field.name) != field.default:
                cause = f"`{name}` takes no `{key_of(field)}`."
                raise invalid(cause, "Remove it, or use a rule that does.", self.at)

    def _argument(self, name: str) -> Any:
        self._used.add(name)
        return getattr(self.given, name)

    def _needed(self, name: str) -> Any:
        if not (value := self._argument(name)):
            key = key_of(attrs.fields_dict(Arguments)[name])
            raise invalid(f"The rule lacks `{key}`.", "Add it to its arguments.", self.at)
        return value

    def _own_bounds(self) -> tuple[Bound, ...]:
        """airflow-dq keeps the operators of some rules among their arguments."""
        self._used |= _COMPARISONS.keys()
        return self.bounds + _bounds(self.given, self.at)

    def _missing(self) -> Test:
        values = self._argument("missing_values")
        return rules.Missing(("",) if values is None else _texts(values))

    def _invalid(self) -> Test:
        values = (
            self._argument("allowed_values")
            or self._argument("valid_values")
            or self.entry.valid_values
        )
        regex = self._argument("pattern")
        if not values and not regex:
            raise invalid(
                "The rule allows nothing.", "List its values, or give a `pattern`.", self.at
            )
        return rules.Invalid(_texts(values) if values else None, regex and pattern(regex, self.at))

    def _range(self) -> Test:
        def limit(strict: str, inclusive: str) -> Limit | None:
            if value := self._argument(strict):
                return Limit(value, inclusive=False)
            return Limit(value) if (value := self._argument(inclusive)) else None

        least = limit("must_be_greater_than", "must_be_greater_or_equal_to")
        most = limit("must_be_less_than", "must_be_less_or_equal_to")
        if not (least or most):
            raise invalid(
                "The range has no end.",
                "Add one such as `mustBeLessThan` to its arguments.",
                self.at,
            )
        return value_range(least, most, self.at)

    def _orphan(self) -> Test:
        parent = self.around.borrow(self._needed("ref_dataset"))
        columns = tuple(map(parent.column, self._argument("ref_column") or self.columns))
        if len(columns) != len(self.columns):
            raise invalid("The two keys differ in length.", "List as many `refColumn`s.", self.at)
        return rules.Orphan(parent.name, columns)

    def _age(self) -> Test:
        each = self._argument("mode") == "row_age"
        # The standard's place for a unit is beside the operator, which for `row_age` counts rows.
        typed = self._argument("unit") or (None if each else self.entry.unit)
        seconds, unit = time_unit(typed or "day", self.at)
        as_of = self._argument("as_of_date")
        if as_of and not _YEARS[0] <= as_of[:4] <= _YEARS[1]:
            raise invalid("`asOfDate` is out of range.", "Correct its year.", self.at)
        if each:
            most = number(self._argument("must_be_less_than") or "1", self.at)
            if not 0 <= most * seconds <= _OLDEST:
                raise invalid("The age is negative, or above 500 years.", "Correct it.", self.at)
            return rules.Age("each", seconds, unit, most, as_of)
        self.bounds = self._own_bounds()
        if (least := self._argument("must_be_at_least")) is not None:
            self.bounds += (Bound(">=", (least,)),)
        self.bounds = self.bounds or (Bound("<", (Decimal(1),)),)
        newest = self._argument("aggregate") == "max"
        return rules.Age("newest" if newest else "oldest", seconds, unit, as_of=as_of)

    def _row_count(self) -> Test:
        self.bounds = self._own_bounds() or (Bound(">", (Decimal(0),)),)
        return rules.Aggregate()

    def _outlier(self) -> Test:
        if (sigma := self._argument("sigma")) <= 0:
            raise invalid("`sigma` is not above zero.", "Write one such as `3`.", self.at)
        return rules.Outlier(sigma, self._argument("baseline_where"))

    def _reconciliation(self) -> Test:
        metric, other = self._argument("metric"), self.around.borrow(self._needed("against"))
        if metric != "rowCount" and not self.columns:
            raise invalid(f"`{metric}` needs a column.", "Name one in `column`.", self.at)
        if (tolerance := self._argument("tolerance_percent")) is not None:
            self.bounds += (Bound("<=", (tolerance,)),)
        column = self._argument("against_column")
        return rules.Reconciliation(
            metric,
            other.name,
            self._argument("against_connection"),
            column and other.column(column),
            self._argument("against_where"),
        )


_ONE, _SOME, _ANY = range(1, 2), range(1, 100), range(100)
