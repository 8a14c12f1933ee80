"""Selecting from a project on disk."""

from typing import Self

import attrs

from dpone.app.ports import ProjectPorts
from dpone.app.project import OpenProject, opened
from dpone.domain.project.snapshot import WHOLE
from dpone.domain.selection.dimensions import DimensionsDocument, dimensions_of
from dpone.domain.selection.engine import SelectionEngine
from dpone.domain.selection.evaluation import needs_baseline
from dpone.domain.selection.explanation import Explanation
from dpone.domain.selection.report import SelectionReport
from dpone.domain.selection.request import SelectionRequest
from dpone.domain.state.baseline import CACHED_BASELINE, Baseline, baseline_required


@attrs.frozen
class ProjectQuery:
    """A request, with the project-relative files that it reads. The request's `target` may be any
    spelling of a pipeline."""

    request: SelectionRequest
    state: str | None = None
    selectors: str | None = None

    @property
    def is_whole(self) -> bool:
        """Whether it asks for the project, and for no part of it."""
        return self.request.target in (None, WHOLE) and not self.request.has_expressions

    def allowing_empty(self) -> Self:
        return attrs.evolve(self, request=attrs.evolve(self.request, allow_empty=True))


def select_workloads(query: ProjectQuery, *, ports: ProjectPorts) -> SelectionReport:
    with opened(ports, query.selectors) as current:
        return select_from(current, query)


def explain_workload(workload: str, query: ProjectQuery, *, ports: ProjectPorts) -> Explanation:
    with opened(ports, query.selectors) as current:
        project = current.project
        project.require_sound()
        found = project.find(workload) or workload
        return engine_for(current, query).explain(project.graph, query.request, found)


def list_dimensions(query: ProjectQuery, *, ports: ProjectPorts) -> DimensionsDocument:
    with opened(ports, query.selectors) as current:
        current.project.require_sound()
        return dimensions_of(current.project.graph, current.project.selectors)


def select_from(current: OpenProject, query: ProjectQuery) -> SelectionReport:
    """Select within an open project. Every command that takes a selection goes through here."""
    project = current.project
    request = attrs.evolve(query.request, target=project.find(query.request.target or WHOLE))
    # A broken pipeline has unknown tags and edges, so only a bare target can do without it.
    warnings = project.require_sound(None if request.has_expressions else request.target)
    report = engine_for(current, query).select(project.graph, request)
    return attrs.evolve(report, warnings=(*report.warnings, *warnings))


def engine_for(current: OpenProject, query: ProjectQuery) -> SelectionEngine:
    selectors = current.project.selectors
    if not needs_baseline(query.request, selectors):
        return SelectionEngine(selectors)
    store = current.ports.baselines(query.state or CACHED_BASELINE)
    data = current.inputs.baseline(store)
    if data is None:
        raise baseline_required(query.state)
    return SelectionEngine(selectors, Baseline.from_bytes(data, store.name))
