"""The one load path: read, stage, audit, and publish together with the cursor.

A run, a sample, a test and a scheduler's task are all `load`, with different ports.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs

from dpone.app.loads.reading import as_requested
from dpone.domain.authoring.process import Process
from dpone.domain.errors import DponeError
from dpone.domain.loads import cursors
from dpone.domain.loads.bookmarks import Bookmark
from dpone.domain.loads.codes import ConnectionCode
from dpone.domain.loads.columns import Column, require_columns
from dpone.domain.loads.cursors import Activity, Cursor
from dpone.domain.loads.evolution import Changes, evolve
from dpone.domain.loads.plan import (
    Job,
    Plan,
    already_published,
    plan_load,
    reported_action,
    require_rows,
)
from dpone.domain.loads.results import CursorResultDocument, LoadResult
from dpone_ports.arrow import columns_of
from dpone_ports.clock import Clock
from dpone_ports.progress import Progress
from dpone_ports.sink import Sink, Target
from dpone_ports.source import Read, Source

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
            except DponeError as error:
                if error.code is not ConnectionCode.UNAVAILABLE or attempt >= retries:
                    raise
                pause, attempt = min(2**attempt, _LONGEST_PAUSE), attempt + 1
                ports.progress.retrying(error.problems[0], pause)
                ports.clock.sleep(pause)
        return result
    finally:
        ports.progress.ended(result)


def require_named_columns(process: Process, plan: Plan, columns: Sequence[Column]) -> None:
    by_name = {column.name: column for column in columns}
    require_columns([plan.cursor] if plan.cursor else [], list(by_name), "incremental_column")
    require_columns(plan.key, list(by_name), "unique_key")
    if plan.cursor:
        cursors.require_fit(by_name[plan.cursor], process.source.options)


def _into(target: Target, job: Job, ports: LoadPorts) -> LoadResult:
    process, state, now = job.process, target.state(), ports.clock.now()
    if already_published(job, state):
        return LoadResult(process.name, str(process.sink.table), "append")
    plan = plan_load(job, state)
    expected = {} if plan.rebuild else {column.name: column.type for column in state.columns}
    declared = ports.gatekeeper.terms.dataset.types if ports.gatekeeper else {}
    request = Read(process.source, plan.since, job.limit, expected, declared)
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
    inserted, updated = target.publish(plan, changes, _bookmark(job, plan, changes, cursor))
    return LoadResult(
        process.name,
        str(process.sink.table),
        reported_action(job, plan, state),
        read,
        inserted,
        updated,
        added=tuple(column.name for column in changes.added),
        altered=tuple(column.name for column in changes.altered),
        dropped=tuple(column.name for column in changes.dropped),
        cursor=_described(process, cursor, rows.activity) if cursor else None,
        warnings=(*plan.warnings, *changes.warnings, *(admitted.warnings if admitted else ())),
        quarantined=admitted.quarantined if admitted else 0,
    )


def _bookmark(job: Job, plan: Plan, changes: Changes, cursor: Cursor | None) -> str | None:
    strategy = job.process.sink.strategy
    if strategy.mode == "full_refresh":
        return None
    late = (*plan.late_columns, *(column.name for column in changes.added if plan.skip_loaded))
    key = strategy.unique_key if plan.newest_wins else ()
    return Bookmark(job.definition, key, job.run_id, cursor, late).to_text()


def _described(process: Process, cursor: Cursor, activity: Activity | None) -> CursorResultDocument:
    options = process.source.options
    return CursorResultDocument(
        column=options.incremental_column or "",
        value=str(cursor.high),
        lookback=cursors.span(cursors.lookback(cursor.high, options)),
        open_transactions=("waited_for" if activity.oldest_open else "none")
        if activity
        else "unseen",
    )
