"""Stored results, from Python and from the command line."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import attrs

from dpone.app.environments import read_environment, read_settings
from dpone.app.project import opened
from dpone.app.results.listing import doubts_about
from dpone.app.results.recording import RecordPorts
from dpone.app.results.upkeep import drain_outboxes, prune_results
from dpone.composition.plugins import load_plugins
from dpone.composition.project import project_ports
from dpone.composition.recording import record_ports
from dpone.domain.errors import Problem
from dpone.domain.results.queries import (
    Filter,
    Order,
    Page,
    Scope,
    StoredAudit,
    StoredResult,
    require_page,
)
from dpone.domain.results.settings import StoreSettings
from dpone_ports.results import ResultStore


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
        require_page(limit)
        with self._store(scope) as (store, here):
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
        require_page(limit)
        with self._store(scope) as (store, here):
            return store.results(here, only or Filter(), limit=limit, order=order, after=after)

    def doubts(self, contract: str) -> list[Problem]:
        """A warning if it has no audit at all."""
        with self._store() as (store, here):
            return doubts_about(contract, here, store=store)

    def prune(self, days: int | None = None, *, dry_run: bool = False) -> int:
        """Remove and count the audits that are older than `days`, or than `results.keep_days`."""
        settings, ports = self._wired()
        days = settings.keep_days if days is None else days
        return prune_results(days, dry_run=dry_run, ports=ports)

    def drain(self) -> tuple[int, list[Problem]]:
        """Deliver what waits: results in outboxes, alerts and lineage events.

        It gives the number of audits that reached the store, and what was out of reach.
        """
        plugins = load_plugins(self.plugins)
        with project_ports(self.root, plugins) as ports, opened(ports) as current:
            project, environment = current.project, read_environment(current, self.environment)
        wired = record_ports(project.config.results, environment, self.root, plugins)
        return drain_outboxes(
            project.pipelines.values(), settings=project.config.records, ports=wired
        )

    @contextmanager
    def _store(self, scope: Scope | None = None) -> Iterator[tuple[ResultStore, Scope]]:
        _, ports = self._wired()
        name = ports.connections.environment.name
        with ports.store(create=False) as store:
            yield store, attrs.evolve(scope or Scope(), environment=name)

    def _wired(self) -> tuple[StoreSettings, RecordPorts]:
        plugins = load_plugins(self.plugins)
        with project_ports(self.root, plugins) as ports:
            config, environment = read_settings(ports, self.environment)
        return config.results, record_ports(config.results, environment, self.root, plugins)
