"""The rows of a load in a table beside the target, for every SQL engine."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, assert_never

import attrs
import pyarrow as pa
from sqlglot import exp

from dpone.domain import wording
from dpone.domain.loads import cursors
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import INTERVAL, TEXT, Column, DataType, innermost
from dpone.domain.loads.cursors import Value
from dpone.domain.loads.deduplication import (
    DropLoaded,
    DropOutdated,
    DropRepeats,
    DropSeen,
    Filter,
)
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.plan import KeyFaults, TargetState, WritePlan
from dpone.domain.loads.writes import Upsert
from dpone_adapters.sql import reads, updates, writes
from dpone_adapters.sql.expressions import among, as_text, flag, present
from dpone_adapters.sql.scratch import FEW_ROWS, Scratch, ScratchTable
from dpone_adapters.sql.seen_rows import KeyOriginsTable, SeenRowsTable
from dpone_adapters.sql.tables import Placement, SqlTables
from dpone_ports.arrow import columns_of, field, packed
from dpone_ports.source import Rows

_THERE = "_dpone_there"


class SqlStaging:
    """`rows` are the staged ones. `changes` are what they do to the columns of `target`."""

    plan: WritePlan
    target: TargetState
    changes: Changes
    rows: ScratchTable

    def __init__(self, scratch: Scratch) -> None:
        self.scratch = scratch
        self.tables: SqlTables[Any] = scratch.tables
        self.session = self.tables.session
        self._columns: Sequence[Column] = ()
        self._converted: dict[str, Column] = {}  # The target's columns whose types values take.
        self._takes_shortcut = False
        self._seen: SeenRowsTable | None = None
        self._faults: KeyFaults | None = None

    # The port.

    def prepare(self, rows: Rows, plan: WritePlan, state: TargetState) -> Sequence[Column]:
        tables, self.plan, self.target = self.tables, plan, state
        tables.require_key(plan.key)
        stated = {} if plan.rebuild else {column.name: column.type for column in state.columns}
        native = tables.shortcut_columns(rows, stated) if rows.shortcut else None
        self._takes_shortcut = native is not None
        old = {tables.fold(column.name): column for column in state.columns}
        self._columns = [
            self._staged_as(column, old.get(tables.fold(column.name)))
            for column in native or self._arriving(rows)
        ]
        return [self._converted.get(c.name, c) for c in writes.data_columns(self._columns)]

    def fill(self, rows: Rows, changes: Changes, advanced: Callable[[int], None]) -> int:
        plan, self.changes = self.plan, changes
        if not self._takes_shortcut:
            rows = self._conformed(rows)
        placement = Placement(
            durable=plan.replaces and len(writes.data_columns(self._columns)) == len(self._columns),
            small=bool(plan.window and plan.window.start is not None),
            key=plan.key,
        )
        self.rows = self.scratch.load(self._columns, placement, rows, advanced)
        self._convert()
        return self.rows.count

    def count(self) -> int:
        return self.rows.count

    def highest(self, column: Column, ceiling: Value | None = None, most: int = 1) -> list[Value]:
        if not self.rows.count:
            return []
        value = reads.column(column.name, "staged")
        select = exp.Select().from_(self.rows.node.as_("staged", quoted=True))
        select = select.where(
            present(value) if ceiling is None else value <= self.session.literal(ceiling)
        )
        if most == 1:
            select = select.select(as_text(exp.Max(this=value))).having("count(*) > 0")
        else:
            top = select.select(value.as_("top")).order_by(
                exp.Ordered(this=value.copy(), desc=True)
            )
            select = exp.select(as_text(exp.column("top"))).from_(
                reads.aliased(top.limit(most), "tops")
            )
        found = (_parsed(text, column) for (text,) in self.session.rows(select))
        return [each for each in found if each is not None]

    def filter(self, step: Filter) -> None:
        if not self.rows.count:
            return
        match step:
            case DropRepeats():
                rows = self.rows
                order = rows.named(self.plan.versions.order if self.plan.versions else ())
                self.keep(writes.newest(self.session, rows.node, rows.columns, (), order))
            case DropSeen():
                self._become(self._seen_rows().unseen())
            case DropLoaded():
                self.record_seen()
                self.keep(self._not_loaded(step))
            case DropOutdated():
                self._drop_outdated(step)
            case _:
                assert_never(step)

    def keep_newest(self) -> None:
        self.record_seen()
        if self.plan.versions and self.key_faults().shared:
            self.keep(self.newest(self.rows.node))

    def key_faults(self) -> KeyFaults:
        plan, rows = self.plan, self.rows
        if not plan.key or not rows.count:
            return KeyFaults()
        if self._faults is None:
            counts = [writes.count(rows.node).where(writes.any_null(plan.key))]
            # The source's word that a key is unique does not hold in another type.
            if plan.unique or (self._is_merged and not self._converted.keys().isdisjoint(plan.key)):
                counts.append(writes.shared_keys(self.session, rows.node, rows.named(plan.key)))
            (found,) = self.session.rows(exp.select(*(each.subquery() for each in counts)))
            self._faults = KeyFaults(*map(int, found))
            self._require_keys_apart()
        return self._faults

    def writes(self, seen_since: Value | None = None) -> list[updates.TableUpdate]:
        """The target's come last, since they may rename the table that the others read."""
        plan, found = self.plan, list[updates.TableUpdate]()
        if plan.seen:
            found.append(self._seen_rows().update(seen_since))
        if plan.origins:
            found.append(KeyOriginsTable(plan.origins, self.tables).update(self.rows))
        target, rows = self.tables.names.target, self.incoming()
        own = updates.bind(
            self.tables, target, plan.writes, rows, self.changes, rebuild=plan.rebuild
        )
        return [*found, own]

    # For the gate and the quarantine.

    @property
    def columns(self) -> list[Column]:
        """Those that will be published."""
        return writes.data_columns(self.rows.columns)

    def adopt(
        self, rows: ScratchTable, plan: WritePlan, state: TargetState, changes: Changes
    ) -> None:
        """Stage rows that are in the engine already."""
        self.rows, self.plan, self.target, self.changes = rows, plan, state, changes

    def keep(self, select: exp.Query, *, adds_rows: bool = False) -> None:
        """Make the rows of `select` the staged rows."""
        placement = self.rows.placement
        placement = attrs.evolve(placement, small=placement.small or self.rows.count <= FEW_ROWS)
        self._become(self.scratch.create(self.rows.columns, select, placement), adds_rows=adds_rows)

    def record_seen(self) -> None:
        """Note the rows as they were delivered, before any is left out for another reason."""
        if self.plan.seen:
            self._seen_rows()

    def newest(self, rows: exp.Expr) -> exp.Select:
        """Of `rows`, which have the staged columns, the newest version of each key."""
        versions, staged = self.plan.versions, self.rows
        assert versions
        key, order = staged.named(versions.key), staged.named(versions.order)
        return writes.newest(self.session, rows, staged.columns, key, order)

    def incoming(self) -> updates.NewRows:
        target = self.tables.names.target
        return updates.rows_of_table(self.tables, target, self.changes, self.rows, self.columns)

    def published(self, columns: Sequence[Column]) -> exp.Select:
        """The target's rows, as `old`, in the types that these columns are about to have."""
        session, fold = self.session, self.tables.fold
        final = self._final_types()
        current = {fold(column.name): column.native for column in self.target.columns}
        table = session.table(self.tables.names.target).as_("old", quoted=True)
        select = exp.Select().from_(table)
        for each in columns:
            native = final[each.name]
            value: exp.Expr = reads.column(each.name, "old")
            if native is None:
                value = reads.cast(session.absent(each), each.native)
            elif native != current[fold(each.name)]:
                value = reads.cast(value, native)
            select.select(value.as_(each.name, quoted=True), copy=False)
        return select

    def _staged_as(self, column: Column, old: Column | None) -> Column:
        tables, rebuild = self.tables, self.plan.rebuild
        own = old and Column(column.name, old.type, old.native)
        if column.type.kind == "null":  # Its values say nothing of its type.
            column, own = own or Column(column.name, TEXT), None
        elif own and not rebuild and (staged := tables.exactness.staged_as(column, own)):
            self._converted[column.name], column, own = own, staged, None
        column = tables.as_stored(column)
        tables.require_storable(column, None if rebuild else own)
        return column

    def _convert(self) -> None:
        """Give staged text the target's own types, unless that would change a value."""
        tables, rows, rebuild = self.tables, self.rows, self.plan.rebuild
        old = {tables.fold(column.name): column for column in self.target.columns}
        pairs = ((new, old.get(tables.fold(new.name))) for new in rows.columns)
        kept = [(new, was) for new, was in pairs if was and (new.type == was.type or not rebuild)]
        tables.exactness.require_exact(self.session, self.session.name(rows.table), kept)
        # Keys that are spelt differently may be equal in the target's type.
        own = {n: c for n, c in self._converted.items() if innermost(c.type).kind == "other"}
        columns = tuple(own.get(each.name, each) for each in rows.columns)
        if columns != rows.columns:
            values = (reads.cast(reads.column(each.name), each.native) for each in columns)
            select = exp.select(*values).from_(rows.node)
            self._become(self.scratch.create(columns, select, rows.placement))

    @property
    def _is_merged(self) -> bool:
        return any(isinstance(write, Upsert) for write in self.plan.writes)

    def _require_keys_apart(self) -> None:
        """Under a collation such as NOCASE, a merge of `a` would overwrite the row of `A`."""
        key = self.rows.named(self.plan.key)
        texts = [f"`{each.name}`" for each in key if each.type.kind == "text"]
        if not (self.tables.is_collated and self._is_merged and texts):
            return
        both = exp.union(self.published(key), self._staged_keys(self.plan.key), distinct=False)
        if self.session.value(writes.conflated_keys(self.session, both, key)):
            raise LoadCode.KEY_INVALID.error(
                f"The target's collation takes different values of {wording.listed(texts)} for "
                "one key.",
                fix="Give the key's columns a collation that tells them apart, or spell each key "
                "in one way in the source.",
            )

    def _become(self, rows: ScratchTable, *, adds_rows: bool = False) -> None:
        if rows != self.rows:
            self.scratch.release(self.rows)
        if adds_rows or self._faults != KeyFaults():  # Leaving rows out makes no new fault.
            self._faults = None
        self.rows = rows

    def _seen_rows(self) -> SeenRowsTable:
        if self._seen is None:
            assert self.plan.seen
            self._seen = SeenRowsTable.compared_with(self.plan.seen, self.scratch, self.rows)
        return self._seen

    def _final_types(self) -> dict[str, str | None]:
        return updates.final_types(self.tables, self.target.columns, self.changes, self.columns)

    def _arriving(self, rows: Rows) -> list[Column]:
        def nearest(type_: DataType) -> DataType:
            if type_ == INTERVAL and not self.tables.native(type_):
                return TEXT
            if type_.item:
                return attrs.evolve(type_, item=nearest(type_.item))
            return self.tables.nearest(type_)

        return [Column(column.name, nearest(column.type)) for column in columns_of(rows.schema)]

    def _conformed(self, rows: Rows) -> Rows:
        schema = pa.schema(field(each.name, each.type) for each in self._arriving(rows))
        if rows.packed and self.tables.takes_packed():
            rows = rows.packed
            schema = packed(schema, like=rows.schema)
        if schema != rows.schema:  # An engine would round what does not fit; Arrow refuses it.
            from dpone_ports.batches import conformed

            batches = (conformed(batch, schema) for batch in rows.batches)
            rows = attrs.evolve(rows, schema=schema, batches=batches)
        return attrs.evolve(rows, shortcut=None)

    def _staged_keys(self, key: Sequence[str]) -> exp.Select:
        target, rows = self.tables.names.target, self.rows
        return updates.in_final_types(self.tables, target, self.changes, rows.named(key), rows.node)

    def _not_loaded(self, step: DropLoaded) -> exp.Query:
        session, stored, rows = self.session, self._final_types(), self.rows
        loaded = exp.Select().from_(session.table(self.tables.names.target))
        if step.window and stored[step.window.column]:
            loaded = loaded.where(reads.within(step.window, session))
        key = self.plan.key
        if key and all(stored[name] for name in key) and not self.key_faults().null:
            loaded = loaded.where(among(list(map(reads.column, key)), self._staged_keys(key)))
        known = [name for name in stored if name not in step.late_columns]
        identity = rows.named(known) or self.columns
        if not step.only_seen_files:
            return writes.not_loaded(session, rows.node, rows.columns, loaded, stored, identity)
        is_seen = self._seen_rows().has_file()
        reread = reads.aliased(rows.select().where(is_seen), "reread")
        missing = writes.not_loaded(session, reread, rows.columns, loaded, stored, identity)
        return exp.union(missing, rows.select().where(exp.not_(is_seen)), distinct=False)

    def _drop_outdated(self, step: DropOutdated) -> None:
        rows, key = self.rows, list(map(reads.column, step.key))
        compared = rows.named(list(dict.fromkeys((*step.key, *filter(None, [step.cursor])))))
        old = exp.select(*key, exp.convert(1).as_(_THERE))
        old = old.from_(reads.aliased(self.published(compared), "published"))
        old = old.where(among(key, self._staged_keys(step.key))).group_by(*key)
        older: exp.Expr = exp.false()
        tied: exp.Expr = exp.true()
        if step.cursor and step.cursor not in step.key:
            old = old.select(exp.Max(this=reads.column(step.cursor)).as_("_dpone_newest"))
            ours, theirs = reads.column(step.cursor, "new"), reads.column("_dpone_newest", "old")
            older = exp.and_(present(theirs), flag(ours >= theirs).eq(0))
            tied = exp.or_(ours.eq(theirs), exp.and_(ours.is_(exp.null()), theirs.is_(exp.null())))
        select = exp.Select().from_(rows.node.as_("new", quoted=True))
        select = select.join(
            reads.aliased(old, "old"), on=writes.same_key(step.key), join_type="left"
        )
        if step.target_wins_ties:
            older = exp.or_(older, tied)
        elif self.plan.origins and not self.plan.origins.is_new:
            select, is_later = KeyOriginsTable(self.plan.origins, self.tables).join(select, rows)
            older = exp.or_(older, exp.and_(tied, is_later))
        outdated = exp.and_(reads.column(_THERE, "old").eq(1), older)
        # Nearly always there is none, and counting is cheaper than copying the rest.
        if self.session.value(select.select(exp.Count(this=exp.Star())).where(outdated)):
            values = (reads.column(each.name, "new") for each in rows.columns)
            self.keep(select.select(*values).where(flag(outdated).eq(0)))


def _parsed(text: str, column: Column) -> Value | None:
    value = cursors.parsed(text, number=column.type.kind in ("integer", "decimal"))
    if isinstance(value, datetime):
        return value.replace(tzinfo=UTC if column.type.kind == "timestamptz" else None)
    return value
