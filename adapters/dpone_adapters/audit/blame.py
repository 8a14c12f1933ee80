"""For each rule about single rows, the condition that is true of those that break it."""

from collections.abc import Sequence
from datetime import timedelta
from decimal import Decimal

import attrs
from sqlglot import exp

from dpone.domain import wording
from dpone.domain.loads.columns import Column
from dpone.domain.quality import rules
from dpone.domain.quality.contract import Check
from dpone_adapters.audit import outliers, values
from dpone_adapters.audit.flavour import Relation, cannot
from dpone_adapters.audit.scene import Scene, within
from dpone_adapters.audit.values import NUMBERS, TIMES
from dpone_adapters.sql import reads
from dpone_adapters.sql.expressions import among, as_text, present, when


@attrs.frozen
class Blame:
    """`condition` is over the scene's rows and `joins`, none of which adds or drops a row."""

    condition: exp.Expr
    joins: tuple[exp.Join, ...] = ()


def blame(check: Check, scene: Scene, alias: str) -> Blame:
    """`alias` is free for a join. Duplicates are not here: no row is one by itself."""
    test = check.test
    if isinstance(test, rules.Orphan):
        parent = scene.relation(scene.setting.contract.dataset(test.parent))
        own = scene.columns(check)
        found = found_in(parent, own, [parent.column(name) for name in test.columns], scene, alias)
        orphan = exp.and_(*(present(scene.value(each)) for each in own), exp.not_(found.condition))
        return Blame(within(scene.scope(check), orphan), found.joins)
    return Blame(within(scene.scope(check), _condition(check, scene)))


def found_in(
    other: Relation,
    own: Sequence[Column],
    theirs: Sequence[Column],
    scene: Scene,
    alias: str,
    where: exp.Expr | None = None,
) -> Blame:
    """Whether `other` has a row with the same values.

    It is a join because a subquery inside CASE would be run for each row, where it runs at all.
    """
    pairs = [_comparable(a, b, scene) for a, b in zip(own, theirs, strict=True)]
    names = [f"{alias}_{n}" for n in range(len(pairs))]
    keys = (key.as_(name, quoted=True) for (_, key), name in zip(pairs, names, strict=True))
    select = scene.select(other).select(*keys, exp.convert(1).as_(alias, quoted=True))
    # Not DISTINCT, with which PostgreSQL would fail to see that a row has at most one match.
    select = select.group_by(*(key.copy() for _, key in pairs))
    if where:
        select = select.where(where.copy())
    if scene.published:  # A batch is small beside a table, so only its own keys are gathered.
        wanted = scene.select(scene.rows).select(*(value.copy() for value, _ in pairs))
        select = select.where(among([key.copy() for _, key in pairs], wanted))
    on = (
        value.eq(reads.column(name, f"{alias}_in"))
        for (value, _), name in zip(pairs, names, strict=True)
    )
    join = exp.Join(this=reads.aliased(select, f"{alias}_in"), side="LEFT", on=exp.and_(*on))
    hit = exp.Coalesce(this=reads.column(alias, f"{alias}_in"), expressions=[exp.convert(0)])
    return Blame(hit.eq(1), (join,))


def _comparable(own: Column, theirs: Column, scene: Scene) -> tuple[exp.Expr, exp.Expr]:
    kinds = {own.type.kind, theirs.type.kind}
    alike = (
        kinds <= set(NUMBERS)
        or kinds <= set(TIMES)
        or (len(kinds) == 1 and not kinds & {"json", "other"})
    )
    pair = scene.value(own), scene.value(theirs)
    return pair if alike else (as_text(pair[0]), as_text(pair[1]))


def _condition(check: Check, scene: Scene) -> exp.Expr:
    match check.test:
        case rules.Missing(listed):
            absent = [scene.value(each).is_(exp.null()) for each in scene.columns(check)]
            return exp.or_(*absent, *([_among(listed, check, scene)] if listed else []), copy=False)
        case rules.Invalid(listed, regex):
            wrong: list[exp.Expr] = (
                [] if listed is None else [exp.not_(_among(listed, check, scene), copy=False)]
            )
            wrong += [_mismatch(regex, check, scene)] if regex else []
            return exp.and_(
                present(scene.value(scene.columns(check)[0])),
                exp.or_(*wrong, copy=False),
                copy=False,
            )
        case rules.OutOfRange() as test:
            return _outside(test, check, scene)
        case rules.NotMultiple(step):
            column = scene.typed(check, NUMBERS)
            return scene.flavour.remainder(scene.value(column), step, column).neq(0)
        case rules.Expression(sql):
            return scene.predicate(sql, check)
        case rules.Outlier() as test:
            return outliers.condition(test, check, scene)
        case rules.Age(_, seconds, _, most, as_of):
            column = scene.typed(check, TIMES)
            oldest = scene.setting.moment.as_of(as_of).now - timedelta(
                seconds=float(seconds * (most or 0))
            )
            limit = values.as_stored(oldest, column, scene.zone(column))
            return scene.value(column) <= values.instant(limit, scene.flavour)
    raise AssertionError(check.test)


def _among(listed: Sequence[str], check: Check, scene: Scene) -> exp.Expr:
    (column,) = scene.columns(check)
    constants = (
        values.constant(text, column, scene.zone(column), scene.flavour) for text in listed
    )
    possible = [constant for constant in constants if constant is not None]
    value = values.compared(scene.value(column), column)
    return exp.In(this=value, expressions=possible) if possible else exp.false()


def _mismatch(regex: str, check: Check, scene: Scene) -> exp.Expr:
    # Engines write other types as text each in its own way.
    column = scene.typed(check, ("text", "uuid", "integer", "other"))
    text = scene.value(column) if column.type.kind == "text" else as_text(scene.value(column))
    mismatch = exp.not_(scene.flavour.matches(text, regex), copy=False)
    seconds = scene.setting.timeout_seconds
    known = scene.flavour.known_to_match(scene.rows, column, regex, text.copy(), seconds)
    return when(known, exp.false(), mismatch) if known else mismatch


def _outside(test: rules.OutOfRange, check: Check, scene: Scene) -> exp.Expr:
    flavour = scene.flavour
    column = scene.typed(
        check, ("text", "list", "uuid", "other") if test.length else (*NUMBERS, *TIMES, "time")
    )
    value = scene.value(column)
    if test.length:
        value = flavour.length(
            value if column.type.kind in ("text", "list") else as_text(value), column
        )

    def end(limit: rules.Limit) -> exp.Expr:
        if test.length:
            return exp.convert(int(Decimal(limit.value)))
        if constant := values.constant(limit.value, column, scene.zone(column), flavour):
            return constant
        raise cannot(
            f"{wording.shown(limit.value)} is no value of `{column.name}` ({column.native})."
        )

    # NaN is in no range, though engines sort it above or beside every number.
    beyond = [] if test.length else list(filter(None, [flavour.is_nan(value.copy(), column)]))
    if test.least:
        beyond.append(value < end(test.least) if test.least.inclusive else value <= end(test.least))
    if test.most:
        beyond.append(value > end(test.most) if test.most.inclusive else value >= end(test.most))
    return exp.or_(*beyond, copy=False)
