"""Builds what a ClickHouse table will be once an update is made."""

from collections.abc import Sequence
from typing import assert_never

import attrs
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import Column
from dpone.domain.loads.writes import Counts, Insert, Replace, Upsert
from dpone_adapters.clickhouse.tables import ClickHouseTables
from dpone_adapters.sql import reads, writes
from dpone_adapters.sql.expressions import among, flag
from dpone_adapters.sql.scratch import Scratch
from dpone_adapters.sql.tables import Placement
from dpone_adapters.sql.updates import NewRows, TableUpdate


@attrs.frozen
class NextVersion:
    """It starts as a clone, which shares the table's files.

    Only the partitions that hold a replaced or deleted row are written again, without those rows,
    so a plain SELECT sees one row for each key.
    """

    tables: ClickHouseTables
    scratch: Scratch
    update: TableUpdate

    def build(self) -> tuple[Table | None, Counts]:
        """There is no new table if nothing would change."""
        rows = self.update.rows
        match self.update.write:
            case Replace(key):
                assert rows
                return self._replaced(rows, key)
            case Upsert() as write:
                assert rows
                return self._merged(rows, write)
            case Insert() | None:
                table, deleted = self._without([], adds_rows=bool(rows and rows.count != 0))
                inserted = self._insert(table, rows) if table and rows else 0
                return table, Counts(inserted, deleted=deleted)
            case _:
                assert_never(self.update.write)

    def _replaced(self, rows: NewRows, key: Sequence[str]) -> tuple[Table, Counts]:
        update, tables, session = self.update, self.tables, self.tables.session
        if not (table := rows.durable):
            table = self.scratch.new_name()
            tables.create(table, rows.columns, Placement(durable=True, key=tuple(key)))
        if update.existing:
            old, created = tables.facts[update.table.name], tables.current_facts()[table.name]
            # ALTER can change neither a sorting key nor a type that it cannot convert.
            rebuilds = update.rebuild or self._wider_key()
            if old.definition != created.definition and not (rebuilds and old.is_plain(created)):
                self._require_same_key()
                table = self.scratch.new_name()
                session.execute(
                    f"CREATE TABLE {session.name(table)} AS {session.name(update.table)}"
                )
                self._alter(table, [])
        count = rows.count if table == rows.durable else self._insert(table, rows)
        return table, Counts(count or 0)

    def _merged(self, rows: NewRows, write: Upsert) -> tuple[Table | None, Counts]:
        session, key, count = self.tables.session, write.key, rows.count or 0
        comparable = count and not (self.update.changes or self.update.deletes)
        unchanged = self._count_unchanged(rows, write) if comparable else 0
        if unchanged == count:
            table, deleted = self._without([], adds_rows=False)
            return table, Counts(deleted=deleted)
        if unchanged and "MATERIALIZED" in map(self._kind, self.update.existing):
            # To write an unchanged row again would compute those columns anew.
            changed = exp.except_(rows.select, self._with_staged_key(rows.columns, rows, key))
            only = self.scratch.create(rows.columns, changed, Placement())
            rows, count, unchanged = NewRows(only.select(), rows.columns, only.count), only.count, 0
        replaced = self._with_staged_key(self._named(key), rows, key)
        for condition in self.update.deletes:
            replaced = replaced.where(flag(condition).eq(0))
        table, removed = self._without([self._has_staged_key(rows, key)], adds_rows=True)
        assert table
        matched = removed
        if self.update.deletes:
            matched = int(session.value(writes.count(reads.aliased(replaced, "replaced"))))
        self._insert_merged(table, rows, replaced if matched else None, key)
        matched, deleted = min(matched, count), removed - matched
        return table, Counts(count - matched, matched - unchanged, deleted)

    def _count_unchanged(self, rows: NewRows, write: Upsert) -> int:
        """How many staged rows the table has as they are. Any such row lies in the window."""
        session, new = self.tables.session, rows.select
        old = self._with_staged_key(rows.columns, rows, write.key)
        if window := write.window:
            old = old.where(reads.within(window, session, "old"))
            new = writes.not_newer(new, session.table(self.update.table), window.column)
        same = exp.intersect(new, old, distinct=False)
        return int(session.value(writes.count(reads.aliased(same, "same"))))

    def _without(
        self, replaced: Sequence[exp.Expr], *, adds_rows: bool
    ) -> tuple[Table | None, int]:
        """The table in its new shape, less the deleted and `replaced` rows; and their number."""
        update, session = self.update, self.tables.session
        conditions, by_partition = [*update.deletes, *replaced], dict[str, int]()
        if conditions:
            counted = self._old([]).select("_partition_id", "count(*)").where(exp.or_(*conditions))
            by_partition = dict(session.rows(counted.group_by("_partition_id")))
        if not (adds_rows or by_partition or update.changes):
            return None, 0
        table, stored = self.scratch.new_name(), self._stored()
        survivors = self._old(stored)
        if self._wider_key():
            self._create_with_wider_key(table)
        else:
            session.execute(
                f"CREATE TABLE {session.name(table)} CLONE AS {session.name(update.table)}"
            )
            self._alter(table, list(by_partition))
            if not by_partition:
                return table, 0
            survivors = survivors.where(exp.column("_partition_id").isin(*by_partition))
        if conditions:
            survivors = survivors.where(flag(exp.or_(*conditions)).eq(0))
        copy = session.sql(session.insert(table, stored, survivors))
        session.execute(f"{copy} SETTINGS insert_allow_materialized_columns = 1")
        return table, sum(by_partition.values())

    def _create_with_wider_key(self, table: Table) -> None:
        """The type of a sorting key cannot be altered."""
        update, tables = self.update, self.tables
        old, wider = tables.facts[update.table.name], {c.name: c for c in update.changes.altered}
        columns = [wider.get(each.name, each) for each in update.existing]
        tables.create_sorted(table, [*columns, *update.changes.added], old.sorting_key)
        if not old.is_plain(tables.current_facts()[table.name]):
            self._require_same_key()

    def _wider_key(self) -> str | None:
        """A column of the sorting key that gets a new type."""
        table, altered = self.update.table.name, self.update.changes.altered
        return next((c.name for c in altered if (table, c.name) in self.tables.sorted_by), None)

    def _require_same_key(self) -> None:
        """A wider key needs a new table, which would lack the partitions and the like."""
        if wider := self._wider_key():
            raise LoadCode.SCHEMA_CHANGE.error(
                f"The key `{wider}` has a new type, in a table of your own design.",
                fix="Create the table again with that type, or convert the key in the source.",
            )

    def _alter(self, table: Table, emptied_partitions: Sequence[str]) -> None:
        tables, changes, session = self.tables, self.update.changes, self.tables.session
        for clause in (
            ", ".join(f"DROP PARTITION ID {session.text(each)}" for each in emptied_partitions),
            *(f"ADD COLUMN {tables.definitions([each])}" for each in changes.added),
            *(f"MODIFY COLUMN {tables.definitions([each])}" for each in changes.altered),
            *(f"DROP COLUMN {session.name(each.name)}" for each in changes.dropped),
        ):
            if clause:
                session.execute(f"ALTER TABLE {session.name(table)} {clause}")

    def _insert(self, table: Table, rows: NewRows) -> int:
        session = self.tables.session
        if rows.count != 0:
            session.execute(session.insert(table, rows.columns, rows.select))
        return rows.count or 0

    def _insert_merged(
        self, table: Table, rows: NewRows, replaced: exp.Select | None, key: Sequence[str]
    ) -> None:
        """In the columns that are not staged, a merged row keeps its values."""
        staged = {each.name for each in rows.columns}
        kept = [
            c for c in self._stored() if c.name not in staged and self._kind(c) != "MATERIALIZED"
        ]
        if not (kept and replaced):
            self._insert(table, rows)
            return
        old = replaced.select(*(reads.column(each.name) for each in kept))
        new = reads.aliased(rows.select, "new")
        values = [reads.column(each.name, "new") for each in rows.columns]
        joined = exp.select(*values, *(reads.column(each.name, "old") for each in kept)).from_(new)
        joined = joined.join(reads.aliased(old, "old"), on=writes.same_key(key), join_type="inner")
        self._insert(table, NewRows(joined, [*rows.columns, *kept]))
        is_new = exp.not_(among([reads.column(name, "new") for name in key], replaced))
        self._insert(table, NewRows(exp.select(*values).from_(new).where(is_new), rows.columns))

    def _kind(self, column: Column) -> str:
        return self.tables.kinds[self.update.table.name, column.name]

    def _stored(self) -> list[Column]:
        return [c for c in self.update.existing if self._kind(c) not in ("ALIAS", "EPHEMERAL")]

    def _named(self, names: Sequence[str]) -> list[Column]:
        assert self.update.rows
        return [next(c for c in self.update.rows.columns if c.name == name) for name in names]

    def _old(self, columns: Sequence[Column]) -> exp.Select:
        table = self.tables.session.table(self.update.table)
        return writes.selected(columns, table.as_("old", quoted=True))

    def _has_staged_key(self, rows: NewRows, key: Sequence[str]) -> exp.Expr:
        """A bare IN, which ClickHouse can look up in the table's sorting key."""
        keys = exp.select(*map(reads.column, key)).from_(reads.aliased(rows.select, "new"))
        return among([reads.column(name, "old") for name in key], keys)

    def _with_staged_key(
        self, columns: Sequence[Column], rows: NewRows, key: Sequence[str]
    ) -> exp.Select:
        return self._old(columns).where(self._has_staged_key(rows, key))
