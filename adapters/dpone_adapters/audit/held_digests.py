"""Knows a bad row when it is read again, though its held copy was corrected, replayed or purged.

A table beside the quarantine has a digest of each row that was held, as it first came.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import attrs
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.loads.columns import TEXT, Column
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.writes import Insert, Replace
from dpone_adapters.sql import reads, writes
from dpone_adapters.sql.expressions import among, as_text, concatenated, or_empty, over
from dpone_adapters.sql.scratch import ScratchTable
from dpone_adapters.sql.tables import SqlTables
from dpone_adapters.sql.updates import NewRows, TableUpdate, bind

Types = Mapping[str, str | None]
"""The columns that tell rows apart, each with its type in the quarantine, or None if it is new."""

# The name is the stored format, and carries its version.
_DIGEST = "_dpone_digest_v1"


@attrs.frozen
class HeldDigests:
    tables: SqlTables[Any]

    @property
    def table(self) -> Table:
        return self.tables.names.held_digests

    def record(self, held: ScratchTable, types: Types, *, replace: bool) -> TableUpdate:
        columns = [self.tables.as_stored(Column(_DIGEST, TEXT))]
        rows = NewRows(exp.select(_digest(types)).from_(held.node), columns, held.count)
        return bind(self.tables, self.table, [Replace() if replace else Insert()], rows, Changes())

    def unknown(
        self, held: ScratchTable, types: Types, telling: Iterable[str], *, trusted: bool
    ) -> exp.Select | None:
        """`held` beyond the rows that are known: of three equal ones and two, one. None is all.

        The quarantine's rows are known, and so are the digests if they are `trusted`. A digest is
        dear, so only the quarantined rows that could match in the `telling` columns get one.
        """
        tables, earlier = self.tables, list[exp.Select]()
        digest, times = reads.column(_DIGEST), "_dpone_times"
        if stored := {name: native for name, native in types.items() if native}:
            copies = exp.select(_digest(stored)).from_(
                tables.session.table(tables.names.quarantine)
            )
            for name in filter(stored.__contains__, telling):
                text = or_empty(_text(name, stored[name]))
                copies = copies.where(among([text], exp.select(text).from_(held.node)))
            earlier.append(copies)
        if trusted and tables.columns_of(self.table):
            earlier.append(exp.select(digest).from_(tables.session.table(self.table)))
        if not earlier:
            return None
        counted = [
            exp.select(digest, exp.Count(this=exp.Star()).as_(times))
            .from_(reads.aliased(each, "earlier"))
            .group_by(digest)
            for each in earlier
        ]
        both = exp.union(*counted, distinct=False) if counted[1:] else counted[0]
        known = exp.select(
            digest.as_("_dpone_known"), exp.Max(this=reads.column(times)).as_("_dpone_most")
        )
        known = known.from_(reads.aliased(both, "counted")).group_by(digest)

        hashed = exp.select("*", _digest(types)).from_(held.node)
        nth = over(exp.RowNumber(), [digest]).as_("_dpone_nth")
        numbered = exp.select("*", nth).from_(reads.aliased(hashed, "hashed"))
        most = exp.Coalesce(this=reads.column("_dpone_most"), expressions=[exp.convert(0)])
        return (
            writes.selected(held.columns, reads.aliased(numbered, "numbered"))
            .join(
                reads.aliased(known, "known"),
                on=digest.eq(reads.column("_dpone_known")),
                join_type="left",
            )
            .where(reads.column("_dpone_nth") > most)
        )


def _digest(types: Types) -> exp.Expr:
    """A NULL adds nothing, so a new column that is empty leaves a row what it was."""
    parts: list[exp.Expr] = []
    for name, native in sorted(types.items()):
        hashed = exp.MD5(this=_text(name, native))
        parts.append(or_empty(exp.DPipe(this=exp.Literal.string(name), expression=hashed)))
    return exp.MD5(this=concatenated(parts)).as_(_DIGEST, quoted=True)


def _text(name: str, native: str | None) -> exp.Expr:
    return as_text(reads.cast(reads.column(name), native) if native else reads.column(name))
