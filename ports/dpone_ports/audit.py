"""Measuring checks where the rows are: on a table as it stands, or on the rows of a load."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from dpone.domain.authoring.process import Table
from dpone.domain.errors import Problem
from dpone.domain.loads.columns import Column
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.plan import TargetState, WritePlan
from dpone.domain.quality.contract import Check
from dpone.domain.quality.quarantine import Fallback, Pick, Stamp
from dpone.domain.quality.report import Row
from dpone.domain.quality.setting import Setting
from dpone.domain.quality.verdicts import Measurement
from dpone_ports.sink import PendingWrites


class Subject(Protocol):
    """The rows of one dataset."""

    @property
    def columns(self) -> Sequence[Column]: ...

    def measure(self, checks: Sequence[Check]) -> Mapping[str, Measurement | Problem]:
        """An answer for the id of each check. One that cannot run does not stop the others."""

    def samples(self, check: Check, columns: Sequence[str], limit: int) -> Sequence[Row]:
        """Some of the rows that `check` blames, with those columns as text."""


class Auditor(Protocol):
    """Reads a connection, and changes nothing."""

    def subject(self, setting: Setting) -> Subject:
        """Raise if the dataset's table is not there."""

    def has_rows(self, table: Table) -> bool:
        """A table that is not there has none."""

    def tally(self, quarantine: Table, pick: Pick) -> Mapping[str, int]:
        """The picked rows by their list of rules. A quarantine that is not there has none."""

    def page(
        self,
        quarantine: Table,
        pick: Pick,
        shown: Callable[[str], bool],
        offset: int,
        limit: int | None,
    ) -> Sequence[Row]:
        """The picked rows as text, oldest first. A column that is not `shown` is never read."""


class Gate(Subject, Protocol):
    """The staged rows. What concerns the whole table is measured as it will be once published."""

    def hold_back(self, checks: Sequence[Check]) -> int:
        """Take the rows that these checks blame out of the staged ones, and count them."""

    def reserve_older(self) -> None:
        """Remember the versions of each key that `Staging.keep_newest` is about to drop."""

    def fall_back(self, alike: Sequence[str]) -> Fallback:
        """Stage the next version of each key that `hold_back` has just left without a row.

        One that equals the held row in the columns `alike` is held back for the same rules.
        """

    def held_writes(self, stamp: Stamp) -> Sequence[PendingWrites]:
        """What stores the rows that were held back. One that is read again is not stored again."""


class Quarantine(Protocol):
    """A target's quarantine, while the target is open. It changes only by `Target.commit`."""

    def gate(self, setting: Setting) -> Gate:
        """For the rows that are staged."""

    def stage(self, pick: Pick, plan: WritePlan, state: TargetState) -> Changes:
        """Make the picked rows the staged ones, and say how they change the target's columns."""

    def drop_published(self) -> int:
        """Unstage the rows that the target has in every value, and count them."""

    def release(self) -> Sequence[PendingWrites]:
        """What removes those rows from the quarantine, and the ones that are still staged."""

    def purge(self, pick: Pick) -> tuple[int, Sequence[PendingWrites]]:
        """How many rows are picked, and what removes them."""
