"""Audits the staged rows of a load, and holds the bad ones back."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any

from sqlglot import exp

from dpone.domain.errors import Problem
from dpone.domain.loads.columns import TEXT, Column
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.plan import Plan
from dpone.domain.quality.contract import Check, Dataset
from dpone.domain.quality.quarantine import RULES, Fallback, Stamp
from dpone.domain.quality.report import Row
from dpone.domain.quality.setting import Setting
from dpone.domain.quality.verdicts import Measurement
from dpone_adapters.audit import labels
from dpone_adapters.audit.flavour import Flavour, Relation, among
from dpone_adapters.audit.planner import SqlSubject
from dpone_adapters.audit.quarantine import opened, unstage
from dpone_adapters.audit.scene import SCRATCH, Scene, flag, present
from dpone_adapters.sql import reads, writes
from dpone_adapters.sql.target import SqlTarget

_RANK, _INHERITED = "_dpone_rank", "_dpone_inherited"


@contextmanager
def gated(
    target: SqlTarget[Any], plan: Plan, changes: Changes, setting: Setting
) -> Iterator["SqlGate"]:
    with ExitStack() as stack:
        yield SqlGate(target, plan, changes, setting, stack)


class SqlGate:
    def __init__(
        self,
        target: SqlTarget[Any],
        plan: Plan,
        changes: Changes,
        setting: Setting,
        stack: ExitStack,
    ) -> None:
        self._target, self._plan, self._changes, self._setting = target, plan, changes, setting
        self._flavour: Flavour[Any] = target.flavour(target.session)
        self._find = cache(self._other)
        self._scratch = cache(lambda name: stack.enter_context(self._workplace(name).tidy()))
        self._holds = False

    @property
    def columns(self) -> Sequence[Column]:
        return self._target.columns

    def measure(self, checks: Sequence[Check]) -> Mapping[str, Measurement | Problem]:
        return SqlSubject(self._scene()).measure(checks)

    def samples(self, check: Check, columns: Sequence[str], limit: int) -> Sequence[Row]:
        return SqlSubject(self._scene()).samples(check, columns, limit)

    def hold_back(self, checks: Sequence[Check]) -> int:
        # Labelled once and stored, so that each row goes exactly one way whatever a rule does.
        target, marked = self._target, self._scratch("marked")
        before = target.count()
        workplace = partial(self._scratch, "rivals")
        marked.keep(labels.labelled(checks, self._scene(), workplace=workplace), SCRATCH)
        self._hold_marked()
        target.keep(_rows(marked, target.columns).where(_sound()), self._plan)
        return before - target.count()

    def reserve_older(self) -> None:
        self._scratch("older").keep(self._older(_rows(self._target)), SCRATCH)

    def fall_back(self, alike: Sequence[str]) -> Fallback:
        target, plan, session = self._target, self._plan, self._target.session
        marked, older, data = self._scratch("marked"), self._scratch("older"), target.columns
        vacant = self._flavour.not_replaced(session.table(target.staging), plan.key)
        reserved = writes.selected(
            older.columns, session.table(older.staging).as_("old", quoted=True)
        )

        # A window and not a join, because two NULLs are alike.
        versions = exp.union(
            _rows(marked).where(exp.not_(_sound())), reserved.where(vacant), distinct=False
        )
        same = [
            session.comparable(reads.column(each.name), each)
            for each in target.named(list(dict.fromkeys((*plan.key, *alike))))
        ]
        worst = exp.Window(this=exp.Max(this=reads.column(RULES)), partition_by=same)
        both = writes.selected(marked.columns, reads.aliased(versions, "versions"))
        judged = reads.aliased(both.select(worst.as_(_INHERITED)), "judged")
        marked.keep(
            writes.selected(data, judged).select(reads.column(_INHERITED)).where(_sound()), SCRATCH
        )
        if not marked.count():
            return Fallback()
        self._hold_marked()
        tally = _rows(marked, marked.named([RULES])).select(exp.Count(this=exp.Star()))
        held = session.rows(tally.where(exp.not_(_sound())).group_by(reads.column(RULES)))

        hopeful, before = _rows(marked, data).where(_sound()), target.count()
        waiting = reserved.where(exp.not_(vacant))
        older.keep(_both(older.columns, waiting, self._older(hopeful)), SCRATCH)
        key, origin = target.named(plan.key), reads.aliased(hopeful, "hopeful")
        newest = writes.newest(session, origin, data, key, plan.cursor)
        target.keep(_both(data, _rows(target), newest), plan)
        self.drop_overtaken()
        return Fallback(target.count() - before, {rules: int(count) for rules, count in held})

    def drop_overtaken(self) -> None:
        # The target may have a held version already, corrected and replayed.
        target, plan = self._target, self._plan
        if plan.action == "merge" and plan.cursor:
            held = writes.selected(
                target.named(plan.key), target.session.table(self._scratch("held").staging)
            )
            affected = among([reads.column(name, "new") for name in plan.key], held)
            new, old = (reads.column(plan.cursor, side) for side in ("new", "old"))
            older = exp.and_(present(old), flag(new >= old).eq(0))
            unstage(target, plan, exp.and_(affected, older))

    def keep_held(self, stamp: Stamp) -> None:
        # Opening them removes what a killed load left, even if this one holds nothing back.
        *_, held = map(self._scratch, ("marked", "older", "rivals", "held"))
        with opened(self._target) as quarantine:
            quarantine.store(held.staging if self._holds else None, self._plan, stamp)

    def _hold_marked(self) -> None:
        held = self._scratch("held")
        bad = _rows(self._scratch("marked")).where(exp.not_(_sound()))
        held.keep(_both(held.columns, _rows(held), bad) if self._holds else bad, SCRATCH)
        self._holds = True

    def _older(self, rows: exp.Select) -> exp.Select:
        """Those of `rows` whose key has a later version among them, blamed for nothing yet."""
        target, plan = self._target, self._plan
        assert plan.cursor
        latest = exp.Ordered(this=reads.column(plan.cursor), desc=True, nulls_first=False)
        key = [target.session.comparable(reads.column(c.name), c) for c in target.named(plan.key)]
        rank = exp.Window(this=exp.Rank(), partition_by=key, order=exp.Order(expressions=[latest]))
        ranked = rows.select(rank.as_(_RANK)).where(exp.not_(writes.any_null(plan.key)))
        older = writes.selected(target.columns, reads.aliased(ranked, "ranked"))
        return older.select(exp.Literal.string("")).where(reads.column(_RANK) > 1)

    def _workplace(self, name: str) -> SqlTarget[Any]:
        place = self._target.beside(self._target.scratch(name), lasting=False)
        place.columns = (*self._target.columns, Column(RULES, TEXT))
        return place

    def _other(self, dataset: Dataset) -> Relation:
        return self._flavour.relation(self._target.beside(self._setting.tables[dataset.name]).table)

    def _scene(self) -> Scene:
        target, plan, session = self._target, self._plan, self._target.session
        staged = Relation(session.table(target.staging), target.columns)
        if plan.action == "replace" or not target.before.has_rows:
            return Scene(self._flavour, self._setting, staged, staged, self._find)

        # The target, in the columns and types that it is about to have.
        final = target.final_types(self._changes)
        current = {c.name: c.native for c in target.before.columns}
        old = exp.Select().from_(session.table(target.table).as_("old", quoted=True))
        for each in target.columns:
            native, value = final[each.name], reads.column(each.name, "old")
            if native is None:
                old.select(
                    reads.cast(session.absent(each), each.native).as_(each.name, quoted=True),
                    copy=False,
                )
            else:
                typed = value if current.get(each.name) == native else reads.cast(value, native)
                old.select(typed.as_(each.name, quoted=True), copy=False)
        key = plan.key if plan.action == "merge" else ()
        kept = (
            old.where(self._flavour.not_replaced(session.table(target.staging), key))
            if key
            else old
        )
        whole = exp.union(target.incoming(self._changes), kept, distinct=False)
        published, others, after = (Relation(rows, target.columns) for rows in (old, kept, whole))
        return Scene(
            self._flavour, self._setting, staged, after, self._find, published, others, key
        )


def _rows(place: SqlTarget[Any], columns: Sequence[Column] = ()) -> exp.Select:
    return writes.selected(columns or place.columns, place.session.table(place.staging))


def _both(columns: Sequence[Column], some: exp.Select, more: exp.Select) -> exp.Select:
    return writes.selected(columns, reads.aliased(exp.union(some, more, distinct=False), "both"))


def _sound() -> exp.Expr:
    return reads.column(RULES).eq("")
