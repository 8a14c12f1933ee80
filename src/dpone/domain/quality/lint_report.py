"""The result of `contract lint`."""

from typing import Literal, TypedDict

import attrs

from dpone.domain.envelope import Envelope, envelope
from dpone.domain.errors import Problem, errors_in, warnings_in
from dpone.domain.quality import rules
from dpone.domain.quality.contract import Check, Contract


class RuleDocument(TypedDict):
    id: str
    rule: str
    dataset: str
    blocking: bool
    status: Literal["runs", "skipped", "unsupported"]
    line: int | None


class LintedDocument(TypedDict):
    contract: str
    path: str
    rules: list[RuleDocument]


class LintDocument(Envelope):
    """Each contract that could be read, with what becomes of every rule that it declares."""

    schema: Literal["dpone.contract-lint.v1"]
    contracts: list[LintedDocument]


@attrs.frozen
class LintReport:
    contracts: tuple[Contract, ...]
    problems: tuple[Problem, ...]

    @property
    def errors(self) -> list[Problem]:
        return errors_in(self.problems)

    def to_document(self) -> LintDocument:
        return {
            "schema": "dpone.contract-lint.v1",
            **envelope(self.errors, warnings_in(self.problems)),
            "contracts": [
                LintedDocument(
                    contract=each.ref, path=each.path, rules=list(map(_rule, each.checks))
                )
                for each in self.contracts
            ],
        }


def _rule(check: Check) -> RuleDocument:
    return RuleDocument(
        id=check.id,
        rule=check.rule,
        dataset=check.dataset,
        blocking=check.blocking,
        status=check.test.status if isinstance(check.test, rules.Inert) else "runs",
        line=check.at.line if check.at else None,
    )
