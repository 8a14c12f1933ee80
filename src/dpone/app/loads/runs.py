"""Real loads: of one process with no project at hand, and of a whole pipeline."""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

import attrs

from dpone.app.environments import read_environment
from dpone.app.loads.connections import Connections
from dpone.app.ports import ProjectPorts
from dpone.app.project import opened
from dpone.domain.authoring.pipeline import Pipeline
from dpone.domain.authoring.process import Process
from dpone.domain.errors import DponeError, Problem, Problems
from dpone.domain.loads.environment import Environment
from dpone.domain.loads.plan import Job
from dpone.domain.loads.results import LoadResult, RunReport
from dpone.domain.loads.samples import sample_required
from dpone.domain.quality.moment import Interval
from dpone.domain.quality.report import QualityReport
from dpone.domain.results.settings import RecordSettings
from dpone_ports.clock import Clock
from dpone_ports.progress import Progress
from dpone_ports.sink import Sink

if TYPE_CHECKING:
    from dpone.app.quality.gatekeeper import Gatekeeper
    from dpone.domain.quality.contract import Contract

RETRIES = 2


@attrs.frozen
class Runner:
    """Runs canonical processes in one environment. It is all that a scheduler's task needs.

    `contracts` are those that the processes name, by ref. `audited` is given each gate's report,
    even if its load then fails; after a transient fault, it is given a new one.
    """

    connections: Connections
    clock: Clock
    progress: Progress
    retries: int = RETRIES
    contracts: Mapping[str, "Contract"] = attrs.field(factory=dict)
    interval: Interval = Interval()
    audited: Callable[[QualityReport], None] = lambda _: None

    def new_run_id(self) -> str:
        return f"{self.clock.now():%Y%m%dT%H%M%SZ}-{secrets.token_hex(4)}"

    def run(
        self, process: Process, run_id: str, *, full_refresh: bool = False, name: str = ""
    ) -> LoadResult:
        """A retry should keep its `run_id`: an append without a cursor knows itself by it."""
        job = Job(process, run_id, full_refresh=full_refresh)
        return self._load(job, self.connections.sink(process.sink), name)

    def sample(self, process: Process, run_id: str, rows: int, into: Sink, name: str) -> LoadResult:
        """The process's own sink is neither resolved nor opened."""
        return self._load(Job(process, run_id, limit=rows), into, name)

    def gatekeeper(self, job: Job, *, partial: bool = False) -> "Gatekeeper | None":
        """With `partial`, the rows are not a whole table's, and rules about one are skipped."""
        if not job.process.quality:
            return None
        from dpone.app.quality.gatekeeper import Gatekeeper

        now = self.clock.now()
        return Gatekeeper.of(
            job, self.contracts, self.connections, now, self.interval, self.audited, partial=partial
        )

    def _load(self, job: Job, sink: Sink, name: str) -> LoadResult:
        from dpone.app.loads.load import LoadPorts, load  # An audit needs no Arrow.

        source, connections = job.process.source, self.connections
        job = connections.located(job)
        keeper = self.gatekeeper(job, partial=job.limit is not None)
        ports = LoadPorts(connections.source(source), sink, self.clock, self.progress, keeper)
        with connections.discreet():
            return load(job, ports, name=name, retries=self.retries)


Runners = Callable[[Environment], Runner]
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
    request: RunRequest, *, ports: ProjectPorts, runners: Runners, recorders: Recorders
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

    runner = attrs.evolve(
        runners(environment), contracts=pipeline.contracts, interval=request.interval
    )
    errors, reports = Problems(), dict[str, QualityReport]()
    for process in processes:
        with errors.gathered(), blamed_on(pipeline, process):
            runner.connections.source(process.source)
            runner.connections.sink(process.sink)
    errors.raise_any()

    run_id, loads = request.run_id or runner.new_run_id(), list[LoadResult]()
    for process in processes:
        with errors.gathered(), blamed_on(pipeline, process):
            name = pipeline.label(process.name)
            own = attrs.evolve(runner, audited=partial(reports.__setitem__, name))
            loads.append(own.run(process, run_id, full_refresh=request.full_refresh, name=name))
            warnings += (placed(each, pipeline, process) for each in loads[-1].warnings)
        if errors:
            break
    record = recorders(current.project.config.records, environment)
    warnings += record(list(reports.values()), workload)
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
        quality=tuple(reports.values()),
    )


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
