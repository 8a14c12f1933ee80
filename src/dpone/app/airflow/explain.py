"""`airflow explain`: what one pipeline becomes. Nothing is written."""

from dpone.app.ports import ProjectPorts
from dpone.app.project import opened
from dpone.domain.codes import ProjectCode
from dpone.domain.dags.edges import pair_documents
from dpone.domain.dags.plan import plan_dags
from dpone.domain.dags.reports import PipelineDagsDocument
from dpone.domain.dags.specs import DagDocument
from dpone.domain.envelope import envelope
from dpone.domain.errors import Problem


def explain(target: str, *, ports: ProjectPorts) -> tuple[PipelineDagsDocument, list[Problem]]:
    """The explanation, and the warnings that it holds."""
    with opened(ports) as current:
        project = current.project
        workload = project.find(target)
        if workload is None:
            raise ProjectCode.USAGE.error(
                "`airflow explain` takes one pipeline.",
                fix="Name one, or see every DAG with `dpone airflow preview .`.",
            )
        warnings = project.require_sound(workload)
    pipeline = project.pipelines[workload]
    warnings += pipeline.warnings()
    shipped = {w for w, each in project.pipelines.items() if each.metadata.value.airflow}
    plan = plan_dags(project, shipped, ports.connectors)
    upstream = plan.edges.upstream
    return {
        "schema": "dpone.airflow-explanation.v1",
        **envelope((), warnings),
        "workload_id": workload,
        "airflow_enabled": workload in shipped,
        "dags": [own for dag in plan.dags.values() if (own := _narrowed(dag, workload))["tasks"]],
        "upstream": list(upstream.get(workload, ())),
        "downstream": sorted(child for child, parents in upstream.items() if workload in parents),
        "bridged_edges": pair_documents(pair for pair in plan.edges.bridged if workload in pair),
        "source_files": pipeline.file_documents(),
        "recipe_resolution": pipeline.recipe.to_document() if pipeline.recipe else None,
    }, warnings


def _narrowed(dag: DagDocument, workload: str) -> DagDocument:
    tasks = [task for task in dag["tasks"] if task["workload"] == workload]
    before = {name for task in tasks for name in task["after"]}
    return {**dag, "tasks": tasks, "waits": [w for w in dag["waits"] if w["task_id"] in before]}
