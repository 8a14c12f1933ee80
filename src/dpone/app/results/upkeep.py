"""Pruning the store, and delivering to it what waits in outboxes."""

from collections.abc import Iterable
from datetime import timedelta

import attrs

from dpone.app.results.ledger import Ledger, drain
from dpone.app.results.recording import RecordPorts, courier, masked, outboxes
from dpone.domain.authoring.pipeline import Pipeline
from dpone.domain.codes import ProjectCode
from dpone.domain.errors import Problem, Problems
from dpone.domain.results.settings import RecordSettings


def prune_results(days: int | None, *, dry_run: bool, ports: RecordPorts) -> int:
    if days is None:
        raise ProjectCode.USAGE.error(
            "Nothing says how long results are kept.",
            fix="Pass `--older-than DAYS`, or set `results.keep_days` in dpone.yaml.",
        )
    before = ports.clock.now() - timedelta(days=days)
    with ports.store(create=False) as store:
        return store.prune(ports.connections.environment.name, before, dry_run=dry_run)


def drain_outboxes(
    pipelines: Iterable[Pipeline], *, settings: RecordSettings, ports: RecordPorts
) -> tuple[int, list[Problem]]:
    """Those beside every target, and the spare. One that is out of reach does not stop the rest.

    Then the alerts and events that wait are sent.
    """
    sinks = (process.sink for pipeline in pipelines for process in pipeline.processes)
    tables = [(sink.connection_ref, str(sink.table)) for sink in sinks]
    delivered, problems = 0, Problems()
    with ports.store(create=True) as store:
        for outbox in outboxes(tables, ports):
            with problems.gathered(), ports.connections.discreet():
                if outbox.has_any():
                    delivered += drain(outbox, store, ports.connections.environment.name)
        ledger = Ledger(store, [], ports.connections.environment.name)
        courier(ledger, settings, ports).flush()
    unsent = masked(ledger.warnings, ports.connections)
    return delivered, [*problems, *(attrs.evolve(each, severity="error") for each in unsent)]
