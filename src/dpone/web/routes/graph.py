"""The project's graph, with a selection on it."""

from functools import lru_cache
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from markupsafe import Markup
from pydantic import Field

from dpone.app.console.exploring import Exploration, explore
from dpone.app.selection import ProjectQuery
from dpone.domain.diagrams import picture
from dpone.domain.diagrams.diagram import Diagram
from dpone.domain.diagrams.layout import Layout, lay_out
from dpone.domain.errors import DponeError
from dpone.domain.selection import phrases
from dpone.domain.selection.engine import SelectionEngine
from dpone.domain.selection.graph import SelectionGraph
from dpone.domain.selection.request import SelectionRequest
from dpone.web import lanes
from dpone.web.failures import status_of
from dpone.web.pages import PART, page, url
from dpone.web.parameters import Blank, Ports, Text

router = APIRouter()

# In a larger graph, a selection is lost among the rest, so by default it is drawn alone.
_CROWDED = 100


@router.get("/graph")
@lanes.pages
def graph(
    request: Request,
    ports: Ports,
    select: str = "",
    intersect: str = "",
    exclude: str = "",
    depth: Annotated[Annotated[int, Field(ge=0)] | None, Blank] = None,
    state: Text = None,
    show: Annotated[Literal["all", "selected"] | None, Blank] = None,
    workload: Text = None,
) -> Response:
    asked = {"select": select, "intersect": intersect, "exclude": exclude}
    typed = {**asked, "depth": depth, "state": state, "show": show}
    try:
        terms = {role: tuple(text.split()) for role, text in asked.items()}
        wanted = SelectionRequest(
            terms["select"], terms["exclude"], terms["intersect"], depth, allow_empty=True
        )
        found = explore(ProjectQuery(wanted, state), workload, ports=ports)
    except DponeError as error:
        status = status_of(error)
        return page(request, "graph", status, typed=typed, found=None, problems=error.problems)
    if request.headers.get(PART) == "why":
        return page(request, "why", found=found, phrases=phrases)
    alone = show == "selected" or (show is None and len(found.report.graph.nodes) > _CROWDED)
    link = url(request, "graph", **typed)
    return page(
        request,
        "graph",
        typed=typed,
        found=found,
        problems=found.report.warnings,
        phrases=phrases,
        alone=alone,
        picture=_picture(found, f"{link}{'&' if '?' in link else '?'}workload=", alone=alone),
    )


def _picture(found: Exploration, link: str, *, alone: bool) -> Markup:
    verdicts = {workload: audits[0]["verdict"] for workload, audits in found.quality.items()}
    diagram, graph = Diagram.of(found.report, only_selected=alone), found.report.graph
    layout = _whole(graph) if len(diagram.boxes) == len(graph.nodes) else lay_out(diagram)
    embedding = picture.Embedding(layout, lambda workload: link + quote(workload), verdicts)
    return Markup(picture.svg(diagram, embedding))


@lru_cache(1)
def _whole(graph: SelectionGraph) -> Layout:
    """It is the same whatever is selected."""
    everything = SelectionEngine().select(graph, SelectionRequest(allow_empty=True))
    return lay_out(Diagram.of(everything))
