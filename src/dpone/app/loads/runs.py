"""Runs the processes of one pipeline."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import attrs

from dpone.app.environments import read_environment
from dpone.app.loads.executor import Executors
from dpone.app.ports import ProjectPorts
from dpone.app.project import opened
from dpone.domain.authoring.pipeline import Pipeline
from dpone.domain.authoring.process import Process
from dpone.domain.errors import DponeError, Problem, Problems
from dpone.domain.loads.environment import Environment
from dpone.domain.loads.job import Job
from dpone.domain.loads.results import LoadResult, RunReport
from dpone.domain.loads.samples import sample_required
from dpone.domain.quality.moment import Interval
from dpone.domain.quality.report import QualityReport
from dpone.domain.results.settings import RecordSettings

# Keeps the reports of a job's run and tells of them. What goes wrong is given back as warnings.
Recorder = Callable[[Sequence[QualityReport], str], list[Problem]]
Recorders = Callable[[RecordSettings, Environment], Recorder]


@attrs.frozen
class RunRequest:
    target: str
    process: str | None = None
    environment: str | None = None
    full_refresh: bool = False
    run_id: str | None = None
    interval: Interval = Interval()


def run_pipeline(
    request: RunRequest, *, ports: ProjectPorts, executors: Executors, recorders: Recorders
) -> RunReport:
    """Load processes in dependency order, and stop at the first that fails.

    That failure is in the report. One that is found before any row moves is raised.
    """
    with opened(ports) as current:
        workload = current.project.find(request.target)
        if workload is None:
            raise sample_required()
        warnings = current.project.require_sound(workload)
        pipeline = current.project.pipelines[workload]
        processes = [pipeline.process(request.process)] if request.process else pipeline.processes
        environment = read_environment(current, request.environment)

    executor, errors = executors(environment), Problems()
    for process in processes:
        with errors.gathered(), blamed_on(pipeline, process):
            executor.connections.source(process.source)
            executor.connections.sink(process.sink)
    errors.raise_any()

    run_id = request.run_id or executor.new_run_id()
    loads, reports = list[LoadResult](), list[QualityReport]()
    with executor.connections.pool.kept_open():
        for process in processes:
            job = job_of(pipeline, process, run_id, request.interval)
            outcome = executor.execute(attrs.evolve(job, full_refresh=request.full_refresh))
            errors += (placed(each, pipeline, process) for each in outcome.errors)
            warnings += (placed(each, pipeline, process) for each in outcome.warnings)
            reports += [outcome.report] if outcome.report else []
            if outcome.load is None:
                break
            loads.append(outcome.load)
        warnings += recorders(current.project.config.records, environment)(reports, workload)
    rest = [process.name for process in processes[len(loads) :]]
    return RunReport(
        workload,
        environment.name,
        run_id,
        tuple(loads),
        failed=rest[0] if rest else None,
        unscheduled=tuple(rest[1:]),
        errors=tuple(errors),
        warnings=tuple(warnings),
        quality=tuple(reports),
    )


def job_of(pipeline: Pipeline, process: Process, run_id: str, interval: Interval) -> Job:
    label = pipeline.label(process.name)
    return Job(process, run_id, pipeline.id, label, pipeline.contracts, interval)


def placed(problem: Problem, pipeline: Pipeline, process: Process) -> Problem:
    """A problem that has no place of its own points at the process."""
    return attrs.evolve(
        problem, at=problem.at or pipeline.places[process.name], workload=pipeline.id
    )


@contextmanager
def blamed_on(pipeline: Pipeline, process: Process) -> Iterator[None]:
    try:
        yield
    except DponeError as error:
        raise DponeError(*(placed(each, pipeline, process) for each in error.problems)) from None
