"""`dpone state`."""

import shlex
from typing import Annotated

import typer

from dpone.cli import output
from dpone.cli.options import Format, baseline_as_typed, current_project
from dpone.domain import wording

app = typer.Typer(name="state", help="Keep a baseline for `state:` to compare with.")


@app.command()
def export(
    file: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Save it here, or as `@NAME`, instead of printing it.",
        ),
    ] = None,
    form: Format = "text",
) -> None:
    """Print or save the fingerprints of every workload."""
    from dpone.composition.selection import ProjectSelectionService

    baseline = ProjectSelectionService(current_project()).export_state(baseline_as_typed(file))
    if not file or form == "json":
        typer.echo(baseline.to_bytes().decode(), nl=False)
        return
    output.summary(
        "state export",
        f"wrote {file}",
        [
            wording.counted(len(baseline.nodes), "workload"),
            f"state fingerprint: {baseline.fingerprint}",
            f"next: edit, then dpone ls --select state:modified+ --state {shlex.quote(file)}",
        ],
    )
