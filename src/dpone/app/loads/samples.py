"""Safe samples: a few real rows through the load path, into a temporary target."""

import json

import attrs

from dpone.app.environments import read_environment
from dpone.app.loads.executor import Executors
from dpone.app.loads.runs import job_of, placed
from dpone.app.ports import ProjectPorts
from dpone.app.project import opened
from dpone.app.selection import ProjectQuery, select_from
from dpone.domain.errors import Problems
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.sample_report import SampleReport, SampleResult
from dpone.domain.loads.samples import MAX_SAMPLED, sampled_process
from dpone.domain.quality.moment import Interval
from dpone_ports.samples import SampleStore

_MOST_ROWS = 10**9


@attrs.frozen
class SampleRequest:
    query: ProjectQuery
    rows: int
    process: str | None = None
    environment: str | None = None
    interval: Interval = Interval()


def sample_workloads(
    request: SampleRequest, *, ports: ProjectPorts, executors: Executors, store: SampleStore
) -> SampleReport:
    """Sample in id order, and stop at the first failure. No row moves if the project changed."""
    if not 1 <= request.rows <= _MOST_ROWS:
        raise LoadCode.SAMPLE_ARGUMENTS_INVALID.error(
            f"A sample of {request.rows:,} rows was asked for.", fix=f"Give 1 to {_MOST_ROWS:,}."
        )
    query = request.query
    cap = min(query.request.max_selected or MAX_SAMPLED, MAX_SAMPLED)
    query = attrs.evolve(query, request=attrs.evolve(query.request, max_selected=cap))
    with opened(ports, query.selectors) as current:
        selection, errors, chosen = select_from(current, query), Problems(), []
        for workload in selection.selected_ids:
            pipeline = current.project.pipelines[workload]
            with errors.gathered(workload):
                process = sampled_process(pipeline, request.process)
                chosen.append((pipeline, process))
        errors.raise_any()
        environment = read_environment(current, request.environment)

    executor, results = executors(environment), []
    store.prune(executor.clock.now())
    for pipeline, process in chosen:
        site, sink = store.create(pipeline.id, executor.new_run_id(), executor.clock.now())
        job = job_of(pipeline, process, site.run_id, request.interval)
        outcome = executor.execute(attrs.evolve(job, limit=request.rows, partial=True), sink=sink)
        errors += (placed(each, pipeline, process) for each in outcome.errors)
        result = SampleResult(
            pipeline.id,
            pipeline.path,
            selection.selection_fingerprint,
            site,
            outcome.load,
            tuple(errors),
            outcome.report,
        )
        store.record(site, json.dumps(result.to_document(), indent=2).encode())
        results.append(result)
        if errors:
            break
    return SampleReport(request.rows, environment.name, selection, tuple(results))
