"""What a strategy is, and what the incremental ones have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import attrs

from dpone.domain.authoring.process import Process
from dpone.domain.digest import fingerprint
from dpone.domain.errors import DponeError, Problem
from dpone.domain.loads import cursors
from dpone.domain.loads.checkpoints import Checkpoint, Checkpoints
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.cursors import Window
from dpone.domain.loads.job import Job
from dpone.domain.loads.plan import Action, ReadPlan, SourceShape, TargetState, WritePlan
from dpone.domain.loads.writes import WriteKind
from dpone.domain.tree import Placed


@attrs.frozen
class Situation:
    """What a strategy decides by: the job, its target, and what that target remembers."""

    job: Job
    target: TargetState
    checkpoints: Checkpoints

    @property
    def key(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.job.process.sink.strategy.unique_key))

    @property
    def starts_over(self) -> bool:
        return self.job.full_refresh or not self.target.columns

    @property
    def last(self) -> Checkpoint | None:
        """The process's own checkpoint, though it may be of another definition."""
        return None if self.starts_over else self.checkpoints.processes.get(self.job.owner)

    @property
    def resumable(self) -> Checkpoint | None:
        return self.last if self.last and self.last.definition == self.job.definition else None

    @property
    def is_reloading(self) -> bool:
        return self.job.owner in self.checkpoints.reloading

    @property
    def seen_id(self) -> str:
        return (self.last and self.last.seen_id) or fingerprint(self.job.owner)[-8:]

    def has_seen_table(self, checkpoint: Checkpoint | None) -> bool:
        return checkpoint is not None and checkpoint.seen_id in self.target.seen_tables

    def read_from(self, resumed: Checkpoint | None) -> ReadPlan:
        """A source that tracks its position says what is new. For any other, the cursor does."""
        job, window = self.job, None
        if job.cursor and not job.source.tracks_position:
            cursor = resumed and resumed.cursor
            since = cursors.start(cursor, job.process.source.options) if cursor else None
            window = Window(job.cursor, since)
        return ReadPlan(
            window,
            incremental=job.source.tracks_position,
            resumed=resumed,
            replaces=self.starts_over,
            rebuild=job.full_refresh,
        )

    def why_not_resumed(self) -> str:
        changed = "The source's connection, table, query, predicate or cursor changed"
        if self.last:
            return f"{changed} since the last load."
        if self.checkpoints.has_unclaimed:
            return f"{changed}, or another process loaded the target last."
        if self.checkpoints.processes:
            return "The target has the rows of another process, or of this one under another name."
        return "The target has rows but no checkpoint: something else filled or replaced it."


class Strategy(ABC):
    """`action` is its word in reports. A sink offers it if it supports all its `write_kinds`.

    One that `replaces_target` removes other processes' rows, and keeps no checkpoint.
    """

    action: ClassVar[Action]
    write_kinds: ClassVar[frozenset[WriteKind]]
    replaces_target: ClassVar[bool] = False

    def check(self, process: Placed[Process], *, tracks_position: bool) -> Iterator[Problem]:
        """The errors and warnings about a process's settings."""
        yield from ()

    @abstractmethod
    def plan_read(self, situation: Situation) -> ReadPlan: ...

    @abstractmethod
    def plan_writes(
        self, situation: Situation, read: ReadPlan, shape: SourceShape
    ) -> WritePlan: ...

    @abstractmethod
    def plan_replay(self, situation: Situation) -> WritePlan:
        """For rows that come out of the quarantine, into a target that exists."""


def full_refresh_required(cause: str, otherwise: str = "") -> DponeError:
    return LoadCode.FULL_REFRESH_REQUIRED.error(
        cause, fix=f"{otherwise}To replace the target's rows, run once with `--full-refresh`."
    )
