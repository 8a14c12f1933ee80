"""From what was measured to a status. All arithmetic is exact."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from fractions import Fraction

import attrs

from dpone.domain import wording
from dpone.domain.errors import Problem
from dpone.domain.loads.columns import Column
from dpone.domain.quality import rules
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.contract import (
    Check,
    Contract,
    Dataset,
    LogicalType,
    Thresholds,
    mentions,
)
from dpone.domain.quality.moment import Moment, start_of
from dpone.domain.quality.report import Result, Status

_KINDS: dict[LogicalType, tuple[str, ...]] = {
    "string": ("text", "uuid", "json", "other"),
    "integer": ("integer",),
    "number": ("integer", "float", "decimal"),
    "boolean": ("boolean",),
    # Before ODCS 3.1, `date` was the only type for a point in time.
    "date": ("date", "timestamp", "timestamptz"),
    "timestamp": ("timestamp", "timestamptz"),
    "time": ("time",),
    "array": ("list", "json"),
    "object": ("json", "text", "other"),
}


@attrs.frozen
class Measurement:
    """`rows` are those in scope. A test that blames rows gives `failed`, and any other `value`."""

    rows: int | None = None
    failed: int | None = None
    value: Decimal | date | None = None


_FOR_TEXT = (
    "In a file, one value such as `$1.50`, `5%` or `3 mars 2026` makes its column text. Write "
    "plain numbers and dates there, or declare the column `string` and convert it in a query."
)


def judge(check: Check, seen: Measurement, dataset: Dataset, moment: Moment) -> Result:
    test = check.test
    if rules.blames_rows(test):
        return _of_rows(check, seen.rows or 0, seen.failed or 0)
    if isinstance(test, rules.Age):
        return _of_age(check, test, seen, dataset, moment.as_of(test.as_of))
    if not isinstance(seen.value, Decimal) or not seen.value.is_finite():
        return Result(check, "error", "It gave no number.", expectation(check))
    value = Fraction(seen.value)
    counted = "there is 1 row" if value == 1 else "there are {} rows"
    what = counted if isinstance(test, rules.Aggregate) else "the query gave {}"
    return _result(check, _bounded(check, value), what.format(_shown(value)), value, seen.rows)


def reconcile(check: Check, ours: Measurement, theirs: Measurement, against: str) -> Result:
    """The gap is relative to the larger side, so it is the same from both."""
    a, b = ours.value, theirs.value
    if not (isinstance(a, Decimal) and isinstance(b, Decimal) and a.is_finite() and b.is_finite()):
        if a is None and b is None:
            return _result(check, "pass", "neither side has a value", None, ours.rows)
        return _result(check, _broken(check), "only one side has a number", None, ours.rows)
    gap = abs(Fraction(a) - Fraction(b))
    percent = 100 * gap / Fraction(max(abs(a), abs(b))) if gap else gap
    # The aggregates stay out of the message: a minimum or maximum is a row's own value.
    message = f"it differs from {against} by {_shown(percent)}%"
    return _result(
        check, _graded(check, gap, percent), message, percent if check.percent else gap, ours.rows
    )


def without_secrets(result: Result, contract: Contract) -> Result:
    """A query's number may be a row's own value, as a maximum is. Only a count surely is not."""
    check = result.check
    if not isinstance(check.test, rules.Query) or result.observed is None:
        return result
    sql = check.test.sql
    if re.match(r"(?i)\s*select\s+count\s*\([^()]*\)\s*(as\s+\w+\s+)?from\b", sql):
        return result
    secrets = {f.column for each in contract.datasets for f in each.fields if f.classified}
    if not any(name in check.columns or mentions(sql, name) for name in secrets):
        return result
    message = f"its number may be a classified value, and is hidden; expected {result.expected}."
    return attrs.evolve(result, message=message, observed=None)


def judge_shape(check: Check, dataset: Dataset, columns: Sequence[Column]) -> Result:
    found = {column.name: column for column in columns}
    spelt = {column.name.casefold(): column.name for column in columns}
    faults, absent, is_text = list[str](), list[str](), False
    for field in dataset.fields:
        name = field.column if field.column in found else spelt.get(field.column.casefold(), "")
        column = found.pop(name, None)
        if column is None:
            (faults if field.required else absent).append(f"`{field.column}` is missing")
        elif field.type and not _fits(column, field.type):
            faults.append(
                f"`{field.column}` is {column.native or column.type.kind}, not {field.type}"
            )
            is_text |= column.type.kind == "text"
    notes = [*faults, *absent] or ["the declared columns are there"]
    if found:
        notes.append("not declared: " + wording.listed([each.name for each in found.values()]))
    status = _broken(check) if faults else "warn" if absent else "pass"
    message = "; ".join(notes[:12]) + "."
    result = Result(
        check, status, message, "the declared columns and types", len(faults) + len(absent)
    )
    return attrs.evolve(result, fix=_FOR_TEXT) if is_text else result


def inert(check: Check) -> Result | None:
    test = check.test
    return Result(check, test.status, test.why) if isinstance(test, rules.Inert) else None


def errored(check: Check, problem: Problem) -> Result:
    # A driver's advice is about loads.
    advice = f" {problem.fix}" if problem.code is QualityCode.CHECK_FAILED else ""
    return Result(check, "error", problem.message + advice, expectation(check))


def needs_whole_table(check: Check) -> bool:
    """Whether a sample of the rows says nothing about it."""
    test = check.test
    sql = f"{check.where} {test.sql if isinstance(test, rules.Expression) else ''}"
    if isinstance(test, rules.Orphan | rules.Outlier) or re.search(r"(?i)\bselect\b", sql):
        return True
    return not rules.blames_rows(test) and not isinstance(test, rules.Shape | rules.Inert)


def may_change(check: Check, *, merging: bool) -> bool:
    """Whether holding back some rows can change what it finds in the others."""
    test = check.test
    if isinstance(test, rules.Duplicate):
        return merging  # The old version of a held row stays, with its own values.
    if isinstance(test, rules.Orphan):
        return test.parent == check.dataset
    return needs_whole_table(check) and not isinstance(test, rules.Outlier)


def judges_one_row(check: Check) -> bool:
    """Whether it can blame a row without knowing which of the others are published."""
    return rules.blames_rows(check.test) and not may_change(check, merging=True)


def looks_at(check: Check, column: str) -> bool:
    """It errs towards yes."""
    sql = check.test.sql if isinstance(check.test, rules.Expression) else ""
    named = column.casefold() in map(str.casefold, check.columns)
    return named or mentions(f"{check.where or ''} {sql}", column)


def widened(result: Result, rows: int, failed: int) -> Result:
    """A failed result, after more rows were judged."""
    checked, failed = (result.rows_checked or 0) + rows, (result.rows_failed or 0) + failed
    total = _of_rows(result.check, checked, failed)
    return attrs.evolve(total, status=result.status, samples=result.samples)


def combined(before: Result, after: Result) -> Result:
    """A result after rows were held back. The rows that it blamed before still count."""
    if not curable(before) or after.status == "error":
        return after
    failed = (before.rows_failed or 0) + ((after.rows_failed or 0) if after.blocks else 0)
    total = _of_rows(before.check, before.rows_checked or 0, failed)
    return attrs.evolve(total, samples=before.samples)


def curable(result: Result) -> bool:
    """Whether holding back the rows that it blames would make a failed check pass."""
    return bool(result.status == "fail" and result.rows_failed and result.check.passes_with_none)


def _fits(column: Column, wanted: LogicalType) -> bool:
    type_ = column.type
    whole = wanted == "integer" and type_.kind == "decimal" and bool(type_.size) and not type_.scale
    flag = wanted == "boolean" and type_.kind == "integer" and type_.size == 8
    return type_.kind in _KINDS[wanted] or type_.kind == "null" or whole or flag


def _of_rows(check: Check, rows: int, failed: int) -> Result:
    limits = check.thresholds or Thresholds()
    if not rows and (
        check.percent or limits.warn_percent is not None or limits.fail_percent is not None
    ):
        return Result(
            check,
            "skipped",
            "there were no rows, so there is no ratio.",
            expectation(check),
            None,
            0,
            0,
        )
    percent = Fraction(100 * failed, rows or 1)
    message = f"{failed:,} of {wording.counted(rows, 'row')} {'fails' if failed == 1 else 'fail'}"
    message += f" ({_shown(percent)}%)" if failed else ""
    observed = percent if check.percent else Fraction(failed)
    status = _graded(check, Fraction(failed), percent)
    return attrs.evolve(_result(check, status, message, observed, rows), rows_failed=failed)


def _of_age(
    check: Check, test: rules.Age, seen: Measurement, dataset: Dataset, moment: Moment
) -> Result:
    if not isinstance(seen.value, date):
        return _result(
            check,
            _broken(check),
            "there is no row with a time that is not in the future",
            None,
            seen.rows,
        )
    field = dataset.field(check.columns[0])
    zone = field.timezone if field else None
    age = moment.age(seen.value, zone) / test.seconds
    message = f"the {test.of} row is {_shown(age)} {test.unit} old"
    if test.since_interval and (start := moment.interval.start):
        is_day = not isinstance(seen.value, datetime)
        within = (
            seen.value >= Moment(start).today(zone)
            if is_day
            else start_of(seen.value, zone) >= start
        )
        status = "pass" if within else _broken(check)
        return Result(
            check, status, f"{message}.", "a row since the interval's start", float(age), seen.rows
        )
    return _result(check, _bounded(check, age), message, age, seen.rows)


def _graded(check: Check, amount: Fraction, percent: Fraction) -> Status:
    limits = check.thresholds
    if limits is None:
        return _bounded(check, percent if check.percent else amount)

    def above(absolute: Decimal | None, relative: Decimal | None) -> bool:
        pairs = ((amount, absolute), (percent, relative))
        return any(limit is not None and value > Fraction(limit) for value, limit in pairs)

    if above(limits.fail, limits.fail_percent):
        return "fail"
    if above(limits.warn, limits.warn_percent):
        # With nothing at which it would fail, a blocking rule would be disarmed.
        return "warn" if limits.can_fail else _broken(check)
    return "pass"


def _bounded(check: Check, observed: Fraction) -> Status:
    return "pass" if all(bound.holds(observed) for bound in check.bounds) else _broken(check)


def _broken(check: Check) -> Status:
    return "fail" if check.blocking else "warn"


def _result(
    check: Check, status: Status, message: str, observed: Fraction | None, rows: int | None
) -> Result:
    expected = expectation(check)
    if status != "pass" and expected != "= 0" and observed is not None:
        message += f"; {expected}" if check.thresholds else f"; expected {expected}"
    number = (
        None
        if observed is None
        else int(observed)
        if observed.denominator == 1
        else float(observed)
    )
    return Result(check, status, f"{message}.", expected, number, rows)


def expectation(check: Check) -> str:
    if limits := check.thresholds:
        named = {
            "warn above {}": limits.warn,
            "warn above {}%": limits.warn_percent,
            "fail above {}": limits.fail,
            "fail above {}%": limits.fail_percent,
        }
        return ", ".join(text.format(limit) for text, limit in named.items() if limit is not None)
    unit = (
        "%"
        if check.percent
        else f" {check.test.unit}"
        if isinstance(check.test, rules.Age) and check.test.of != "each"
        else ""
    )
    return " and ".join(f"{bound}{unit}" for bound in check.bounds)


def _shown(number: Fraction) -> str:
    return (
        f"{int(number):,}"
        if number.denominator == 1
        else f"{float(number):,.4g}"
        if abs(number) < 1000
        else f"{float(number):,.1f}"
    )
