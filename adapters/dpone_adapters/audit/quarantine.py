"""The quarantine of a SQL target. Its writes are committed together with the target's."""

from collections.abc import Sequence
from typing import Any

import attrs
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import TEXT, Column, widened
from dpone.domain.loads.deduplication import DropLoaded
from dpone.domain.loads.evolution import Changes, evolve
from dpone.domain.loads.plan import TargetState, WritePlan
from dpone.domain.loads.writes import Insert, Replace
from dpone.domain.quality.quarantine import AT, ID, MARK_NAMES, MARKS, RULES, Pick, Stamp
from dpone.domain.quality.setting import Setting
from dpone_adapters.audit.auditor import picked
from dpone_adapters.audit.flavour import Flavour
from dpone_adapters.audit.gate import SqlGate
from dpone_adapters.audit.held_digests import HeldDigests
from dpone_adapters.sql import reads, updates, writes
from dpone_adapters.sql.expressions import as_text, call
from dpone_adapters.sql.scratch import FEW_ROWS, ScratchTable
from dpone_adapters.sql.staging import SqlStaging
from dpone_adapters.sql.tables import Placement
from dpone_adapters.sql.updates import TableUpdate


class SqlQuarantine:
    """The lock on the target covers its quarantine too."""

    def __init__(self, staging: SqlStaging, flavour: Flavour[Any]) -> None:
        self._staging, self._flavour = staging, flavour
        self._tables, self._session = staging.tables, staging.session
        self._table = self._tables.names.quarantine
        self._columns = self._tables.columns_of(self._table)
        self._published: list[exp.Expr] = []

    def gate(self, setting: Setting) -> SqlGate:
        return SqlGate(self._staging, self._flavour, setting, self._store)

    def stage(self, pick: Pick, plan: WritePlan, state: TargetState) -> Changes:
        scratch, session = self._staging.scratch, self._session
        if not self._columns:
            nothing = ScratchTable(self._table, session.table(self._table), (), 0, Placement())
            self._staging.adopt(nothing, plan, state, Changes())
            return Changes()
        self._require_ids()
        data = [Column(c.name, c.type, c.native) for c in self._columns if c.name not in MARK_NAMES]
        retyped = self._valueless(state.columns)
        typed = [retyped.get(each.name, each) for each in data]
        values = (session.absent(c) if c.name in retyped else reads.column(c.name) for c in typed)
        select = exp.select(*values, reads.column(ID)).from_(self._node)
        select = select.where(picked(pick, self._flavour))
        rows = scratch.create([*typed, Column(ID, TEXT)], select, Placement())
        changes = evolve(state, typed) if rows.count else Changes()
        self._staging.adopt(rows, plan, state, changes)
        return changes

    def drop_published(self) -> int:
        staging = self._staging
        before = staging.scratch.pin(staging.rows)
        staging.filter(DropLoaded())
        after = staging.scratch.pin(staging.rows)
        if after.count < before.count:
            self._published.append(exp.and_(self._is_in(before), exp.not_(self._is_in(after))))
        return before.count - after.count

    def release(self) -> list[TableUpdate]:
        released = [self._is_in(self._staging.rows), *self._published]
        return [TableUpdate(self._table, self._columns, deletes=released)]

    def purge(self, pick: Pick) -> tuple[int, list[TableUpdate]]:
        if not self._columns:
            return 0, []
        condition = picked(pick, self._flavour)
        count = int(self._session.value(writes.count(self._node).where(condition)))
        return count, [TableUpdate(self._table, self._columns, deletes=[condition])]

    def _store(self, parts: Sequence[ScratchTable], stamp: Stamp) -> list[TableUpdate]:
        """A load that replaces the target replaces what was held back from it, too."""
        staging, tables, digests = self._staging, self._tables, HeldDigests(self._tables)
        plan = staging.plan
        # Rows that were emptied from both tables start afresh.
        trusted = not plan.replaces and (staging.target.has_rows or self._has_rows())
        forgets = plan.complete or not trusted
        if not parts:
            cleared = [self._table] * plan.replaces + [digests.table] * forgets
            return [self._emptied(table) for table in cleared if tables.columns_of(table)]

        new = held = self._stamped(parts, stamp)
        state = TargetState(self._columns, case_sensitive=tables.case_sensitive)
        valueless = {} if plan.replaces else self._valueless(held.columns)
        changes = evolve(state, held.columns, rebuild=plan.replaces, untyped=valueless.keys())
        types = updates.final_types(tables, self._columns, changes, staging.columns)
        if plan.rereads and not plan.replaces:
            telling = (*plan.key, *([plan.window.column] if plan.window else []))
            if select := digests.unknown(held, types, dict.fromkeys(telling), trusted=trusted):
                new = staging.scratch.derive(held, select)
        rows = updates.rows_of_table(tables, self._table, changes, new, new.columns)
        write = Replace() if plan.replaces else Insert()
        found = [updates.bind(tables, self._table, [write], rows, changes, rebuild=plan.replaces)]
        if plan.rereads or plan.seen:
            found.append(digests.record(held if forgets else new, types, replace=forgets))
        elif forgets and tables.columns_of(digests.table):
            found.append(self._emptied(digests.table))
        return found

    def _stamped(self, parts: Sequence[ScratchTable], stamp: Stamp) -> ScratchTable:
        text, data = exp.Literal.string, self._staging.columns
        selects = [part.select([*data, *part.named([RULES])]) for part in parts]
        together = exp.union(*selects, distinct=False) if selects[1:] else selects[0]
        number = as_text(exp.Window(this=exp.RowNumber()))
        at = self._tables.as_stored(next(mark for mark in MARKS if mark.name == AT))
        select = writes.selected(data, reads.aliased(together, "held")).select(
            call("concat", text(f"{stamp.at:%y%m%d%H%M%S%f}-"), number),
            reads.column(RULES),
            text(stamp.run_id),
            reads.cast(self._session.literal(stamp.at), at.native),
            text(stamp.contract),
        )
        small = sum(part.count for part in parts) <= FEW_ROWS
        return self._staging.scratch.create([*data, *MARKS], select, Placement(small=small))

    def _valueless(self, others: Sequence[Column]) -> dict[str, Column]:
        """Its columns that hold no value and disagree with `others`, each as `others` has it."""
        fold = self._tables.fold
        theirs = {fold(column.name): column for column in others}
        clashing = {
            own.name: attrs.evolve(other, name=own.name, automatic=False)
            for own in self._columns
            if (other := theirs.get(fold(own.name))) and widened(own.type, other.type) is None
        }
        if not clashing:
            return {}
        counts = (exp.Count(this=reads.column(name)) for name in clashing)
        (found,) = self._session.rows(exp.select(*counts).from_(self._node))
        return {name: clashing[name] for name, n in zip(clashing, found, strict=True) if not n}

    def _require_ids(self) -> None:
        """A replayed row is removed by its id, which people who edit the table can spoil."""
        ids = exp.Count(this=exp.Distinct(expressions=[reads.column(ID)]))
        if self._session.value(exp.select(exp.Count(this=exp.Star()) - ids).from_(self._node)):
            raise LoadCode.KEY_INVALID.error(
                f"Some rows of `{self._table}` have no `{ID}`, or share one.",
                fix=f"Give each row that you added or copied an `{ID}` of its own.",
            )

    def _is_in(self, staged: ScratchTable) -> exp.Expr:
        condition: exp.Expr = self._session.key_among(staged.select(staged.named([ID])), [ID])
        return condition

    def _has_rows(self) -> bool:
        first = exp.select("1").from_(self._node).limit(1)
        return bool(self._columns and self._session.rows(first))

    def _emptied(self, table: Table) -> TableUpdate:
        return TableUpdate(table, self._tables.columns_of(table), deletes=[exp.true()])

    @property
    def _node(self) -> exp.Table:
        node: exp.Table = self._session.table(self._table)
        return node
