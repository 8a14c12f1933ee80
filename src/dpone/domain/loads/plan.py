"""What one load will read and write. A strategy makes the plans that the executor follows."""

from collections.abc import Sequence
from typing import Literal

import attrs

from dpone.domain import wording
from dpone.domain.errors import Problem
from dpone.domain.loads.checkpoints import Checkpoint
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import ORIGIN, Column
from dpone.domain.loads.cursors import Window
from dpone.domain.loads.deduplication import Filter, KeyOrigins, SeenRows, Versions
from dpone.domain.loads.writes import Replace, Write

Action = Literal["replace", "append", "merge"]


@attrs.frozen
class TargetState:
    """A table that does not exist has no columns. `checkpoints` is the text last committed.

    `engine` is the SQL dialect of the engine that stages the rows. `seen_tables` has the id of
    each `SeenRows` and `KeyOrigins` that exists beside the table.
    """

    columns: tuple[Column, ...] = ()
    has_rows: bool = False
    checkpoints: str | None = None
    case_sensitive: bool = True
    engine: str | None = None
    seen_tables: frozenset[str] = frozenset()


@attrs.frozen
class ReadPlan:
    """What to read: the rows in `window`, or if `incremental`, those that the source finds new.

    The load carries on from the checkpoint that is `resumed`. If it `replaces` the target, it
    starts from nothing, and `rebuild` then allows any change of columns. A load that `is_done`
    is a retry of one that was committed. The target must have no two rows with one `target_key`.
    """

    window: Window | None = None
    incremental: bool = False
    resumed: Checkpoint | None = None
    replaces: bool = False
    rebuild: bool = False
    is_done: bool = False
    target_key: tuple[str, ...] = ()
    warnings: tuple[Problem, ...] = ()


@attrs.frozen
class SourceShape:
    """What a source says about its rows before it gives them. `key` is unique among them."""

    names: Sequence[str]
    key: tuple[str, ...] = ()

    @property
    def has_origin(self) -> bool:
        return ORIGIN in self.names

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(name for name in self.names if name != ORIGIN)


@attrs.frozen
class WritePlan:
    """What becomes of the staged rows.

    The `filters` run in order, and then only the newest of any `versions` stays. What is left may
    have no NULL in `key` and, if that is `unique`, no two rows with one key. Then come the
    `writes`, from which the gate also derives the table as it will be afterwards.

    `seen` and `origins` are kept up to date in the same commit. If the load `rereads`, a bad row
    may have been held before. If it is `complete`, it has read all that its target is fed from.
    `checkpoint` is the one to commit, as yet without its position. `window` holds the rows.
    """

    writes: tuple[Write, ...]
    key: tuple[str, ...] = ()
    unique: bool = False
    filters: tuple[Filter, ...] = ()
    versions: Versions | None = None
    seen: SeenRows | None = None
    origins: KeyOrigins | None = None
    rereads: bool = False
    complete: bool = False
    checkpoint: Checkpoint | None = None
    window: Window | None = None
    rebuild: bool = False

    @property
    def replaces(self) -> bool:
        return any(isinstance(write, Replace) for write in self.writes)


@attrs.frozen
class KeyFaults:
    """Staged rows with a NULL in their key, and keys that more than one staged row has."""

    null: int = 0
    shared: int = 0

    def require_none(self, plan: WritePlan, cursor: str | None) -> None:
        key = wording.listed([f"`{name}`" for name in plan.key])
        if self.null:
            raise LoadCode.KEY_INVALID.error(
                f"The key ({key}) is NULL in {wording.counted(self.null, 'row')}.",
                fix="Fill it in, or leave those rows out with `custom_predicate`.",
            )
        if self.shared:
            tie = f" with the same `{cursor}`" if cursor else ""
            raise LoadCode.KEY_INVALID.error(
                f"Different rows{tie} share a key ({key}), "
                f"for {wording.counted(self.shared, 'value')} of it.",
                fix="Add a column to `unique_key`, or name an `incremental_column` that says "
                "which row is the newest.",
            )
