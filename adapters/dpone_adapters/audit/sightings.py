"""Knows a bad row when it is read again, though its held copy was corrected, replayed or purged.

A table beside the quarantine has a digest of each row that the latest load found bad. No more is
needed: a row that the next load reads again is one that this load has read.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import attrs
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.digest import fingerprint
from dpone.domain.loads.columns import TEXT, Column
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.plan import Plan
from dpone_adapters.audit.flavour import among, as_text, concatenated
from dpone_adapters.sql import reads, writes
from dpone_adapters.sql.target import SqlTarget

Types = Mapping[str, str | None]
"""The columns that tell rows apart, each with its type in the quarantine, or None if it is new."""

# The name is the stored format, and carries its version.
_DIGEST = "_dpone_digest_v1"
_REPLACE = Plan("replace", rebuild=True)


@contextmanager
def sightings(quarantine: SqlTarget[Any]) -> Iterator["Sightings"]:
    table = quarantine.table
    place = Table(f"_dpone_seen_{fingerprint(table.name)[-16:]}", table.schema)
    with quarantine.beside(place).tidy() as own:
        own.state()
        own.columns = (Column(_DIGEST, TEXT),)
        yield Sightings(quarantine, own)


@attrs.frozen
class Sightings:
    quarantine: SqlTarget[Any]
    own: SqlTarget[Any]

    def note(self, types: Types) -> None:
        """The rows that are staged for the quarantine are those that `remember` will keep."""
        staged = self.own.session.table(self.quarantine.staging)
        self.own.keep(exp.select(_digest(types)).from_(staged), _REPLACE)

    def remember(self) -> None:
        self.own.publish(_REPLACE, Changes(), None)

    def forget(self) -> None:
        own = self.own
        if own.before.has_rows:
            own.keep(writes.selected(own.columns, own.session.table(own.table)).limit(0), _REPLACE)
            self.remember()

    def unseen(self, types: Types, telling: Iterable[str]) -> exp.Select:
        """The staged rows beyond those held or remembered: of three equal ones and two, one.

        A digest is dear, so only the held rows that could match in the `telling` columns get one.
        """
        quarantine, table = self.quarantine, self.own.session.table
        digest, times = reads.column(_DIGEST), "_dpone_times"
        stored = {name: native for name, native in types.items() if native}
        held = exp.select(_digest(stored)).from_(table(quarantine.table))
        for name in filter(stored.__contains__, telling):
            text = _or_empty(_text(name, stored[name]))
            held = held.where(among([text], exp.select(text).from_(table(quarantine.staging))))
        earlier = [held]
        if self.own.before.has_rows:
            earlier.append(exp.select(digest).from_(table(self.own.table)))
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

        staged = exp.select("*", _digest(types)).from_(table(quarantine.staging))
        nth = exp.Window(this=exp.RowNumber(), partition_by=[digest.copy()]).as_("_dpone_nth")
        numbered = exp.select("*", nth).from_(reads.aliased(staged, "staged"))
        most = exp.Coalesce(this=reads.column("_dpone_most"), expressions=[exp.convert(0)])
        return (
            writes.selected(quarantine.columns, reads.aliased(numbered, "numbered"))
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
        parts.append(_or_empty(exp.DPipe(this=exp.Literal.string(name), expression=hashed)))
    return exp.MD5(this=concatenated(parts)).as_(_DIGEST, quoted=True)


def _text(name: str, native: str | None) -> exp.Expr:
    return as_text(reads.cast(reads.column(name), native) if native else reads.column(name))


def _or_empty(text: exp.Expr) -> exp.Expr:
    return exp.Coalesce(this=text, expressions=[exp.Literal.string("")])
