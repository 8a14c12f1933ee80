"""The result of `check`."""

from typing import Literal, TypedDict

import attrs

from dpone.domain.authoring.pipeline import Pipeline, SourceFileDocument
from dpone.domain.authoring.sources import Mode
from dpone.domain.envelope import Envelope, envelope
from dpone.domain.errors import Problem
from dpone.domain.project.snapshot import Project
from dpone.domain.recipes.resolution import ResolutionDocument
from dpone.domain.selection.report import ReportDocument, SelectionReport

CheckMode = Literal["static", "connections", "live"]


class DetailsDocument(TypedDict, total=False):
    authoring_mode: Mode
    source_fingerprint: str
    semantic_fingerprint: str
    processes: list[str]
    source_files: list[SourceFileDocument]
    recipe_resolution: ResolutionDocument


class WorkloadCheckDocument(TypedDict):
    workload_id: str
    passed: bool
    details: DetailsDocument | None


class CheckDocument(Envelope, DetailsDocument):
    """What `check` found. The check of one pipeline has that pipeline's details at the top too."""

    schema: Literal["dpone.check-report.v1"]
    mode: CheckMode
    environment: str | None
    selection: ReportDocument | None
    selected_checks: list[WorkloadCheckDocument]
    contracts: list[str]


@attrs.frozen
class CheckReport:
    """`selection` is None if the project is too broken to select from, or the selection failed.

    `alone` says that one pipeline was asked for, and the others had no bearing on it.
    `contracts` are the files of those that were checked.
    """

    project: Project = attrs.field(repr=False)
    selection: SelectionReport | None
    errors: tuple[Problem, ...]
    warnings: tuple[Problem, ...]
    alone: bool = False
    mode: CheckMode = "static"
    environment: str | None = None
    contracts: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return not self.errors

    @property
    def checked(self) -> tuple[str, ...]:
        """The selected workloads, or all of them if broken ones hid the selection."""
        if self.selection:
            return self.selection.selected_ids
        blamed = {problem.workload for problem in self.errors if problem.workload}
        return tuple(self.project.graph.nodes if blamed and not self.alone else blamed)

    @property
    def broken(self) -> tuple[str, ...]:
        blamed, sound = {problem.workload for problem in self.errors}, self.project.pipelines
        return tuple(name for name in self.checked if name in blamed or name not in sound)

    def to_document(self) -> CheckDocument:
        pipelines, broken = self.project.pipelines, set(self.broken)
        checks = [
            WorkloadCheckDocument(
                workload_id=name,
                passed=name not in broken,
                details=self._details(pipelines[name]) if name in pipelines else None,
            )
            for name in self.checked
        ]
        single = self.selection and self.selection.request.target and checks
        details = (checks[0]["details"] if single else None) or DetailsDocument()
        return {
            "schema": "dpone.check-report.v1",
            **envelope(self.errors, self.warnings),
            "mode": self.mode,
            "environment": self.environment,
            "selection": self.selection.to_document() if self.selection else None,
            "selected_checks": checks,
            "contracts": list(self.contracts),
            **details,
        }

    def _details(self, pipeline: Pipeline) -> DetailsDocument:
        details = DetailsDocument(
            authoring_mode=pipeline.mode,
            source_fingerprint=pipeline.files[0].sha256,
            semantic_fingerprint=self.project.graph.nodes[pipeline.id].semantic_fingerprint,
            processes=[process.name for process in pipeline.processes],
            source_files=pipeline.file_documents(),
        )
        if pipeline.recipe:
            details["recipe_resolution"] = pipeline.recipe.to_document()
        return details
