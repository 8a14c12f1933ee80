"""The results of the `airflow` commands."""

from collections.abc import Mapping
from typing import Literal, TypedDict

import attrs

from dpone.domain.authoring.pipeline import SourceFileDocument
from dpone.domain.dags import layout
from dpone.domain.dags.edges import PairDocument, pair_documents
from dpone.domain.dags.plan import DagPlan
from dpone.domain.dags.release import Deployment
from dpone.domain.dags.specs import DagDocument
from dpone.domain.envelope import Envelope, envelope
from dpone.domain.errors import Problem
from dpone.domain.recipes.resolution import ResolutionDocument
from dpone.domain.selection.report import ReportDocument, SelectionReport


class ReleaseFacts(TypedDict):
    release_id: str
    selection_fingerprint: str
    partial: bool
    dag_ids: list[str]


class DeploymentFacts(TypedDict):
    deployment_id: str
    environment: str
    runnable: bool
    previous_deployment_id: str | None


class BuildDocument(Envelope):
    """What `airflow preview` or `airflow build` made. An empty selection makes nothing."""

    schema: Literal["dpone.airflow-build-report.v1"]
    selection: ReportDocument
    selected_workload_ids: list[str]
    disabled_workload_ids: list[str]
    release: ReleaseFacts | None
    deployment: DeploymentFacts | None
    pruned_boundary_edges: list[PairDocument]
    bridged_edges: list[PairDocument]
    airflow_index_path: str | None
    selection_state_path: str | None


class PromotionDocument(Envelope):
    """Which deployment is current now, and the workloads that came and went with it."""

    schema: Literal["dpone.airflow-promotion.v1"]
    status: Literal["promoted", "no_op"]
    environment: str
    deployment_id: str
    release_id: str
    previous_deployment_id: str | None
    added: list[str]
    removed: list[str]
    pruned: list[str]


class PipelineDagsDocument(Envelope):
    """How one pipeline runs in a release of the whole project. `dags` hold only its own tasks."""

    schema: Literal["dpone.airflow-explanation.v1"]
    workload_id: str
    airflow_enabled: bool
    dags: list[DagDocument]
    upstream: list[str]
    downstream: list[str]
    bridged_edges: list[PairDocument]
    source_files: list[SourceFileDocument]
    recipe_resolution: ResolutionDocument | None


@attrs.frozen
class BuildReport:
    """`previous` was current in the deployment's environment when the command began."""

    selection: SelectionReport
    plan: DagPlan = attrs.field(repr=False)
    warnings: tuple[Problem, ...]
    store: str
    deployment: Deployment | None = None
    previous: str | None = None

    @property
    def dags(self) -> Mapping[str, DagDocument]:
        return self.plan.dags

    @property
    def disabled(self) -> list[str]:
        return [w for w in self.selection.selected_ids if w not in self.plan.edges.upstream]

    def path(self, name: str) -> str | None:
        """A preview's files are named through `current`, where they stay put."""
        if self.deployment is None:
            return None
        runnable = self.deployment.index["runnable"]
        folder = self.deployment.folder if runnable else layout.pointer(layout.PREVIEW)
        return f"{self.store}/{folder}/{name}"

    def to_document(self) -> BuildDocument:
        release = deployment = None
        if self.deployment:
            index = self.deployment.index
            release = ReleaseFacts(
                release_id=index["release_id"],
                selection_fingerprint=self.selection.selection_fingerprint,
                partial=index["partial"],
                dag_ids=[spec["id"] for spec in index["dag_specs"]],
            )
            deployment = DeploymentFacts(
                deployment_id=index["deployment_id"],
                environment=index["environment"],
                runnable=index["runnable"],
                previous_deployment_id=self.previous,
            )
        return {
            "schema": "dpone.airflow-build-report.v1",
            **envelope((), self.warnings),
            "selection": self.selection.to_document(),
            "selected_workload_ids": list(self.selection.selected_ids),
            "disabled_workload_ids": self.disabled,
            "release": release,
            "deployment": deployment,
            "pruned_boundary_edges": pair_documents(self.plan.edges.pruned),
            "bridged_edges": pair_documents(self.plan.edges.bridged),
            "airflow_index_path": self.path(layout.INDEX),
            "selection_state_path": self.path(layout.STATE),
        }
