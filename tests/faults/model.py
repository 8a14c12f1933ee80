"""What the manual says a target and its quarantine must hold. It has no cursor, and none of our code.

The contract has two rules: `n` may not be negative, and in a merge `code` is unique.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple


class Row(NamedTuple):
    """Its own `code` is its `id`. `more` has the names and values of added columns, but no NULLs."""

    id: int
    at: datetime | None
    n: int
    code: int
    note: str | None = None
    more: tuple = ()


def by_age(row):
    return row.at or datetime.min  # noqa: DTZ901


@dataclass(frozen=True)
class Books:
    """`ever_held` also has the rows that were corrected, replayed or purged since."""

    merging: bool
    keyed: bool
    gated: bool
    target: Counter = field(default_factory=Counter)
    held: Counter = field(default_factory=Counter)
    ever_held: Counter = field(default_factory=Counter)

    def is_bad(self, row):
        return self.gated and (row.n < 0 or row.code != row.id)

    def loaded(self, source, *, afresh):
        if afresh:
            return Books(self.merging, self.keyed, self.gated).loaded(source, afresh=False)
        bad = Counter(filter(self.is_bad, source))
        good = Counter(source) - bad
        return replace(
            self,
            target=self._merged(good) if self.merging else self.target | good,
            held=self.held + (bad - self.ever_held),
            ever_held=self.ever_held | bad,
        )

    def corrected(self, n):
        rows = (row._replace(n=-n) if row.n == n else row for row in self.held.elements())
        return replace(self, held=Counter(rows))

    def replayed(self):
        good = Counter(row for row in self.held.elements() if not self.is_bad(row))
        target = self.target | good
        if self.merging:
            there = {row.id: by_age(row) for row in self.target}
            target = self._merged(r for r in good if r.id not in there or by_age(r) > there[r.id])
        # Without a key, a held row that equals a published one may be another, and stays.
        gone = good & target if self.keyed else good - self.target
        return replace(self, target=target, held=self.held - gone)

    def purged(self):
        return replace(self, held=Counter())

    def _merged(self, rows):
        """The sort is stable, so of two with one cursor the one that arrives wins."""
        return Counter({row.id: row for row in sorted([*self.target, *rows], key=by_age)}.values())
