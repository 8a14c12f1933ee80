"""The workloads of a project and the edges between them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Literal, Self

import attrs

from dpone.domain import wording
from dpone.domain.codes import PipelineCode
from dpone.domain.digest import fingerprint
from dpone.domain.errors import DponeError, Location, Problem, Problems
from dpone.domain.ordering import CycleError, upstream_first
from dpone.domain.selection.codes import SelectionCode
from dpone.domain.selection.grammar import DIMENSIONS, Dimension

Direction = Literal["ancestor", "descendant"]


def distinct(values: Iterable[str]) -> tuple[str, ...]:
    """Sorted and without repeats. A lone string is one value, not its characters."""
    return (values,) if isinstance(values, str) else tuple(sorted(set(values)))


@attrs.frozen
class SelectionNode:
    """A workload, as selection sees it.

    `source` is the path of its pipeline; `sources` and `sinks` are connector types. `parts` maps a
    name to a digest, and decides what `state:modified` means; by default it covers the fields here.
    """

    id: str
    source: str | None = None
    domain: str | None = None
    owner: str | None = None
    tags: tuple[str, ...] = attrs.field(default=(), converter=distinct)
    sources: tuple[str, ...] = attrs.field(default=(), converter=distinct)
    sinks: tuple[str, ...] = attrs.field(default=(), converter=distinct)
    groups: tuple[str, ...] = attrs.field(default=(), converter=distinct)
    parts: Mapping[str, str] = attrs.field(hash=False, repr=False)
    semantic_fingerprint: str = attrs.field(init=False, repr=False)

    @parts.default
    def _parts(self) -> Mapping[str, str]:
        return {"metadata": fingerprint([self.values(dimension) for dimension in DIMENSIONS])}

    @semantic_fingerprint.default
    def _semantic_fingerprint(self) -> str:
        return fingerprint(dict(self.parts))

    def values(self, dimension: Dimension) -> tuple[str, ...]:
        match dimension:
            case "id" | "domain" | "owner":
                value: str | None = getattr(self, dimension)
                return (value,) if value else ()
            case _:
                values: tuple[str, ...] = getattr(self, dimension + "s")
                return values


@attrs.frozen
class Edge:
    """`downstream` runs after `upstream`. An inferred edge names the table that links them."""

    upstream: str
    downstream: str
    inferred_from: str | None = None
    at: Location | None = attrs.field(default=None, eq=False)


@attrs.frozen(slots=False, eq=False)
class SelectionGraph:
    """An acyclic graph in which everything is sorted by id. Make one with `build`."""

    nodes: Mapping[str, SelectionNode]
    edges: Mapping[tuple[str, str], Edge] = attrs.field(repr=False)
    upstream: Mapping[str, tuple[str, ...]] = attrs.field(repr=False)
    downstream: Mapping[str, tuple[str, ...]] = attrs.field(repr=False)

    @classmethod
    def build(
        cls, nodes: Iterable[SelectionNode], edges: Iterable[Edge | tuple[str, str]] = ()
    ) -> Self:
        """Raise `DponeError` for a repeated id, an edge to nowhere, or a cycle.

        A tuple is `(upstream, downstream)`. Of two edges between one pair, the first is kept.
        """
        problems = Problems()
        by_id: dict[str, SelectionNode] = {}
        for node in sorted(nodes, key=lambda node: node.id):
            if node.id in by_id:
                problems.append(
                    SelectionCode.DUPLICATE_WORKLOAD.problem(
                        f"Two workloads have the id `{node.id}`.", fix="Rename one of them."
                    )
                )
            by_id[node.id] = node
        by_ends: dict[tuple[str, str], Edge] = {}
        for given in edges:
            edge = given if isinstance(given, Edge) else Edge(*given)
            if edge.upstream in by_id and edge.downstream in by_id:
                by_ends.setdefault((edge.upstream, edge.downstream), edge)
            else:
                problems.append(_unknown_end(edge, by_id, len(problems) < wording.MAX_SEARCHES))
        problems.raise_any()

        by_ends = {ends: by_ends[ends] for ends in sorted(by_ends)}
        parents: dict[str, list[str]] = {name: [] for name in by_id}
        children: dict[str, list[str]] = {name: [] for name in by_id}
        for parent, child in by_ends:
            parents[child].append(parent)
            children[parent].append(child)
        try:
            upstream_first(parents)
        except CycleError as cycle:
            raise _cyclic(cycle.path, by_ends) from None
        return cls(
            by_id,
            by_ends,
            {name: tuple(ids) for name, ids in parents.items()},
            {name: tuple(ids) for name, ids in children.items()},
        )

    def node(self, workload: str) -> SelectionNode:
        """Raise `DponeError`, with the nearest id, if there is no such workload."""
        if workload not in self.nodes:
            raise no_such_workload(workload, self.nodes)
        return self.nodes[workload]

    def neighbours(self, direction: Direction) -> Mapping[str, tuple[str, ...]]:
        return self.downstream if direction == "descendant" else self.upstream

    def index(self, dimension: Dimension) -> Mapping[str, list[str]]:
        """The ids that have each value of `dimension`."""
        if dimension not in self._indexes:
            found: dict[str, list[str]] = {}
            for node in self.nodes.values():
                for value in node.values(dimension):
                    found.setdefault(value, []).append(node.id)
            self._indexes[dimension] = found
        return self._indexes[dimension]

    def graph_fingerprint(self, workload: str) -> str:
        """Covers a workload's direct upstreams."""
        if workload not in self._graph_fingerprints:
            upstream = self.upstream[workload]
            self._graph_fingerprints[workload] = graph_fingerprint(workload, upstream)
        return self._graph_fingerprints[workload]

    @cached_property
    def catalog_fingerprint(self) -> str:
        """Covers every workload and every edge."""
        return fingerprint(
            [
                (node.id, node.source, node.semantic_fingerprint, self.upstream[node.id])
                for node in self.nodes.values()
            ]
        )

    @cached_property
    def has_inferred_edges(self) -> bool:
        return any(edge.inferred_from for edge in self.edges.values())

    @cached_property
    def _indexes(self) -> dict[Dimension, dict[str, list[str]]]:
        return {}

    @cached_property
    def _graph_fingerprints(self) -> dict[str, str]:
        return {}


def graph_fingerprint(workload: str, upstream: Sequence[str]) -> str:
    return fingerprint({"node_id": workload, "direct_dependencies": upstream})


def no_such_workload(workload: str, known: Iterable[str], like: str = "") -> DponeError:
    match = wording.nearest(like or workload, known)
    return PipelineCode.NOT_FOUND.error(
        f"The project has no workload {wording.shown(workload)}.",
        fix=f"Did you mean `{match}`?" if match else "List the workloads with `dpone ls`.",
    )


def _unknown_end(edge: Edge, known: Mapping[str, SelectionNode], suggest: bool) -> Problem:
    missing = edge.downstream if edge.upstream in known else edge.upstream
    match = wording.nearest(missing, known) if suggest else None
    return SelectionCode.EDGE_UNKNOWN.problem(
        f"The edge {edge.upstream} -> {edge.downstream} names `{missing}`, which is no workload.",
        fix=f"Did you mean `{match}`?" if match else "Add that workload, or remove the dependency.",
        at=edge.at,
    )


def _cyclic(path: tuple[str, ...], edges: Mapping[tuple[str, str], Edge]) -> DponeError:
    ring = [edges[ends] for ends in pairwise(path)]
    inferred = [
        f"`{edge.downstream}` reads {edge.inferred_from} from `{edge.upstream}`"
        for edge in ring
        if edge.inferred_from
    ]
    return SelectionCode.GRAPH_CYCLE.error(
        f"Workloads depend on each other: {wording.chain(path)}."
        + (f" Inferred: {wording.listed(inferred)}." if inferred else ""),
        fix="Remove one of these dependencies."
        + (" `reads` under a query overrides what is inferred from it." if inferred else ""),
        at=ring[-1].at,
        cycle_nodes=path[:100],
    )
