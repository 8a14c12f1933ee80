"""Checks that go beyond the project's files: of its connections, and of the systems themselves."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext

import attrs

from dpone.app.check import check_fully
from dpone.app.environments import read_environment
from dpone.app.loads.connections import Connections
from dpone.app.loads.reading import as_requested
from dpone.app.loads.runs import Runners, placed
from dpone.app.ports import ProjectPorts
from dpone.app.project import opened
from dpone.app.selection import ProjectQuery
from dpone.domain.authoring.pipeline import Pipeline
from dpone.domain.authoring.process import Process, Sink, Source
from dpone.domain.errors import DponeError, Problems, errors_in, warnings_in
from dpone.domain.loads.codes import ConnectionCode, LoadCode
from dpone.domain.loads.evolution import evolve
from dpone.domain.loads.plan import Job, TargetState, plan_load, require_named_columns
from dpone.domain.project.check_report import CheckReport
from dpone_ports.arrow import columns_of
from dpone_ports.sink import SlowToStart
from dpone_ports.source import Read

# A file has no types of its own, so they are judged by this many rows.
_ROWS = 1_000


def check_connections(
    query: ProjectQuery,
    environment: str | None,
    *,
    live: bool,
    ports: ProjectPorts,
    runners: Runners,
) -> CheckReport:
    """Without `live`, no credential is resolved and nothing is connected to."""
    with opened(ports, query.selectors) as current:
        report = attrs.evolve(check_fully(current, query), mode="live" if live else "connections")
        if not report.passed:
            return report
        resolved = read_environment(current, environment)
    by_sink = defaultdict[str, list[tuple[Pipeline, Process]]](list)
    for pipeline in map(report.project.pipelines.__getitem__, report.checked):
        for process in pipeline.processes:
            by_sink[process.sink.connection_ref].append((pipeline, process))
    checker, problems = _Checker(runners(resolved).connections), Problems()
    for own in by_sink.values():
        with checker.running(own[0][1].sink) if live and own[1:] else nullcontext():
            for pipeline, process in own:
                found = checker.registered(process) or (checker.live(process) if live else [])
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

    def running(self, side: Sink) -> ExitStack:
        """Start an embedded engine once for all its processes, or wait for it once."""
        stack = ExitStack()
        try:
            with self._reaching(side):
                if isinstance(sink := self.connections.sink(side), SlowToStart):
                    stack.enter_context(sink.running())
        except DponeError as error:  # Each process meets it again, and reports it.
            if error.code is LoadCode.BUSY:
                self._down[side.connection_ref] = error
        return stack

    def registered(self, process: Process) -> Problems:
        found = Problems()
        for side in (process.source, process.sink):
            with found.gathered():
                self.connections.require_registered(side)
        return found

    def live(self, process: Process) -> Problems:
        """Go through a load up to its first row. Each side is checked even if the other fails."""
        connections, found, state = self.connections, Problems(), TargetState()
        job = connections.located(Job(process, "check"))
        plan = plan_load(job, state)
        with found.gathered(), self._reaching(process.sink):
            state = connections.sink(process.sink).inspect(process.sink)
            plan = plan_load(job, state)
        request = Read(process.source, None, _ROWS, {c.name: c.type for c in state.columns})
        with found.gathered():
            # The source is closed first, because it may be the sink's own file, opened read-only.
            with (
                self._reaching(process.source),
                connections.source(process.source).read(request) as given,
            ):
                rows = as_requested(given, request)
            require_named_columns(process, plan, columns_of(rows.schema))
            if state.columns and not found:
                # Only the sink knows how it would store the columns, so it stages none of the rows.
                with (
                    self._reaching(process.sink),
                    connections.sink(process.sink).open(process.sink) as target,
                ):
                    found += evolve(target.state(), target.prepare(rows, plan), plan).warnings
        return found

    @contextmanager
    def _reaching(self, side: Source | Sink) -> Iterator[None]:
        """A system that is down is waited for once, however many pipelines use it."""
        if side.connection_ref in self._down:
            raise self._down[side.connection_ref]
        try:
            with self.connections.discreet():
                yield
        except DponeError as error:
            if error.code in (ConnectionCode.UNAVAILABLE, ConnectionCode.CREDENTIALS_UNAVAILABLE):
                self._down[side.connection_ref] = error
            raise
