"""Writes a quarantine. It is one more target, so it is staged and published as any other is."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import attrs
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.loads.columns import Column
from dpone.domain.loads.evolution import Changes, evolve
from dpone.domain.loads.plan import Plan
from dpone.domain.quality.quarantine import (
    AT,
    MARK_NAMES,
    MARKS,
    RULES,
    RUN,
    Pick,
    Stamp,
    quarantine_of,
)
from dpone_adapters.audit.auditor import picked
from dpone_adapters.audit.flavour import among, as_text, call
from dpone_adapters.audit.scene import SCRATCH, flag
from dpone_adapters.audit.sightings import sightings
from dpone_adapters.sql import reads, writes
from dpone_adapters.sql.target import SqlTarget

_REPLACE = Plan("replace", rebuild=True)


@contextmanager
def opened(target: SqlTarget[Any]) -> Iterator["SqlQuarantine"]:
    """The lock on the target covers its quarantine too."""
    with target.beside(quarantine_of(target.table)).tidy() as own:
        own.columns = own.state().columns
        yield SqlQuarantine(target, own)


def unstage(target: SqlTarget[Any], plan: Plan, condition: exp.Expr) -> None:
    """Drop each staged row `new` for which the target's row `old` of its key meets `condition`."""
    session = target.session
    names = dict.fromkeys((*plan.key, *filter(None, [plan.cursor])))
    there = exp.select(*map(reads.column, names), exp.convert(1).as_("_dpone_there"))
    old = reads.aliased(there.from_(session.table(target.table)).distinct(), "old")
    select = exp.select(*(reads.column(c.name, "new") for c in target.columns))
    select = select.from_(session.table(target.staging).as_("new", quoted=True))
    select = select.join(old, on=writes.same_key(plan.key), join_type="left")
    dropped = exp.and_(reads.column("_dpone_there", "old").eq(1), condition)
    target.keep(select.where(flag(dropped).eq(0)), plan)


@attrs.frozen
class SqlQuarantine:
    target: SqlTarget[Any]
    own: SqlTarget[Any]

    def store(self, held: Table | None, plan: Plan, stamp: Stamp) -> None:
        """A load that replaces the target replaces what was held back from it, too."""
        own, data = self.own, self.target.columns
        if held is None and not own.before.columns:
            return
        replacing = plan.action == "replace"
        with sightings(own) as seen:
            if held is None:
                if replacing:
                    self.purge(Pick())
                seen.forget()
                return
            own.columns = (*data, *MARKS)
            action = _REPLACE if replacing or not own.before.has_rows else SCRATCH
            own.keep(self._stamped(held, data, stamp), action)
            own.columns = own.describe(own.staging)
            changes = evolve(own.before, own.columns, action)
            # A lookback, a merge and a retry read rows again. Another run's append brings new ones.
            rereads = bool(plan.cursor or plan.newest_wins)
            names = [*(c.name for c in data), *([] if rereads else [RUN])]
            final = own.final_types(changes)
            types = {name: final[name] for name in names}
            if rereads:
                seen.note(types)
            if (
                not replacing
                and own.before.columns
                and (own.before.has_rows or self.target.before.has_rows)
            ):
                telling = dict.fromkeys(filter(None, (*plan.key, plan.cursor, RUN)))
                own.keep(seen.unseen(types, telling), action)
            if own.count():
                own.publish(action, changes, None)
            if rereads:
                seen.remember()

    def restage(self, pick: Pick, plan: Plan) -> Sequence[Column]:
        target = self.target
        target.columns = tuple(
            column for column in self.own.columns if column.name not in MARK_NAMES
        )
        if target.columns:
            target.keep(self._rows(target.columns).where(self._picked(pick)), plan)
        return target.columns

    def drop_outdated(self, plan: Plan) -> None:
        outdated: exp.Expr = exp.true()
        if plan.cursor:
            newer = reads.column(plan.cursor, "new") > reads.column(plan.cursor, "old")
            outdated = flag(newer).eq(0)
        unstage(self.target, plan, outdated)

    @contextmanager
    def releasing(self) -> Iterator[None]:
        own, target = self.own, self.target
        # Worked out first, because publishing may use the staged table up.
        stored = {c.name: None if c.name in MARK_NAMES else c.native for c in own.columns}
        table = own.session.table
        leaving = exp.Select().from_(table(target.staging))
        staying = writes.not_loaded(
            own.session, table(own.table), own.columns, leaving, stored, target.columns
        )
        own.keep(staying, _REPLACE)
        yield
        own.publish(_REPLACE, Changes(), None)

    def release_published(self, pick: Pick, plan: Plan) -> int:
        own, target, table = self.own, self.target, self.own.session.table
        there = {column.name for column in target.describe(target.table)} - set(MARK_NAMES)
        stored = {c.name: c.native if c.name in there else None for c in own.columns}
        data = [column for column in own.columns if column.name not in MARK_NAMES]
        keys = self._rows(own.named(plan.required)).where(self._picked(pick))
        published = exp.Select().from_(table(target.table))
        published = published.where(among(list(map(reads.column, plan.required)), keys))
        return self._reduced_to(
            writes.not_loaded(own.session, table(own.table), own.columns, published, stored, data)
        )

    def purge(self, pick: Pick) -> int:
        if not self.own.before.has_rows:
            return 0
        return self._reduced_to(self._rows(self.own.columns).where(flag(self._picked(pick)).eq(0)))

    def _reduced_to(self, staying: exp.Select) -> int:
        own = self.own
        before = int(own.session.value(writes.count(own.session.table(own.table))))
        own.keep(staying, _REPLACE)
        if gone := before - own.count():
            own.publish(_REPLACE, Changes(), None)
        return gone

    def _rows(self, columns: Sequence[Column]) -> exp.Select:
        return writes.selected(columns, self.own.session.table(self.own.table))

    def _picked(self, pick: Pick) -> exp.Expr:
        return picked(pick, self.own.flavour(self.own.session))

    def _stamped(self, held: Table, data: Sequence[Column], stamp: Stamp) -> exp.Select:
        own, text = self.own, exp.Literal.string
        number = as_text(exp.Window(this=exp.RowNumber()))
        at = next(mark for mark in MARKS if mark.name == AT)
        return writes.selected(data, own.session.table(held)).select(
            call("concat", text(f"{stamp.at:%y%m%d%H%M%S%f}-"), number),
            reads.column(RULES),
            text(stamp.run_id),
            reads.cast(own.session.literal(stamp.at), own.spelt(at)),
            text(stamp.contract),
        )
