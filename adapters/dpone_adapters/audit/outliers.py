"""The anomaly rule, with a baseline that the rows under test cannot move."""

import math
from typing import Any

from sqlglot import exp

from dpone.domain.quality import rules
from dpone.domain.quality.contract import Check
from dpone_adapters.audit.flavour import Relation, cannot
from dpone_adapters.audit.scene import Scene, within
from dpone_adapters.audit.values import NUMBERS
from dpone_adapters.sql.expressions import as_text, flag, present

_LEAST_BASELINE = 3
# What turns a median, and a mean, absolute deviation into a normal distribution's sigma.
_FROM_MEDIAN, _FROM_MEAN = 1.4826, 1.2533


def condition(test: rules.Outlier, check: Check, scene: Scene) -> exp.Expr:
    """Against other rows, the mean and standard deviation; against themselves, robust ones."""
    column = scene.typed(check, NUMBERS)
    value, scope = exp.cast(scene.value(column), "double"), scene.scope(check)
    largest = _constant(1e300)
    finite = exp.and_(value < largest, value > -largest)

    def statistics(rows: Relation, where: exp.Expr | None, *measures: exp.Expr) -> list[Any]:
        select = (
            scene.select(rows)
            .select(*(as_text(m) for m in measures))
            .where(within(where, finite.copy()))
        )
        return [None if text is None else float(text) for text in scene.run(select)[0]]

    count = exp.Count(this=exp.Star())
    apart: list[tuple[Relation, exp.Expr | None]] = []
    if test.baseline:
        apart.append((scene.whole, scene.predicate(test.baseline, check)))
    elif scope:
        apart.append((scene.whole, flag(scope.copy()).eq(0)))
    elif scene.published:
        apart.append((scene.published, None))
    middle = spread = None
    for rows, where in apart:
        size, mean, deviation = statistics(
            rows, where, count, exp.Avg(this=value), exp.StddevSamp(this=value)
        )
        if size >= _LEAST_BASELINE:
            middle, spread = mean, deviation
        elif test.baseline:
            raise cannot(f"Its baseline has {size:.0f} values, and needs {_LEAST_BASELINE}.")
    if middle is None:
        size, middle = statistics(scene.rows, scope, count, scene.flavour.median(value.copy()))
        if not size:
            return present(value)
        if size < _LEAST_BASELINE:
            raise cannot(f"There are {size:.0f} values, and a baseline needs {_LEAST_BASELINE}.")
        distance = exp.Abs(this=value - _constant(middle))
        median, mean = statistics(
            scene.rows, scope, scene.flavour.median(distance.copy()), exp.Avg(this=distance)
        )
        spread = median * _FROM_MEDIAN or mean * _FROM_MEAN
    if spread is None or not math.isfinite(spread):
        raise cannot("Its baseline has no finite spread.")
    # The slack keeps a constant column's mean, which is rounded, from flagging every row.
    reach = float(test.sigma) * spread + abs(middle) * 1e-12
    usual = exp.and_(value >= _constant(middle - reach), value <= _constant(middle + reach))
    return exp.and_(present(value), flag(usual).eq(0))


def _constant(number: float) -> exp.Expr:
    return exp.cast(exp.Literal.string(repr(number)), "double")
