"""Writes that are bound to their table and rows, and ready to be committed."""

from collections.abc import Sequence
from typing import Any, assert_never

import attrs
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.loads.columns import Column
from dpone.domain.loads.cursors import Window
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.writes import (
    Delete,
    Insert,
    MissingKeys,
    Replace,
    StagedKeys,
    Upsert,
    Write,
)
from dpone_adapters.sql import reads
from dpone_adapters.sql.scratch import ScratchTable
from dpone_adapters.sql.session import Session
from dpone_adapters.sql.tables import SqlTables


@attrs.frozen
class NewRows:
    """`select` gives `columns` in the types that their table will have.

    `count` is None if it is not known. If they are all of a `durable` table, that one can be
    renamed into place instead of being copied.
    """

    select: exp.Select
    columns: Sequence[Column]
    count: int | None = None
    durable: Table | None = None


@attrs.frozen
class TableUpdate:
    """What happens to one table, in this order: `changes`, `deletes`, and then `write` of `rows`.

    Each of `deletes` is a condition on the row `old`. A table without `existing` columns is
    created, and its `write` is then a `Replace`. With `rebuild`, its design need not be kept.
    """

    table: Table
    existing: Sequence[Column]
    changes: Changes = Changes()
    deletes: Sequence[exp.Expr] = ()
    write: Replace | Insert | Upsert | None = None
    rows: NewRows | None = None
    rebuild: bool = False

    @property
    def is_empty(self) -> bool:
        adds = self.rows is not None and self.rows.count != 0
        return not (self.changes or self.deletes or adds or isinstance(self.write, Replace))


def final_types(
    tables: SqlTables[Any], existing: Sequence[Column], changes: Changes, staged: Sequence[Column]
) -> dict[str, str | None]:
    """For each staged column, its type in the table once `changes` are made; None if it is new."""
    types = {tables.fold(c.name): tables.as_stored(c).native for c in (*existing, *changes.altered)}
    return {column.name: types.get(tables.fold(column.name)) for column in staged}


def in_final_types(
    tables: SqlTables[Any],
    table: Table,
    changes: Changes,
    staged: Sequence[Column],
    origin: exp.Expr,
) -> exp.Select:
    """The `staged` columns of `origin`, in the types that they will have in `table`."""
    final = final_types(tables, tables.columns_of(table), changes, staged)
    select = exp.Select().from_(origin)
    for each in staged:
        value: exp.Expr = reads.column(each.name)
        if (native := final[each.name]) and native != each.native:
            value = reads.cast(value, native).as_(each.name, quoted=True)
        select.select(value, copy=False)
    return select


def rows_of_table(
    tables: SqlTables[Any],
    table: Table,
    changes: Changes,
    scratch: ScratchTable,
    columns: Sequence[Column],
) -> NewRows:
    select = in_final_types(tables, table, changes, columns, scratch.node.copy())
    is_whole = scratch.placement.durable and len(columns) == len(scratch.columns)
    return NewRows(select, columns, scratch.count, scratch.table if is_whole else None)


def deleted_by(delete: Delete, staged: exp.Select, session: Session) -> exp.Expr:
    """The condition on the row `old`."""
    match delete.rows:
        case Window():
            return reads.within(delete.rows, session, "old")
        case StagedKeys(key):
            return session.key_among(staged, key)
        case MissingKeys(key):
            return exp.not_(session.key_among(staged, key))
        case _:
            assert_never(delete.rows)


def bind(
    tables: SqlTables[Any],
    table: Table,
    writes: Sequence[Write],
    rows: NewRows,
    changes: Changes,
    *,
    rebuild: bool = False,
) -> TableUpdate:
    """The update that makes `writes`: any deletes, and at most one other."""
    existing = tables.columns_of(table)
    deletes = [deleted_by(w, rows.select, tables.session) for w in writes if isinstance(w, Delete)]
    others = [write for write in writes if not isinstance(write, Delete)]
    assert len(others) <= 1, "a plan writes its rows once"
    write = others[0] if others else None
    if not existing and write and not isinstance(write, Replace):
        write = Replace(write.key if isinstance(write, Upsert) else ())
    if not existing or isinstance(write, Replace):
        deletes = []
    return TableUpdate(table, existing, changes, deletes, write, rows if write else None, rebuild)
