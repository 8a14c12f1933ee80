"""Where rows go: they are staged beside the target, and then published in one step."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol, runtime_checkable

from dpone.domain.authoring import process
from dpone.domain.loads.columns import Column
from dpone.domain.loads.cursors import Value
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.plan import KeyFaults, Plan, TargetState
from dpone_ports.source import Rows


class Target(Protocol):
    """One table during one load. The methods are called in this order.

    Readers of the table see nothing of the load until `publish`.
    """

    def state(self) -> TargetState:
        """A bookmark that was left by a dropped or replaced table is not this table's."""

    def prepare(self, rows: Rows, plan: Plan) -> Sequence[Column]:
        """Make an empty place for the rows, and say how their columns will be stored."""

    def stage(self, rows: Rows, advanced: Callable[[int], None]) -> int:
        """Store every row exactly, and count them. `advanced` is told of each batch."""

    def highest(self, column: Column, ceiling: Value | None) -> Value | None:
        """The highest staged value that is not above `ceiling`, in the type of `column`."""

    def settle(self, plan: Plan, changes: Changes) -> None:
        """Leave out the staged rows that `newest_wins` and `skip_loaded` rule out."""

    def count(self) -> int:
        """The rows that are staged now."""

    def key_faults(self, plan: Plan) -> KeyFaults: ...

    def publish(self, plan: Plan, changes: Changes, bookmark: str | None) -> tuple[int, int]:
        """Apply the changes, the rows and the bookmark together, or none of them.

        Returns the rows inserted, and the rows that were updated to other values.
        """


class Sink(Protocol):
    def open(self, sink: process.Sink) -> AbstractContextManager[Target]:
        """Keep other loads from the table. However the block ends, nothing staged is left."""

    def inspect(self, sink: process.Sink) -> TargetState:
        """Verify the rights that a load needs, and change nothing."""


@runtime_checkable
class SlowToStart(Protocol):
    """A `Sink` whose engine reads its whole catalog each time that it is started."""

    def running(self) -> AbstractContextManager[object]:
        """Keep it started for a block that opens many of its tables. This creates nothing."""
