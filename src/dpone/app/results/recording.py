"""What follows the audits of a run: they are kept, their owners are told, and so is a catalog."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from datetime import timedelta
from functools import partial
from typing import Protocol

import attrs

from dpone.app.loads.connections import Connections
from dpone.app.results.courier import Courier
from dpone.app.results.ledger import Ledger
from dpone.app.results.outbox import Outbox
from dpone.domain.environments import Credentials
from dpone.domain.errors import DponeError, Problem
from dpone.domain.plugins.offers import offered
from dpone.domain.quality.report import QualityReport
from dpone.domain.results.alerts import Delivery
from dpone.domain.results.audits import Audit, audits_of
from dpone.domain.results.codes import ResultsCode
from dpone.domain.results.lineage import dataset_name
from dpone.domain.results.settings import LineageSettings, RecordSettings
from dpone_ports.clock import Clock
from dpone_ports.lineage import Lineage
from dpone_ports.notifier import Notifier
from dpone_ports.results import ResultStore


class Stores(Protocol):
    def __call__(self, *, create: bool) -> AbstractContextManager[ResultStore]: ...


@attrs.frozen
class RecordPorts:
    """`spare` is the outbox on this machine, for when no audited database takes the results."""

    connections: Connections
    store: Stores
    spare: Outbox | None
    notifiers: Mapping[str, Notifier]
    lineage: Lineage
    clock: Clock


def record(
    reports: Sequence[QualityReport],
    job: str,
    link: str | None,
    *,
    settings: RecordSettings,
    ports: RecordPorts,
) -> list[Problem]:
    """The rows have already moved, or been stopped, so whatever goes wrong here is a warning."""
    connections, now = ports.connections, ports.clock.now()
    environment = connections.environment.name
    places = [(r.connection, table) for r in reports for table in r.tables.values()]
    with ExitStack() as stack:
        store: ResultStore | Problem
        try:
            store = stack.enter_context(ports.store(create=True))
        except DponeError as error:
            store = error.problems[0]
        ledger = Ledger(store, outboxes(places, ports), environment)
        ledger.catch_up()
        audits = ledger.keep(audits_of(reports, environment, job, link))
        connections.pool.close_idle()  # Others need not wait for a file while alerts go out.
        # Whoever replays is watching, and the owner heard of these rows when they were held.
        if news := [audit for audit in audits if audit.report["origin"] != "replay"]:
            courier(ledger, settings, ports).tell(news)
        if days := settings.results.keep_days:
            ledger.prune(now - timedelta(days=days))
    return masked(ledger.warnings, connections)


def courier(ledger: Ledger, settings: RecordSettings, ports: RecordPorts) -> Courier:
    send, announce = partial(_send, ports=ports), partial(_announce, ports=ports)
    return Courier(ledger, settings, send, announce, ports.clock.now())


def masked(problems: Sequence[Problem], connections: Connections) -> list[Problem]:
    return [attrs.evolve(each, message=connections.masked(each.message)) for each in problems]


def outboxes(tables: Sequence[tuple[str, str]], ports: RecordPorts) -> list[Outbox]:
    """One beside each table of a connection, where its loads have their rights; then the spare."""
    schemas = dict.fromkeys((ref, table.rpartition(".")[0] or None) for ref, table in tables)
    beside = (Outbox.of(ports.connections, ports.clock, ref, schema) for ref, schema in schemas)
    return list(filter(None, (*beside, ports.spare)))


def _send(delivery: Delivery, ports: RecordPorts) -> None:
    route = delivery.route
    notify = offered(ports.notifiers, route.notifier, "notifier", ResultsCode.ALERT_FAILED)
    notify(delivery.alert(), _secrets("alerts", route.credentials, ports))


def _announce(audit: Audit, settings: LineageSettings, ports: RecordPorts) -> None:
    connections = ports.connections
    entry = connections.environment.connections[audit.report["connection"]]
    connector = connections.specs[entry.type].connector
    names = {
        dataset: dataset_name(connector, entry.connection, table, str(connections.root))
        for dataset, table in audit.report["tables"].items()
    }
    ports.lineage(audit, names, settings, _secrets("lineage", settings.credentials, ports))


def _secrets(block: str, wanted: Credentials | None, ports: RecordPorts) -> Mapping[str, str]:
    return ports.connections.endpoint(block, None, wanted).secrets
