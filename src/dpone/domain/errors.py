"""Problems with a stable code, a place, a cause and a fix."""

import enum
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Literal, Self

import attrs


class Exit(enum.IntEnum):
    """The exit status of a command."""

    OK = 0
    FAILED = 1
    USAGE = 2
    UNAVAILABLE = 3
    UNSAFE = 4


@attrs.frozen
class Location:
    """A project-relative file and, where one applies, a line counted from 1."""

    path: str
    line: int | None = None

    def __str__(self) -> str:
        return self.path if self.line is None else f"{self.path}:{self.line}"


class Code(enum.StrEnum):
    """A stable error code. Each area lists its own; docs/errors.md is generated from them."""

    exit: Exit
    meaning: str

    def __new__(cls, value: str, status: Exit = Exit.FAILED, meaning: str = "") -> Self:
        code = str.__new__(cls, value)
        code._value_, code.exit, code.meaning = value, status, meaning
        return code

    def problem(
        self, message: str, *, fix: str, at: Location | None = None, **context: object
    ) -> "Problem":
        return Problem(self, message, fix, at, context=context)

    def warning(
        self, message: str, *, fix: str, at: Location | None = None, **context: object
    ) -> "Problem":
        return Problem(self, message, fix, at, "warning", context=context)

    def error(
        self, message: str, *, fix: str, at: Location | None = None, **context: object
    ) -> "DponeError":
        return DponeError(self.problem(message, fix=fix, at=at, **context))


@attrs.frozen
class Problem:
    """One thing that is wrong. `workload` is set when it concerns that workload alone."""

    code: Code
    message: str
    fix: str
    at: Location | None = None
    severity: Literal["error", "warning"] = "error"
    workload: str | None = None
    context: Mapping[str, object] = attrs.field(factory=dict, hash=False)

    def as_warning(self) -> Self:
        return attrs.evolve(self, severity="warning")

    def __str__(self) -> str:
        place = f"{self.at}: " if self.at else ""
        return f"{self.code}: {place}{self.message} {self.fix}"


class DponeError(Exception):
    """One or more problems. `code` and `fix` are those of the first."""

    def __init__(self, first: Problem, *others: Problem) -> None:
        super().__init__(first, *others)
        self.problems = (first, *others)
        self.code, self.fix = first.code, first.fix

    @property
    def exit(self) -> Exit:
        return max(problem.code.exit for problem in self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class Problems(list[Problem]):
    """Gathers problems, so that one run reports all of them."""

    @contextmanager
    def gathered(self, workload: str | None = None) -> Iterator[None]:
        """Record a `DponeError` raised in the block, and carry on after the block."""
        try:
            yield
        except DponeError as error:
            self.extend(
                attrs.evolve(problem, workload=problem.workload or workload)
                for problem in error.problems
            )

    def raise_any(self) -> None:
        if self:
            raise DponeError(*self)


def errors_in(problems: Iterable[Problem]) -> Problems:
    return Problems(problem for problem in problems if problem.severity == "error")


def warnings_in(problems: Iterable[Problem]) -> Problems:
    return Problems(problem for problem in problems if problem.severity == "warning")
