"""`dpone test`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from dpone.cli import completion, output
from dpone.cli.options import Format, located

app = typer.Typer()


@app.command("test")
def run_tests(
    target: Annotated[
        str,
        typer.Argument(
            metavar="TARGET",
            help="`.` for the project, a pipeline, or a test file.",
            autocompletion=completion.workloads,
        ),
    ] = ".",
    saved: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save the JSON report.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Save JUnit XML.")] = None,
    form: Format = "text",
) -> None:
    """Run fixtures through the load path, without connecting to anything."""
    from dpone.cli import suites
    from dpone.composition.loads import ProjectLoadService

    root, scope = located(target)
    report = ProjectLoadService(root).test(scope)
    if saved:
        output.save(saved, json.dumps(report.to_document(), indent=2), earlier=suites.REPORT)
    if junit:
        output.save(junit, suites.junit(report), earlier=suites.REPORT)
    if form == "json":
        output.document(report.to_document())
    else:
        output.problems([*report.warnings, *report.errors])
        verdict = "OK" if report.passed else "FAILED"
        output.summary("test", verdict, suites.lines(report), passed=report.passed)
    output.exit_for(report.errors)
