"""`dpone why`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from dpone.cli import completion, output
from dpone.cli.options import Format, Selection, located, with_selection
from dpone.domain import wording

if TYPE_CHECKING:
    from dpone.domain.selection.explanation import Finding

app = typer.Typer()


@app.command()
@with_selection
def why(
    *,
    workload: Annotated[str, typer.Argument(metavar="ID", autocompletion=completion.workloads)],
    selection: Selection,
    form: Format = "text",
) -> None:
    """Say why a workload is selected, or why it is not."""
    from dpone.composition.selection import ProjectSelectionService
    from dpone.domain.selection.phrases import VERDICTS

    root, name = located(workload)
    answer = ProjectSelectionService(root).explain(name, selection.request(), **selection.files)
    if form == "json":
        output.result(answer.to_document(), warnings=answer.warnings)
        return
    output.problems(answer.warnings)
    output.summary(
        "why", f"{answer.node.id} {VERDICTS[answer.verdict]}", (), passed=answer.selected
    )
    output.say(
        *(line for finding in answer.findings for line in _lines(finding)),
        *([f"- baseline: {answer.baseline}"] if answer.baseline else []),
        f"- directly upstream: {wording.listed(answer.upstream, most=10) or 'nothing'}",
        f"- directly downstream: {wording.listed(answer.downstream, most=10) or 'nothing'}",
        f"- defined in: {answer.node.source}",
    )


def _lines(finding: "Finding") -> Iterator[str]:
    from dpone.domain.selection.phrases import in_full

    indent = "  " * len(finding.within)
    head = f"{indent}- {finding.role} {finding.expression}"
    if not finding.reasons:
        yield f"{head}: no match; {finding.note}"
    elif len(finding.reasons) == 1:
        yield f"{head}: {in_full(finding.reasons[0])}"
    else:
        yield f"{head}: from {len(finding.reasons):,} roots"
        yield from (f"{indent}  - {in_full(reason)}" for reason in finding.reasons)
    for edge in dict.fromkeys(edge for reason in finding.reasons for edge in reason.inferred_edges):
        reads = f"{edge.downstream} reads {edge.inferred_from}"
        yield f"{indent}  - inferred: {reads}, which {edge.upstream} writes"
