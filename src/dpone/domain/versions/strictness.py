"""Whether one check lets pass all that another does. When in doubt, it does not."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from fractions import Fraction
from itertools import pairwise
from math import ceil, floor

import attrs

from dpone.domain.fields import NUMBER
from dpone.domain.quality import rules
from dpone.domain.quality.contract import Bound, Check


def can_stop(check: Check) -> bool:
    if isinstance(check.test, rules.Inert):
        return check.blocking and check.test.status == "unsupported"
    return check.can_fail


def covers(strict: Check, lenient: Check) -> bool:
    """Whether `strict` stops every table that `lenient` would stop."""
    if not can_stop(lenient):
        return True
    if not can_stop(strict) or strict.dataset != lenient.dataset:
        return False
    if not _tolerates_as_much(lenient, strict):
        return False
    if _measure(strict) == _measure(lenient):
        return True
    # Blaming fewer rows helps only where fewer are better. A scope would change a ratio's base.
    absolute, percent = _limits(lenient)
    at_most = all(_is_ceiling(bound) for bound in (*absolute, *percent))
    scoped_alike = strict.where == lenient.where or not (strict.where or percent)
    return at_most and scoped_alike and _blames_no_more(lenient, strict)


def _measure(check: Check) -> object:
    """What is observed. The unit of an age only scales its bounds."""
    test = check.test
    if isinstance(test, rules.Age) and test.of != "each":
        test = attrs.evolve(test, seconds=1, unit="")
    return test, check.columns, check.where


def _limits(check: Check) -> tuple[Sequence[Bound], Sequence[Bound]]:
    """What must hold for it not to stop a load: absolutely, and in percent."""
    if limits := check.thresholds:
        ends = (limits.fail, limits.fail_percent)
        ends = ends if limits.can_fail else (limits.warn, limits.warn_percent)
        absolute, percent = ([] if end is None else [Bound("<=", (end,))] for end in ends)
        return absolute, percent
    test = check.test
    scale = test.seconds if isinstance(test, rules.Age) and test.of != "each" else 1
    bounds = [Bound(b.comparison, tuple(value * scale for value in b.values)) for b in check.bounds]
    return ([], bounds) if check.percent else (bounds, [])


def _is_ceiling(bound: Bound) -> bool:
    return bound.comparison in ("<", "<=") or (bound.comparison == "=" and not bound.values[0])


def _tolerates_as_much(lenient: Check, strict: Check) -> bool:
    counts = rules.blames_rows(strict.test) or isinstance(strict.test, rules.Aggregate)
    signed = isinstance(strict.test, rules.Query)
    units = list(zip(_limits(strict), _limits(lenient), (counts, False), strict=True))
    let_pass = [
        [x for x in _probes([*own, *other], whole) if (signed or x >= 0) and _hold(own, x)]
        for own, other, whole in units
    ]
    if [0] in let_pass:  # None at all is the same in either unit.
        let_pass = [[Fraction(0)] for _ in units]
    return all(
        _hold(other, value)
        for (_, other, _), values in zip(units, let_pass, strict=True)
        for value in values
    )


def _hold(bounds: Sequence[Bound], value: Fraction) -> bool:
    return all(bound.holds(value) for bound in bounds)


def _probes(bounds: Sequence[Bound], whole: bool) -> Iterator[Fraction]:
    """A verdict changes only at a bound, so these stand for every number."""
    ends = sorted({Fraction(0), *(Fraction(value) for bound in bounds for value in bound.values)})
    if whole:
        near = {step for end in ends for step in range(floor(end) - 1, ceil(end) + 2)}
        yield from map(Fraction, sorted(near))
    else:
        yield from (ends[0] - 1, *ends, ends[-1] + 1, *((a + b) / 2 for a, b in pairwise(ends)))


def _blames_no_more(lenient: Check, strict: Check) -> bool:
    ours, theirs = set(lenient.columns), set(strict.columns)
    match lenient.test, strict.test:
        case rules.Missing(values), rules.Missing(others):
            return ours <= theirs and set(values) <= set(others)
        case rules.Duplicate(), rules.Duplicate():
            return ours >= theirs
        case _ if lenient.columns != strict.columns:
            return False
        case rules.Invalid(values, pattern), rules.Invalid(others, other):
            allows = values is None or (others is not None and set(others) <= set(values))
            return allows and pattern in (None, other)
        case rules.OutOfRange() as wide, rules.OutOfRange() as narrow:
            ends = _beyond(wide.least, narrow.least, -1) and _beyond(wide.most, narrow.most, 1)
            return ends and wide.length == narrow.length
        case rules.NotMultiple(step), rules.NotMultiple(other_step):
            return not Fraction(other_step) % Fraction(step)
        case rules.Outlier(sigma, baseline), rules.Outlier(other_sigma, other_baseline):
            same_rows = lenient.where == strict.where and baseline == other_baseline
            return same_rows and sigma >= other_sigma
        case rules.Age("each") as age, rules.Age("each") as other_age:
            longer = (age.most or 0) * age.seconds >= (other_age.most or 0) * other_age.seconds
            return longer and age.as_of == other_age.as_of
    return rules.blames_rows(lenient.test) and lenient.test == strict.test


def _beyond(wide: rules.Limit | None, narrow: rules.Limit | None, direction: int) -> bool:
    if wide is None or narrow is None or wide == narrow:
        return wide is None or wide == narrow
    gap = _gap(wide.value, narrow.value)
    if gap is None:
        return False
    return gap * direction > 0 or (not gap and (wide.inclusive or not narrow.inclusive))


def _gap(one: str, other: str) -> Fraction | None:
    if re.fullmatch(NUMBER, one) and re.fullmatch(NUMBER, other):
        return Fraction(one) - Fraction(other)
    with suppress(ValueError, TypeError):
        span = datetime.fromisoformat(one) - datetime.fromisoformat(other)
        return Fraction(span // span.resolution)
    return Fraction(0) if one == other else None
