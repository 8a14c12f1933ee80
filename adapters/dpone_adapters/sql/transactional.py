"""Publishing in one transaction, for engines whose transactions cover DDL."""

from abc import abstractmethod
from collections.abc import Collection, Sequence
from typing import assert_never

from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.loads.writes import Counts, Insert, Replace, Upsert
from dpone_adapters.sql import updates, writes
from dpone_adapters.sql.session import Statement
from dpone_adapters.sql.tables import Placement
from dpone_adapters.sql.target import SqlTarget, T
from dpone_adapters.sql.updates import NewRows, TableUpdate


class TransactionalTarget(SqlTarget[T]):
    @abstractmethod
    def write_checkpoints(self, checkpoints: str | None) -> None:
        """Within the transaction, after the rows."""

    def publish(self, updates: Sequence[TableUpdate], checkpoints: str | None) -> Counts:
        """If it fails, `tidy` rolls back."""
        session, counts = self.tables.session, Counts()
        session.begin()
        self.lock(updates)
        for update in updates:
            counts = self.apply(update)
        is_written = bool(updates) and updates[-1].table == self.table
        if checkpoints != self.state().checkpoints or (checkpoints and is_written):
            self.write_checkpoints(checkpoints)
        self.scratch.drop_all()
        session.commit()
        self.scratch.forget()
        return counts if is_written else Counts()

    def apply(self, update: TableUpdate) -> Counts:
        rows = update.rows
        match update.write:
            case Replace(key):
                assert rows
                return Counts(self.replace(update, rows, key))
            case None:
                return self._alter_and_delete(update)
            case Insert():
                assert rows
                return self._alter_and_delete(update) + Counts(self.insert(update.table, rows))
            case Upsert() as write:
                assert rows
                counts = self._alter_and_delete(update)
                return counts if rows.count == 0 else counts + self.upsert(update, rows, write)
            case _:
                assert_never(update.write)

    # Steps that an engine may do otherwise.

    def lock(self, updates: Sequence[TableUpdate]) -> None:
        """Take the locks that must not be waited for while others are held."""

    def replace(self, update: TableUpdate, rows: NewRows, key: Sequence[str]) -> int:
        if (
            rows.durable
            and self._fits_as_it_is(update, rows)
            and self.swap(update, rows.durable, key)
        ):
            assert rows.count is not None
            return rows.count
        if update.existing:
            self.empty(update)
            return self.insert(update.table, rows)
        placement = Placement(durable=True, key=tuple(key))
        count = self.tables.create_as(update.table, rows.columns, placement, rows.select)
        self.index(update.table, key)
        return count

    def swap(self, update: TableUpdate, staged: Table, key: Sequence[str]) -> bool:
        """Put the staged table in the target's place, unless something would be lost with that."""
        return False

    def rename(self, staged: Table, update: TableUpdate) -> None:
        session, name = self.tables.session, self.tables.session.name
        if update.existing:
            session.defer(f"DROP TABLE {name(update.table)}")
        session.defer(f"ALTER TABLE {name(staged)} RENAME TO {name(update.table.name)}")

    def index(self, table: Table, key: Sequence[str]) -> None:
        """Prepare a new table for upserts by `key`, if there is one."""

    def empty(self, update: TableUpdate) -> None:
        """Remove the rows and keep the table, with its views, indexes and grants."""
        self.alter(update, emptied=True)
        self.tables.session.defer(exp.delete(self.tables.session.table(update.table)))

    def alter(self, update: TableUpdate, *, emptied: bool = False) -> None:
        tables, changes, name = self.tables, update.changes, self.tables.session.name
        clauses = [f"ADD COLUMN {tables.definitions([each])}" for each in changes.added]
        for each in map(tables.as_stored, changes.altered):
            value = "NULL" if emptied else f"CAST({name(each.name)} AS {each.native})"
            clauses.append(f"ALTER {name(each.name)} TYPE {each.native} USING {value}")
        clauses += (f"DROP COLUMN {name(each.name)}" for each in changes.dropped)
        for clause in clauses:
            tables.session.defer(f"ALTER TABLE {name(update.table)} {clause}")

    def delete(self, table: Table, condition: exp.Expr) -> int:
        session = self.tables.session
        old = session.table(table).as_("old", quoted=True)
        return self.write(table, exp.Delete(this=old, where=exp.Where(this=condition.copy())))

    def insert(self, table: Table, rows: NewRows) -> int:
        session = self.tables.session
        if rows.count == 0:
            return 0
        return self.write(table, session.insert(table, rows.columns, rows.select))

    def upsert(
        self, update: TableUpdate, rows: NewRows, write: Upsert, kept: Collection[str] = ()
    ) -> Counts:
        """The columns in `kept` are given to new rows only."""
        session, updated = self.tables.session, 0
        table = session.table(update.table)
        if others := [column for column in rows.columns if column.name not in (*write.key, *kept)]:
            statement = writes.update_changed(session, table, rows.select, write.key, others)
            updated = session.changed(statement)
        new = writes.unmatched(table, rows.select, rows.columns, write.key)
        return Counts(self.insert(update.table, NewRows(new, rows.columns)), updated)

    def write(self, table: Table, statement: Statement) -> int:
        """Only the target's rows are counted, so other tables' statements can be sent together."""
        if table == self.table:
            return int(self.tables.session.changed(statement))
        self.tables.session.defer(statement)
        return 0

    def _alter_and_delete(self, update: TableUpdate) -> Counts:
        self.alter(update)
        return Counts(deleted=sum(self.delete(update.table, each) for each in update.deletes))

    def _fits_as_it_is(self, update: TableUpdate, rows: NewRows) -> bool:
        final = updates.final_types(self.tables, update.existing, update.changes, rows.columns)
        same = all(final[column.name] in (None, column.native) for column in rows.columns)
        return same and not any(column.automatic for column in update.existing)
