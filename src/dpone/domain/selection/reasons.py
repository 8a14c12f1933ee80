"""Why a workload matched."""

from collections.abc import Iterable, Iterator, Set
from itertools import pairwise
from typing import Literal, NotRequired, TypedDict

import attrs

from dpone.domain.selection.evaluation import Evaluation, Match
from dpone.domain.selection.grammar import ROLES, Role
from dpone.domain.selection.graph import Edge
from dpone.domain.selection.routes import Routes, Step

Kind = Literal["all_by_default", "direct", "state", "named", "ancestor", "descendant"]

# Whole paths on a chain of n workloads would make a report of n * n / 2 ids.
MAX_LISTED_PATH = 32


class EdgeDocument(TypedDict):
    upstream: str
    downstream: str
    inferred_from: str | None


class ReasonDocument(TypedDict):
    kind: Kind
    role: Role
    expression: str
    root: str
    distance: int
    path: list[str]
    path_truncated: NotRequired[Literal[True]]
    inferred_edges: NotRequired[list[EdgeDocument]]
    changed: NotRequired[list[str]]
    selector: NotRequired[str]
    because: NotRequired[list["ReasonDocument"]]


@attrs.frozen
class Reason:
    """`expression` matched `root`, and `workload` is `distance` edges from it.

    `via` is the workload before this one on the path. `changed` names the modified parts of the
    root. A `named` reason keeps in `because` the reasons beneath it, at any depth, and each of
    those names the `selector` that spells its expression.
    """

    kind: Kind
    expression: str
    root: str
    workload: str
    role: Role = "select"
    distance: int = 0
    via: str | None = None
    changed: tuple[str, ...] = ()
    selector: str | None = None
    because: tuple["Reason", ...] = ()
    routes: Routes | None = attrs.field(default=None, eq=False, repr=False)

    @property
    def path(self) -> tuple[str, ...]:
        """Every workload from the root to this one."""
        return self.routes.path(self.root, self.workload) if self.routes else (self.workload,)

    @property
    def truncated(self) -> bool:
        return self.distance >= MAX_LISTED_PATH

    @property
    def listed_path(self) -> tuple[str, ...]:
        """The path or, if it is long, only the root, `via` and the workload."""
        return (self.root, self.via or self.root, self.workload) if self.truncated else self.path

    @property
    def inferred_edges(self) -> tuple[Edge, ...]:
        """The edges of the listed path that nobody declared."""
        return self._inferred_along(self.listed_path)

    def _inferred_along(self, listed: tuple[str, ...]) -> tuple[Edge, ...]:
        if not (self.routes and self.routes.graph.has_inferred_edges):
            return ()
        hops = pairwise(listed[1:] if self.truncated else listed)
        return tuple(edge for hop in hops if (edge := self.routes.edge(*hop)).inferred_from)

    @property
    def identity(self) -> tuple[object, ...]:
        """What the selection fingerprint covers. Given the graph, it fixes the whole path."""
        beneath = [(reason.selector, reason.identity) for reason in self.because]
        return (self.role, self.kind, self.expression, self.root, self.via, beneath)

    def to_document(self) -> ReasonDocument:
        listed = self.listed_path
        # A report may hold a million of these, and a literal is made faster than by a call.
        document: ReasonDocument = {
            "kind": self.kind,
            "role": self.role,
            "expression": self.expression,
            "root": self.root,
            "distance": self.distance,
            "path": list(listed),
        }
        if self.truncated:
            document["path_truncated"] = True
        if inferred := self._inferred_along(listed):
            document["inferred_edges"] = [edge_document(edge) for edge in inferred]
        if self.changed:
            document["changed"] = list(self.changed)
        if self.selector:
            document["selector"] = self.selector
        if self.because:
            document["because"] = [reason.to_document() for reason in self.because]
        return document


def edge_document(edge: Edge) -> EdgeDocument:
    return EdgeDocument(
        upstream=edge.upstream, downstream=edge.downstream, inferred_from=edge.inferred_from
    )


@attrs.frozen
class Term:
    """One evaluated expression in its place: the maker of its reasons."""

    evaluation: Evaluation
    match: Match
    role: Role
    selector: str | None = None

    def at_root(self, workload: str, because: tuple[Reason, ...] = ()) -> Reason:
        expression = self.match.expression
        kind: Kind = (
            "named" if self.match.named else "state" if expression.method == "state" else "direct"
        )
        changed = self.evaluation.changed(expression, workload)
        return Reason(
            kind, expression.text, workload, workload, self.role, 0, None, changed, self.selector,
            because,
        )  # fmt: skip

    def reached(self, workload: str, step: Step, routes: Routes) -> Reason:
        expression = self.match.expression
        changed = self.evaluation.changed(expression, step.root)
        return Reason(
            routes.direction, expression.text, step.root, workload, self.role, step.distance,
            step.via, changed, self.selector, (), routes,
        )  # fmt: skip

    def along_edges(self, wanted: Set[str]) -> Iterator[Reason]:
        for walk in self.match.walks:
            for workload in walk.steps.keys() & wanted:
                yield self.reached(workload, walk.steps[workload], walk.routes)


def reasons_for(evaluation: Evaluation, wanted: Set[str]) -> dict[str, tuple[Reason, ...]]:
    """The reasons of each wanted workload: one per expression and direction."""
    found: list[Reason] = []
    if not evaluation.outcome.select:
        found += (Reason("all_by_default", "*", workload, workload) for workload in wanted)
    for role, match in evaluation.outcome:
        term, roots = Term(evaluation, match, role), match.roots & wanted
        beneath = _by_workload(_beneath(evaluation, match, roots)) if match.named else {}
        found += (term.at_root(root, beneath.get(root, ())) for root in roots)
        found += term.along_edges(wanted)
    return _by_workload(found)


def _beneath(evaluation: Evaluation, top: Match, roots: Set[str]) -> Iterator[Reason]:
    """The reasons inside a named selector, flattened: as a tree they could grow exponentially."""
    pending = {top.expression.value: (top.named, set(roots))}
    # Outer selectors come first, so each is visited once, knowing all that is asked of it.
    for name in reversed(list(evaluation.selectors.rules)):
        outcome, wanted = pending.pop(name, (None, set()))
        for role, match in outcome or ():
            if role == "exclude":
                continue
            term, direct = Term(evaluation, match, role, name), match.roots & wanted
            if match.named:
                pending.setdefault(match.expression.value, (match.named, set()))[1].update(direct)
            else:
                yield from map(term.at_root, direct)
            yield from term.along_edges(wanted)


def _by_workload(reasons: Iterable[Reason]) -> dict[str, tuple[Reason, ...]]:
    grouped: dict[str, list[Reason]] = {}
    for reason in reasons:
        grouped.setdefault(reason.workload, []).append(reason)
    return {
        workload: tuple(sorted(own, key=_order) if len(own) > 1 else own)
        for workload, own in grouped.items()
    }


def _order(reason: Reason) -> tuple[int, str, str, str]:
    return (ROLES.index(reason.role), reason.kind, reason.expression, reason.selector or "")
