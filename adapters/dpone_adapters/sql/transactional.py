"""Publishing in one transaction, for engines whose transactions cover DDL."""

from abc import abstractmethod
from contextlib import suppress

from sqlglot import exp

from dpone.domain.errors import DponeError
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.plan import Plan
from dpone_adapters.sql import writes
from dpone_adapters.sql.session import S
from dpone_adapters.sql.target import SqlTarget


class TransactionalTarget(SqlTarget[S]):
    @abstractmethod
    def changed(self, statement: exp.Expr) -> int:
        """Run an INSERT, UPDATE or DELETE, and count its rows."""

    @abstractmethod
    def is_bare(self) -> bool:
        """Whether nothing is attached to the target that would be lost with it."""

    @abstractmethod
    def remember(self, bookmark: str | None) -> None: ...

    def publish(self, plan: Plan, changes: Changes, bookmark: str | None) -> tuple[int, int]:
        self.session.execute("BEGIN")
        try:
            counts = self.apply(plan, changes)
            self.remember(bookmark)
            self.session.execute("COMMIT")
        except BaseException:
            with suppress(DponeError):
                self.session.execute("ROLLBACK")
            raise
        return counts

    def apply(self, plan: Plan, changes: Changes) -> tuple[int, int]:
        if plan.action == "replace" and self._can_swap(changes):
            self.swap(plan)
            return self.count(), 0
        if plan.action == "replace":
            self.empty(changes)
        else:
            self.alter(changes)
        if not self.count():
            return 0, 0
        if plan.action == "merge":
            return self.merge(plan, self.incoming(changes))
        table = self.session.table(self.table)
        return self.changed(writes.insert(table, self.columns, self.incoming(changes))), 0

    def merge(self, plan: Plan, rows: exp.Select) -> tuple[int, int]:
        session, table, updated = self.session, self.session.table(self.table), 0
        if others := [column for column in self.columns if column.name not in plan.key]:
            updated = self.changed(writes.update_changed(session, table, rows, plan.key, others))
        if updated == self.count():
            return 0, updated
        new = writes.unmatched(table, rows, self.columns, plan.key)
        return self.changed(writes.insert(table, self.columns, new)), updated

    def swap(self, plan: Plan) -> None:
        name = self.session.name
        self.drop(self.table)
        self.session.execute(f"ALTER TABLE {name(self.staging)} RENAME TO {name(self.table.name)}")

    def empty(self, changes: Changes) -> None:
        """Remove the rows and keep the table, with its views, indexes and grants."""
        self.alter(changes, emptied=True)
        self.changed(exp.delete(self.session.table(self.table)))

    def alter(self, changes: Changes, *, emptied: bool = False) -> None:
        name, using = self.session.name, " USING NULL" if emptied else ""
        for clause in (
            *(f"ADD COLUMN {name(each.name)} {self.spelt(each)}" for each in changes.added),
            *(f"ALTER {name(c.name)} TYPE {self.spelt(c)}{using}" for c in changes.altered),
            *(f"DROP COLUMN {name(each.name)}" for each in changes.dropped),
        ):
            self.session.execute(f"ALTER TABLE {name(self.table)} {clause}")

    def _can_swap(self, changes: Changes) -> bool:
        """Renaming the staged table saves writing every row twice."""
        if not self.before.columns:
            return True
        final = self.final_types(changes)
        same = all(final[column.name] in (None, column.native) for column in self.columns)
        return same and not any(c.automatic for c in self.before.columns) and self.is_bare()
