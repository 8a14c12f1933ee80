"""The table that a load publishes into, for every SQL engine."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

from dpone.domain.errors import DponeError
from dpone.domain.loads.plan import TargetState
from dpone.domain.loads.writes import Counts
from dpone_adapters.sql import reads, writes
from dpone_adapters.sql.scratch import Scratch
from dpone_adapters.sql.tables import SqlTables
from dpone_adapters.sql.updates import TableUpdate

T = TypeVar("T", bound=SqlTables[Any])


class SqlTarget(ABC, Generic[T]):
    def __init__(self, tables: T) -> None:
        self.tables, self.table, self.scratch = tables, tables.names.target, Scratch(tables)

    @abstractmethod
    def read_state(self) -> tuple[bool, str | None]:
        """Whether the table, which exists, has rows; and its checkpoints.

        Those of an earlier table with the same name are not its own.
        """

    @abstractmethod
    def publish(self, updates: Sequence[TableUpdate], checkpoints: str | None) -> Counts:
        """Make all the updates and store the checkpoints, or do nothing. Count the target's rows.

        An update of the target itself comes last.
        """

    def has_rows(self) -> bool:
        session = self.tables.session
        return bool(session.rows(f"SELECT 1 FROM {session.name(self.table)} LIMIT 1"))

    def state(self) -> TargetState:
        return self._state

    def count_shared_keys(self, key: Sequence[str]) -> int:
        session, fold = self.tables.session, self.tables.fold
        columns = [each for each in self._state.columns if fold(each.name) in map(fold, key)]
        if len(columns) < len(key):  # Its rows have NULL in a new column, and match nothing.
            return 0
        names = [each.name for each in columns]
        keyed = writes.selected(columns, session.table(self.table)).where(~writes.any_null(names))
        return int(
            session.value(writes.shared_keys(session, reads.aliased(keyed, "keyed"), columns))
        )

    def commit(
        self, writes: Sequence[TableUpdate], held: Sequence[TableUpdate], checkpoints: str | None
    ) -> Counts:
        updates = [update for update in (*held, *writes) if not update.is_empty]
        if not updates and checkpoints == self._state.checkpoints:
            return Counts()
        return self.publish(updates, checkpoints)

    @contextmanager
    def tidy(self) -> Iterator[Self]:
        """Remove what a killed load left, and at the end what this one has."""
        session = self.tables.session
        if leftovers := self.tables.leftovers():
            self.tables.drop(leftovers)
            session.flush()
        try:
            yield self
        except BaseException:
            with suppress(DponeError):  # The connection may be what failed.
                self._drop_scratch()
            raise
        with suppress(DponeError):  # The load has happened, and the next one will tidy up.
            self._drop_scratch()

    def _drop_scratch(self) -> None:
        session = self.tables.session
        session.rollback()
        self.scratch.drop_all()
        session.flush()

    @cached_property
    def _state(self) -> TargetState:
        tables, prefix = self.tables, self.tables.names.seen_prefix
        columns = tables.columns_of(self.table)
        has_rows, checkpoints = self.read_state() if columns else (False, None)
        seen = (name.removeprefix(prefix) for name in tables.existing if name.startswith(prefix))
        dialect = tables.session.dialect
        return TargetState(
            columns, has_rows, checkpoints, tables.case_sensitive, dialect, frozenset(seen)
        )
