"""The tables that a load makes for itself, and removes again."""

from collections.abc import Callable, Sequence
from itertools import count
from typing import TYPE_CHECKING, Any

import attrs
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.loads.columns import Column
from dpone_adapters.sql import writes
from dpone_adapters.sql.tables import Placement, SqlTables

if TYPE_CHECKING:
    from dpone_ports.source import Rows

# Up to this size, a table that is no longer needed waits to be dropped with all the others.
FEW_ROWS = 100_000


@attrs.frozen
class ScratchTable:
    """Its rows never change: to leave some out, a load makes another table."""

    table: Table
    node: exp.Table = attrs.field(eq=False)
    columns: tuple[Column, ...]
    count: int
    placement: Placement

    def named(self, names: Sequence[str]) -> list[Column]:
        by_name = {column.name: column for column in self.columns}
        return [by_name[name] for name in names]

    def select(self, columns: Sequence[Column] | None = None) -> exp.Select:
        return writes.selected(self.columns if columns is None else columns, self.node.copy())


class Scratch:
    def __init__(self, tables: SqlTables[Any]) -> None:
        self.tables = tables
        self._numbers = count()
        self._made: list[Table] = []
        self._pinned: set[Table] = set()

    def new_name(self, suffix: str = "") -> Table:
        """A table of this name is dropped with the others."""
        self._made.append(self.tables.scratch_table(suffix or str(next(self._numbers))))
        return self._made[-1]

    def load(
        self,
        columns: Sequence[Column],
        placement: Placement,
        rows: "Rows",
        advanced: Callable[[int], None],
    ) -> ScratchTable:
        table = self.new_name()
        loaded = self.tables.load(table, columns, placement, rows, advanced)
        return self._described(table, columns, loaded, placement)

    def create(
        self, columns: Sequence[Column], select: exp.Query, placement: Placement
    ) -> ScratchTable:
        table, stored = self.new_name(), list(map(self.tables.as_stored, columns))
        made = self.tables.create_as(table, stored, placement, select)
        return self._described(table, stored, made, placement)

    def derive(
        self, origin: ScratchTable, select: exp.Query, columns: Sequence[Column] | None = None
    ) -> ScratchTable:
        """A working table with some of the rows of `origin`."""
        small = origin.placement.small or origin.count <= FEW_ROWS
        return self.create(columns or origin.columns, select, Placement(small=small))

    def pin(self, scratch: ScratchTable) -> ScratchTable:
        """Keep it until the end, even if it is released."""
        self._pinned.add(scratch.table)
        return scratch

    def release(self, scratch: ScratchTable) -> None:
        if scratch.count > FEW_ROWS and scratch.table not in self._pinned:
            self.tables.drop([scratch.table])

    def drop_all(self) -> None:
        if self._made:
            self.tables.drop(self._made)

    def forget(self, table: Table | None = None) -> None:
        """Do not drop this table, or without one, any that was made so far."""
        self._made = [each for each in self._made if table not in (None, each)]

    def _described(
        self, table: Table, columns: Sequence[Column], rows: int, placement: Placement
    ) -> ScratchTable:
        return ScratchTable(
            table, self.tables.session.table(table), tuple(columns), rows, placement
        )
