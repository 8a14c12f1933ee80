"""From a project and the workloads that ship, to the DAGs that run them."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import cast

import attrs

from dpone.domain.authoring.pipeline import Pipeline
from dpone.domain.codes import ProjectCode
from dpone.domain.connectors import Connectors
from dpone.domain.dags.assets import table_asset, task_asset
from dpone.domain.dags.crossings import Crossings
from dpone.domain.dags.edges import Edges
from dpone.domain.dags.monitors import monitors
from dpone.domain.dags.specs import DagDocument, OperatorDocument, TaskDocument, WaitDocument
from dpone.domain.errors import Location, Problems
from dpone.domain.project.dags import AssetSchedule, Dag, DagSettings
from dpone.domain.project.inference import inferred_edges
from dpone.domain.project.snapshot import Project
from dpone.domain.selection.graph import Edge, SelectionGraph

# Two dots, so that no `workload.process` can be the same.
_WAIT = "wait.for."
_LONGEST_TASK_ID = 250 - len(_WAIT)


@attrs.frozen
class DagPlan:
    dags: Mapping[str, DagDocument]
    edges: Edges


def plan_dags(project: Project, shipped: Set[str], connectors: Connectors) -> DagPlan:
    dags = _dags(project, shipped)
    edges = Edges.among(shipped, _wired(project, connectors))
    crossings = Crossings.of(dags, edges)
    followed = {w for ids in (*crossings.triggers.values(), *crossings.waits.values()) for w in ids}
    writer = _Writer(project.pipelines, connectors, edges, crossings, followed)
    specs = {dag_id: writer.dag(dag) for dag_id, dag in dags.items()}
    for monitor in (
        list(monitors(specs, project.pipelines)) if project.config.airflow.monitors else ()
    ):
        if specs.setdefault(monitor["dag_id"], monitor) is not monitor:
            raise ProjectCode.DAG_INVALID.error(
                f"`{monitor['dag_id']}` is the id of a contract's monitor.",
                fix="Rename this DAG.",
                at=dags[monitor["dag_id"]].at,
            )
    return DagPlan(specs, edges)


def _dags(project: Project, shipped: Set[str]) -> dict[str, Dag]:
    """The declared DAGs that have a member left, and one for each workload that is in none."""
    dags = {
        dag.id: attrs.evolve(dag, workloads=members)
        for dag in project.dags.values()
        if (members := tuple(workload for workload in dag.workloads if workload in shipped))
    }
    placed = {workload for dag in dags.values() for workload in dag.workloads}
    problems, unscheduled = Problems(), DagSettings()
    for workload in sorted(shipped):
        pipeline = project.pipelines[workload]
        problems += (
            ProjectCode.DAG_INVALID.problem(
                f"The task's id would have more than {_LONGEST_TASK_ID} characters.",
                fix="Shorten the name of the process, or the id of the pipeline.",
                at=place,
            )
            for name, place in pipeline.places.items()
            if len(pipeline.label(name)) > _LONGEST_TASK_ID
        )
        if workload in placed:
            continue
        if workload in project.dags:
            problems.append(
                ProjectCode.DAG_INVALID.problem(
                    f"The workload `{workload}` is in no DAG, and this DAG has taken its id.",
                    fix="Add the workload to a DAG, or rename this one.",
                    at=project.dags[workload].at,
                )
            )
        dags[workload] = Dag(workload, (workload,), unscheduled, Location(pipeline.path))
    problems.raise_any()
    return dict(sorted(dags.items()))


def _wired(project: Project, connectors: Connectors) -> SelectionGraph:
    """The project's graph, with the edges that `wiring.mode: assets` adds within a DAG."""
    added: list[Edge] = []
    for dag in project.dags.values():
        if dag.settings.wiring.mode == "assets":
            members = [project.pipelines[w] for w in dag.workloads if w in project.pipelines]
            Problems(q.doubt for p in members for q in p.queries.values() if q.doubt).raise_any()
            added += inferred_edges(members, connectors)
    graph = project.graph
    if not added:
        return graph
    return SelectionGraph.build(graph.nodes.values(), [*graph.edges.values(), *added])


@attrs.frozen
class _Writer:
    """`followed` are the workloads that another DAG depends on."""

    pipelines: Mapping[str, Pipeline]
    connectors: Connectors
    edges: Edges
    crossings: Crossings
    followed: Set[str]

    def dag(self, dag: Dag) -> DagDocument:
        settings, schedule = dag.settings, dag.settings.schedule
        triggers = self._ends(self.crossings.triggers.get(dag.id, ()))
        waited = self.crossings.waits.get(dag.id, ())
        # What a workload's upstream is called here. One that triggers the DAG has no task in it.
        prefixes = dict.fromkeys(dag.workloads, "") | dict.fromkeys(waited, _WAIT)
        return DagDocument(
            schema="dpone.dag-spec.v1",
            dag_id=dag.id,
            description=settings.description,
            schedule=schedule if isinstance(schedule, str) else None,
            assets=sorted(
                set(schedule.assets)
                if isinstance(schedule, AssetSchedule)
                else map(task_asset, triggers)
            ),
            timezone=settings.timezone,
            start_date=settings.start_date,
            catchup=settings.catchup,
            max_active_runs=settings.max_active_runs or 1,
            max_active_tasks=settings.wiring.max_parallel_workloads,
            tags=sorted({"dpone", *settings.tags}),
            operator=_operator(settings),
            tasks=[task for w in dag.workloads for task in self._tasks(w, prefixes)],
            waits=[wait for workload in sorted(waited) for wait in self._waits(dag, workload)],
        )

    def _ends(self, workloads: Sequence[str]) -> Iterator[str]:
        """The tasks that nothing in their own workload follows."""
        for pipeline in (self.pipelines[workload] for workload in workloads):
            inner = {name for process in pipeline.processes for name in process.after}
            yield from (pipeline.label(p.name) for p in pipeline.processes if p.name not in inner)

    def _tasks(self, workload: str, prefixes: Mapping[str, str]) -> Iterator[TaskDocument]:
        pipeline = self.pipelines[workload]
        before = [
            prefixes[parent] + end
            for parent in self.edges.upstream[workload]
            if parent in prefixes
            for end in self._ends([parent])
        ]
        announced = set(self._ends([workload])) if workload in self.followed else ()
        for process in pipeline.processes:
            own, sink = pipeline.label(process.name), process.sink
            table = table_asset(sink.connection_ref, sink.table, self.connectors[sink.type])
            yield TaskDocument(
                task_id=own,
                action="load",
                workload=workload,
                process=process.name,
                after=sorted([pipeline.label(name) for name in process.after] or before),
                outlets=[table, task_asset(own)] if own in announced else [table],
            )

    def _waits(self, dag: Dag, workload: str) -> Iterator[WaitDocument]:
        crossings, wiring = self.crossings, dag.settings.wiring
        clocks = crossings.clocks(crossings.homes[workload])
        schedules = [crossings.dags[home].settings.schedule for home in crossings.homes[workload]]
        behind = set() if clocks else crossings.behind(workload)
        origins = behind - crossings.triggers.keys() - {dag.id}
        roots = crossings.clocks(origins)
        # With an origin that runs only by hand, no run of the upstream is ever due.
        timed = len(roots) == len(origins)
        for end in self._ends([workload]):
            yield WaitDocument(
                task_id=_WAIT + end,
                upstream=end,
                asset=task_asset(end),
                dag_ids=list(crossings.homes[workload]),
                continuous="@continuous" in schedules,
                clocks=clocks,
                roots=roots if timed else [],
                follows_own_run=timed and dag.id in behind,
                timeout_seconds=wiring.wait_timeout_seconds,
                poll_seconds=wiring.wait_poll_seconds,
            )


def _operator(settings: DagSettings) -> OperatorDocument:
    """`operator_overrides` on top of `default_args`, with every span in seconds."""
    merged: dict[str, object] = {}
    for layer in (settings.default_args, settings.operator_overrides):
        for name, value in attrs.asdict(layer, recurse=False).items():
            if value is not None and name.endswith("_minutes"):
                merged[name.replace("_minutes", "_seconds")] = value * 60
            elif value is not None:
                merged[name] = value
    return cast(OperatorDocument, dict(sorted(merged.items())))
