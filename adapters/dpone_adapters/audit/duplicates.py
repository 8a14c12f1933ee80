"""Chooses which of the rows that share a unique value stays."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs
from sqlglot import exp

from dpone.domain.loads.columns import Column, DataType
from dpone_adapters.sql import reads, writes
from dpone_adapters.sql.expressions import flag, when

if TYPE_CHECKING:  # An audit of a table has no use for it.
    from dpone_adapters.sql.scratch import Scratch, ScratchTable

FLAG = DataType("integer", 64)

_FATE, _TURN, _WINS = "_dpone_fate", "_dpone_turn", "_dpone_wins"
_STAYS, _OPEN, _GOES = 0, 1, 2
# Each settles at least two rows of a chain. What is left open may lose a row more than it must.
_MOST_PASSES = 20


@attrs.frozen
class Contest:
    """One uniqueness rule. Of the rows that have `entered` and share a `key`, the first stays."""

    entered: exp.Expr
    key: Sequence[exp.Expr]
    order: Sequence[exp.Expr]

    def lost(self, fate: Sequence[exp.Expr], last: Sequence[exp.Expr] = ()) -> exp.Expr:
        order = [exp.Ordered(this=each.copy()) for each in (*fate, *self.order, *last)]
        place = self.over(exp.RowNumber())
        place.set("order", exp.Order(expressions=order) if order else None)
        return exp.and_(self.entered.eq(1), place > 1)

    def over(self, function: exp.Expr) -> exp.Expr:
        return exp.Window(this=function, partition_by=[e.copy() for e in (self.entered, *self.key)])


def decided(
    rows: exp.Expr,
    columns: Sequence[Column],
    doomed: exp.Expr,
    contests: Sequence[Contest],
    scratch: "Scratch",
    staged: "ScratchTable",
) -> tuple[exp.Table, list[exp.Expr], list[exp.Expr]]:
    """`rows` as a table, and what to order them by before and after each contest's order.

    A row that one rule removes must not cost another row its place under a second rule. So those
    that come first everywhere stay, their rivals go, and the rest compete again.
    """
    stored = (*columns, Column(_TURN, FLAG), Column(_FATE, FLAG))
    fate, turn, wins = (reads.column(name) for name in (_FATE, _TURN, _WINS))
    first = when(doomed, exp.convert(_GOES), exp.convert(_OPEN))
    numbered = writes.selected(columns, rows).select(exp.Window(this=exp.RowNumber()), first)
    table = scratch.derive(staged, numbered, stored)
    for _ in range(_MOST_PASSES):
        if not scratch.tables.session.value(writes.count(table.node).where(fate.eq(_OPEN))):
            break
        lost = exp.or_(fate.eq(_GOES), *(each.lost([fate], [turn]) for each in contests))
        ranked = table.select().select(flag(exp.not_(lost)).as_(_WINS))
        beaten = (
            exp.and_(each.entered.eq(1), each.over(exp.Max(this=wins.copy())).eq(1))
            for each in contests
        )
        others = when(exp.or_(*beaten), exp.convert(_GOES), fate.copy())
        after = when(wins.eq(1), exp.convert(_STAYS), others)
        select = writes.selected(columns, reads.aliased(ranked, "ranked")).select(turn, after)
        table, before = scratch.derive(table, select), table
        scratch.release(before)
    return table.node, [fate], [turn]
