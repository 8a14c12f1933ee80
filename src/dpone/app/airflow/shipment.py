"""From a selection to a release in memory. A preview and a build both begin here."""

from collections.abc import Sequence

import attrs

from dpone.app.airflow.unpacking import read_back
from dpone.app.check import check_open_project
from dpone.app.inputs import Inputs
from dpone.app.ports import ProjectPorts
from dpone.app.project import OpenProject, load
from dpone.app.selection import ProjectQuery
from dpone.app.versions.filed import filed_paths, lint_filed
from dpone.domain import wording
from dpone.domain.authoring.pipeline import Pipeline
from dpone.domain.authoring.process import Process
from dpone.domain.dags.checks import ShippedContractDocument
from dpone.domain.dags.codes import AirflowCode
from dpone.domain.dags.edges import pair_documents
from dpone.domain.dags.packs import PackDocument, pack_of, shipped_contract
from dpone.domain.dags.plan import DagPlan, plan_dags
from dpone.domain.dags.release import OriginDocument, ProvenanceDocument, Release
from dpone.domain.errors import DponeError, Problem, Problems, errors_in
from dpone.domain.selection.report import SelectionReport
from dpone_ports.compiler import Compiler


@attrs.frozen
class Shipment:
    selection: SelectionReport
    pipelines: Sequence[Pipeline]
    plan: DagPlan
    release: Release
    warnings: tuple[Problem, ...]


def checked(
    query: ProjectQuery, ports: ProjectPorts
) -> tuple[OpenProject, SelectionReport, tuple[Problem, ...]]:
    """Select as `check` does. The caller verifies the inputs, as late as it can."""
    inputs = Inputs(ports.files)
    current = OpenProject(load(inputs, ports, query.selectors), inputs, ports)
    report = check_open_project(current, query)
    Problems(report.errors).raise_any()
    assert report.selection
    return current, report.selection, report.warnings


def disabled_target(current: OpenProject, selection: SelectionReport) -> Pipeline | None:
    """The pipeline that was asked for by name, if it takes no part in Airflow."""
    pipeline = current.project.pipelines.get(selection.request.target or "")
    return pipeline if pipeline and not pipeline.metadata.value.airflow else None


def disabled(pipeline: Pipeline, note: str = "", remedy: str = "") -> DponeError:
    return AirflowCode.DISABLED.error(
        f"`{pipeline.id}` takes no part in Airflow.{note}",
        fix=f"To ship it, write `airflow: true`.{remedy}",
        at=pipeline.metadata.at("airflow"),
    )


def ship(current: OpenProject, selection: SelectionReport, found: Sequence[Problem]) -> Shipment:
    """`found` are the warnings of the check."""
    project, ports = current.project, current.ports
    off = {w for w, pipeline in project.pipelines.items() if not pipeline.metadata.value.airflow}
    pipelines = [project.pipelines[w] for w in selection.selected_ids if w not in off]
    plan = plan_dags(project, {pipeline.id for pipeline in pipelines}, ports.connectors)
    provenance = ProvenanceDocument(
        selection_fingerprint=selection.selection_fingerprint,
        catalog_fingerprint=selection.catalog_fingerprint,
        state_fingerprint=selection.state_fingerprint,
        workloads=[
            OriginDocument(
                id=pipeline.id,
                semantic_fingerprint=project.graph.nodes[pipeline.id].semantic_fingerprint,
                source_files=pipeline.file_documents(),
            )
            for pipeline in pipelines
        ],
        pruned_boundary_edges=pair_documents(plan.edges.pruned),
        bridged_edges=pair_documents(plan.edges.bridged),
    )
    contracts, notices = _contracts(current)
    release = Release.of(
        list(plan.dags.values()),
        [_verified_pack(pipeline, ports.compiler) for pipeline in pipelines],
        contracts,
        provenance,
        partial=len(pipelines) + len(off) < len(project.graph.nodes),
    )
    warnings = [*found, *notices]
    if left_out := [workload for workload in selection.selected_ids if workload in off]:
        warnings.append(
            AirflowCode.LEFT_OUT.warning(
                f"Left out, because of `airflow: false`: {wording.listed(left_out)}.",
                fix="Write `airflow: true` in those that should ship.",
                at=project.pipelines[left_out[0]].metadata.at("airflow"),
            )
        )
    return Shipment(selection, pipelines, plan, release, tuple(dict.fromkeys(warnings)))


def _contracts(current: OpenProject) -> tuple[list[ShippedContractDocument], list[Problem]]:
    """Every contract of the project, linted: a hand-written DAG may name any. Then the warnings."""
    linted = lint_filed(filed_paths(current.inputs), current.inputs, current.ports.compiler)
    errors_in(linted.problems).raise_any()
    return list(map(shipped_contract, linted.contracts)), list(linted.problems)


def _verified_pack(pipeline: Pipeline, compiler: Compiler) -> PackDocument:
    """A plugin's options may hold what a pack cannot. A worker is too late to find that out."""
    pack = pack_of(pipeline)
    for process, written in zip(pipeline.processes, pack["processes"], strict=True):
        if read_back(written, Process, pipeline.path, compiler) != process:
            raise AirflowCode.PACK_FAILED.error(
                f"`{process.name}` would not be the same on a worker.",
                fix="Report this to the makers of its connectors.",
                at=pipeline.places[process.name],
            )
    return pack
