"""The one load path: read, stage, audit, and publish together with the cursor.

A run, a sample, a test and a scheduler's task are all `load`, with different ports.
"""

from typing import TYPE_CHECKING

import attrs

from dpone.app.loads.reading import as_requested
from dpone.domain.errors import DponeError
from dpone.domain.loads import cursors
from dpone.domain.loads.codes import ConnectionCode
from dpone.domain.loads.evolution import evolve
from dpone.domain.loads.plan import (
    Job,
    already_published,
    next_bookmark,
    plan_load,
    reported_action,
    require_named_columns,
    require_rows,
)
from dpone.domain.loads.results import LoadResult, cursor_document
from dpone_ports.arrow import columns_of
from dpone_ports.clock import Clock
from dpone_ports.progress import Progress
from dpone_ports.sink import Sink, Target
from dpone_ports.source import Read, RestartError, Source

if TYPE_CHECKING:
    from dpone.app.quality.gatekeeper import Gatekeeper

_LONGEST_PAUSE = 30


@attrs.frozen
class LoadPorts:
    source: Source
    sink: Sink
    clock: Clock
    progress: Progress
    gatekeeper: "Gatekeeper | None" = None


def load(job: Job, ports: LoadPorts, *, name: str = "", retries: int) -> LoadResult:
    """Load one process. A transient fault starts it again, which can never double a row."""
    assert ports.gatekeeper or not job.process.quality, "a `quality` block needs its gatekeeper"
    began, result, attempt = ports.clock.now(), None, 0
    ports.progress.started(name or job.process.name)
    try:
        while result is None:
            try:
                with ports.sink.open(job.process.sink) as target:
                    done = _into(target, job, ports)
                result = attrs.evolve(done, seconds=(ports.clock.now() - began).total_seconds())
            except RestartError as restart:
                ports.clock.sleep(restart.pause)
            except DponeError as error:
                if error.code is not ConnectionCode.UNAVAILABLE or attempt >= retries:
                    raise
                pause, attempt = min(2**attempt, _LONGEST_PAUSE), attempt + 1
                ports.progress.retrying(error.problems[0], pause)
                ports.clock.sleep(pause)
        return result
    finally:
        ports.progress.ended(result)


def _into(target: Target, job: Job, ports: LoadPorts) -> LoadResult:
    process, state, now = job.process, target.state(), ports.clock.now()
    if already_published(job, state):
        return LoadResult(process.name, str(process.sink.table), "append")
    plan = plan_load(job, state)
    expected = {} if plan.rebuild else {column.name: column.type for column in state.columns}
    declared = ports.gatekeeper.terms.dataset.types if ports.gatekeeper else {}
    request = Read(process.source, plan.since, job.limit, expected, declared)
    request = attrs.evolve(request, sink_engine=state.engine, may_restart=True)
    with ports.source.read(request) as given:
        rows = as_requested(given, request)
        if set(rows.key) <= expected.keys():
            plan = plan.knowing(rows.key)
        columns = columns_of(rows.schema)
        require_named_columns(process, plan, columns)
        changes = evolve(state, target.prepare(rows, plan), plan)
        read = target.stage(rows, ports.progress.advanced)

    cursor = None
    if column := next((each for each in columns if each.name == plan.cursor), None):
        high = target.highest(column, cursors.ceiling(column, now))
        cursor = cursors.advanced(
            plan.resumed.cursor if plan.resumed else None, high, rows.activity
        )

    def require_ready() -> None:
        target.key_faults(plan).require_none(plan)
        require_rows(job, plan, state, target.count())

    admitted = None
    if ports.gatekeeper:
        admitted = ports.gatekeeper.admit(target, plan, changes, require_ready)
    else:
        target.settle(plan, changes)
        require_ready()
    added = tuple(column.name for column in changes.added)
    inserted, updated = target.publish(plan, changes, next_bookmark(job, plan, added, cursor))
    return LoadResult(
        process.name,
        str(process.sink.table),
        reported_action(job, plan, state),
        read,
        inserted,
        updated,
        added=added,
        altered=tuple(column.name for column in changes.altered),
        dropped=tuple(column.name for column in changes.dropped),
        cursor=cursor_document(cursor, process.source.options, rows.activity) if cursor else None,
        warnings=(*plan.warnings, *changes.warnings, *(admitted.warnings if admitted else ())),
        quarantined=admitted.quarantined if admitted else 0,
    )
