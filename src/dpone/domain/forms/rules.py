"""What each rule asks for, and how a new one starts."""

from collections.abc import Mapping

import attrs

from dpone.domain.forms.inputs import Ask, Kind


@attrs.frozen
class RuleKind:
    """`column` is how it names its columns, if it has any. A `graded` one takes thresholds."""

    title: str
    column: Kind | None
    asks: tuple[Ask, ...] = ()
    graded: bool = True
    start: Mapping[str, object] = attrs.field(factory=dict)


def _bound(key: str, label: str, main: bool = False) -> Ask:
    return Ask(key, label, "number", main)


_ABOVE, _BELOW = _bound("mustBeGreaterThan", "Above"), _bound("mustBeLessThan", "Below")
_LEAST = _bound("mustBeGreaterOrEqualTo", "At least")
_MOST = _bound("mustBeLessOrEqualTo", "At most")
_PATTERN = Ask("pattern", "Pattern", main=True, hint="^[A-Z]{3}$")


def _main(*asks: Ask) -> tuple[Ask, ...]:
    return tuple(attrs.evolve(ask, main=True) for ask in asks)


OPERATORS = (
    _bound("mustBe", "Must be"),
    _bound("mustNotBe", "Must not be"),
    *(attrs.evolve(a, label=f"Must be {a.label.lower()}") for a in (_ABOVE, _LEAST, _BELOW, _MOST)),
    Ask("mustBeBetween", "Must be between", "numbers", hint="One end on each line"),
    Ask("mustNotBeBetween", "Must not be between", "numbers", hint="One end on each line"),
)
THRESHOLDS = (
    _bound("warnIfGreaterThan", "Warn above, rows"),
    _bound("failIfGreaterThan", "Fail above, rows"),
    _bound("warnIfPercentGreaterThan", "Warn above, %"),
    _bound("failIfPercentGreaterThan", "Fail above, %"),
)
WHERE = Ask("where", "Only rows where", "sql", hint="created_on = '{{ ds }}'")
SQL = "sql"

# In the order in which they are offered.
KINDS: Mapping[str, RuleKind] = {
    "notNull": RuleKind("Not null", "columns"),
    "unique": RuleKind("Unique", "columns"),
    "valueRange": RuleKind(
        "Range", "column", (*_main(_LEAST, _MOST), _ABOVE, _BELOW), start={_LEAST.key: 0}
    ),
    "acceptedValues": RuleKind(
        "Accepted values",
        "column",
        (Ask("allowedValues", "Values", "lines", True, hint="One on each line"),),
    ),
    "pattern": RuleKind("Pattern", "column", (_PATTERN,)),
    "referentialIntegrity": RuleKind(
        "Reference",
        "columns",
        _main(Ask("refDataset", "Parent table"), Ask("refColumn", "Its columns", "columns")),
    ),
    "freshness": RuleKind(
        "Freshness",
        "column",
        (
            _bound("mustBeLessThan", "Younger than", main=True),
            Ask("unit", "Unit", "choice", True, ("minute", "hour", "day", "week")),
            Ask("mode", "Judge", "choice", choices=("max_age", "row_age")),
            Ask("aggregate", "Age of", "choice", choices=("max", "min")),
            _bound("mustBeAtLeast", "At least as old as"),
            Ask("asOfDate", "As of", hint="2026-01-31"),
        ),
        graded=False,
        start={"mustBeLessThan": 1, "unit": "day"},
    ),
    "rowCount": RuleKind(
        "Row count", None, (*_main(_ABOVE, _BELOW), _LEAST, _MOST), False, {_ABOVE.key: 0}
    ),
    "expression": RuleKind(
        "SQL condition",
        None,
        (
            Ask("expression", "A row is bad if", "sql", True, hint="shipped_at < ordered_at"),
            Ask("name", "Name"),
        ),
    ),
    "anomaly": RuleKind(
        "Outliers",
        "column",
        (_bound("sigma", "Deviations", True), Ask("baselineWhere", "Baseline rows", "sql")),
        start={"sigma": 3},
    ),
    "reconciliation": RuleKind(
        "Reconciliation",
        None,
        (
            Ask("against", "Against table", main=True),
            Ask("metric", "Compare", "choice", True, ("rowCount", "sum", "avg", "min", "max")),
            Ask("column", "Of column", "column", True),
            _bound("tolerancePercent", "Tolerance, %", True),
            Ask("againstConnection", "Its connection"),
            Ask("againstColumn", "Its column"),
            Ask("againstWhere", "Only its rows where", "sql"),
        ),
        start={"metric": "rowCount"},
    ),
    "schema": RuleKind("Columns and types", None, graded=False),
    SQL: RuleKind("SQL query", None, graded=False),
}
# The standard's own metrics. They are edited, and new rules take the forms above.
METRICS: Mapping[str, RuleKind] = {
    "nullValues": KINDS["notNull"],
    "duplicateValues": KINDS["unique"],
    "missingValues": RuleKind(
        "Missing values", "column", (Ask("missingValues", "Values", "lines", True),)
    ),
    "invalidValues": RuleKind(
        "Valid values",
        "column",
        (
            Ask("validValues", "Values", "lines", True, hint="One on each line"),
            attrs.evolve(_PATTERN, main=False),
        ),
    ),
}


def new_rule(name: str) -> dict[str, object]:
    if name == SQL:
        return {"type": SQL, "query": "SELECT count(*) FROM {object} WHERE false", "mustBe": 0}
    start = KINDS[name].start
    body = {"rule": name, **({"params": dict(start)} if start else {})}
    return {"type": "custom", "engine": "dpone", "implementation": body}
