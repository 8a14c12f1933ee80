import json
import re
import subprocess
from itertools import combinations
from xml.etree import ElementTree

import pytest

from dpone import SelectionGraph, SelectionNode
from dpone.domain.diagrams import languages, picture
from dpone.domain.diagrams.diagram import Diagram
from dpone.domain.diagrams.layout import MAX_LANES, lay_out
from tests.selection.graphs import graph, select
from tests.support import program

SELECTION = ("-s", "id:a+", "--exclude", "id:end")
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def drawn(flat):
    flat.append("dpone.yaml", "graph: {infer_edges: true}\n")
    flat.add("a")
    flat.add("b", source="{type: duckdb, connection_ref: warehouse, table: {schema: raw, name: a}}")
    flat.add("end", metadata="depends_on: [a, b]")
    flat.add("other")
    return lambda *argv: flat.run("graph", *SELECTION, *argv)


def test_text(drawn):
    assert drawn().stdout.splitlines()[1:] == [
        "* a",
        "  other",
        "+ b      <- a (inferred)",
        "x end    <- a, b",
    ]
    assert drawn("--only-selected").stdout.splitlines()[1:] == ["* a", "+ b  <- a (inferred)"]


def test_mermaid(drawn):
    lines = drawn("--format", "mermaid").stdout.splitlines()
    assert lines[:8] == [
        "flowchart LR",
        '  n0["a"]:::matched',
        '  n1["other"]:::unselected',
        '  n2["b"]:::reached',
        '  n3["end"]:::excluded',
        "  n0 -.-> n2",
        "  n0 --> n3",
        "  n2 --> n3",
    ]


def graphviz(source):
    return json.loads(subprocess.check_output([program("dot"), "-Tjson"], input=source, text=True))


def test_graphviz_reads_our_dot(drawn):
    parsed = graphviz(drawn("--format", "dot").stdout)
    assert [node["name"] for node in parsed["objects"]] == ["a", "other", "b", "end"]
    assert [edge.get("style") for edge in parsed["edges"]] == ["dashed", None, None]


def test_a_picture_highlights_the_selection_and_stands_alone(drawn, flat):
    assert drawn("--output", "graph.svg").exit == drawn("--output", "graph.html").exit == 0
    groups = ElementTree.fromstring(flat.read("graph.svg")).iter(f"{SVG}g")
    assert {g.get("id"): g.get("class") for g in groups if g.get("id")} == {
        "w-a": "matched",
        "w-b": "reached",
        "w-end": "excluded",
        "w-other": "unselected",
    }
    page = flat.read("graph.html")
    assert flat.read("graph.svg").strip() in page
    assert not any(outside in page for outside in ("<script", "<link", "src=", "@import"))


def test_an_output_that_cannot_be_written(drawn):
    assert drawn("--output", "graph.png").exit == 2
    assert drawn("--output", "dpone.yaml/graph.svg").exit == 3
    assert drawn("--output", "absent/graph.svg").exit == 0


def test_names_stay_text():
    name = '"]; <script>&\\'
    diagram = Diagram.of(select(SelectionGraph.build([SelectionNode(name, domain="<b>\x00")])))
    assert ElementTree.fromstring(picture.svg(diagram)).find(f"{SVG}g[@id]/{SVG}text").text == name
    assert "<script" not in picture.page(diagram) + languages.mermaid(diagram)
    assert len(graphviz(languages.dot(diagram))["objects"]) == 1


def test_nothing_overlaps_and_edges_run_to_the_right():
    layout = lay_out(Diagram.of(select(graph("a b c d", "a d", "a e d", "f c", "f d", "g"))))
    slots = {slot for route in layout.routes.values() for slot in route} | set(
        layout.boxes.values()
    )
    for one, other in combinations(slots, 2):
        if one.column == other.column:
            assert abs(one.y - other.y) >= (one.pitch + other.pitch) / 2 - 1e-6
    for route in layout.routes.values():
        assert [slot.column for slot in route] == list(range(route[0].column, route[-1].column + 1))


def test_long_edges_on_a_deep_graph_stay_bounded():
    names = [f"w{n:04}" for n in range(1_000)]
    deep = graph(" ".join(names), *(f"w0000 {name}" for name in names[2:]))
    routes = lay_out(Diagram.of(select(deep))).routes.values()
    assert sum(len(route) - 2 for route in routes) <= MAX_LANES


def test_the_picture_never_replaces_the_baseline(flat):
    flat.add("a")
    flat.run("state", "export", "-o", "base.json")
    before = flat.read("base.json")
    result = flat.json(
        "graph", "-s", "state:unmodified", "--state", "base.json", "-o", "./base.json"
    )
    assert (result.codes, flat.read("base.json")) == (["DPONE_FILE_EXISTS"], before)


def test_many_workloads_without_edges_do_not_make_one_tall_column(flat):
    for number in range(40):
        flat.add(f"w{number}")
    drawn = flat.run("graph", "--format", "svg").stdout
    boxes = re.findall(r'<rect x="(\d+)" y="(\d+)" width="96"', drawn)
    assert (len(set(boxes)), len({y for _, y in boxes})) == (40, 8)
