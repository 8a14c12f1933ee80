"""Why one workload is in a selection, or is not."""

from collections.abc import Iterator, Mapping
from typing import Literal, TypedDict

import attrs

from dpone.domain import wording
from dpone.domain.envelope import Framed
from dpone.domain.errors import Problem
from dpone.domain.selection.evaluation import Evaluation, Match, Outcome, directions
from dpone.domain.selection.grammar import Role
from dpone.domain.selection.graph import Direction, SelectionNode
from dpone.domain.selection.phrases import SIDES
from dpone.domain.selection.reasons import Reason, ReasonDocument, Term
from dpone.domain.selection.routes import Walk, converge
from dpone.domain.selection.unmatched import unmatched_in

Verdict = Literal["selected", "not_matched", "not_in_intersection", "excluded"]


class FindingDocument(TypedDict):
    role: Role
    expression: str
    within: list[str]
    matched: bool
    reasons: list[ReasonDocument]
    note: str | None


class ExplanationDocument(Framed):
    """Why one workload is in a selection, or is not."""

    schema: Literal["dpone.selection-explanation.v1"]
    id: str
    source: str | None
    selected: bool
    verdict: Verdict
    baseline: str | None
    upstream: list[str]
    downstream: list[str]
    findings: list[FindingDocument]


@attrs.frozen
class Finding:
    """What one expression made of the workload: a reason per root, or a note on why none.

    `within` lists the named selectors that lead to the expression, outermost first.
    """

    role: Role
    expression: str
    within: tuple[str, ...]
    reasons: tuple[Reason, ...]
    note: str | None


@attrs.frozen
class Explanation:
    node: SelectionNode
    verdict: Verdict
    findings: tuple[Finding, ...]
    upstream: tuple[str, ...]
    downstream: tuple[str, ...]
    baseline: str | None
    warnings: tuple[Problem, ...]

    @property
    def selected(self) -> bool:
        return self.verdict == "selected"

    def to_document(self) -> ExplanationDocument:
        return ExplanationDocument(
            schema="dpone.selection-explanation.v1",
            id=self.node.id,
            source=self.node.source,
            selected=self.selected,
            verdict=self.verdict,
            baseline=self.baseline,
            upstream=list(self.upstream),
            downstream=list(self.downstream),
            findings=[
                FindingDocument(
                    role=finding.role,
                    expression=finding.expression,
                    within=list(finding.within),
                    matched=bool(finding.reasons),
                    reasons=[reason.to_document() for reason in finding.reasons],
                    note=finding.note,
                )
                for finding in self.findings
            ],
        )


def explain(evaluation: Evaluation, workload: str) -> Explanation:
    graph = evaluation.graph
    node = graph.node(workload)
    inquiry = _Inquiry(evaluation, node, {way: converge(graph, workload, way) for way in SIDES})
    return Explanation(
        node,
        _verdict(evaluation.outcome, workload),
        tuple(inquiry.findings(evaluation.outcome, ())),
        graph.upstream[workload],
        graph.downstream[workload],
        evaluation.baseline.name if evaluation.baseline else None,
        tuple(term.typo for term in unmatched_in(evaluation) if term.typo),
    )


def _verdict(outcome: Outcome, workload: str) -> Verdict:
    if workload in outcome.final:
        return "selected"
    if workload in outcome.narrowed:
        return "excluded"
    return "not_in_intersection" if workload in outcome.united else "not_matched"


@attrs.frozen
class _Inquiry:
    evaluation: Evaluation
    node: SelectionNode
    walks: Mapping[Direction, Walk]
    opened: set[Outcome] = attrs.field(factory=set)

    def findings(self, outcome: Outcome, within: tuple[str, ...]) -> Iterator[Finding]:
        workload = self.node.id
        if not outcome.select and workload in outcome.united:
            reason = Reason("all_by_default", "*", workload, workload)
            yield Finding("select", "*", within, (reason,), None)
        for role, match in outcome:
            term = Term(self.evaluation, match, role, within[-1] if within else None)
            reasons = self._reasons(term) if workload in match.ids else ()
            note = None if reasons else self._own(match) + self._near_miss(match, role)
            yield Finding(role, match.expression.text, within, reasons, note)
            if match.named and match.named not in self.opened:
                self.opened.add(match.named)
                yield from self.findings(match.named, (*within, match.expression.value))

    def _reasons(self, term: Term) -> tuple[Reason, ...]:
        match, workload = term.match, self.node.id
        reasons = [term.at_root(workload)] if workload in match.roots else []
        for walk in (self.walks[way] for way in directions(match.expression)):
            steps = (walk.steps[root] for root in match.roots & walk.steps.keys())
            reasons += (
                term.reached(workload, step, walk.routes)
                for step in steps
                if match.depth is None or step.distance <= match.depth
            )
        return tuple(sorted(reasons, key=lambda reason: (reason.distance, reason.root)))

    def _own(self, match: Match) -> str:
        """What the workload has, in place of what the expression asks for."""
        method, workload, changes = match.expression.method, self.node.id, self.evaluation.changes
        if method == "selector":
            return "it is not in that selector"
        if method == "state":
            assert changes is not None
            state = "modified" if workload in changes.modified else "unmodified"
            return f"it is {'new' if workload in changes.new else state}"
        values = self.node.values(method)
        if len(values) > 1:
            return f"its {method}s are {wording.listed(values)}"
        return f"its {method} is {values[0]}" if values else f"it has no {method}"

    def _near_miss(self, match: Match, role: Role) -> str:
        """How close the edges come to bringing the workload in."""
        asked = directions(match.expression)
        # Nobody wants advice on how to get excluded, and a named selector's terms give their own.
        advised = () if role == "exclude" or match.named else SIDES
        for way in dict.fromkeys((*asked, *advised)):
            steps, side = self.walks[way].steps, SIDES[way]
            if roots := match.roots & steps.keys():
                distance, root = min((steps[root].distance, root) for root in roots)
                if way in asked:
                    return f", and it is {distance} edges {side} of {root}: past the depth"
                end = "after" if way == "descendant" else "before"
                return f"; it is {side} of {root}, so a `+` {end} the expression would reach it"
        sides = " or ".join(SIDES[way] for way in asked)
        return f", and it is not {sides} of a match" if asked else ""
