"""What a target and its quarantine must hold, given everything that the source has delivered.

The model takes the whole source at every load. It has no position, no window and none of our code.
The contract has two rules: `n` may not be negative, and in a merge `code` is unique.
"""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple


class Row(NamedTuple):
    """`at` is the cursor. A `code` other than the row's `id` belongs to another row of the target.

    `added` has the names and values of added columns, without NULLs.
    """

    id: int
    at: datetime | int | None
    n: int
    code: int
    note: str | None = None
    added: tuple = ()

    def __repr__(self):
        """Short, since a history that fails is printed in full."""
        added = "".join(f" {name}={value}" for name, value in self.added)
        return f"<{self.id} at={self.at} n={self.n} code={self.code} {self.note!r}{added}>"

    def is_sound(self):
        return self.n >= 0 and self.code == self.id

    def keep_columns(self, names):
        return self._replace(added=tuple(pair for pair in self.added if pair[0] in names))


@dataclass(frozen=True)
class Scenario:
    """How the pipeline is set up.

    `strategy` is refresh, merge, append, keyed append, or batches: an append without a cursor.
    `cursor` is time, number or None. With `primary_key`, the source table's key is the merge key.
    With `switching`, the strategy changes between merge and append.
    """

    strategy: str
    cursor: str | None = "time"
    gated: bool = True
    primary_key: bool = False
    two_writers: bool = False
    switching: bool = False

    @property
    def merging(self):
        return self.strategy == "merge"

    @property
    def keyed(self):
        return self.strategy in ("merge", "keyed append")

    @property
    def unique_code(self):
        return self.merging and self.gated and not self.switching

    def rank_by_cursor(self, row):
        """NULL is the lowest, and without a cursor all rows tie."""
        return (row.at,) if self.cursor and row.at is not None else ()


@dataclass
class Model:
    """The expected tables, and what must be remembered to extend them.

    `seen` has the rows that each process has had from each origin: a file, a batch or a table.
    `columns` has the added columns that each process has loaded.
    `origins` has the origin of each key's row in a merge.
    `old_held` is the quarantine that still shows when a command died after switching the target.
    """

    scenario: Scenario
    target: Counter = field(default_factory=Counter)
    held: Counter = field(default_factory=Counter)
    seen: dict = field(default_factory=dict)
    columns: dict = field(default_factory=dict)
    origins: dict = field(default_factory=dict)
    old_held: Counter | None = None

    def visible_tables(self):
        return self.target, self.held if self.old_held is None else self.old_held

    def has_key_twice(self):
        return len({row.id for row in self.target}) < self.target.total()

    def load(self, process, delivery, columns, *, full_refresh=False):
        """`delivery` maps each origin to all the rows that it has now."""
        if full_refresh or self.scenario.strategy == "refresh":
            self.empty_target()
            self.purge()
        for origin, rows in sorted(delivery.items()):
            unseen = self._take_unseen(process, origin, rows)
            self.held.update(row for row in unseen if not row.is_sound())
            if self.scenario.merging:
                for row in filter(Row.is_sound, rows):
                    self._merge(row, origin)
            else:
                self.target.update(filter(Row.is_sound, unseen))
        self.columns[process] = set(columns)

    def replay(self):
        rank = self.scenario.rank_by_cursor
        for row in list(filter(Row.is_sound, self.held.elements())):
            if self.scenario.merging:
                current = self._find(row.id)
                if current and rank(row) <= rank(current):
                    continue
                self.target.pop(current, None)
            self.target[row] += 1
            self.held -= Counter([row])

    def correct(self, numbers):
        rows = self.held.elements()
        self.held = Counter(row._replace(n=-row.n) if row.n in numbers else row for row in rows)

    def purge(self):
        self.held = Counter()

    def empty_target(self):
        self.target, self.seen, self.columns, self.origins = Counter(), {}, {}, {}

    def _take_unseen(self, process, origin, rows):
        """With a key, equal rows are one row, whatever their origin. Without one, each counts."""
        keyed = self.scenario.keyed
        seen = self.seen.setdefault((process, "" if keyed else origin), Counter())
        arrived = Counter(set(rows) if keyed else rows)
        absent, unseen = seen - arrived, []
        for row in (arrived - seen).elements():
            before_backfill = row.keep_columns(self.columns.get(process, ()))
            if absent[before_backfill]:
                absent[before_backfill] -= 1
            else:
                unseen.append(row)
        seen |= arrived
        return unseen

    def _merge(self, row, origin):
        rank, current = self.scenario.rank_by_cursor, self._find(row.id)
        if (
            not current
            or self.scenario.primary_key
            or (rank(row), origin) >= (rank(current), self.origins.get(row.id, ""))
        ):
            self.target.pop(current, None)
            self.target[row] = 1
            self.origins[row.id] = origin

    def _find(self, id_):
        return next((row for row in self.target if row.id == id_), None)
