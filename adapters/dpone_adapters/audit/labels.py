"""Each row with the rules that it breaks. Counts, samples and the quarantine all start here."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sqlglot import exp

from dpone.domain.loads.columns import Column
from dpone.domain.quality import rules
from dpone.domain.quality.contract import Check
from dpone.domain.quality.quarantine import RULES, SEPARATOR
from dpone_adapters.audit.blame import blame, found_in
from dpone_adapters.audit.duplicates import FLAG, Contest, decided
from dpone_adapters.audit.scene import Scene, within
from dpone_adapters.sql import reads, writes
from dpone_adapters.sql.expressions import concatenated, flag, present, when

if TYPE_CHECKING:  # It brings Arrow, which an audit of a table has no use for.
    from dpone_adapters.sql.staging import SqlStaging


def keyed(check: Check, scene: Scene) -> exp.Expr:
    """The rows that a uniqueness rule looks at."""
    whole = exp.and_(*(present(scene.value(column)) for column in scene.columns(check)))
    return within(scene.scope(check), whole)


def can_clash_with_kept(check: Check, scene: Scene) -> bool:
    """A row that shares a merge's key with a staged one is replaced by it, not kept."""
    names = {column.name for column in scene.columns(check)}
    return scene.kept is not None and not (scene.key and names >= set(scene.key))


def labelled(
    checks: Sequence[Check],
    scene: Scene,
    *,
    counting: bool = False,
    staging: "SqlStaging | None" = None,
) -> exp.Select:
    """The scene's rows, and a column that lists the ids of the checks that blame each.

    For `counting`, it does not matter which of the rows that share a key is let stay. Several
    uniqueness rules need the tables of a `staging` to agree on that.
    """
    columns = scene.rows.columns
    inner = scene.select(scene.rows).select(
        *(scene.value(c).as_(c.name, quoted=True) for c in columns)
    )

    def computed(name: str, condition: exp.Expr, joins: Sequence[exp.Join] = ()) -> exp.Expr:
        inner.select(flag(condition).as_(name, quoted=True), copy=False)
        for join in joins:
            inner.append("joins", join)
        return reads.column(name)

    broken: dict[str, exp.Expr] = {}
    for n, check in enumerate(checks):
        if not isinstance(check.test, rules.Duplicate):
            found = blame(check, scene, f"_dpone_j{n}")
            broken[check.id] = computed(f"_dpone_b{n}", found.condition, found.joins).eq(1)
    doomed, contests, taken = list(broken.values()), dict[str, Contest](), dict[str, exp.Expr]()
    comparable = scene.flavour.session.comparable
    for n, check in enumerate(checks):
        if not isinstance(check.test, rules.Duplicate):
            continue
        # Of the rows that share a key, one stays: a sound one, and the one that is there already.
        key, entered = scene.columns(check), computed(f"_dpone_k{n}", keyed(check, scene))
        order: list[exp.Expr] = []
        if scene.kept and scene.published and can_clash_with_kept(check, scene):
            found = found_in(scene.kept, key, key, scene, f"_dpone_j{n}", scene.scope(check))
            there = computed(f"_dpone_t{n}", found.condition, found.joins)
            taken[check.id] = exp.and_(entered.eq(1), there.eq(1))
            if scene.key and not counting:
                same = [*key, *map(scene.rows.column, scene.key)]
                found = found_in(scene.published, same, same, scene, f"_dpone_i{n}")
                order.append(-computed(f"_dpone_s{n}", found.condition, found.joins))
        if not counting:
            order += (comparable(reads.column(c.name), c) for c in columns if c not in key)
        shared = [comparable(reads.column(c.name), c) for c in key]
        contests[check.id] = Contest(entered, shared, order)

    rows: exp.Expr = reads.aliased(inner, "flagged")
    fate, last = [flag(exp.or_(*doomed))] if doomed else [], list[exp.Expr]()
    if staging and len(contests) > 1:
        flags = [Column(name, FLAG) for name in inner.named_selects[len(columns) :]]
        out = exp.or_(exp.false(), *doomed, *taken.values())
        rows, fate, last = decided(
            rows, [*columns, *flags], out, [*contests.values()], staging.scratch, staging.rows
        )
    for id_, contest in contests.items():
        broken[id_] = exp.or_(contest.lost(fate, last), taken.get(id_))

    nothing = exp.Literal.string("")
    labels = [
        when(broken[c.id], exp.Literal.string(SEPARATOR + c.id), nothing.copy()) for c in checks
    ]
    listed = exp.Substring(this=concatenated(labels), start=exp.convert(len(SEPARATOR) + 1))
    return writes.selected(columns, rows).select(listed.as_(RULES, quoted=True), copy=False)


def blamed(select: exp.Select) -> exp.Select:
    """The rows of `labelled` that break something. It has no columns yet."""
    rows = exp.Select().from_(reads.aliased(select, "labelled"), copy=False)
    return rows.where(reads.column(RULES).neq(""), copy=False)
