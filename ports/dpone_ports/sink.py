"""Where rows go: they are staged beside the target, and then committed in one step."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import attrs

from dpone.domain.authoring import process
from dpone.domain.loads.columns import Column
from dpone.domain.loads.cursors import Value
from dpone.domain.loads.deduplication import Filter
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.plan import KeyFaults, TargetState, WritePlan
from dpone.domain.loads.writes import Counts
from dpone_ports.source import Rows

if TYPE_CHECKING:
    from dpone_ports.audit import Quarantine

# Writes to one table that are prepared and not yet made. Only their own sink looks inside.
PendingWrites: TypeAlias = Any


class Target(Protocol):
    """The table that readers see. They see nothing of a load until `commit`."""

    def state(self) -> TargetState:
        """Checkpoints that were left by a dropped or replaced table are not this table's."""

    def count_shared_keys(self, key: Sequence[str]) -> int:
        """The values of `key` that more than one of its rows has."""

    def commit(
        self,
        writes: Sequence[PendingWrites],
        held: Sequence[PendingWrites],
        checkpoints: str | None,
    ) -> Counts:
        """Make the staging's `writes`, those of the quarantine, and store the checkpoints.

        All of that happens, or none of it. The counts are of the target's own rows.
        """


class Staging(Protocol):
    """The rows of one load, where nobody else looks. Its methods are called in this order.

    A column named `ORIGIN` is staged, and is neither among the `columns` nor published.
    """

    def prepare(self, rows: Rows, plan: WritePlan, state: TargetState) -> Sequence[Column]:
        """Say how the columns of `rows` will be stored. Nothing is read or written yet."""

    def fill(self, rows: Rows, changes: Changes, advanced: Callable[[int], None]) -> int:
        """Store every row exactly, and count them. `advanced` is told of each batch."""

    def highest(self, column: Column, ceiling: Value | None = None, most: int = 1) -> list[Value]:
        """The `most` highest staged values that are not above `ceiling`, in `column`'s type."""

    def filter(self, step: Filter) -> None: ...

    def keep_newest(self) -> None:
        """Of the plan's `versions`, leave the newest. Different ones that tie all stay."""

    def count(self) -> int:
        """The rows that are staged now."""

    def key_faults(self) -> KeyFaults: ...

    def writes(self, seen_since: Value | None = None) -> Sequence[PendingWrites]:
        """The plan's writes. Rows with a cursor below `seen_since` will not be read again."""


@attrs.frozen
class Destination:
    """One table during one load. Without a `quarantine`, it is refused a `quality` block."""

    target: Target
    staging: Staging
    quarantine: "Callable[[], Quarantine] | None" = None


class Sink(Protocol):
    @property
    def concurrent_loads(self) -> int | None:
        """How many of its tables can be open at once. None sets no limit."""

    def open(self, sink: process.Sink) -> AbstractContextManager[Destination]:
        """Keep other loads from the table. However the block ends, nothing staged is left."""

    def inspect(self, sink: process.Sink) -> TargetState:
        """Verify the rights that a load needs, and change nothing."""
