"""What an audit found: a status for every check."""

from collections import Counter
from collections.abc import Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Final, Literal, NotRequired, TypedDict

import attrs

from dpone.domain.envelope import ErrorDocument, envelope
from dpone.domain.errors import Problem
from dpone.domain.quality.codes import QualityCode

if TYPE_CHECKING:  # A load without a contract has no use for it.
    from dpone.domain.quality.contract import Check

Status = Literal["pass", "warn", "fail", "error", "skipped", "unsupported"]
# A gate audits the rows of a load, and a monitor a table as it stands.
Origin = Literal["gate", "monitor", "replay"]
Row = Mapping[str, str | None]

MASK = "***"
# The statuses that someone should look at. Every worst-first order begins with these.
TROUBLE: Final = ("fail", "error", "warn")
WORST_FIRST: tuple[Status, ...] = (*TROUBLE, "unsupported", "skipped", "pass")


class ResultDocument(TypedDict):
    id: str
    rule: str
    dataset: str
    column: str | None
    status: Status
    blocking: bool
    dimension: str
    rows_checked: int | None
    rows_failed: int | None
    observed: float | None
    expected: str
    message: str
    samples: list[dict[str, str | None]]


class QualityDocument(TypedDict):
    """The verdict of every rule of a contract. `samples` are empty unless the contract opts in.

    Only `contract test` gives `errors`, one for each check that blocks, and `warnings`, which are
    about recording the report.
    """

    schema: Literal["dpone.quality-report.v1"]
    passed: bool
    contract: str
    owner: str | None
    origin: Origin
    connection: str
    tables: dict[str, str]
    run_id: str
    checked_at: str
    on_fail: str | None
    rows_quarantined: int
    checks: list[ResultDocument]
    errors: NotRequired[list[ErrorDocument]]
    warnings: NotRequired[list[ErrorDocument]]


@attrs.frozen
class Result:
    """`observed` is what was held to `expected`. No field but `samples` holds a row's values."""

    check: "Check"
    status: Status
    message: str
    expected: str = ""
    observed: float | None = None
    rows_checked: int | None = None
    rows_failed: int | None = None
    samples: tuple[Row, ...] = ()
    fix: str = "Correct the data, or the rule."

    @property
    def blocks(self) -> bool:
        could_not_run = self.status in ("error", "unsupported")
        return self.status == "fail" or (could_not_run and self.check.blocking)

    @property
    def needs_attention(self) -> bool:
        return self.status not in ("pass", "skipped")

    def problem(self, *, fatal: bool) -> Problem:
        make = QualityCode.VIOLATED.problem if fatal else QualityCode.VIOLATED.warning
        ran = self.status in ("fail", "warn")
        return make(
            f"`{self.check.id}` {'is broken' if ran else 'could not run'}: {self.message}",
            fix=self.fix if ran else "Correct the rule, or the table.",
            at=self.check.at,
            check=self.check.id,
        )

    def to_document(self) -> ResultDocument:
        check = self.check
        return ResultDocument(
            id=check.id,
            rule=check.rule,
            dataset=check.dataset,
            column=", ".join(check.columns) or None,
            status=self.status,
            blocking=check.blocking,
            dimension=check.dimension,
            rows_checked=self.rows_checked,
            rows_failed=self.rows_failed,
            observed=self.observed,
            expected=self.expected,
            message=self.message,
            samples=[dict(row) for row in self.samples],
        )


@attrs.frozen(kw_only=True)
class QualityReport:
    """`tables` maps each audited dataset to its table in `connection`. A retry keeps its `run_id`.

    It describes the rows as they arrived: one whose bad rows were quarantined has not passed.
    `warnings` are about recording it.
    """

    contract: str
    owner: str | None
    origin: Origin
    connection: str
    tables: Mapping[str, str]
    run_id: str
    checked_at: datetime
    results: tuple[Result, ...]
    on_fail: str | None = None
    quarantined: int = 0
    warnings: tuple[Problem, ...] = ()

    @property
    def passed(self) -> bool:
        return not any(result.blocks for result in self.results)

    @property
    def tally(self) -> str:
        """Such as `12 pass, 1 fail`."""
        counts = Counter(result.status for result in self.results)
        return (
            ", ".join(f"{count:,} {status}" for status, count in counts.most_common()) or "no rule"
        )

    def to_document(self) -> QualityDocument:
        return QualityDocument(
            schema="dpone.quality-report.v1",
            passed=self.passed,
            contract=self.contract,
            owner=self.owner,
            origin=self.origin,
            connection=self.connection,
            tables=dict(self.tables),
            run_id=self.run_id,
            checked_at=self.checked_at.isoformat(),
            on_fail=self.on_fail,
            rows_quarantined=self.quarantined,
            checks=[result.to_document() for result in self.results],
        )

    def to_result(self) -> QualityDocument:
        """The document with its frame, as `contract test` prints it."""
        errors = (result.problem(fatal=True) for result in self.results if result.blocks)
        return {**self.to_document(), **envelope(errors, self.warnings)}
