"""`dpone contract profile` and `dpone contract import-dbt`."""

from pathlib import Path
from typing import Annotated

import typer

from dpone.cli import output
from dpone.cli.options import Format, current_project
from dpone.cli.running import Environment
from dpone.domain import wording

app = typer.Typer()


@app.command()
def profile(
    table: Annotated[str, typer.Argument(metavar="TABLE", help="`schema.table`, or a file.")],
    connection: Annotated[str, typer.Option(metavar="REF", help="Where the table is.")],
    schema: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="If the table's name lacks it. For a file, its folder."),
    ] = None,
    file: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="Save it here instead of printing it."),
    ] = None,
    values: Annotated[
        bool, typer.Option("--values", help="Copy values of rows into ranges and lists.")
    ] = False,
    name: Annotated[
        str | None, typer.Option(metavar="ID", help="The draft's id, if not the table's name.")
    ] = None,
    rows: Annotated[
        int, typer.Option(min=1, max=1_000_000, metavar="N", help="The size of the sample.")
    ] = 10_000,
    timeout: Annotated[
        int, typer.Option(min=1, max=86_400, metavar="SECONDS", help="For all of the work.")
    ] = 60,
    environment: Environment = None,
    form: Format = "text",
) -> None:
    """Draft a contract that a table passes."""
    from dpone.app.drafts.profiling import ProfileRequest
    from dpone.composition import drafts

    request = ProfileRequest(table, connection, name, rows, timeout, values, schema)
    done = drafts.profile(current_project(), request, environment)
    if file:
        place = Path.cwd() / file
        drafts.save_drafts(place.parent, {place.name: done.contract.data})
    if form == "json":
        output.document(done.to_document(file))
        return
    output.problems(done.warnings)
    if not file:
        typer.echo(done.contract.data.decode(), nl=False)
        return
    rules, sampled = (
        wording.counted(len(done.contract.checks), "rule"),
        wording.counted(done.rows, "row"),
    )
    lines = [f"{rules} from a sample of {sampled}"]
    lines += (f"left out, as the rest of the table breaks it: {each}" for each in done.dropped)
    output.summary("contract profile", f"wrote {file}", lines)


@app.command("import-dbt")
def import_dbt(
    files: Annotated[
        list[str], typer.Argument(metavar="FILE...", help="schema.yml files, or a manifest.json.")
    ],
    folder: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="DIR", help="The default is contracts/drafts."),
    ] = None,
    form: Format = "text",
) -> None:
    """Draft contracts from a dbt project's tests, and name each test that is not converted."""
    from dpone.composition import drafts
    from dpone.composition.project import project_or_here

    done, here = drafts.import_dbt(files), Path.cwd()
    place = here / folder if folder else project_or_here(here) / "contracts/drafts"
    drafts.save_drafts(place, done.drafts)
    shown = place.relative_to(here) if place.is_relative_to(here) else place
    written = [str(shown / name) for name in done.drafts]
    if form == "json":
        output.document({**done.to_document(), "files": written})
        return
    output.problems(done.warnings)
    converted = sum(not fate.why for fate in done.fates)
    verdict = f"converted {converted:,} of {wording.counted(len(done.fates), 'test')}"
    lines = [f"wrote {path}" for path in written]
    lines += (f"not converted: {fate.test.label}" for fate in done.fates if fate.why)
    output.summary("contract import-dbt", verdict, lines, passed=not done.warnings)
