"""The one executor. A run, a sample, a test, a replay and a scheduler's task are all its jobs."""

import secrets
from collections.abc import Callable
from typing import TYPE_CHECKING

import attrs

from dpone.app.loads.connections import Connections
from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import ConnectionCode
from dpone.domain.loads.environment import Environment
from dpone.domain.loads.job import Job
from dpone.domain.loads.results import LoadResult, Outcome
from dpone.domain.quality.report import QualityReport
from dpone_ports.clock import Clock
from dpone_ports.progress import Progress
from dpone_ports.sink import Sink
from dpone_ports.source import RestartError, Source

if TYPE_CHECKING:
    from dpone.app.quality.gatekeeper import Gatekeeper

RETRIES = 2
_LONGEST_PAUSE = 30


@attrs.frozen
class Executor:
    """Runs canonical processes in one environment. It is all that a scheduler's task needs."""

    connections: Connections
    clock: Clock
    progress: Progress
    retries: int = RETRIES

    def new_run_id(self) -> str:
        return f"{self.clock.now():%Y%m%dT%H%M%SZ}-{secrets.token_hex(4)}"

    def execute(
        self, job: Job, *, source: Source | None = None, sink: Sink | None = None
    ) -> Outcome:
        """A transient fault starts the job again, which can never double a row.

        A `source` or `sink` takes the place of the process's own, which is then not even resolved.
        """
        began, execution = self.clock.now(), _Execution(self, job, source, sink)
        self.progress.started(job.label or job.process.name)
        load = None
        try:
            with self.connections.discreet():
                load = execution.run()
        except DponeError as error:
            # The rows that the gate would have held were not stored either.
            report = execution.report and attrs.evolve(execution.report, quarantined=0)
            return Outcome(None, report, error.problems)
        else:
            load = attrs.evolve(load, seconds=(self.clock.now() - began).total_seconds())
            return Outcome(load, execution.report, warnings=load.warnings)
        finally:
            self.progress.ended(load)


Executors = Callable[[Environment], Executor]


@attrs.define
class _Execution:
    """The attempts at one job. `report` is that of the last one which got as far as the gate."""

    executor: Executor
    job: Job
    source: Source | None
    sink: Sink | None
    report: QualityReport | None = None

    def run(self) -> LoadResult:
        executor, clock = self.executor, self.executor.clock
        if self.source is None and self.job.replay is None:
            self.job = executor.connections.bind_source(self.job)
            self.source = executor.connections.source(self.job.process.source)
        sink = self.sink or executor.connections.sink(self.job.process.sink)
        began, failures, gatekeeper = clock.now(), 0, self._gatekeeper()
        while True:
            try:
                return self._attempt(sink, gatekeeper)
            except RestartError as restart:
                if restart.error and (clock.now() - began).total_seconds() >= restart.timeout:
                    raise restart.error from None
                executor.connections.pool.close_idle()
                clock.sleep(restart.pause)
            except DponeError as error:
                if error.code is not ConnectionCode.UNAVAILABLE or failures >= executor.retries:
                    raise
                pause, failures = min(2**failures, _LONGEST_PAUSE), failures + 1
                executor.connections.pool.close_idle()  # They are likely to be broken too.
                executor.progress.retrying(error.problems[0], pause)
                clock.sleep(pause)

    def _attempt(self, sink: Sink, gatekeeper: "Gatekeeper | None") -> LoadResult:
        from dpone.app.loads.attempt import LoadAttempt  # An audit of a table needs no Arrow.

        job = self.job
        with sink.open(job.process.sink) as destination:
            attempt = LoadAttempt(job, destination, gatekeeper, self.executor.clock.now())
            try:
                if job.replay is not None:
                    return attempt.replay(job.replay)
                assert self.source
                return attempt.load(self.source, self.executor.progress)
            finally:
                self.report = attempt.report or self.report

    def _gatekeeper(self) -> "Gatekeeper | None":
        if not self.job.process.quality:
            return None
        from dpone.app.quality.gatekeeper import Gatekeeper

        return Gatekeeper.of(self.job, self.executor.connections, self.executor.clock.now())
