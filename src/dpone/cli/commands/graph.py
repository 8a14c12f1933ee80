"""`dpone graph`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from dpone.cli import output
from dpone.cli.options import Selection, current_project, with_selection
from dpone.domain.codes import ProjectCode
from dpone.domain.envelope import envelope

if TYPE_CHECKING:
    from dpone.domain.diagrams.diagram import Diagram

app = typer.Typer()

_SUFFIXES = {
    ".html": "html",
    ".svg": "svg",
    ".dot": "dot",
    ".gv": "dot",
    ".mmd": "mermaid",
    ".json": "json",
    ".txt": "text",
}
_MARKS = {"matched": "*", "reached": "+", "excluded": "x", "unselected": " "}


@app.command()
@with_selection
def graph(
    *,
    selection: Selection,
    only_selected: Annotated[
        bool, typer.Option("--only-selected", help="Leave the other workloads out.")
    ] = False,
    file: Annotated[
        str | None,
        typer.Option("--output", "-o", metavar="FILE", help="Its ending chooses the format."),
    ] = None,
    form: Annotated[
        Literal["text", "json", "mermaid", "dot", "svg", "html"] | None, typer.Option("--format")
    ] = None,
) -> None:
    """Draw the project, with the selection highlighted."""
    from dpone.composition.selection import ProjectSelectionService
    from dpone.domain.diagrams.diagram import Diagram

    language = form or (_SUFFIXES.get(Path(file).suffix.lower()) if file else "text")
    if language is None:
        raise ProjectCode.USAGE.error(
            f"The ending of {file} names no format.",
            fix=f"End it in {', '.join(_SUFFIXES)}, or pass `--format`.",
        )
    output.require_not_input(file, selection.state, selection.selectors)
    report = ProjectSelectionService(current_project()).select(
        selection.request(), **selection.files
    )
    output.problems(report.warnings)
    drawn = _draw(Diagram.of(report, only_selected=only_selected), language)
    if file is None:
        output.say(*drawn.split("\n"))
        return
    output.save(file, drawn)
    if form != "json":
        output.summary("graph", f"wrote {file}", [f"selected: {report.count}"])


def _draw(diagram: "Diagram", language: str) -> str:
    from dpone.domain.diagrams import languages, picture

    if language == "json":
        return json.dumps({**diagram.to_document(), **envelope((), diagram.report.warnings)})
    drawers = {
        "text": _text,
        "mermaid": languages.mermaid,
        "dot": languages.dot,
        "svg": picture.svg,
        "html": picture.page,
    }
    return drawers[language](diagram)


def _text(diagram: "Diagram") -> str:
    parents: dict[str, list[str]] = {}
    for edge in diagram.edges:
        parent = edge.upstream + (" (inferred)" if edge.inferred_from else "")
        parents.setdefault(edge.downstream, []).append(parent)
    width = max(map(len, diagram.boxes), default=0)
    return "\n".join(
        [
            f"dpone graph: {diagram.report.count} (* matches, + selected, x excluded)",
            *(
                f"{_MARKS[box.status]} {box.id:{width}}  <- {', '.join(parents[box.id])}"
                if box.id in parents
                else f"{_MARKS[box.status]} {box.id}"
                for box in diagram.boxes.values()
            ),
        ]
    )
