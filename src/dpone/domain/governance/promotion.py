"""Comparing two workload indexes, and the guard under which one replaces the other."""

from typing import Literal

import attrs

from dpone.domain.codes import ProjectCode
from dpone.domain.digest import digest
from dpone.domain.envelope import Framed
from dpone.domain.errors import DponeError, Location
from dpone.domain.governance.codes import GovernanceCode
from dpone.domain.governance.index import WorkloadIndex


class ImpactDocument(Framed):
    """What differs between a baseline index and the project, or a candidate index."""

    schema: Literal["dpone.workload-change-impact.v1"]
    baseline_fingerprint: str
    current_fingerprint: str
    baseline_content_sha256: str
    current_content_sha256: str | None
    current_source: Literal["discovery", "candidate"]
    validation_status: Literal["passed"]
    discovery_status: Literal["passed", "not_run"]
    added: list[str]
    modified: list[str]
    removed: list[str]
    changed_parts: dict[str, list[str]]


class ReceiptDocument(Framed):
    """Which bytes replaced which. It does not say who approved them."""

    schema: Literal["dpone.workload-index-promotion.v1"]
    status: Literal["promoted"]
    mode: Literal["bootstrap", "change"]
    baseline_path: str
    baseline_before_sha256: str | None
    baseline_before_fingerprint: str | None
    promoted_sha256: str
    promoted_fingerprint: str


def impact(baseline: WorkloadIndex, current: WorkloadIndex, *, discovered: bool) -> ImpactDocument:
    changes = baseline.baseline().compare(current.baseline())
    return ImpactDocument(
        schema="dpone.workload-change-impact.v1",
        baseline_fingerprint=baseline.fingerprint,
        current_fingerprint=current.fingerprint,
        baseline_content_sha256=baseline.sha256,
        current_content_sha256=None if discovered else current.sha256,
        current_source="discovery" if discovered else "candidate",
        validation_status="passed",
        discovery_status="passed" if discovered else "not_run",
        added=list(changes.new),
        modified=list(changes.modified),
        removed=list(changes.removed),
        changed_parts={workload: list(parts) for workload, parts in changes.modified.items()},
    )


def _prefixed(value: str) -> str:
    """`sha256sum` prints a digest without its name."""
    return "sha256:" + value.strip().lower().removeprefix("sha256:")


@attrs.frozen
class Identity:
    """An index as a reviewer saw it: the digest of its bytes, and its project fingerprint."""

    sha256: str = attrs.field(converter=_prefixed)
    fingerprint: str = attrs.field(converter=_prefixed)

    def require(self, data: bytes | None, name: str, role: str) -> WorkloadIndex:
        """The bytes are compared before they are parsed."""
        if data is None or digest(data) != self.sha256:
            raise conflict(f"The {role} does not have the approved bytes.", name)
        index = WorkloadIndex.from_bytes(data, name)
        if index.fingerprint != self.fingerprint:
            raise conflict(f"The {role} does not have the approved fingerprint.", name)
        return index


def expected_baseline(absent: bool, sha256: str | None, fingerprint: str | None) -> Identity | None:
    """A promotion must say what it replaces: nothing, or exactly one index."""
    if absent and not (sha256 or fingerprint):
        return None
    if sha256 and fingerprint and not absent:
        return Identity(sha256, fingerprint)
    raise ProjectCode.USAGE.error(
        "A promotion must say which baseline it replaces.",
        fix="Pass `--expect-baseline-absent`, or both `--expected-baseline-sha256` and "
        "`--expected-baseline-fingerprint`.",
    )


def conflict(cause: str, name: str) -> DponeError:
    return GovernanceCode.PROMOTION_CONFLICT.error(
        cause,
        fix="Run `dpone workload impact` on the two files as they are now, and approve that.",
        at=Location(name),
    )
