"""What a load did."""

from typing import Literal, TypedDict

import attrs

from dpone.domain.authoring.process import SourceOptions
from dpone.domain.envelope import Envelope, envelope
from dpone.domain.errors import DponeError, Problem
from dpone.domain.loads import cursors
from dpone.domain.loads.cursors import Activity, Cursor
from dpone.domain.loads.plan import Action
from dpone.domain.quality.report import QualityDocument, QualityReport


class CursorResultDocument(TypedDict):
    column: str
    value: str
    lookback: str
    next_read_from: str | None
    open_transactions: Literal["none", "waited_for", "unseen"]


class LoadDocument(TypedDict):
    process: str
    table: str
    action: Action
    rows_read: int
    rows_inserted: int
    rows_updated: int
    rows_quarantined: int
    rows_outdated: int
    columns_added: list[str]
    columns_altered: list[str]
    columns_dropped: list[str]
    cursor: CursorResultDocument | None
    seconds: float


class RunDocument(Envelope):
    """The loads of one pipeline. Those under `unscheduled` came after the one that `failed`."""

    schema: Literal["dpone.run-report.v1"]
    workload_id: str
    environment: str
    run_id: str
    loads: list[LoadDocument]
    failed: str | None
    unscheduled: list[str]
    quality: list[QualityDocument]


@attrs.frozen
class LoadResult:
    """`outdated` rows were older than the target's.

    A row that was read and is not counted elsewhere was there already, or has a newer version.
    """

    process: str
    table: str
    action: Action
    read: int = 0
    inserted: int = 0
    updated: int = 0
    added: tuple[str, ...] = ()
    altered: tuple[str, ...] = ()
    dropped: tuple[str, ...] = ()
    cursor: CursorResultDocument | None = None
    seconds: float = 0
    warnings: tuple[Problem, ...] = ()
    quarantined: int = 0
    outdated: int = 0

    def to_document(self) -> LoadDocument:
        return LoadDocument(
            process=self.process,
            table=self.table,
            action=self.action,
            rows_read=self.read,
            rows_inserted=self.inserted,
            rows_updated=self.updated,
            rows_quarantined=self.quarantined,
            rows_outdated=self.outdated,
            columns_added=list(self.added),
            columns_altered=list(self.altered),
            columns_dropped=list(self.dropped),
            cursor=self.cursor,
            seconds=round(self.seconds, 3),
        )


@attrs.frozen
class Outcome:
    """What came of a job. One that failed has `errors` and no `load`, but may have a report."""

    load: LoadResult | None = None
    report: QualityReport | None = None
    errors: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()

    def require_load(self) -> LoadResult:
        if self.load is None:
            raise DponeError(*self.errors)
        return self.load


@attrs.frozen
class RunReport:
    workload: str
    environment: str
    run_id: str
    loads: tuple[LoadResult, ...]
    failed: str | None = None
    unscheduled: tuple[str, ...] = ()
    errors: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    quality: tuple[QualityReport, ...] = ()

    @property
    def passed(self) -> bool:
        return not self.errors

    def to_document(self) -> RunDocument:
        return {
            "schema": "dpone.run-report.v1",
            **envelope(self.errors, self.warnings),
            "workload_id": self.workload,
            "environment": self.environment,
            "run_id": self.run_id,
            "loads": [load.to_document() for load in self.loads],
            "failed": self.failed,
            "unscheduled": list(self.unscheduled),
            "quality": [report.to_document() for report in self.quality],
        }


def cursor_document(
    cursor: Cursor, options: SourceOptions, activity: Activity | None
) -> CursorResultDocument:
    start = cursors.start(cursor, options)
    return CursorResultDocument(
        column=options.incremental_column or "",
        value=str(cursor.high),
        lookback=cursors.span(cursors.lookback(cursor.high, options)),
        next_read_from=None if start is None else str(start),
        open_transactions=("waited_for" if activity.oldest_open or activity.undated else "none")
        if activity
        else "unseen",
    )
