"""What a target remembers of the processes that load it. A sink stores it as opaque text."""

import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, Self, TypedDict

import attrs

from dpone.domain import stored
from dpone.domain.loads import cursors
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.cursors import Cursor, Value

# Version 0.1 kept one checkpoint for a target, and did not say whose it was.
_UNKNOWN_OWNER = ""


class BookmarkCursorDocument(TypedDict):
    number: bool
    high: str
    settled: str | None
    pending: str | None
    pending_since: str | None


class BookmarkDocument(TypedDict):
    """What version 0.1 stored with an incremental load. It is read, and no longer written."""

    schema: Literal["dpone.bookmark.v1"]
    definition: str
    key: list[str]
    run_id: str
    late_columns: list[str]
    cursor: BookmarkCursorDocument | None


class CursorDocument(BookmarkCursorDocument):
    awaited: list[str]
    seen_since: str | None


class CheckpointDocument(TypedDict):
    definition: str
    reading: str
    key: list[str]
    run_id: str
    cursor: CursorDocument | None
    position: str | None
    seen_id: str | None
    columns: list[str]
    gone_columns: list[str]
    late_columns: list[str]
    across_files: bool


class CheckpointsDocument(TypedDict):
    """Stored in the sink with each incremental load, in the same atomic step as its rows."""

    schema: Literal["dpone.checkpoints.v1"]
    had_rows: bool
    has_foreign_rows: bool
    untyped_columns: list[str]
    reloading: list[str]
    processes: dict[str, CheckpointDocument]


@attrs.frozen
class Checkpoint:
    """Where one process has got to: a `cursor`, or the `position` that its source gave.

    `definition` and `reading` are the job's, and `key` is the one that it merged by. `run_id` is
    kept where nothing else would tell a retry. `seen_id` names its `SeenRows` or `KeyOrigins`,
    which cover the rows from `seen_since` on, and were compared `across_files` if it had a key.
    `columns` are all that it has delivered, in order: the last load lacked the `gone_columns`, and
    the first the `late_columns`.
    """

    definition: str
    reading: str = ""
    key: tuple[str, ...] = ()
    run_id: str = ""
    cursor: Cursor | None = None
    position: str | None = None
    seen_id: str | None = None
    seen_since: Value | None = None
    columns: tuple[str, ...] = ()
    gone_columns: tuple[str, ...] = ()
    late_columns: tuple[str, ...] = ()
    across_files: bool = False


@attrs.frozen
class Checkpoints:
    """Those of one target, by owner. `had_rows` says whether the last commit left it with any.

    It `has_foreign_rows` if some may not be in their process's `SeenRows`. Processes that are
    `reloading` lost their rows when it was emptied or refreshed. The `untyped_columns` have never
    had a value, so their type is only a placeholder.
    """

    processes: Mapping[str, Checkpoint] = attrs.field(factory=dict)
    had_rows: bool = False
    has_foreign_rows: bool = False
    reloading: frozenset[str] = frozenset()
    untyped_columns: frozenset[str] = frozenset()

    @classmethod
    def read(cls, text: str | None, *, has_rows: bool, needed: bool) -> Self:
        """As they apply to the target now. Unless they are `needed`, damaged ones count as none."""
        found = cls._parse(text) if text else cls()
        if found is None and needed and has_rows:
            raise LoadCode.FULL_REFRESH_REQUIRED.error(
                "The target's checkpoint is damaged, or was written by a later version.",
                fix="Upgrade dpone-engine, or start again with `--full-refresh`.",
            )
        found = found or cls()
        if found.had_rows and not has_rows:
            return found.emptied()
        filled_by_others = has_rows and not found.had_rows
        return attrs.evolve(found, has_foreign_rows=found.has_foreign_rows or filled_by_others)

    def emptied(self) -> Self:
        owners = (self.reloading | self.processes.keys()) - {_UNKNOWN_OWNER}
        return type(self)(reloading=owners, untyped_columns=self.untyped_columns)

    def claimed_by(self, owner: str, definition: str, reading: str) -> Self:
        """A process that was renamed takes over the checkpoint of the same read."""
        if owner in self.processes or owner in self.reloading:
            return self
        for name, checkpoint in self.processes.items():
            if checkpoint.definition == definition and checkpoint.reading in ("", reading):
                others = {other: each for other, each in self.processes.items() if other != name}
                return attrs.evolve(self, processes={**others, owner: checkpoint})
        return self

    def of_others(self, owner: str) -> list[Checkpoint]:
        own = (owner, _UNKNOWN_OWNER)
        return [checkpoint for name, checkpoint in self.processes.items() if name not in own]

    @property
    def has_unclaimed(self) -> bool:
        return _UNKNOWN_OWNER in self.processes

    def with_checkpoint(self, owner: str, checkpoint: Checkpoint) -> Self:
        processes = {**self.processes, owner: checkpoint}
        return attrs.evolve(self, processes=processes, reloading=self.reloading - {owner})

    def to_text(self) -> str | None:
        """None if there is nothing to remember."""
        if not (self.processes or self.reloading or self.untyped_columns):
            return None
        document = CheckpointsDocument(
            schema="dpone.checkpoints.v1",
            had_rows=self.had_rows,
            has_foreign_rows=self.has_foreign_rows,
            untyped_columns=sorted(self.untyped_columns),
            reloading=sorted(self.reloading),
            processes={name: _document(each) for name, each in sorted(self.processes.items())},
        )
        return json.dumps(document)

    @classmethod
    def _parse(cls, text: str) -> Self | None:
        try:
            document = json.loads(text)
            if stored.fits(document, BookmarkDocument):
                only = {_UNKNOWN_OWNER: _from_bookmark(document)}
                return cls(only, had_rows=True, has_foreign_rows=True)
            if stored.fits(document, CheckpointsDocument):
                return cls(
                    {name: _checkpoint(each) for name, each in document["processes"].items()},
                    document["had_rows"],
                    document["has_foreign_rows"],
                    frozenset(document["reloading"]),
                    frozenset(document["untyped_columns"]),
                )
        except (ValueError, TypeError, ArithmeticError, RecursionError):
            pass
        return None


def _document(checkpoint: Checkpoint) -> CheckpointDocument:
    cursor = checkpoint.cursor
    return CheckpointDocument(
        definition=checkpoint.definition,
        reading=checkpoint.reading,
        key=list(checkpoint.key),
        run_id=checkpoint.run_id,
        cursor=None
        if cursor is None
        else CursorDocument(
            number=isinstance(cursor.high, Decimal),
            high=str(cursor.high),
            settled=_text(cursor.settled),
            pending=_text(cursor.pending),
            pending_since=_text(cursor.pending_since),
            awaited=sorted(cursor.awaited),
            seen_since=_text(checkpoint.seen_since),
        ),
        position=checkpoint.position,
        seen_id=checkpoint.seen_id,
        columns=list(checkpoint.columns),
        gone_columns=list(checkpoint.gone_columns),
        late_columns=list(checkpoint.late_columns),
        across_files=checkpoint.across_files,
    )


def _checkpoint(document: CheckpointDocument) -> Checkpoint:
    cursor = document["cursor"]
    return Checkpoint(
        document["definition"],
        document["reading"],
        tuple(document["key"]),
        document["run_id"],
        _cursor(cursor, cursor["awaited"]) if cursor else None,
        document["position"],
        document["seen_id"],
        _value(cursor["seen_since"], cursor) if cursor else None,
        tuple(document["columns"]),
        tuple(document["gone_columns"]),
        tuple(document["late_columns"]),
        document["across_files"],
    )


def _from_bookmark(document: BookmarkDocument) -> Checkpoint:
    return Checkpoint(
        document["definition"],
        key=tuple(document["key"]),
        run_id=document["run_id"],
        cursor=_cursor(document["cursor"]) if document["cursor"] else None,
        late_columns=tuple(document["late_columns"]),
    )


def _cursor(document: BookmarkCursorDocument, awaited: Iterable[str] = ()) -> Cursor | None:
    high, settled, pending = (
        _value(text, document)
        for text in (document["high"], document["settled"], document["pending"])
    )
    waiting = document["pending_since"]
    since = datetime.fromisoformat(waiting) if waiting else None
    values = [value for value in (high, settled, pending) if value is not None]
    if len(set(map(cursors.sort_of, values))) > 1 or (since and not since.tzinfo):
        raise ValueError
    return None if high is None else Cursor(high, settled, pending, since, frozenset(awaited))


def _value(text: str | None, cursor: BookmarkCursorDocument) -> Value | None:
    value = cursors.parsed(text, number=cursor["number"]) if text else None
    # A database holds no longer number, and to round one of a billion digits would never end.
    if isinstance(value, Decimal) and abs(value.adjusted()) > 200_000:
        raise ValueError
    return value


def _text(value: Any) -> str | None:
    return None if value is None else str(value)
