"""A diagram as a picture that needs no script, font or network."""

import re
from collections.abc import Callable, Mapping, Sequence
from html import escape
from itertools import pairwise

import attrs

from dpone.domain.diagrams.diagram import COLOURS, Box, Diagram, Status
from dpone.domain.diagrams.layout import Layout, Slot, lay_out
from dpone.domain.selection.graph import Edge

_MARGIN, _HEADER, _GAP, _HEIGHT = 24, 64, 56, 44
_LONGEST_LABEL, _CHARACTER = 32, 7.9
_LEGEND: dict[Status, str] = {
    "matched": "matches",
    "reached": "selected",
    "excluded": "excluded",
    "unselected": "not selected",
}
_STYLE = (
    "text{font:13px ui-monospace,Menlo,Consolas,monospace;fill:#0f172a}"
    "text.small{font:11px system-ui,sans-serif}"
    "path{fill:none;stroke:#94a3b8;stroke-width:1.3;marker-end:url(#off)}"
    "path.on{stroke:#2563eb;stroke-width:1.8;marker-end:url(#on)}"
    "path.inferred{stroke-dasharray:5 4}"
) + "".join(
    f".{status} rect{{fill:{fill};stroke:{outline}}}.{status} text{{fill:{text}}}"
    for status, (fill, outline, text) in COLOURS.items()
)
_PAGE_STYLE = (
    "body{font:15px/1.5 system-ui,sans-serif;margin:2rem;color:#0f172a}h1{font-size:1.3rem}"
    "figure{margin:1rem 0;overflow:auto;max-height:80vh;border:1px solid #e2e8f0;border-radius:8px}"
    "table{border-collapse:collapse}th,td{text-align:left;padding:.3rem 2rem .3rem 0;"
    "border-bottom:1px solid #e2e8f0}p{color:#475569;overflow-wrap:anywhere}"
    "g:target rect{stroke:#f59e0b;stroke-width:4}"
)


@attrs.frozen
class Embedding:
    """In a page with styles and a legend of its own. A box is a link, and may have a verdict."""

    layout: Layout
    link: Callable[[str], str]
    verdicts: Mapping[str, str]


def svg(diagram: Diagram, embedding: Embedding | None = None) -> str:
    layout = embedding.layout if embedding else lay_out(diagram)
    longest = min(_LONGEST_LABEL, max(map(len, diagram.boxes), default=0))
    width = round(max(96, longest * _CHARACTER + 24))
    canvas_width = max(660, 2 * _MARGIN + layout.columns * (width + _GAP) - _GAP)
    canvas_height = round(_HEADER + layout.height + _MARGIN)
    arrows = (
        f'<marker id="{name}" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="8" markerHeight="8" '
        f'markerUnits="userSpaceOnUse" orient="auto"><polygon points="0,0 8,4 0,8" fill="{fill}"/>'
        "</marker>"
        for name, fill in (("off", "#94a3b8"), ("on", "#2563eb"))
    )
    top, role = (_HEADER - _MARGIN, "group") if embedding else (0, "img")
    own = (f"<style>{_STYLE}</style>", '<rect width="100%" height="100%" fill="#fff"/>', _legend())
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" role="{role}" aria-label="{_title(diagram)}" '
            f'width="{canvas_width}" height="{canvas_height - top}" '
            f'viewBox="0 {top} {canvas_width} {canvas_height - top}">',
            f"<defs>{''.join(arrows)}</defs>",
            *(() if embedding else own),
            *(_edge(diagram, edge, route, width) for edge, route in layout.routes.items()),
            *(_box(box, layout.boxes[box.id], width, embedding) for box in diagram.boxes.values()),
            "</svg>",
        ]
    )


def page(diagram: Diagram) -> str:
    report = diagram.report
    asked = " ".join(f"--{role} {expression.text}" for role, expression in report.request.rule)
    rows = "\n".join(
        f'<tr><td><a href="#w-{_text(box.id)}">{_text(box.id)}</a><td>{_text(box.domain or "")}'
        f"<td>{'selected' if box.selected else box.status}<td>{_text(box.reason or '')}"
        for box in diagram.boxes.values()
        if box.status != "unselected"
    )
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width,initial-scale=1">'
        f"<title>{_title(diagram)}</title><style>{_PAGE_STYLE}</style>\n"
        f"<h1>{_title(diagram)}</h1><p><code>{_text(asked)}</code></p>\n"
        f'<figure tabindex="0">{svg(diagram)}</figure>\n'
        f"<table><tr><th>Workload<th>Domain<th>Status<th>Reason\n{rows}</table>\n"
        f"<p>Selection fingerprint: <code>{report.selection_fingerprint}</code></p></html>"
    )


def _title(diagram: Diagram) -> str:
    return f"{diagram.report.count} selected"


def _text(text: str) -> str:
    """XML has no way to spell a control character."""
    return escape(re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", text))


def _legend() -> str:
    keys = "".join(
        f'<g class="{status}">'
        f'<rect x="{_MARGIN + 104 * n}" y="22" width="14" height="14" rx="3"/></g>'
        f'<text class="small" x="{_MARGIN + 104 * n + 20}" y="33">{label}</text>'
        for n, (status, label) in enumerate(_LEGEND.items())
    )
    x = _MARGIN + 104 * len(_LEGEND) + 12
    return (
        f'{keys}<path class="inferred" d="M{x} 29h36"/>'
        f'<text class="small" x="{x + 44}" y="33">inferred from a table</text>'
    )


def _left(slot: Slot, width: int) -> int:
    return _MARGIN + slot.column * (width + _GAP)


def _box(box: Box, slot: Slot, width: int, embedding: Embedding | None) -> str:
    x, y = _left(slot, width), round(_HEADER + slot.y - _HEIGHT / 2)
    fits = int((width - 24) / _CHARACTER + 0.5)

    def label(text: str) -> str:
        return _text(text if len(text) <= fits else text[: fits - 1] + "…")

    title, dot = f"{box.id}: {box.reason or _LEGEND[box.status]}", ""
    if verdict := embedding and embedding.verdicts.get(box.id):
        title += f"; quality: {verdict}"
        dot = f'<circle class="{_text(verdict)}" cx="{x + width - 12}" cy="{y + 32}" r="5"/>'
    drawn = (
        f'<g class="{box.status}" id="w-{_text(box.id)}"><title>{_text(title)}</title>'
        f'<rect x="{x}" y="{y}" width="{width}" height="{_HEIGHT}" rx="7"/>'
        f'<text x="{x + 12}" y="{y + 19}">{label(box.id)}</text>'
        f'<text class="small" x="{x + 12}" y="{y + 35}">{label(box.domain or "")}</text>{dot}</g>'
    )
    return f'<a href="{_text(embedding.link(box.id))}">{drawn}</a>' if embedding else drawn


def _edge(diagram: Diagram, edge: Edge, route: Sequence[Slot], width: int) -> str:
    curve = f"M{_left(route[0], width) + width} {round(_HEADER + route[0].y)}"
    for left, right in pairwise(route):
        x1, x2 = _left(left, width) + width, _left(right, width)
        y1, y2, middle = round(_HEADER + left.y), round(_HEADER + right.y), (x1 + x2) // 2
        curve += f"C{middle} {y1} {middle} {y2} {x2} {y2}"
        curve += "" if right is route[-1] else f"h{width}"
    ends = (diagram.boxes[edge.upstream], diagram.boxes[edge.downstream])
    classes = ["on"] * all(end.selected for end in ends) + ["inferred"] * bool(edge.inferred_from)
    title = f"{edge.upstream} -> {edge.downstream}"
    title += f", inferred from {edge.inferred_from}" if edge.inferred_from else ""
    return f'<path class="{" ".join(classes)}" d="{curve}"><title>{_text(title)}</title></path>'
