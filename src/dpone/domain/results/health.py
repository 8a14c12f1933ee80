"""How contracts stand, in the numbers that a dashboard shows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypedDict

import attrs

from dpone.domain.authoring.quality import contract_id
from dpone.domain.envelope import Envelope
from dpone.domain.quality.report import TROUBLE, Origin, ResultDocument, Status
from dpone.domain.results.audits import Verdict, verdict_of
from dpone.domain.results.queries import StoredAudit

# `unchecked` has no audit. It ranks above `pass`, since nothing is known.
Health = Literal["fail", "error", "warn", "unchecked", "pass"]
WORST_FIRST: tuple[Health, ...] = (*TROUBLE, "unchecked", "pass")
_RAN: tuple[Status, ...] = (*TROUBLE, "pass")


class StandingDocument(TypedDict):
    """`latest` has the last audit of each series, worst first."""

    id: str
    owner: str | None
    versions: list[int]
    health: Health
    latest: list[StoredAudit]


class ContractListDocument(Envelope):
    """One page of contracts, worst first. `next` continues it."""

    schema: Literal["dpone.contract-list.v1"]
    total: int
    contracts: list[StandingDocument]
    next: str | None


class ContractTextDocument(Envelope):
    """One version of a contract, as it is written."""

    schema: Literal["dpone.contract-text.v1"]
    contract: str
    owner: str | None
    versions: list[int]
    checks: list[str]
    yaml: str


class PointDocument(StoredAudit):
    pass_rate: float | None


class TrendDocument(Envelope):
    """One page of audits with the share of their checks that passed, newest first."""

    schema: Literal["dpone.trend.v1"]
    points: list[PointDocument]
    next: str | None


@attrs.frozen
class Standing:
    """A contract has files, results or both. `latest` has each series' last audit, worst first."""

    id: str
    owner: str | None
    versions: Sequence[int]
    latest: Sequence[StoredAudit]

    @property
    def health(self) -> Health:
        return self.latest[0]["verdict"] if self.latest else "unchecked"

    def worst(self, origin: Origin) -> StoredAudit | None:
        return next((audit for audit in self.latest if audit["origin"] == origin), None)

    def mentions(self, words: Iterable[str]) -> bool:
        places = (name for a in self.latest for name in (a["job"], *a["tables"].values()))
        text = " ".join((self.id, self.owner or "", *places)).casefold()
        return all(word.casefold() in text for word in words)

    def to_document(self) -> StandingDocument:
        return StandingDocument(
            id=self.id,
            owner=self.owner,
            versions=list(self.versions),
            health=self.health,
            latest=list(self.latest),
        )


def standings(
    versions: Mapping[str, Sequence[int]], latest: Iterable[StoredAudit]
) -> list[Standing]:
    """Worst first. The owner of one without audits is left to the caller, who has its file."""
    by_contract = defaultdict[str, list[StoredAudit]](list)
    for audit in latest:
        by_contract[contract_id(audit["contract"])].append(audit)
    found = []
    for name in {*versions, *by_contract}:
        own = by_contract[name]
        owner = max(own, key=lambda audit: audit["checked_at"])["owner"] if own else None
        found.append(Standing(name, owner, versions.get(name, ()), sorted(own, key=badness)))
    return sorted(
        found,
        key=lambda s: (badness(s.latest[0]) if s.latest else (WORST_FIRST.index(s.health),), s.id),
    )


def badness(audit: StoredAudit) -> tuple[int, ...]:
    """It sorts the worst first."""
    return WORST_FIRST.index(audit["verdict"]), -broken(audit), -audit["anomalies"]


def broken(audit: StoredAudit) -> int:
    return audit["counts"]["fail"] + audit["counts"]["error"]


def active(audit: StoredAudit) -> int:
    """The checks that ran, or tried to."""
    return sum(audit["counts"][status] for status in _RAN)


def pass_rate(audit: StoredAudit) -> float | None:
    return audit["counts"]["pass"] / active(audit) if active(audit) else None


def freshness(results: Iterable[ResultDocument]) -> ResultDocument | None:
    """The worst of the freshness rules that were not skipped."""
    own = (r for r in results if r["rule"] == "freshness" and r["status"] != "skipped")
    return min(own, key=lambda result: WORST_FIRST.index(verdict_of(result)), default=None)


def by_dimension(results: Iterable[ResultDocument]) -> dict[str, Counter[Verdict]]:
    """A blocking rule that cannot be run counts as an error, as it does in a verdict."""
    counts = defaultdict[str, Counter[Verdict]](Counter)
    for result in results:
        if result["status"] in _RAN or verdict_of(result) != "pass":
            counts[result["dimension"]][verdict_of(result)] += 1
    return dict(sorted(counts.items()))
