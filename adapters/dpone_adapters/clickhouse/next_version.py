"""Builds what a ClickHouse table will be once the staged rows are in it."""

from collections.abc import Sequence

import attrs
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.loads.columns import Column
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.plan import Plan
from dpone_adapters.clickhouse.session import ClickHouseSession
from dpone_adapters.sql import reads, writes
from dpone_adapters.sql.target import SqlTarget


@attrs.frozen
class NextVersion:
    """It starts as a clone, which shares the target's files.

    Only the partitions that hold a replaced row are written again, without those rows, so a plain
    SELECT sees one row for each key.
    """

    target: SqlTarget[ClickHouseSession]
    plan: Plan
    changes: Changes

    def build(self) -> tuple[Table, int, int]:
        """The table, and the rows inserted and updated. With nothing to do it is the target."""
        target, plan, session = self.target, self.plan, self.target.session
        reshaped, unchanged = bool(self.changes.added or self.changes.altered), 0
        replaced: dict[str, int] = {}
        if plan.action == "merge" and target.count():
            unchanged = 0 if reshaped else self._unchanged()
            counted = self._old([]).select("_partition_id", "count(*)").where(self._staged_key)
            replaced = dict(session.rows(counted.group_by("_partition_id")))
        if plan.action != "replace" and unchanged == target.count() and not reshaped:
            return target.table, 0, 0
        table = target.scratch("next")
        survivors = self._begin(table, list(replaced))
        columns, rows = target.columns, target.incoming(self.changes)
        if survivors:
            stored = self._stored()
            kept = self._old(stored).where(survivors)
            kept = kept.where(exp.not_(self._staged_key)) if replaced else kept
            session.execute(writes.insert(session.table(table), stored, kept))
        if replaced:
            columns, rows = self._with_kept_columns(rows)
        session.execute(writes.insert(session.table(table), columns, rows))
        matched = min(sum(replaced.values()), target.count())
        return table, target.count() - matched, matched - unchanged

    def _unchanged(self) -> int:
        """How many staged rows the target has as they are. Any such row lies in the window."""
        target, plan, session = self.target, self.plan, self.target.session
        old = self._old(target.columns).where(self._staged_key)
        if plan.cursor and plan.since is not None:
            old = old.where(reads.window(plan.cursor, plan.since, session))
        new = target.incoming(self.changes)
        if plan.cursor:
            new = writes.not_newer(new, session.table(target.table), plan.cursor)
        same = exp.intersect(new, old, distinct=False)
        return int(session.value(writes.count(reads.aliased(same, "same"))))

    def _begin(self, table: Table, partitions: list[str]) -> exp.Expr | None:
        """Create it in its new shape. The result says which old rows are not in it yet."""
        target, changes, session = self.target, self.changes, self.target.session
        name, replacing = session.name, self.plan.action == "replace"
        if not replacing and any(each.name in self.plan.key for each in changes.altered):
            # The type of a sorting key cannot be altered.
            wider = {each.name: each for each in changes.altered}
            columns = [wider.get(each.name, each) for each in target.before.columns]
            target.create(table, [*columns, *changes.added], self.plan)
            return exp.true()
        how = "AS" if replacing else "CLONE AS"
        session.execute(f"CREATE TABLE {name(table)} {how} {name(target.table)}")
        for clause in (
            *(f"DROP PARTITION ID {session.text(each)}" for each in partitions),
            *(f"ADD COLUMN {target.definitions([each])}" for each in changes.added),
            *(f"MODIFY COLUMN {target.definitions([each])}" for each in changes.altered),
            *(f"DROP COLUMN {name(each.name)}" for each in changes.dropped),
        ):
            session.execute(f"ALTER TABLE {name(table)} {clause}")
        return exp.column("_partition_id").isin(*partitions) if partitions else None

    def _stored(self) -> list[Column]:
        """The target's columns that take a value, and are not computed."""
        session = self.target.session
        everything = session.sql(reads.everything(session.table(self.target.table)))
        names = {row[0] for row in session.rows(f"DESCRIBE ({everything})")}
        return [each for each in self.target.before.columns if each.name in names]

    def _with_kept_columns(self, rows: exp.Select) -> tuple[tuple[Column, ...], exp.Select]:
        """A merged row keeps its values in the columns that the source no longer has."""
        target = self.target
        staged = {each.name for each in target.columns}
        kept = [c for c in target.before.columns if c.name not in staged and not c.automatic]
        if not kept:
            return target.columns, rows
        old = self._old([*target.named(self.plan.key), *kept]).where(self._staged_key)
        select = exp.select(
            *(reads.column(each.name, "new") for each in target.columns),
            *(reads.column(each.name, "old") for each in kept),
        ).from_(reads.aliased(rows, "new"))
        same = writes.same_key(self.plan.key)
        joined = select.join(reads.aliased(old, "old"), on=same, join_type="left")
        return (*target.columns, *kept), joined

    def _old(self, columns: Sequence[Column]) -> exp.Select:
        return writes.selected(columns, self.target.session.table(self.target.table))

    @property
    def _key(self) -> exp.Expr:
        return exp.Tuple(expressions=list(map(reads.column, self.plan.key)))

    @property
    def _staged_key(self) -> exp.Expr:
        target = self.target
        keys = writes.selected(target.named(self.plan.key), target.session.table(target.staging))
        return self._key.isin(query=keys.subquery())
