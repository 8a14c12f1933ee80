"""The project's graph as a deployment carries it, for the web UI. No scheduler reads it."""

from typing import Literal, TypedDict

from dpone.domain.selection.grammar import ROLES
from dpone.domain.selection.graph import Edge, SelectionGraph, SelectionNode
from dpone.domain.selection.named import NamedSelectors
from dpone.domain.selection.reasons import EdgeDocument, edge_document
from dpone.domain.selection.report import NodeDocument, node_document
from dpone.domain.selection.request import SelectionRequest


class DeployedGraphDocument(TypedDict):
    """Every workload of the project that was built, its edges, and its named selectors."""

    schema: Literal["dpone.deployed-graph.v1"]
    nodes: list[NodeDocument]
    edges: list[EdgeDocument]
    selectors: dict[str, dict[str, list[str]]]


def graph_document(graph: SelectionGraph, selectors: NamedSelectors) -> DeployedGraphDocument:
    return DeployedGraphDocument(
        schema="dpone.deployed-graph.v1",
        nodes=list(map(node_document, graph.nodes.values())),
        edges=list(map(edge_document, graph.edges.values())),
        selectors={
            name: {role: [each.text for each in getattr(rule, role)] for role in ROLES}
            for name, rule in sorted(selectors.rules.items())
        },
    )


def read_graph(said: DeployedGraphDocument) -> tuple[SelectionGraph, NamedSelectors]:
    nodes = (SelectionNode(**node) for node in said["nodes"])
    edges = (Edge(e["upstream"], e["downstream"], e["inferred_from"]) for e in said["edges"])
    requests = {
        name: SelectionRequest(rule["select"], rule["exclude"], rule["intersect"])
        for name, rule in said["selectors"].items()
    }
    return SelectionGraph.build(nodes, edges), NamedSelectors.of(**requests)
