"""Wires the results store, its outboxes, alerts and lineage, with no project at hand."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import attrs

from dpone.app.loads.connections import Connections
from dpone.app.results.outbox import Outbox
from dpone.app.results.recording import RecordPorts
from dpone.composition.loads import executor
from dpone.composition.plugins import Plugins
from dpone.domain.environments import Connection
from dpone.domain.loads.codes import extra_missing
from dpone.domain.loads.environment import Environment
from dpone.domain.results.codes import ResultsCode
from dpone.domain.results.settings import HOME, StoreSettings
from dpone_adapters.duckdb import DuckDbConnection
from dpone_adapters.posix.clock import SystemClock
from dpone_adapters.results.sqlite import private_folder, sqlite_store
from dpone_adapters.servers import ServerConnection
from dpone_ports.connectors import lazily
from dpone_ports.pool import Pool
from dpone_ports.results import ResultStore

_SPARE = f"{HOME}/outbox.duckdb"


def record_ports(
    settings: StoreSettings,
    environment: Environment,
    root: Path,
    plugins: Plugins,
    pool: Pool | None = None,
) -> RecordPorts:
    connections = executor(environment, root=root, plugins=plugins, pool=pool).connections
    clock = SystemClock()
    local = Environment(environment.name, {_SPARE: Connection("duckdb", DuckDbConnection(_SPARE))})
    spare = Outbox.of(attrs.evolve(connections, environment=local), clock, _SPARE, None)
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
        clock,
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
