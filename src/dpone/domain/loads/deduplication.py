"""The ways in which a strategy leaves staged rows out, and what it records to do so."""

from typing import TypeAlias

import attrs

from dpone.domain.loads.cursors import Window


@attrs.frozen
class SeenRows:
    """A table beside the target, with a digest of each row that one process has delivered.

    The target cannot tell which process or file a row came from, and a held row is not in it.
    A digest covers `columns`, a list that only grows. If `may_be_backfilled`, a row is compared
    without the columns that came after it. With `by_origin`, rows of different files never match.
    Digests are dropped once their `cursor` is below what will be read again. `is_new` discards
    what a table of that `id` holds.
    """

    id: str
    columns: tuple[str, ...]
    by_origin: bool = False
    cursor: str | None = None
    is_new: bool = False
    may_be_backfilled: bool = True


@attrs.frozen
class KeyOrigins:
    """A table beside the target that says, for each `key`, which file its row came from."""

    id: str
    key: tuple[str, ...]
    is_new: bool = False


@attrs.frozen
class DropRepeats:
    """Of rows that are equal in every value, one stays."""


@attrs.frozen
class DropSeen:
    """Leave out the rows in the plan's `SeenRows`: of three equal rows and two seen, one stays."""


@attrs.frozen
class DropLoaded:
    """Leave out the rows that the target has within `window`, counting equal rows.

    Older rows were loaded without the `late_columns`, so those are not compared. With
    `only_seen_files`, the rows of a file that is not in the plan's `SeenRows` all stay.
    """

    window: Window | None = None
    late_columns: tuple[str, ...] = ()
    only_seen_files: bool = False


@attrs.frozen
class DropOutdated:
    """Leave out each row for whose `key` the target has a higher `cursor`. NULL is the lowest.

    On a tie the staged row wins, unless `target_wins_ties` or the plan's `KeyOrigins` show that
    the target's came from a file with a later name.
    """

    key: tuple[str, ...]
    cursor: str | None
    target_wins_ties: bool = False


Filter: TypeAlias = DropRepeats | DropSeen | DropLoaded | DropOutdated


@attrs.frozen
class Versions:
    """Staged rows with one `key` are versions of one row.

    The newest is the one with the highest value in the first column of `order`, then in the next.
    """

    key: tuple[str, ...]
    order: tuple[str, ...] = ()
