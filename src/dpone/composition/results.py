"""The results store, alerts and lineage."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import attrs

from dpone.app.environments import read_settings
from dpone.app.loads.connections import Connections
from dpone.app.project import opened
from dpone.app.results.outbox import Outbox
from dpone.app.results.recording import RecordPorts, record
from dpone.app.results.upkeep import drain_outboxes, prune_results
from dpone.composition.loads import runner
from dpone.composition.plugins import Plugins, load_plugins
from dpone.composition.project import project_ports
from dpone.domain.environments import Connection
from dpone.domain.errors import Problem
from dpone.domain.loads.codes import extra_missing
from dpone.domain.loads.environment import Environment
from dpone.domain.quality.report import QualityReport
from dpone.domain.results.audits import never_audited
from dpone.domain.results.codes import ResultsCode
from dpone.domain.results.queries import (
    Filter,
    Order,
    Page,
    Scope,
    StoredAudit,
    StoredResult,
    require_page,
)
from dpone.domain.results.settings import HOME, RecordSettings, StoreSettings
from dpone_adapters.duckdb import DuckDbConnection
from dpone_adapters.posix.clock import SystemClock
from dpone_adapters.results.sqlite import private_folder, sqlite_store
from dpone_adapters.servers import ServerConnection
from dpone_ports.connectors import lazily
from dpone_ports.results import ResultStore

_SPARE = f"{HOME}/outbox.duckdb"


@attrs.frozen
class ProjectResultService:
    """The stored results of the project whose dpone.yaml is in `root`, in one environment.

    Faults are raised as `DponeError`. A page is continued by passing its `next` as `after`.
    """

    root: Path = attrs.field(converter=Path)
    environment: str | None = None
    plugins: Sequence[object] = ()

    def audits(
        self, scope: Scope | None = None, *, limit: int = 50, after: str | None = None
    ) -> Page[StoredAudit]:
        """One entry for each contract in each run, newest first."""
        with self._store(scope, limit) as (store, here):
            return store.audits(here, limit=limit, after=after)

    def results(
        self,
        scope: Scope | None = None,
        only: Filter | None = None,
        *,
        limit: int = 50,
        order: Order = "newest",
        after: str | None = None,
    ) -> Page[StoredResult]:
        """One entry for each check."""
        with self._store(scope, limit) as (store, here):
            return store.results(here, only or Filter(), limit=limit, order=order, after=after)

    def doubts(self, contract: str) -> list[Problem]:
        """A warning if it has no audit at all, since a typo would look like a clean record."""
        if self.audits(Scope(contract=contract), limit=1).items:
            return []
        latest = self.audits(Scope(latest=True), limit=1_000).items
        return [never_audited(contract, (audit["contract"] for audit in latest))]

    def prune(self, days: int | None = None, *, dry_run: bool = False) -> int:
        """Remove and count the audits that are older than `days`, or than `results.keep_days`."""
        settings, ports = self._wired()
        days = settings.keep_days if days is None else days
        return prune_results(days, dry_run=dry_run, ports=ports)

    def drain(self) -> tuple[int, list[Problem]]:
        """Deliver what waits: results in outboxes, alerts and lineage events.

        It gives the number of audits that reached the store, and what was out of reach.
        """
        with (
            project_ports(self.root, load_plugins(self.plugins)) as ports,
            opened(ports) as current,
        ):
            pipelines, settings = current.project.pipelines.values(), current.project.config.records
        return drain_outboxes(pipelines, settings=settings, ports=self._wired()[1])

    @contextmanager
    def _store(self, scope: Scope | None, limit: int) -> Iterator[tuple[ResultStore, Scope]]:
        require_page(limit)
        _, ports = self._wired()
        name = ports.connections.environment.name
        with ports.store(create=False) as store:
            yield store, attrs.evolve(scope or Scope(), environment=name)

    def _wired(self) -> tuple[StoreSettings, RecordPorts]:
        plugins = load_plugins(self.plugins)
        with project_ports(self.root, plugins) as ports:
            config, environment = read_settings(ports, self.environment)
        return config.results, record_ports(config.results, environment, self.root, plugins)


def record_run(
    reports: Sequence[QualityReport],
    *,
    job: str,
    settings: RecordSettings,
    environment: Environment,
    root: Path,
    plugins: Plugins,
    link: str | None = None,
) -> list[Problem]:
    """Keep one run's reports, alert their owners and emit their lineage, with no project at hand.

    `job` names the workload or task, and `link` leads to this run of it. A retry that keeps `job`
    and the reports' `run_id` doubles nothing. Faults come back as warnings, and are never raised.
    Paths count from `root`.
    """
    if not reports:
        return []
    ports = record_ports(settings.results, environment, root, plugins)
    return record(reports, job, link, settings=settings, ports=ports)


def recorder(
    settings: RecordSettings, environment: Environment, *, root: Path, plugins: Plugins
) -> Callable[[QualityReport, str], list[Problem]]:
    """`record_run` for one report at a time, as a quarantine's `Place` wants it."""
    return lambda report, job: record_run(
        [report], job=job, settings=settings, environment=environment, root=root, plugins=plugins
    )


def record_ports(
    settings: StoreSettings, environment: Environment, root: Path, plugins: Plugins
) -> RecordPorts:
    connections = runner(environment, root=root, plugins=plugins).connections
    local = Environment(environment.name, {_SPARE: Connection("duckdb", DuckDbConnection(_SPARE))})
    spare = Outbox.of(attrs.evolve(connections, environment=local), _SPARE, None)
    return RecordPorts(
        connections,
        partial(opened_store, settings, connections),
        spare
        and attrs.evolve(
            spare,
            prepare=partial(private_folder, root / HOME),
            may_exist=partial(os.path.exists, root / _SPARE),
        ),
        plugins.notifiers,
        lazily("dpone_adapters.results.lineage:announce"),
        SystemClock(),
    )


@contextmanager
def opened_store(
    settings: StoreSettings, connections: Connections, *, create: bool = False
) -> Iterator[ResultStore]:
    """The store of one environment, migrated. It belongs to the thread that opens it."""
    environment, ref = connections.environment, settings.connection_ref
    if not ref or not settings.applies_in(environment.name):
        with sqlite_store(connections.root / settings.path, create=create) as store:
            yield store
        return
    entry = environment.connections.get(ref)
    if (
        entry is None
        or entry.type != "postgres"
        or not isinstance(entry.connection, ServerConnection)
    ):
        raise ResultsCode.UNAVAILABLE.error(
            f"The environment `{environment.name}` has no PostgreSQL connection `{ref}`.",
            fix=f"Add it to {environment.named_in}, or list those that have it under "
            "`results.environments`.",
        )
    try:
        from dpone_adapters.results.postgres import postgres_store
    except ImportError as error:
        raise extra_missing("postgres", error) from None
    endpoint = connections.endpoint(ref, entry.connection, entry.credentials)
    with connections.discreet(), postgres_store(endpoint, settings.schema) as store:
        yield store
