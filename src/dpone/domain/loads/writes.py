"""The closed set of things that a load can do to a table. Every strategy is made of these."""

from typing import Literal, TypeAlias

import attrs

from dpone.domain.loads.cursors import Window

WriteKind = Literal["replace", "insert", "upsert", "delete"]


@attrs.frozen
class Replace:
    """The staged rows become the table's only ones. Later upserts will look rows up by `key`."""

    key: tuple[str, ...] = ()


@attrs.frozen
class Insert:
    """The staged rows are added."""


@attrs.frozen
class Upsert:
    """Each staged row is added, or gives its values to the row that has its `key`.

    Columns that are not staged keep their values. No two staged rows share a key. `window` is a
    hint: it holds every staged row, and its column changes with most rows that change.
    """

    key: tuple[str, ...]
    window: Window | None = None


@attrs.frozen
class StagedKeys:
    """The rows whose `key` a staged row has."""

    key: tuple[str, ...]


@attrs.frozen
class MissingKeys:
    """The rows whose `key` no staged row has."""

    key: tuple[str, ...]


@attrs.frozen
class Delete:
    """These rows of the table are removed. Deletes come before a plan's other write."""

    rows: Window | StagedKeys | MissingKeys


Write: TypeAlias = Replace | Insert | Upsert | Delete


@attrs.frozen
class Counts:
    """A row is `updated` only if it got other values. A replacement counts no deleted rows."""

    inserted: int = 0
    updated: int = 0
    deleted: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*map(sum, zip(attrs.astuple(self), attrs.astuple(other), strict=True)))
