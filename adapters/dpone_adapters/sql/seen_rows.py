"""The tables beside a target that say which process or file has delivered which row."""

from collections.abc import Sequence
from typing import Any

import attrs
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.loads.columns import ORIGIN, TEXT, Column, DataType
from dpone.domain.loads.cursors import Value, Window
from dpone.domain.loads.deduplication import KeyOrigins, SeenRows
from dpone.domain.loads.evolution import Changes, evolve
from dpone.domain.loads.plan import TargetState
from dpone.domain.loads.writes import Delete, Insert, Replace, Upsert, Write
from dpone_adapters.sql import reads, writes
from dpone_adapters.sql.expressions import (
    among,
    as_text,
    call,
    concatenated,
    flag,
    or_empty,
    over,
    when,
)
from dpone_adapters.sql.scratch import Scratch, ScratchTable
from dpone_adapters.sql.tables import SqlTables
from dpone_adapters.sql.updates import NewRows, TableUpdate, bind, in_final_types

# These names are the stored format, and the first two carry its version.
_ROW, _KEY = "_dpone_row_v1", "_dpone_key_v1"
_WIDTH, _CURSOR = "_dpone_width", "_dpone_cursor"
_NTH, _TIMES = "_dpone_nth", "_dpone_times"


def digest(names: Sequence[str], columns: Sequence[Column], table: str | None = None) -> exp.Expr:
    """Of a row's values under `names`. It stays the same if a type is widened, or a NULL added."""
    by_name, parts = {column.name: column for column in columns}, list[exp.Expr]()
    for place, name in enumerate(names):
        if name in by_name:
            text = _plain_text(reads.column(name, table), by_name[name].type)
            parts.append(
                or_empty(exp.DPipe(this=exp.Literal.string(f"|{place}:"), expression=text))
            )
    return exp.MD5(this=concatenated(parts or [exp.Literal.string("")]))


def _plain_text(value: exp.Expr, type_: DataType) -> exp.Expr:
    text = exp.Literal.string
    match type_.kind:
        case "integer" | "boolean":
            return as_text(value)
        case "date":
            return exp.Paren(this=exp.DPipe(this=as_text(value), expression=text(" 00:00:00")))
        case "decimal" | "float" | "time" | "timestamp" | "timestamptz":
            number = as_text(exp.cast(value, "double") if type_.kind == "float" else value)
            trimmed = number.copy()
            for end in ("0", "."):
                trimmed = exp.Trim(this=trimmed, expression=text(end), position="TRAILING")
            has_fraction = exp.and_(number.like("%.%"), exp.not_(number.like("%e%")))
            return when(has_fraction, trimmed, number)
        case _:
            return call("replace", as_text(value), text("|"), text("||"))


@attrs.define
class SeenRowsTable:
    """One row for each that a process has delivered: its file, its digest and its cursor.

    A row's width is the number of columns that its process had by then. It is compared in those
    alone, so a source that fills a new column for old rows does not deliver them anew.
    """

    spec: SeenRows
    scratch: Scratch
    unrecorded: ScratchTable
    narrower: Sequence[int] = ()

    @classmethod
    def compared_with(
        cls, spec: SeenRows, scratch: Scratch, staged: ScratchTable
    ) -> "SeenRowsTable":
        seen = cls(spec, scratch, staged)
        widths = seen._widths(staged) if staged.count and not spec.is_new else []
        if len(spec.columns) in widths:
            seen.unrecorded = seen._without(staged, len(spec.columns))
        seen.narrower = [width for width in widths if width < len(spec.columns)]
        scratch.pin(seen.unrecorded)
        return seen

    def unseen(self) -> ScratchTable:
        rows = self.unrecorded
        for width in self.narrower:
            rows = self._without(rows, width)
        return rows

    def has_file(self) -> exp.Expr:
        """Whether any row is on record for the file of a staged row."""
        origin = reads.column(ORIGIN)
        table = self.scratch.tables.session.table(self._table)
        return among([origin], exp.select(origin).distinct().from_(table))

    def update(self, since: Value | None) -> TableUpdate:
        """Record the rows that may be read again, which are those from `since` on."""
        tables, spec, rows = self.scratch.tables, self.spec, self.unrecorded
        width = len(spec.columns)
        values = [self._origin(), self._digest(rows, width), exp.convert(width)]
        columns = [
            Column(ORIGIN, TEXT),
            Column(_ROW, TEXT),
            Column(_WIDTH, tables.nearest(DataType("integer", 32))),
        ]
        select, steps = exp.Select().from_(rows.node.copy()), list[Write]()
        if spec.cursor:
            values.append(reads.column(spec.cursor))
            columns.append(attrs.evolve(rows.named([spec.cursor])[0], name=_CURSOR))
        if spec.cursor and since is not None:
            select = select.where(reads.within(Window(spec.cursor, since), tables.session))
            steps.append(Delete(Window(_CURSOR, end=since)))
        columns = list(map(tables.as_stored, columns))
        named = (
            reads.cast(value, column.native).as_(column.name, quoted=True)
            for value, column in zip(values, columns, strict=True)
        )
        update = _update(
            tables,
            self._table,
            [*steps, Replace() if spec.is_new else Insert()],
            columns,
            select.select(*named),
            None if rows.count else 0,
        )
        # A row that was read again is now recorded in its full width.
        widened = (
            tables.session.key_among(self._identities(rows, width), [ORIGIN, _ROW, _WIDTH])
            for width in self.narrower
        )
        return attrs.evolve(update, deletes=(*update.deletes, *widened))

    @property
    def _table(self) -> Table:
        return self.scratch.tables.names.seen(self.spec.id)

    def _origin(self) -> exp.Expr:
        return reads.column(ORIGIN) if self.spec.by_origin else exp.Literal.string("")

    def _digest(self, rows: ScratchTable, width: int) -> exp.Expr:
        return digest(self.spec.columns[:width], rows.columns)

    def _identities(self, rows: ScratchTable, width: int) -> exp.Select:
        values = {
            ORIGIN: self._origin(),
            _ROW: self._digest(rows, width),
            _WIDTH: exp.convert(width),
        }
        named = (value.as_(name, quoted=True) for name, value in values.items())
        return exp.select(*named).from_(rows.node.copy())

    def _recorded(self, staged: ScratchTable) -> exp.Select:
        """Those of the files that are being read."""
        select = exp.Select().from_(self.scratch.tables.session.table(self._table))
        if not self.spec.by_origin:
            return select
        return select.where(among([reads.column(ORIGIN)], staged.select(staged.named([ORIGIN]))))

    def _widths(self, staged: ScratchTable) -> list[int]:
        """Those that may match. For files, there is none if all of them are new."""
        if not (self.spec.may_be_backfilled or self.spec.by_origin):
            return [len(self.spec.columns)]
        select = self._recorded(staged).select(reads.column(_WIDTH)).distinct()
        return sorted((int(n) for (n,) in self.scratch.tables.session.rows(select)), reverse=True)

    def _without(self, rows: ScratchTable, width: int) -> ScratchTable:
        """`rows` beyond those recorded with that width: of three equal rows and two, one."""
        group = [reads.column(name) for name in (ORIGIN, _ROW)]
        known = self._recorded(rows).group_by(*group)
        if self.spec.may_be_backfilled:
            known = known.where(reads.column(_WIDTH).eq(width))
        known = known.select(*group, exp.Count(this=exp.Star()).as_(_TIMES))
        hashed = rows.select().select(self._digest(rows, width).as_(_ROW, quoted=True))
        identity = [ORIGIN, _ROW] if self.spec.by_origin else [_ROW]
        # Of rows that are equal so far, the one without later values is the one that was seen.
        later = [c.name for c in rows.columns if c.name in self.spec.columns[width:]]
        order = [exp.Ordered(this=flag(reads.column(n).is_(exp.null())), desc=True) for n in later]
        nth = over(exp.RowNumber(), list(map(reads.column, identity)), order).as_(_NTH)
        numbered = exp.select("*", nth).from_(reads.aliased(hashed, "hashed"))
        times = exp.Coalesce(this=reads.column(_TIMES, "old"), expressions=[exp.convert(0)])
        select = (
            exp.select(*(reads.column(each.name, "new") for each in rows.columns))
            .from_(reads.aliased(numbered, "new"))
            .join(reads.aliased(known, "old"), on=writes.same_key(identity), join_type="left")
            .where(reads.column(_NTH, "new") > times)
        )
        return self.scratch.derive(rows, select)


@attrs.frozen
class KeyOriginsTable:
    """One row for each key of the target, with the file that its row came from."""

    spec: KeyOrigins
    tables: SqlTables[Any]

    def join(self, select: exp.Select, staged: ScratchTable) -> tuple[exp.Select, exp.Expr]:
        """`select` over the staged rows `new`, and whether a later file has delivered that key."""
        session, origin = self.tables.session, staged.named([ORIGIN])[0]
        theirs, ours = (
            session.comparable(reads.column(ORIGIN, side), origin) for side in ("origins", "new")
        )
        first = exp.Min(this=session.comparable(reads.column(ORIGIN), origin))
        later = exp.select(*map(reads.column, (_KEY, ORIGIN))).from_(session.table(self._table))
        later = later.where(
            session.comparable(reads.column(ORIGIN), origin)
            > exp.select(first).from_(staged.node.copy()).subquery()
        )
        same = reads.column(_KEY, "origins").eq(
            digest(sorted(self.spec.key), staged.columns, "new")
        )
        return select.join(
            reads.aliased(later, "origins"), on=same, join_type="left"
        ), theirs > ours

    def update(self, staged: ScratchTable) -> TableUpdate:
        columns = [self.tables.as_stored(Column(name, TEXT)) for name in (_KEY, ORIGIN)]
        key = digest(sorted(self.spec.key), staged.columns).as_(_KEY, quoted=True)
        select = exp.select(key, reads.column(ORIGIN)).from_(staged.node.copy())
        write = Replace((_KEY,)) if self.spec.is_new else Upsert((_KEY,))
        return _update(self.tables, self._table, [write], columns, select, staged.count)

    @property
    def _table(self) -> Table:
        return self.tables.names.seen(self.spec.id)


def _update(
    tables: SqlTables[Any],
    table: Table,
    steps: Sequence[Write],
    columns: Sequence[Column],
    select: exp.Select,
    count: int | None,
) -> TableUpdate:
    """Its columns follow the strategy and the cursor's type, whatever they were."""
    state = TargetState(tables.columns_of(table), case_sensitive=tables.case_sensitive)
    is_new = isinstance(steps[-1], Replace)
    changes: Changes = evolve(state, columns, rebuild=is_new, untyped=_untyped_cursor(state))
    typed = in_final_types(tables, table, changes, columns, reads.aliased(select, "seen"))
    return bind(tables, table, steps, NewRows(typed, columns, count), changes, rebuild=is_new)


def _untyped_cursor(state: TargetState) -> set[str]:
    """A cursor is never text, unless it has had no value yet."""
    return {each.name for each in state.columns if each.name == _CURSOR and each.type == TEXT}
