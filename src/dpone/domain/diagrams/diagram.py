"""What every drawing shows: boxes with a status, and the edges between them."""

from collections.abc import Mapping
from typing import Literal, Self, TypedDict

import attrs

from dpone.domain.envelope import Framed
from dpone.domain.ordering import upstream_first
from dpone.domain.selection.graph import Edge
from dpone.domain.selection.phrases import main_reason, phrase
from dpone.domain.selection.reasons import EdgeDocument, edge_document
from dpone.domain.selection.report import SelectionReport

Status = Literal["matched", "reached", "excluded", "unselected"]

# Fill, outline and text.
COLOURS: Mapping[Status, tuple[str, str, str]] = {
    "matched": ("#1d4ed8", "#1e3a8a", "#ffffff"),
    "reached": ("#dbeafe", "#2563eb", "#172554"),
    "excluded": ("#fee2e2", "#dc2626", "#7f1d1d"),
    "unselected": ("#f8fafc", "#94a3b8", "#475569"),
}


class BoxDocument(TypedDict):
    id: str
    domain: str | None
    status: Status
    reason: str | None


class GraphDocument(Framed):
    """Workloads in dependency order, each with its place in a selection, and their edges."""

    schema: Literal["dpone.selection-graph.v1"]
    selection_fingerprint: str
    nodes: list[BoxDocument]
    edges: list[EdgeDocument]


@attrs.frozen
class Box:
    id: str
    domain: str | None
    status: Status
    reason: str | None

    @property
    def selected(self) -> bool:
        return self.status in ("matched", "reached")


@attrs.frozen
class Diagram:
    """`boxes` are in dependency order."""

    boxes: Mapping[str, Box]
    edges: tuple[Edge, ...]
    report: SelectionReport

    @classmethod
    def of(cls, report: SelectionReport, *, only_selected: bool = False) -> Self:
        graph = report.graph
        marks: dict[str, tuple[Status, str | None]] = {}
        for entry in report.selected:
            reason = main_reason(entry.reasons)
            cause = main_reason(reason.because) if reason.because else reason
            words = None if reason.kind == "all_by_default" else phrase(reason)
            marks[entry.id] = ("reached" if cause.distance or not words else "matched", words)
        for entry in () if only_selected else report.excluded:
            marks[entry.id] = ("excluded", phrase(main_reason(entry.reasons, "exclude")))
        boxes = {
            name: Box(name, graph.nodes[name].domain, *marks.get(name, ("unselected", None)))
            for name in upstream_first(graph.upstream)
            if name in marks or not only_selected
        }
        edges = (e for e in graph.edges.values() if e.upstream in boxes and e.downstream in boxes)
        return cls(boxes, tuple(edges), report)

    def to_document(self) -> GraphDocument:
        return GraphDocument(
            schema="dpone.selection-graph.v1",
            selection_fingerprint=self.report.selection_fingerprint,
            nodes=[
                BoxDocument(id=box.id, domain=box.domain, status=box.status, reason=box.reason)
                for box in self.boxes.values()
            ],
            edges=[edge_document(edge) for edge in self.edges],
        )
