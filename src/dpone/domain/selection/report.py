"""The answer to a request: who is in, who was taken out, and why."""

from typing import Literal, TypedDict

import attrs

from dpone.domain import wording
from dpone.domain.envelope import Framed
from dpone.domain.errors import Problem
from dpone.domain.selection.graph import SelectionGraph, SelectionNode
from dpone.domain.selection.phrases import main_reason, phrase
from dpone.domain.selection.reasons import Reason, ReasonDocument
from dpone.domain.selection.request import SelectionRequest


class NodeDocument(TypedDict):
    id: str
    source: str | None
    domain: str | None
    owner: str | None
    tags: list[str]
    sources: list[str]
    sinks: list[str]
    groups: list[str]


class EntryDocument(NodeDocument):
    semantic_fingerprint: str
    graph_fingerprint: str
    reasons: list[ReasonDocument]


class ExpressionsDocument(TypedDict):
    select: list[str]
    intersect: list[str]
    exclude: list[str]
    depth: int | None


class ReportDocument(Framed):
    """Which workloads a selection holds, and why."""

    schema: Literal["dpone.selection-report.v1"]
    selection_fingerprint: str
    catalog_fingerprint: str
    state_fingerprint: str | None
    baseline: str | None
    expressions: ExpressionsDocument
    workloads: int
    selected: list[EntryDocument]
    excluded: list[EntryDocument]
    unmatched: list[str]
    removed: list[str]
    new_not_selected: list[str]


@attrs.frozen
class SelectionEntry:
    node: SelectionNode
    reasons: tuple[Reason, ...]

    @property
    def id(self) -> str:
        return self.node.id

    @property
    def summary(self) -> str:
        """The main reason for selecting it, in words."""
        return phrase(main_reason(self.reasons))


@attrs.frozen(kw_only=True)
class SelectionReport:
    """Everything is sorted by id.

    `excluded` holds workloads that were selected and then excluded, with both sets of reasons.
    `unmatched` lists expressions that matched nothing; `warnings` has the place and the nearest
    value of each that looks mistyped. `baseline` and the fields after it are set only if a
    `state:` expression was used.
    """

    graph: SelectionGraph = attrs.field(eq=False, repr=False)
    request: SelectionRequest
    selection_fingerprint: str
    selected: tuple[SelectionEntry, ...]
    excluded: tuple[SelectionEntry, ...]
    unmatched: tuple[str, ...]
    warnings: tuple[Problem, ...]
    baseline: str | None
    state_fingerprint: str | None
    removed: tuple[str, ...]
    new_not_selected: tuple[str, ...]

    @property
    def selected_ids(self) -> tuple[str, ...]:
        return tuple(entry.id for entry in self.selected)

    @property
    def excluded_ids(self) -> tuple[str, ...]:
        return tuple(entry.id for entry in self.excluded)

    @property
    def count(self) -> str:
        """Such as `3 of 12 workloads`."""
        return f"{len(self.selected):,} of {wording.counted(len(self.graph.nodes), 'workload')}"

    @property
    def catalog_fingerprint(self) -> str:
        return self.graph.catalog_fingerprint

    def to_document(self) -> ReportDocument:
        """The report as `dpone.selection-report.v1`, ready for `json.dumps`."""
        return ReportDocument(
            schema="dpone.selection-report.v1",
            selection_fingerprint=self.selection_fingerprint,
            catalog_fingerprint=self.catalog_fingerprint,
            state_fingerprint=self.state_fingerprint,
            baseline=self.baseline,
            expressions=expressions_document(self.request),
            workloads=len(self.graph.nodes),
            selected=[self._entry(entry) for entry in self.selected],
            excluded=[self._entry(entry) for entry in self.excluded],
            unmatched=list(self.unmatched),
            removed=list(self.removed),
            new_not_selected=list(self.new_not_selected),
        )

    def _entry(self, entry: SelectionEntry) -> EntryDocument:
        node = entry.node
        return {
            **node_document(node),
            "semantic_fingerprint": node.semantic_fingerprint,
            "graph_fingerprint": self.graph.graph_fingerprint(node.id),
            "reasons": [reason.to_document() for reason in entry.reasons],
        }


def node_document(node: SelectionNode) -> NodeDocument:
    return NodeDocument(
        id=node.id,
        source=node.source,
        domain=node.domain,
        owner=node.owner,
        tags=list(node.tags),
        sources=list(node.sources),
        sinks=list(node.sinks),
        groups=list(node.groups),
    )


def expressions_document(request: SelectionRequest) -> ExpressionsDocument:
    rule = request.rule
    return ExpressionsDocument(
        select=[expression.text for expression in rule.select],
        intersect=[expression.text for expression in rule.intersect],
        exclude=[expression.text for expression in rule.exclude],
        depth=request.depth,
    )
