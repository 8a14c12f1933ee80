"""`dpone demo`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from dpone.cli import output
from dpone.cli.options import Format
from dpone.domain.starts import DemoDocument

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[str, typer.Argument(metavar="[DIR]", help="New or empty.")] = "dpone-demo",
    form: Format = "text",
) -> None:
    """Write a small project, load it, change it, and see what the change touched."""
    from dpone.cli.demo.tour import Tour
    from dpone.cli.main import main

    tour = Tour(main)
    with redirect_stdout(sys.stderr if form == "json" else sys.stdout):
        tour.give(Path(folder))
    if form == "json":
        output.result(DemoDocument(schema="dpone.demo.v1", project=folder, commands=tour.commands))
