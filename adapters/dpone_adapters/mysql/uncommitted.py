"""Finds the rows that a read will miss, for an account that may not list open transactions.

The read takes its snapshot first. A second connection then looks under READ UNCOMMITTED, which
takes no row locks, and so sees every row that was on its way at the time of the snapshot.
"""

import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import NamedTuple

import attrs
from sqlglot import exp

from dpone.domain.authoring.process import SourceOptions
from dpone.domain.loads.cursors import lookback_start
from dpone_adapters.mysql import types
from dpone_adapters.mysql.session import MySqlSession
from dpone_adapters.sql import reads

_NUMBERS = ("integer", "decimal")
CURSOR_KINDS = (*_NUMBERS, "date", "timestamp", "timestamptz")
_PAUSE = 0.2
# A transaction has no id here, so the cursor awaits the ranges of values that its rows lie in.
# Those stay the same while it is open, and later transactions write to other ranges. Their
# numbers wrap around to keep the checkpoint small; a clash only makes the cursor wait longer.
_RANGE_VALUES, _RANGE_SECONDS, _RANGE_IDS = 1_000, 60, 1_000


class _Row(NamedTuple):
    """`position` is the cursor's value as a whole number, or in seconds.

    Rows that nothing tells apart are one `_Row`, with their number in `copies`.
    """

    position: int
    digest: int
    is_old: bool
    copies: int


@attrs.frozen
class _Totals:
    """A count and a checksum of `all` rows, and of the `old` ones, which lie below the lookback."""

    all: tuple[str, ...]
    old: tuple[str, ...]
    highest: str | None


@attrs.frozen
class UncommittedRows:
    """`select` gives the rows that `reader` is about to read, in its present transaction."""

    reader: MySqlSession
    select: exp.Select
    cursor: types.Field
    key: Sequence[str]
    options: SourceOptions

    def awaited(self, observer: MySqlSession) -> frozenset[str]:
        """An id for each range of cursor values with a row that the cursor must not pass."""
        # A schema change that waits for the reader blocks the observer, and writers behind it.
        observer.execute("SET lock_wait_timeout = 1")
        observer.restart("READ UNCOMMITTED")
        visible = self._totals(self.reader, "FALSE")
        is_old = self._below_lookback(visible.highest)
        written = self._totals(observer, is_old)
        if written.all == visible.all:
            return frozenset()
        has_old = written.old != self._totals(self.reader, is_old).old
        where = "TRUE" if has_old else f"NOT {is_old}"

        late: set[str] = set()
        recent: dict[str, _Row] = {}
        for row in _missing(*(self._rows(each, is_old, where) for each in (observer, self.reader))):
            if row.is_old:
                late.add(self._range_id(row))
            else:
                recent.setdefault(self._range_id(row), row)
        # The lookback covers a recent row, unless higher rows were loaded and then deleted. A busy
        # table always has some, and to wait for the brief ones would make every load read twice.
        lasting = self._still_uncommitted(observer, [*recent.values()], is_old) if recent else ()
        return frozenset(late.union(map(self._range_id, lasting)))

    def _totals(self, session: MySqlSession, is_old: str) -> _Totals:
        checksum = "count(*), sum(digest), sum(is_old), sum(is_old * digest)"
        (row,) = session.rows(f"SELECT {checksum}, max(val) FROM {self._digests(is_old)}")
        return _Totals(all=row[:2], old=tuple(each or "0" for each in row[2:4]), highest=row[4])

    def _rows(
        self, session: MySqlSession, is_old: str, where: str, among: Sequence[_Row] = ()
    ) -> Iterator[_Row]:
        """In order. The server buffers them, so as to release any MyISAM table behind a view."""
        chosen = f"digest IN ({', '.join(str(row.digest) for row in among)})" if among else "TRUE"
        batches = session.undecoded(
            f"SELECT SQL_BUFFER_RESULT pos, digest, is_old FROM {self._digests(is_old, where)} "
            f"WHERE {chosen} ORDER BY pos, digest",
            8192,
        )
        for (position, digest, old), copies in groupby(chain.from_iterable(batches)):
            yield _Row(int(position), int(digest), old == b"1", sum(1 for _ in copies))

    def _still_uncommitted(
        self, observer: MySqlSession, recent: Sequence[_Row], is_old: str
    ) -> Iterator[_Row]:
        time.sleep(_PAUSE)
        observer.restart("READ COMMITTED")
        return _missing(sorted(recent), self._rows(observer, is_old, f"NOT {is_old}", recent))

    def _digests(self, is_old: str, where: str = "TRUE") -> str:
        """A derived table with a row for each that has a cursor value. Others are always read."""
        session, value = self.reader, self.reader.sql(types.value(self.cursor))
        position = f"floor({value})" if self._is_number else f"to_seconds({value})"
        # The key tells a new row from a deleted one that had the same cursor value.
        parts = ", ".join(f"crc32({session.name(name)})" for name in (self.cursor.name, *self.key))
        return (
            f"(SELECT {value} AS val, {position} AS pos, {is_old} AS is_old, "
            f"crc32(concat_ws(',', {parts})) AS digest FROM ({session.sql(self.select)}) AS wanted "
            f"WHERE {position} IS NOT NULL AND {where}) AS digests"
        )

    def _below_lookback(self, highest: str | None) -> str:
        """The condition for a row that the next load would not read, if the cursor moved on."""
        if not highest:
            return "FALSE"
        zoned = types.leaving(self.cursor).kind == "timestamptz"
        start = lookback_start(highest, self.options, number=self._is_number, zoned=zoned)
        if start is None:
            return "FALSE"
        return f"({self.reader.sql(reads.column(self.cursor.name) < self.reader.literal(start))})"

    def _range_id(self, row: _Row) -> str:
        width = _RANGE_VALUES if self._is_number else _RANGE_SECONDS
        return f"range:{row.position // width % _RANGE_IDS}"

    @property
    def _is_number(self) -> bool:
        return types.leaving(self.cursor).kind in _NUMBERS


def _missing(written: Iterable[_Row], visible: Iterator[_Row]) -> Iterator[_Row]:
    """The `written` rows that are not `visible`. Both are in order, and are read to their end."""
    seen = next(visible, None)
    for row in written:
        while seen and seen < row:  # Fewer copies of the same row are less, too.
            seen = next(visible, None)
        if not seen or (seen.position, seen.digest) != (row.position, row.digest):
            yield row
    for _ in visible:  # The connection takes no other statement until then.
        pass
