"""`dpone check`."""

from typing import Annotated

import typer

from dpone.cli import output
from dpone.cli.options import Format, Selection, Target, located, with_selection
from dpone.cli.running import Environment
from dpone.domain import wording

app = typer.Typer()


@app.command()
@with_selection
def check(
    *,
    target: Target = ".",
    connections: Annotated[
        bool, typer.Option("--connections", help="Also find each connection in the registry.")
    ] = False,
    live: Annotated[
        bool, typer.Option("--live", help="Also connect, and verify tables, columns and rights.")
    ] = False,
    environment: Environment = None,
    selection: Selection,
    form: Format = "text",
) -> None:
    """Check pipelines and contracts strictly. Only `--live` connects to anything."""
    from dpone.cli import selections
    from dpone.composition.selection import ProjectSelectionService

    root, scope = located(target)
    request = selection.request(scope)
    if connections or live or environment:
        from dpone.composition.loads import ProjectLoadService

        service = ProjectLoadService(root)
        result = service.check(request, live=live, environment=environment, **selection.files)
    else:
        result = ProjectSelectionService(root).check(request, **selection.files)
    if form == "json":
        output.document(result.to_document())
        output.exit_for(result.errors)
        return

    output.problems([*result.warnings, *result.errors])
    report = result.selection
    if not report or not result.passed:
        items = [wording.counted(len(result.errors), "error")]
        if result.broken:
            valid = len(result.checked) - len(result.broken)
            items += [f"broken: {wording.listed(result.broken, most=10)}", f"valid: {valid:,}"]
        output.summary("check", "FAILED", items, passed=False)
        output.exit_for(result.errors)
        return
    items = [f"selected: {report.count}", *selections.lines(report)]
    if result.contracts:
        items.append(f"versions of contracts: {len(result.contracts):,}")
    if result.environment:
        verified = "reached, with their tables, columns and rights" if live else "registered"
        items.append(f"connections of {result.environment}: {verified}")
    if report.selected:
        items.append(f"next: {selections.after_check(report, result.project, selection, target)}")
    output.summary("check", "OK", items)
