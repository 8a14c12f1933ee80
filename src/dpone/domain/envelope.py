"""The frame that every command's JSON result shares."""

from collections.abc import Iterable
from typing import Literal, TypedDict

from dpone.domain.errors import Problem


class ErrorDocument(TypedDict):
    """One problem. Some codes add keys, such as `unmatched` or `cycle_nodes`."""

    schema: Literal["dpone.error.v1"]
    code: str
    severity: Literal["error", "warning"]
    message: str
    path: str | None
    line: int | None
    fix: str
    workload: str | None


class Envelope(TypedDict):
    passed: bool
    errors: list[ErrorDocument]
    warnings: list[ErrorDocument]


class Framed(TypedDict, total=False):
    """The frame of a document that has it only as a command's result, and not inside another."""

    passed: bool
    errors: list[ErrorDocument]
    warnings: list[ErrorDocument]


class FailureDocument(Envelope):
    """What any command prints when it fails before it has a result of its own."""

    schema: Literal["dpone.failure.v1"]


def failure_document(errors: Iterable[Problem]) -> FailureDocument:
    return {"schema": "dpone.failure.v1", **envelope(errors)}


def envelope(errors: Iterable[Problem] = (), warnings: Iterable[Problem] = ()) -> Envelope:
    failed = [error_document(problem) for problem in errors]
    return Envelope(
        passed=not failed, errors=failed, warnings=[error_document(problem) for problem in warnings]
    )


def error_document(problem: Problem) -> ErrorDocument:
    document = ErrorDocument(
        schema="dpone.error.v1",
        code=str(problem.code),
        severity=problem.severity,
        message=problem.message,
        path=problem.at.path if problem.at else None,
        line=problem.at.line if problem.at else None,
        fix=problem.fix,
        workload=problem.workload,
    )
    document.update(problem.context)  # type: ignore[typeddict-item]
    return document
