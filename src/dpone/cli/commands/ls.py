"""`dpone ls`."""

from typing import TYPE_CHECKING, Annotated

import attrs
import typer

from dpone.cli import output
from dpone.cli.options import Format, Selection, Target, located, with_selection
from dpone.domain import wording
from dpone.domain.codes import ProjectCode

if TYPE_CHECKING:
    from dpone.domain.selection.dimensions import DimensionsDocument

app = typer.Typer()


@app.command()
@with_selection
def ls(
    *,
    target: Target = ".",
    selection: Selection,
    dimensions: Annotated[
        bool, typer.Option("--dimensions", help="List the values that can be selected by.")
    ] = False,
    ids: Annotated[bool, typer.Option("--ids", help="Print only the ids, one per line.")] = False,
    form: Format = "text",
) -> None:
    """List the selected workloads, each with its reason."""
    from dpone.cli import selections
    from dpone.composition.selection import ProjectSelectionService

    root, scope = located(target)
    service = ProjectSelectionService(root)
    if dimensions:
        if attrs.evolve(selection, selectors=None) != Selection() or scope != ".":
            raise ProjectCode.USAGE.error(
                "`--dimensions` describes the whole project.", fix="Leave the selection out."
            )
        _dimensions(service.dimensions(selectors=selection.files["selectors"]), form)
        return
    report = service.select(selection.request(scope), **selection.files)
    if form == "json":
        output.result(report.to_document(), warnings=report.warnings)
        return
    output.problems(report.warnings)
    if ids:
        output.say(*report.selected_ids)
        return
    following = [f"next: {selection.command('check', target)}"] if report.selected else []
    output.summary("ls", report.count, [*selections.lines(report), *following])


def _dimensions(found: "DimensionsDocument", form: str) -> None:
    from dpone.domain.selection.grammar import STATES, VALUE_RULE, selectable

    if form == "json":
        output.result(found)
        return
    ids = list(found["dimensions"]["id"])
    values = {
        method: ", ".join(f"{value} ({count:,})" for value, count in counts.items())
        for method, counts in found["dimensions"].items()
    }
    values["id"] = wording.listed(ids, most=20)
    values["selector"] = ", ".join(found["selectors"])
    values["state"] = ", ".join(STATES) + " (with `--state FILE`)"
    unspellable = [
        wording.shown(f"{method}:{value}")
        for method, counts in found["dimensions"].items()
        for value in counts
        if not selectable(method, value)
    ]
    if unspellable:
        values["cannot be selected until renamed"] = f"{wording.listed(unspellable)}. {VALUE_RULE}"
    output.summary(
        "ls",
        f"what {wording.counted(len(ids), 'workload')} can be selected by",
        [
            *(f"{method}: {text or '(none)'}" for method, text in values.items()),
            "next: dpone ls --select METHOD:VALUE",
        ],
    )
