"""Lints many contracts in one go."""

from collections.abc import Callable, Iterable

from dpone.domain.errors import Problems
from dpone.domain.quality.contract import Contract
from dpone.domain.quality.lint_report import LintReport
from dpone_ports.compiler import Compiler


def lint_all(readers: Iterable[Callable[[], Contract]], *, compiler: Compiler) -> LintReport:
    """One that cannot be read is among the errors, and does not stop the rest."""
    contracts, problems = [], Problems()
    for read in readers:
        with problems.gathered():
            contract = read()
            problems += compiler.lint(contract)
            contracts.append(contract)
    return LintReport(tuple(contracts), tuple(problems))
