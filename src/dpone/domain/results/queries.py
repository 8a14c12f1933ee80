"""What the results store is asked, and what it answers."""

from collections.abc import Sequence
from datetime import datetime
from typing import Generic, Literal, TypedDict, TypeVar

import attrs

from dpone.domain.codes import ProjectCode
from dpone.domain.envelope import Envelope, envelope
from dpone.domain.errors import Problem
from dpone.domain.quality.report import Origin, ResultDocument, Status
from dpone.domain.results.audits import Verdict

T = TypeVar("T")
Order = Literal["newest", "oldest", "worst", "rows_failed", "check"]

MAX_PAGE = 1_000


@attrs.frozen(kw_only=True)
class Scope:
    """Which audits. `contract` is an id, or a ref for one version. `until` is left out."""

    contract: str | None = None
    environment: str | None = None
    origin: Origin | None = None
    job: str | None = None
    run_id: str | None = None
    owner: str | None = None
    series: str | None = None
    audit: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    latest: bool = False


@attrs.frozen(kw_only=True)
class Filter:
    """Which of their results. Any one of `statuses` will do."""

    statuses: tuple[Status, ...] = ()
    check: str | None = None
    dimension: str | None = None
    anomalous: bool = False


@attrs.frozen
class Page(Generic[T]):
    """`next` is given as `after`, with the same question, for the page that follows."""

    items: list[T]
    next: str | None = None


class Run(TypedDict):
    audit: str
    series: str
    environment: str
    job: str
    run_id: str
    link: str | None
    contract: str
    owner: str | None
    origin: Origin
    connection: str
    tables: dict[str, str]
    checked_at: str


class StoredAudit(Run):
    """`counts` has the number of checks in each status, and `anomalies` of those flagged."""

    verdict: Verdict
    passed: bool
    on_fail: str | None
    rows_quarantined: int
    rows_failed: int
    counts: dict[str, int]
    anomalies: int


class StoredResult(Run, ResultDocument):
    anomalous: bool


class ResultListDocument(Envelope):
    """One page of stored results. `next` continues it."""

    schema: Literal["dpone.result-list.v1"]
    results: list[StoredResult]
    next: str | None


class AuditListDocument(Envelope):
    """One page of stored audits, newest first. `next` continues it."""

    schema: Literal["dpone.audit-list.v1"]
    audits: list[StoredAudit]
    next: str | None


class UpkeepDocument(Envelope):
    """How many audits `results prune` removed, or `results drain` delivered."""

    schema: Literal["dpone.results-upkeep.v1"]
    action: Literal["prune", "drain"]
    audits: int
    dry_run: bool


def result_list(page: Page[StoredResult], warnings: Sequence[Problem] = ()) -> ResultListDocument:
    frame = envelope((), warnings)
    return {"schema": "dpone.result-list.v1", "results": page.items, "next": page.next, **frame}


def audit_list(page: Page[StoredAudit], warnings: Sequence[Problem] = ()) -> AuditListDocument:
    frame = envelope((), warnings)
    return {"schema": "dpone.audit-list.v1", "audits": page.items, "next": page.next, **frame}


def upkeep(
    action: Literal["prune", "drain"],
    audits: int,
    *,
    dry_run: bool = False,
    errors: Sequence[Problem] = (),
) -> UpkeepDocument:
    return {
        "schema": "dpone.results-upkeep.v1",
        "action": action,
        "audits": audits,
        "dry_run": dry_run,
        **envelope(errors),
    }


def require_page(limit: int) -> None:
    if not 1 <= limit <= MAX_PAGE:
        raise ProjectCode.USAGE.error(
            f"A page holds from 1 to {MAX_PAGE:,} entries.", fix="Ask for that many at a time."
        )
