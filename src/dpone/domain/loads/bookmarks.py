"""What a sink remembers of the last load into a table. Its size does not grow with the rows."""

import json
from datetime import datetime
from decimal import Decimal
from typing import Literal, Self, TypedDict

import attrs

from dpone.domain import stored
from dpone.domain.loads import cursors
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.cursors import Cursor, Value


class CursorDocument(TypedDict):
    number: bool
    high: str
    settled: str | None
    pending: str | None
    pending_since: str | None


class BookmarkDocument(TypedDict):
    """Stored in the sink with each incremental load, in the same atomic step as its rows."""

    schema: Literal["dpone.bookmark.v1"]
    definition: str
    key: list[str]
    run_id: str
    late_columns: list[str]
    cursor: CursorDocument | None


@attrs.frozen
class Bookmark:
    """`definition` is a fingerprint of what was read. Older rows lack the `late_columns`."""

    definition: str
    key: tuple[str, ...]
    run_id: str
    cursor: Cursor | None = None
    late_columns: tuple[str, ...] = ()

    def to_text(self) -> str:
        cursor = self.cursor
        return json.dumps(
            BookmarkDocument(
                schema="dpone.bookmark.v1",
                definition=self.definition,
                key=list(self.key),
                run_id=self.run_id,
                late_columns=list(self.late_columns),
                cursor=None
                if cursor is None
                else CursorDocument(
                    number=isinstance(cursor.high, Decimal),
                    high=str(cursor.high),
                    settled=_text(cursor.settled),
                    pending=_text(cursor.pending),
                    pending_since=_text(cursor.pending_since),
                ),
            )
        )

    @classmethod
    def from_text(cls, text: str) -> Self:
        try:
            said: BookmarkDocument = json.loads(text)
            if stored.fits(said, BookmarkDocument):
                return cls(
                    said["definition"],
                    tuple(said["key"]),
                    said["run_id"],
                    _cursor(said["cursor"]) if said["cursor"] else None,
                    tuple(said["late_columns"]),
                )
        except (ValueError, TypeError, ArithmeticError, RecursionError):
            pass
        raise LoadCode.FULL_REFRESH_REQUIRED.error(
            "The target's cursor is damaged, or was written by a later version.",
            fix="Upgrade dpone-engine, or start again with `--full-refresh`.",
        )


def _text(value: Value | None) -> str | None:
    return None if value is None else str(value)


def _cursor(said: CursorDocument) -> Cursor | None:
    high, settled, pending = (
        cursors.parsed(text, number=said["number"]) if text else None
        for text in (said["high"], said["settled"], said["pending"])
    )
    since = datetime.fromisoformat(said["pending_since"]) if said["pending_since"] else None
    values = [value for value in (high, settled, pending) if value is not None]
    # A database holds no longer number, and to round one of a billion digits would never end.
    if any(isinstance(value, Decimal) and abs(value.adjusted()) > 200_000 for value in values):
        raise ValueError
    if len(set(map(cursors.sort_of, values))) > 1 or (since and not since.tzinfo):
        raise ValueError
    return None if high is None else Cursor(high, settled, pending, since)
