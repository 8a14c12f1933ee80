"""One try at a job: read, stage, audit, and commit the rows together with the checkpoint."""

from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING

import attrs

from dpone.app.loads.reading import as_requested, require_named_columns
from dpone.domain import wording
from dpone.domain.errors import Problem
from dpone.domain.loads import cursors, progression
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import ORIGIN, Column
from dpone.domain.loads.cursors import Activity, Cursor, Value
from dpone.domain.loads.deduplication import DropOutdated
from dpone.domain.loads.evolution import Changes, evolve
from dpone.domain.loads.job import Job
from dpone.domain.loads.plan import ReadPlan, SourceShape, WritePlan
from dpone.domain.loads.results import LoadResult, cursor_document
from dpone.domain.loads.strategies import strategy_of
from dpone.domain.loads.strategies.base import Situation, full_refresh_required
from dpone.domain.loads.writes import Counts, Replace
from dpone.domain.quality.report import QualityReport
from dpone_ports.arrow import columns_of
from dpone_ports.progress import Progress
from dpone_ports.sink import Destination, PendingWrites
from dpone_ports.source import Read, Source

if TYPE_CHECKING:
    from dpone.app.quality.gatekeeper import Gatekeeper
    from dpone.domain.quality.quarantine import Pick


def read_request(situation: Situation, plan: ReadPlan) -> Read:
    """What to ask of the source. A column that has had no value yet is expected in no type."""
    job, window = situation.job, plan.window
    untyped = situation.checkpoints.untyped_columns
    typed = (column for column in situation.target.columns if column.name not in untyped)
    return Read(
        job.process.source,
        window.start if window else None,
        job.limit,
        {} if plan.rebuild else {column.name: column.type for column in typed},
        until=window.end if window else None,
        incremental=plan.incremental,
        checkpoint=plan.resumed.position if plan.resumed else None,
        key=situation.key,
        sink_engine=situation.target.engine,
        moves_cursor=window is not None,
    )


def column_changes(situation: Situation, plan: WritePlan, staged: Sequence[Column]) -> Changes:
    untyped = situation.checkpoints.untyped_columns
    return evolve(
        situation.target, staged, replaces=plan.replaces, rebuild=plan.rebuild, untyped=untyped
    )


@attrs.define
class LoadAttempt:
    """`report` is the gate's, and is there even if the attempt then fails."""

    job: Job
    destination: Destination
    gatekeeper: "Gatekeeper | None"
    now: datetime
    report: QualityReport | None = None
    _held: Sequence[PendingWrites] = attrs.field(default=(), init=False)
    _quarantined: int = attrs.field(default=0, init=False)
    _outdated: int = attrs.field(default=0, init=False)
    _warnings: list[Problem] = attrs.field(factory=list, init=False)

    def load(self, source: Source, progress: Progress) -> LoadResult:
        job, staging, strategy = self.job, self.destination.staging, strategy_of(self.job.process)
        situation = progression.situation_of(job, self.destination.target.state())
        read = strategy.plan_read(situation)
        if read.is_done:
            return LoadResult(job.process.name, str(job.process.sink.table), strategy.action)
        self._require_unique_target(read.target_key)

        declared = self.gatekeeper.terms.dataset.types if self.gatekeeper else {}
        request = attrs.evolve(read_request(situation, read), declared=declared, may_restart=True)
        with source.read(request) as given:
            rows = as_requested(given, request)
            delivered = [column for column in columns_of(rows.schema) if column.name != ORIGIN]
            plan = strategy.plan_writes(situation, read, SourceShape(rows.schema.names, rows.key))
            require_named_columns(job, plan, delivered)
            changes = column_changes(situation, plan, staging.prepare(rows, plan, situation.target))
            count = staging.fill(rows, changes, progress.advanced)
            position = rows.checkpoint() if read.incremental and rows.checkpoint else None
        self._warnings += (*read.warnings, *rows.warnings)

        tracked = read.window.column if read.window and plan.checkpoint else None
        column = next((each for each in delivered if each.name == tracked), None)
        old = read.resumed.cursor if read.resumed and read.window else None
        cursor = self._admit_and_advance(plan, column, old, rows.activity)
        if plan.replaces and situation.target.has_rows and not staging.count():
            self._require_emptying_allowed()

        checkpoint = progression.next_checkpoint(job, plan, cursor, position)
        after = progression.after_load(situation, plan, checkpoint, delivered, staging.count())
        writes = staging.writes(checkpoint.seen_since if checkpoint else None)
        counts = self.destination.target.commit(writes, self._held, after.to_text())
        options = job.process.source.options
        return attrs.evolve(
            self._result(count, counts, changes),
            # A first load builds its table as a refresh does, but replaces nothing.
            action="replace" if plan.replaces and situation.target.columns else strategy.action,
            cursor=cursor_document(cursor, options, rows.activity) if cursor else None,
        )

    def replay(self, pick: "Pick") -> LoadResult:
        """No position moves, and rows that are not published stay in the quarantine."""
        from dpone.app.quality.gatekeeper import require_quarantine

        target, staging = self.destination.target, self.destination.staging
        situation = progression.situation_of(self.job, target.state())
        plan = strategy_of(self.job.process).plan_replay(situation)
        if not situation.target.columns:
            plan = attrs.evolve(plan, writes=(Replace(),), filters=())
        quarantine = require_quarantine(self.destination)
        changes = quarantine.stage(pick, plan, situation.target)
        picked = staging.count()
        # A later load may have published a held row. Only with a key is an equal row that same one.
        published = quarantine.drop_published() if plan.key and situation.target.has_rows else 0
        self._filter(plan)
        if staging.count():
            self._admit(attrs.evolve(plan, filters=()))
        if published := published + staging.count():
            checkpoints = progression.after_replay(situation).to_text()
            target.commit(staging.writes(), quarantine.release(), checkpoints)
        return self._result(picked, Counts(published), changes)

    def _admit(self, plan: WritePlan) -> None:
        """Leave the rows that may be published, or raise."""
        staging = self.destination.staging
        if self.gatekeeper:
            admission = self.gatekeeper.admit(self.destination, plan, lambda: self._filter(plan))
            self.report = admission.report
            admission.errors.raise_any()
            self._held, self._quarantined = admission.held, admission.quarantined
            self._warnings += admission.warnings
        else:
            self._filter(plan)
            staging.keep_newest()
        staging.key_faults().require_none(plan, self.job.cursor)

    def _filter(self, plan: WritePlan) -> None:
        staging = self.destination.staging
        for step in plan.filters:
            before = staging.count()
            staging.filter(step)
            if isinstance(step, DropOutdated):
                self._outdated += before - staging.count()

    def _admit_and_advance(
        self, plan: WritePlan, column: Column | None, old: Cursor | None, activity: Activity | None
    ) -> Cursor | None:
        """The cursor passes no held row, no outlier, and no time that a clock has yet to reach."""
        if column is None or column.type.kind == "null":
            self._admit(plan)
            return old
        staging, options = self.destination.staging, self.job.process.source.options
        now = min(self.now, activity.now) if activity else self.now
        ceiling = cursors.latest_plausible(column, now)
        limit = cursors.earliest_to_come(column, now, options)
        highest: list[Value] = []
        if ceiling is None:
            highest = staging.highest(column, most=cursors.MOST_OUTLIERS + 1)
            limit = cursors.below_outliers(highest, old, options)
        elif not self.gatekeeper:
            highest = staging.highest(column, ceiling)
        self._admit(plan)
        if self.gatekeeper:
            highest = staging.highest(column, ceiling)
        return cursors.advance(old, max(highest, default=None), activity, limit)

    def _require_unique_target(self, key: tuple[str, ...]) -> None:
        if key and (shared := self.destination.target.count_shared_keys(key)):
            names = wording.listed([f"`{name}`" for name in key])
            raise full_refresh_required(
                f"The target has several rows for {wording.counted(shared, 'value')} of the key "
                f"({names}), as an append leaves them, so a merge cannot tell which to update.",
                "Remove the older rows from the target. ",
            )

    def _require_emptying_allowed(self) -> None:
        """A source that is empty by accident must not empty the target."""
        if not self.job.process.sink.options.allow_empty:
            raise LoadCode.EMPTY.error(
                "The refresh ended with no rows, so the target was left as it is.",
                fix="If it should be emptied, set `sink.options.allow_empty: true`.",
            )

    def _result(self, read: int, counts: Counts, changes: Changes) -> LoadResult:
        process = self.job.process
        return LoadResult(
            process.name,
            str(process.sink.table),
            strategy_of(process).action,
            read,
            counts.inserted,
            counts.updated,
            added=tuple(column.name for column in changes.added),
            altered=tuple(column.name for column in changes.altered),
            dropped=tuple(column.name for column in changes.dropped),
            warnings=(*self._warnings, *changes.warnings),
            quarantined=self._quarantined,
            outdated=self._outdated,
        )
