"""Where the next incremental load starts, so that ties and late commits lose nothing."""

import math
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from itertools import pairwise
from typing import TypeAlias
from zoneinfo import ZoneInfo

import attrs

from dpone.domain import wording
from dpone.domain.authoring.process import SourceOptions
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import Column

Value: TypeAlias = datetime | date | Decimal

_VALUES = 1_000
MOST_OUTLIERS = 1_000
_EARLIEST_ZONE, _LATEST_ZONE = (timezone(timedelta(hours=hours)) for hours in (-12, 14))


@attrs.frozen
class Window:
    """The rows where `start <= column < end`. A NULL is in every window that has no end."""

    column: str
    start: Value | None = None
    end: Value | None = None


@attrs.frozen
class Activity:
    """Other transactions in the source just before it was read, by the source's own clock.

    `oldest_writer` is the start of the oldest that had written to a table that is read.
    `undated` has an id for each open transaction whose start the source's role may not see.
    """

    now: datetime
    oldest_open: datetime | None = None
    oldest_writer: datetime | None = None
    undated: frozenset[str] = frozenset()


@attrs.frozen
class Cursor:
    """`high` is the highest value published. No row is still to come below `settled`.

    While writers are open, `pending` is what `settled` becomes once all that had begun by
    `pending_since` have ended, and so have those with an id in `awaited`.
    """

    high: Value
    settled: Value | None
    pending: Value | None = None
    pending_since: datetime | None = None
    awaited: frozenset[str] = frozenset()


def require_fit(column: Column, options: SourceOptions) -> None:
    kind = column.type.kind
    if kind == "null":  # It has no value yet.
        return
    if kind not in ("timestamp", "timestamptz", "date", "integer", "decimal"):
        raise LoadCode.COLUMN_INVALID.error(
            f"`incremental_column` names `{column.name}`, which arrives as {column.native}.",
            fix="Use a timestamp, a date or an exact number; cast it in a query if need be.",
        )
    timed = options.lookback_days is not None or options.lookback_minutes is not None
    is_number = kind in ("integer", "decimal")
    if timed if is_number else options.lookback_values is not None:
        fitting = "`lookback_values`" if is_number else "`lookback_minutes` or `lookback_days`"
        raise LoadCode.COLUMN_INVALID.error(
            f"The lookback does not suit `{column.name}`, which arrives as {column.native}.",
            fix=f"Use {fitting}.",
        )


def latest_plausible(column: Column, now: datetime) -> Value | None:
    """A later time is in the future in every zone, and is ignored. Numbers have no such limit."""
    return _clock_reading(column, now, _LATEST_ZONE)


def earliest_to_come(column: Column, now: datetime, options: SourceOptions) -> Value | None:
    """What a row that is written now has at least. Without a zone, it may be anywhere's time."""
    zone = options.cursor_timezone
    return _clock_reading(column, now, ZoneInfo(zone) if zone else _EARLIEST_ZONE)


def _clock_reading(column: Column, now: datetime, zone: tzinfo) -> Value | None:
    local = now.astimezone(zone).replace(tzinfo=None)
    readings: dict[str, Value] = {"timestamptz": now, "timestamp": local, "date": local.date()}
    return readings.get(column.type.kind)


def below_outliers(
    highest: Sequence[Value], old: Cursor | None, options: SourceOptions
) -> Value | None:
    """The number beneath the lowest gap among the `highest` that a lookback would not bridge.

    A mistyped id lies above such a gap, and rows are still to come below it. The gap counts as a
    real jump once more than `MOST_OUTLIERS` rows lie above it, and so is not among those values.
    """
    numbers = sorted(value for value in highest if isinstance(value, Decimal))
    floor = old.settled if old and isinstance(old.settled, Decimal) else Decimal(0)
    if len(numbers) <= MOST_OUTLIERS:
        numbers = [floor, *numbers]
    widest = max(_VALUES, options.lookback_values or 0)
    gaps = (low for low, high in pairwise(numbers) if high > floor and high - low > widest)
    return next(gaps, None)


def lookback(value: Value, options: SourceOptions) -> timedelta | int:
    """How far below the cursor rows are read again."""
    if isinstance(value, Decimal):
        return _VALUES if options.lookback_values is None else options.lookback_values
    if options.lookback_days is not None or options.lookback_minutes is not None:
        return timedelta(days=options.lookback_days or 0, minutes=options.lookback_minutes or 0)
    if not isinstance(value, datetime):
        return timedelta(days=1)
    # A clock without a zone may also be set back by an hour.
    return timedelta(hours=1 if value.tzinfo else 2)


def start(cursor: Cursor, options: SourceOptions) -> Value | None:
    """The lowest value to read, or None for all of them."""
    settled = cursor.settled
    return None if settled is None else _before(settled, lookback(settled, options))


def lookback_start(
    highest: str, options: SourceOptions, *, number: bool, zoned: bool
) -> Value | None:
    """Where a read would start if the cursor stood at `highest`, a value as text, in UTC."""
    high = parsed(highest, number=number)
    if isinstance(high, datetime) and zoned:
        high = high.replace(tzinfo=UTC)
    return None if high is None else start(Cursor(high, high), options)


def advance(
    old: Cursor | None, high: Value | None, activity: Activity | None, limit: Value | None = None
) -> Cursor | None:
    """The cursor after a load whose highest value was `high`. It never settles above `limit`."""
    if old and any(sort_of(old.high) != sort_of(new) for new in (high, limit) if new is not None):
        old = None  # The column's type changed, as from a date to a timestamp.
    high = _later(high, old.high if old else None)
    if high is None:
        return None
    settled = old.settled if old else None
    reached = limit if limit is not None and is_before(limit, high) else high
    safe: Value | None = reached
    if activity and activity.oldest_open:
        # A transaction that has not written yet may still stamp a row with the time it began.
        safe = _before(reached, activity.now - activity.oldest_open)
    if not activity or not (activity.oldest_writer or activity.undated):
        return Cursor(high, _later(settled, safe))
    # What an open writer has stamped cannot be seen, so the cursor waits for it to end.
    if old and old.pending_since:
        writer = activity.oldest_writer
        if (writer and writer <= old.pending_since) or old.awaited & activity.undated:
            return attrs.evolve(old, high=high)
        settled = _later(settled, old.pending)
    return Cursor(high, settled, safe, activity.now, activity.undated)


def span(distance: timedelta | int) -> str:
    if isinstance(distance, int):
        return wording.counted(distance, "value")
    minutes = distance // timedelta(minutes=1)
    size, unit = next(u for u in ((1440, "day"), (60, "hour"), (1, "minute")) if not minutes % u[0])
    return wording.counted(minutes // size, unit)


def parsed(text: str, *, number: bool) -> Value | None:
    """A value from its ISO text; None for one that is no place to resume, such as `-infinity`."""
    if number:
        return value if (value := Decimal(text)).is_finite() else None
    try:
        return date.fromisoformat(text) if len(text) == 10 else datetime.fromisoformat(text)
    except ValueError:
        return None


def _before(value: Value, distance: timedelta | int) -> Value | None:
    if isinstance(value, Decimal):
        # Whole numbers, because decimal arithmetic rounds beyond 28 digits.
        return Decimal(math.floor(value) - distance) if isinstance(distance, int) else value
    assert isinstance(distance, timedelta)
    if not isinstance(value, datetime):
        distance = timedelta(days=-(-distance // timedelta(days=1)))
    else:
        value = value.replace(microsecond=0)  # Not every engine reads fractions alike.
        distance = timedelta(seconds=math.ceil(distance.total_seconds()))
    try:
        return value - distance
    except OverflowError:
        return None


def is_before(first: Value | None, second: Value | None) -> bool:
    """None is below every value. A date stands for its midnight, as when its column is widened."""
    if first is None or second is None:
        return second is not None
    if type(first) is not type(second):
        first, second = (
            datetime.combine(each, time()) if type(each) is date else each
            for each in (first, second)
        )
    return sort_of(first) != sort_of(second) or first < second  # type: ignore[operator]


def sort_of(value: Value) -> tuple[type, bool]:
    return type(value), isinstance(value, datetime) and value.tzinfo is not None


def _later(first: Value | None, second: Value | None) -> Value | None:
    return max((value for value in (first, second) if value is not None), default=None)
