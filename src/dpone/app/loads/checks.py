"""Checks that go beyond the project's files: of its connections, and of the systems themselves."""

from collections.abc import Iterator
from contextlib import contextmanager

import attrs

from dpone.app.check import check_fully
from dpone.app.environments import read_environment
from dpone.app.loads.attempt import column_changes, read_request
from dpone.app.loads.connections import Connections
from dpone.app.loads.executor import Executors
from dpone.app.loads.reading import as_requested, require_named_columns
from dpone.app.loads.runs import job_of, placed
from dpone.app.ports import ProjectPorts
from dpone.app.project import opened
from dpone.app.selection import ProjectQuery
from dpone.domain.authoring.process import Process, Sink, Source
from dpone.domain.errors import DponeError, Problems, errors_in, warnings_in
from dpone.domain.loads.codes import ConnectionCode, LoadCode
from dpone.domain.loads.job import Job
from dpone.domain.loads.plan import SourceShape, TargetState
from dpone.domain.loads.progression import situation_of
from dpone.domain.loads.strategies import strategy_of
from dpone.domain.project.check_report import CheckReport
from dpone.domain.quality.moment import Interval
from dpone_ports.arrow import columns_of

# A file has no types of its own, so they are judged by this many rows.
_ROWS = 1_000
_LASTING = (ConnectionCode.UNAVAILABLE, ConnectionCode.CREDENTIALS_UNAVAILABLE, LoadCode.BUSY)


def check_connections(
    query: ProjectQuery,
    environment: str | None,
    *,
    live: bool,
    ports: ProjectPorts,
    executors: Executors,
) -> CheckReport:
    """Without `live`, no credential is resolved and nothing is connected to."""
    with opened(ports, query.selectors) as current:
        report = attrs.evolve(check_fully(current, query), mode="live" if live else "connections")
        if not report.passed:
            return report
        resolved = read_environment(current, environment)
    connections, problems = executors(resolved).connections, Problems()
    checker = _Checker(connections)
    with connections.pool.kept_open():
        for pipeline in map(report.project.pipelines.__getitem__, report.checked):
            for process in pipeline.processes:
                job = job_of(pipeline, process, "check", Interval())
                found = checker.registered(process) or (checker.live(job) if live else [])
                problems += (placed(each, pipeline, process) for each in dict.fromkeys(found))
    problems.sort(key=lambda problem: problem.workload or "")
    return attrs.evolve(
        report,
        environment=resolved.name,
        errors=tuple(errors_in(problems)),
        warnings=(*report.warnings, *warnings_in(problems)),
    )


@attrs.frozen
class _Checker:
    connections: Connections
    _down: dict[str, DponeError] = attrs.field(factory=dict, init=False)

    def registered(self, process: Process) -> Problems:
        found = Problems()
        for side in (process.source, process.sink):
            with found.gathered():
                self.connections.require_registered(side)
        return found

    def live(self, job: Job) -> Problems:
        """Go through a load up to its first row. Each side is checked even if the other fails."""
        connections, process, found = self.connections, job.process, Problems()
        job, strategy = connections.bind_source(job), strategy_of(process)
        situation = situation_of(job, TargetState())
        read = strategy.plan_read(situation)
        with found.gathered(), self._reaching(process.sink):
            situation = situation_of(job, connections.sink(process.sink).inspect(process.sink))
            read = strategy.plan_read(situation)
        request = attrs.evolve(read_request(situation, read), since=None, limit=_ROWS)
        with found.gathered():
            # The source is closed first, because it may be the sink's own file, opened read-only.
            with (
                self._reaching(process.source),
                connections.source(process.source).read(request) as given,
            ):
                rows = as_requested(given, request)
            plan = strategy.plan_writes(situation, read, SourceShape(rows.schema.names, rows.key))
            require_named_columns(job, plan, columns_of(rows.schema))
            if situation.target.columns and not found:
                # Only the sink knows how it would store the columns.
                with (
                    self._reaching(process.sink),
                    connections.sink(process.sink).open(process.sink) as destination,
                ):
                    staged = destination.staging.prepare(rows, plan, destination.target.state())
                found += column_changes(situation, plan, staged).warnings
        return found

    @contextmanager
    def _reaching(self, side: Source | Sink) -> Iterator[None]:
        """A system that is down or held is waited for once, however many pipelines use it."""
        if side.connection_ref in self._down:
            raise self._down[side.connection_ref]
        try:
            with self.connections.discreet():
                yield
        except DponeError as error:
            if error.code in _LASTING:
                self._down[side.connection_ref] = error
            raise
