"""`dpone ui`."""

import getpass
import os
from typing import Annotated

import typer

from dpone.cli import output
from dpone.cli.options import Format, current_project
from dpone.cli.running import Environment
from dpone.domain.starts import LinksDocument

app = typer.Typer()


@app.command()
def ui(
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65_535, metavar="N", help="The default is 8642, or any free one."),
    ] = None,
    environment: Environment = None,
    form: Format = "text",
) -> None:
    """Serve the dashboard, the quarantines, the contract editor and the graph on this machine."""
    from dpone.composition.console import project_console
    from dpone.domain.loads.codes import extra_missing

    try:
        from dpone.web.alone import serve
    except ImportError as error:
        raise extra_missing("ui", error) from None

    console = project_console(current_project(), environment)
    name = console.site.settings().environment.name

    def ready(editor: str, viewer: str) -> None:
        if form == "json":
            output.result(
                LinksDocument(
                    schema="dpone.ui-links.v1", environment=name, editor=editor, viewer=viewer
                )
            )
        else:
            items = [f"open: {editor}", f"read-only: {viewer}", "stop with Ctrl-C"]
            output.summary("ui", f"serving {name}", items)

    serve(console, _user(), port, ready)


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a number that has no name.
        return f"user {os.getuid()}"
