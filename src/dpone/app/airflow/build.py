"""`airflow build`: a deployment that workers can run. It becomes current only when promoted."""

from collections.abc import Sequence

import attrs

from dpone.app.airflow import keeping
from dpone.app.airflow.shipment import checked, disabled, disabled_target, ship
from dpone.app.environments import read_environment, read_runtime
from dpone.app.loads.connections import Connections
from dpone.app.loads.executor import Executors
from dpone.app.loads.runs import blamed_on
from dpone.app.ports import ProjectPorts
from dpone.app.project import OpenProject
from dpone.app.selection import ProjectQuery
from dpone.domain.authoring.pipeline import Pipeline
from dpone.domain.codes import ProjectCode
from dpone.domain.dags import layout
from dpone.domain.dags.graph import graph_document
from dpone.domain.dags.packs import as_written
from dpone.domain.dags.release import Deployment, Runtime
from dpone.domain.dags.reports import BuildReport
from dpone.domain.errors import Problems
from dpone.domain.loads.environment import Environment
from dpone.domain.results.settings import StoreSettings
from dpone.domain.selection.codes import SelectionCode
from dpone.domain.state.baseline import Baseline
from dpone_ports.release_store import ReleaseStore


@attrs.frozen
class BuildRequest:
    """`data_root` is as workers will see it: absolute, or counted from the store."""

    query: ProjectQuery
    environment: str
    data_root: str


def build(
    request: BuildRequest, *, ports: ProjectPorts, store: ReleaseStore, executors: Executors
) -> BuildReport:
    """Nothing is connected to, and no credential is read."""
    query = request.query
    # A team whose DAGs are all written by hand has contracts to ship, and no workload.
    current, selection, found = checked(query.allowing_empty() if query.is_whole else query, ports)
    if pipeline := disabled_target(current, selection):
        raise disabled(pipeline)
    environment = read_environment(current, request.environment)
    if environment.name == layout.PREVIEW:
        raise ProjectCode.ENVIRONMENT_INVALID.error(
            f"The name `{layout.PREVIEW}` is kept for previews.", fix="Rename the environment."
        )
    environment, left_out = environment.usable()
    shipment = ship(current, selection, [*found, *left_out])
    _require_systems(shipment.pipelines, executors(environment).connections)
    records = current.project.config.records
    _require_results_store(records.results, environment)
    pool = _pool(current, environment.name)
    if not selection.selected and not (query.is_whole and shipment.release.manifest["contracts"]):
        if not query.request.allow_empty:
            raise SelectionCode.EMPTY.error(
                "There is nothing to ship: the project has no workload and no contract.",
                fix="Add one: `dpone init pipeline NAME`.",
            )
        current.inputs.verify()
        return BuildReport(selection, shipment.plan, shipment.warnings, store.name)

    nodes = Baseline.of(selection.graph).nodes
    state = Baseline({workload: nodes[workload] for workload in selection.selected_ids})
    graph = graph_document(current.project.graph, current.project.selectors)
    runtime = Runtime(
        environment.name,
        as_written(environment),
        as_written(records),
        request.data_root,
        graph,
        pool,
    )
    deployment = Deployment.of(shipment.release, state.to_bytes(), runtime)
    with store.held():
        current.inputs.verify()
        keeping.put(store, shipment.release, deployment)
        before = store.target(layout.pointer(environment.name))
    previous = layout.identity_of(before) if before else None
    return BuildReport(
        selection, shipment.plan, shipment.warnings, store.name, deployment, previous
    )


def _require_systems(pipelines: Sequence[Pipeline], connections: Connections) -> None:
    """Workers are taken to have the plugins that are installed here."""
    problems = Problems()
    for pipeline in pipelines:
        for process in pipeline.processes:
            for side in (process.source, process.sink):
                with problems.gathered(), blamed_on(pipeline, process):
                    connections.require_registered(side)
    Problems(dict.fromkeys(problems)).raise_any()


def _require_results_store(settings: StoreSettings, environment: Environment) -> None:
    """At run time a missing store is only a warning, so it is refused here."""
    if settings.connection_ref and settings.applies_in(environment.name):
        environment.named(settings.connection_ref)


def _pool(current: OpenProject, environment: str) -> str | None:
    runtime = read_runtime(current, environment)
    if runtime is None:
        return None
    Problems(
        ProjectCode.ENVIRONMENT_INVALID.problem(
            f"`runtime.{key}` is not supported: a task runs on the worker, and starts no pod.",
            fix="Remove it, and choose workers with a DAG's `default_args.queue`.",
            at=runtime.at(key),
        )
        for key, value in attrs.asdict(runtime.value).items()
        if value and key != "pool"
    ).raise_any()
    return runtime.value.pool
