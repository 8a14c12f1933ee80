"""Loads and samples, from Python and from the command line."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import attrs

from dpone.app.loads.connections import Connections
from dpone.app.loads.executor import RETRIES, Executor, Executors
from dpone.app.loads.runs import Recorder, RunRequest, run_pipeline
from dpone.app.loads.samples import SampleRequest, sample_workloads
from dpone.composition.plugins import Plugins, load_plugins
from dpone.composition.project import StrPath, project_ports, project_query
from dpone.domain.environments import Connection
from dpone.domain.errors import Problem
from dpone.domain.loads.environment import Environment
from dpone.domain.loads.results import RunReport
from dpone.domain.loads.sample_report import SampleReport
from dpone.domain.project.check_report import CheckReport
from dpone.domain.project.snapshot import WHOLE
from dpone.domain.quality.moment import Interval
from dpone.domain.quality.report import QualityReport
from dpone.domain.results.settings import RecordSettings
from dpone.domain.selection.request import SelectionRequest
from dpone.domain.testing.report import SuiteReport
from dpone_adapters.duckdb import DuckDbConnection
from dpone_adapters.posix.clock import SystemClock
from dpone_adapters.posix.root import PosixRoot
from dpone_adapters.posix.samples import PosixSampleStore
from dpone_adapters.servers import ServerSettings
from dpone_ports.clock import Clock
from dpone_ports.connectors import lazily
from dpone_ports.endpoint import Endpoint
from dpone_ports.pool import Pool
from dpone_ports.progress import Progress, Silent
from dpone_ports.sink import Sink


def executor(
    environment: Environment,
    *,
    root: Path,
    plugins: Plugins,
    progress: Progress | None = None,
    retries: int = RETRIES,
    clock: Clock | None = None,
    seconds: int | None = None,
    pool: Pool | None = None,
) -> Executor:
    """Runs processes with no project at hand. Paths of embedded connections count from `root`.

    With `seconds`, a server gives up on a statement after so long.
    """
    if seconds:
        entries = {ref: _bounded(each, seconds) for ref, each in environment.connections.items()}
        environment = attrs.evolve(environment, connections=entries)
    borrowing = lazily("dpone_adapters.duckdb.borrowing:borrowing")
    normalised = lazily("dpone_adapters.sql.analysis:normalised")
    connections = Connections(
        environment,
        root.absolute(),
        plugins.specs,
        plugins.resolvers,
        borrowing,
        normalised,
        plugins.registry.blame,
        pool or Pool(),
    )
    return Executor(connections, clock or SystemClock(), progress or Silent(), retries)


def _bounded(entry: Connection, seconds: int) -> Connection:
    settings = entry.connection
    if not isinstance(settings, ServerSettings):
        return entry
    most = min(settings.statement_timeout_seconds or seconds, seconds)
    return attrs.evolve(entry, connection=attrs.evolve(settings, statement_timeout_seconds=most))


def recorder(
    settings: RecordSettings,
    environment: Environment,
    *,
    root: Path,
    plugins: Plugins,
    link: str | None = None,
    pool: Pool | None = None,
) -> Recorder:
    """Keeps reports, alerts their owners and emits their lineage, with no project at hand.

    `link` leads to this run. A retry that keeps its job and its `run_id` doubles nothing.
    """

    def record(reports: Sequence[QualityReport], job: str) -> list[Problem]:
        if not reports:  # Most loads have no contract, and are spared these imports.
            return []
        from dpone.app.results import recording
        from dpone.composition.recording import record_ports

        ports = record_ports(settings.results, environment, root, plugins, pool)
        return recording.record(reports, job, link, settings=settings, ports=ports)

    return record


def _embedded_sink(root: Path, path: str) -> Sink:
    from dpone_adapters.duckdb.sink import DuckDbSink

    return DuckDbSink(Endpoint("temporary", DuckDbConnection(path), root))


@attrs.frozen
class ProjectLoadService:
    """Moves the rows of the project whose dpone.yaml is in `root`. Each call reads it afresh.

    A load that fails is in the report. What stops one from starting is raised as `DponeError`.
    A transient fault is tried again `retries` times.
    """

    root: Path = attrs.field(converter=Path)
    plugins: Sequence[object] = ()
    progress: Progress | None = None
    retries: int = RETRIES
    clock: Clock | None = None

    def run(
        self,
        pipeline: str,
        *,
        process: str | None = None,
        environment: str | None = None,
        full_refresh: bool = False,
        run_id: str | None = None,
        interval: Interval | None = None,
    ) -> RunReport:
        """Load one pipeline: all its processes in dependency order, or only `process`.

        `interval` is for the rules of its contracts. A load itself goes only by its cursor.
        """
        request = RunRequest(
            pipeline, process, environment, full_refresh, run_id, interval or Interval()
        )
        plugins = load_plugins(self.plugins)
        pool = Pool()
        executors = self._executors(plugins, pool)
        recorders = partial(recorder, root=self.root, plugins=plugins, pool=pool)
        with project_ports(self.root, plugins) as ports:
            return run_pipeline(request, ports=ports, executors=executors, recorders=recorders)

    def sample(
        self,
        request: SelectionRequest | None = None,
        *,
        rows: int,
        process: str | None = None,
        environment: str | None = None,
        interval: Interval | None = None,
        state: StrPath | None = None,
        selectors: StrPath | None = None,
    ) -> SampleReport:
        """Load up to `rows` rows of each selected workload into a temporary target of its own."""
        query = project_query(self.root, request, state, selectors)
        plugins = load_plugins(self.plugins)
        with project_ports(self.root, plugins) as ports, PosixRoot.open(self.root) as folder:
            return sample_workloads(
                SampleRequest(query, rows, process, environment, interval or Interval()),
                ports=ports,
                executors=self._executors(plugins),
                store=PosixSampleStore(folder, partial(_embedded_sink, self.root)),
            )

    def check(
        self,
        request: SelectionRequest | None = None,
        *,
        live: bool = False,
        environment: str | None = None,
        state: StrPath | None = None,
        selectors: StrPath | None = None,
    ) -> CheckReport:
        """Check that every connection is registered and, with `live`, that a load could start."""
        from dpone.app.loads.checks import check_connections

        query = project_query(self.root, request, state, selectors)
        plugins = load_plugins(self.plugins)
        with project_ports(self.root, plugins) as ports:
            executors = self._executors(plugins)
            return check_connections(
                query, environment, live=live, ports=ports, executors=executors
            )

    def test(self, target: str = WHOLE) -> SuiteReport:
        """Run the tests of the project, those of one pipeline, or one test file."""
        from dpone.app.loads.suite import run_tests
        from dpone_adapters.file.sandbox import sandbox
        from dpone_adapters.posix.deadline import within

        plugins = load_plugins(self.plugins)
        unconnected = executor(Environment("test", {}), root=self.root, plugins=plugins)
        with project_ports(self.root, plugins) as ports:
            return run_tests(
                target, ports=ports, sandboxes=sandbox, executor=unconnected, within=within
            )

    def _executors(self, plugins: Plugins, pool: Pool | None = None) -> Executors:
        return partial(
            executor,
            root=self.root,
            plugins=plugins,
            progress=self.progress,
            retries=self.retries,
            clock=self.clock,
            pool=pool,
        )
