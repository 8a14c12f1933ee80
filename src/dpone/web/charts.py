"""Where the marks of a chart go. The templates draw them."""

from collections.abc import Sequence
from datetime import datetime

import attrs

from dpone.domain.results.health import pass_rate
from dpone.domain.results.queries import StoredAudit

LEFT, RIGHT = 52, 708
# The top and the bottom of the pass rate's panel, and of the violations' panel under it.
RATE, ROWS = (12, 112), (142, 192)
_MOST_LABELS, _WIDEST_BAR, _WIDEST_LANE = 6, 14, 48


@attrs.frozen
class Mark:
    """A run with no rate has no `y`."""

    audit: StoredAudit
    x: float
    y: float | None
    bar: float
    label: str | None


@attrs.frozen
class Trend:
    """Runs are evenly spaced, `step` apart."""

    marks: Sequence[Mark]
    step: float
    most_rows: int

    @property
    def bar_width(self) -> float:
        return round(min(self.step * 0.6, _WIDEST_BAR), 1)

    @property
    def lane_width(self) -> float:
        return min(self.step, _WIDEST_LANE)

    @property
    def line(self) -> str:
        return " ".join(f"{mark.x},{mark.y}" for mark in self.marks if mark.y is not None)


def trend(audits: Sequence[StoredAudit]) -> Trend:
    """`audits` are oldest first."""
    step = (RIGHT - LEFT) / (len(audits) or 1)
    most = max((audit["rows_failed"] for audit in audits), default=0)
    every = -(-len(audits) // _MOST_LABELS)
    times = [datetime.fromisoformat(audit["checked_at"]) for audit in audits]
    style = "%d %b" if times and (times[-1] - times[0]).days >= _MOST_LABELS else "%d %b %H:%M"
    marks = []
    for n, (audit, time) in enumerate(zip(audits, times, strict=True)):
        rate, rows = pass_rate(audit), audit["rows_failed"]
        marks.append(
            Mark(
                audit,
                round(LEFT + step * (n + 0.5), 1),
                None if rate is None else round(RATE[1] - rate * (RATE[1] - RATE[0]), 1),
                round(max(rows / most * (ROWS[1] - ROWS[0]), 1.5), 1) if rows else 0,
                time.strftime(style) if n % every == every // 2 else None,
            )
        )
    return Trend(marks, round(step, 2), most)
