"""`dpone contract`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dpone.cli import output
from dpone.cli.commands import contract_drafts, contract_versions
from dpone.cli.options import Format, as_typed, current_project
from dpone.cli.running import Environment, IntervalEnd, IntervalStart, LogicalDate, interval_of
from dpone.domain import wording
from dpone.domain.errors import Exit

if TYPE_CHECKING:
    from dpone.domain.quality.report import QualityReport

app = typer.Typer(name="contract", help="Draft, lint, test, compare and publish data contracts.")
app.add_typer(contract_versions.app)
app.add_typer(contract_drafts.app)


@app.command()
def lint(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE_OR_REF]...", help="By default, all in contracts/."),
    ] = None,
    form: Format = "text",
) -> None:
    """Check contracts against the standard, offline."""
    from dpone.composition.project import project_or_here
    from dpone.composition.quality import lint_contracts

    root = project_or_here(Path.cwd()) if names else current_project()
    report = lint_contracts(root, list(map(as_typed, names or ())))
    if form == "json":
        output.document(report.to_document())
    else:
        output.problems(report.problems)
        contracts = report.contracts
        items = [f"{each.path}: {wording.counted(len(each.checks), 'rule')}" for each in contracts]
        verdict = "FAILED" if report.errors else "OK" if contracts else "there is no contract"
        output.summary("contract lint", verdict, items, passed=not report.errors)
    output.exit_for(report.errors)


@app.command("test")
def audit(
    contract: Annotated[str, typer.Argument(metavar="FILE_OR_REF")],
    connection: Annotated[str, typer.Option(metavar="REF", help="Where its tables are.")],
    schema: Annotated[
        str | None, typer.Option(metavar="NAME", help="For tables that name no schema.")
    ] = None,
    dataset: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this schema object.")
    ] = None,
    environment: Environment = None,
    timeout: Annotated[
        int, typer.Option(min=1, max=86_400, metavar="SECONDS", help="For each query.")
    ] = 600,
    run_id: Annotated[
        str | None, typer.Option(metavar="ID", help="Names the run. Keep it when you retry one.")
    ] = None,
    no_record: Annotated[
        bool, typer.Option("--no-record", help="Store nothing and alert nobody, as for a draft.")
    ] = False,
    execution_date: LogicalDate = None,
    interval_start: IntervalStart = None,
    interval_end: IntervalEnd = None,
    form: Format = "text",
) -> None:
    """Audit a contract's tables as they stand."""
    from dpone.composition.quality import ProjectQualityService

    report = ProjectQualityService(current_project()).test(
        as_typed(contract),
        connection,
        schema=schema,
        dataset=dataset,
        environment=environment,
        interval=interval_of(execution_date, interval_start, interval_end),
        timeout_seconds=timeout,
        run_id=run_id,
        record=not no_record,
    )
    if form == "json":
        output.document(report.to_result())
    else:
        output.problems(report.warnings)
        verdict = "OK" if report.passed else "FAILED"
        output.summary("contract test", verdict, _lines(report), passed=report.passed)
    if not report.passed:
        raise typer.Exit(Exit.FAILED)


def _lines(report: "QualityReport") -> Iterator[str]:
    from dpone.domain.quality.report import WORST_FIRST

    tables = wording.listed(list(report.tables.values())) or "no table"
    yield f"{report.contract} on {tables} in {report.connection}: {report.tally}"
    for status in (status for status in WORST_FIRST if status != "pass"):
        for result in (result for result in report.results if result.status == status):
            yield f"{status} {result.check.id}: {result.message}"
            for row in result.samples[:3]:
                yield f"  such as {output.row(row)}"
