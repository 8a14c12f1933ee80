"""An audit as it is kept: one contract's report, and the run that it belongs to."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Literal, Self, TypedDict

import attrs

from dpone.domain import wording
from dpone.domain.authoring.quality import contract_id
from dpone.domain.digest import fingerprint
from dpone.domain.errors import Problem
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.moment import aware
from dpone.domain.quality.report import (
    TROUBLE,
    QualityDocument,
    QualityReport,
    ResultDocument,
    Status,
)

Verdict = Literal["pass", "warn", "error", "fail"]


class AuditDocument(TypedDict):
    environment: str
    job: str
    link: str | None
    nth: int
    report: QualityDocument


@attrs.frozen
class Audit:
    """`job` is the workload or task that ran, and `link` leads to that run.

    `nth` tells apart audits of one run that are otherwise alike. `anomalies` are ids of checks.
    """

    environment: str
    job: str
    report: QualityDocument
    link: str | None = None
    nth: int = 0
    anomalies: frozenset[str] = frozenset()

    @property
    def contract(self) -> str:
        """Its id without a version: a history goes on from one version to the next."""
        return contract_id(self.report["contract"])

    @property
    def series(self) -> str:
        """What its earlier and later runs share. A gate and a monitor are never one series."""
        report = self.report
        place = [report["origin"], report["connection"], sorted(report["tables"].values())]
        return short([self.environment, self.job, self.contract, place, self.nth])

    @property
    def id(self) -> str:
        """What its retries share."""
        return short([self.series, self.report["run_id"]])

    @property
    def checked_at(self) -> datetime:
        return aware(datetime.fromisoformat(self.report["checked_at"]))

    @property
    def verdict(self) -> Verdict:
        found = set(map(verdict_of, self.report["checks"]))
        return next((each for each in TROUBLE if each in found), "pass")

    def count(self, status: Status) -> int:
        return sum(result["status"] == status for result in self.report["checks"])

    def to_document(self) -> AuditDocument:
        return AuditDocument(
            environment=self.environment,
            job=self.job,
            link=self.link,
            nth=self.nth,
            report=self.report,
        )

    @classmethod
    def from_document(cls, said: AuditDocument) -> Self:
        return cls(said["environment"], said["job"], said["report"], said["link"], said["nth"])


def audits_of(
    reports: Iterable[QualityReport], environment: str, job: str, link: str | None
) -> list[Audit]:
    seen, audits = Counter[str](), []
    for report in reports:
        audit = Audit(environment, job, report.to_document(), link)
        audits.append(attrs.evolve(audit, nth=seen[audit.series]))
        seen[audit.series] += 1
    return audits


def verdict_of(result: ResultDocument) -> Verdict:
    """A rule that we cannot run is an error only if the contract relies on it."""
    match result["status"]:
        case "unsupported":
            return "error" if result["blocking"] else "pass"
        case "skipped":
            return "pass"
        case status:
            return status


def never_audited(contract: str, audited: Iterable[str]) -> Problem:
    return QualityCode.NOT_FOUND.warning(
        f"No audit of {wording.shown(contract)} is stored.",
        fix=wording.choose(contract, sorted(set(map(contract_id, audited))), "Run it first."),
    )


def short(parts: Sequence[object]) -> str:
    return fingerprint(parts)[-24:]
