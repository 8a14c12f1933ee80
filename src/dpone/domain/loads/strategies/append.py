"""`incremental_append`: the target holds every version of a row that was delivered, once."""

from collections.abc import Iterator, Sequence

import attrs

from dpone.domain.authoring.process import Process
from dpone.domain.codes import PipelineCode
from dpone.domain.errors import Problem
from dpone.domain.loads import cursors
from dpone.domain.loads.checkpoints import Checkpoint
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import folded
from dpone.domain.loads.deduplication import DropLoaded, DropRepeats, DropSeen, Filter, SeenRows
from dpone.domain.loads.plan import ReadPlan, SourceShape, WritePlan
from dpone.domain.loads.strategies.base import Situation, Strategy, full_refresh_required
from dpone.domain.loads.writes import Insert, Replace
from dpone.domain.tree import Placed


class Append(Strategy):
    action = "append"
    write_kinds = frozenset({"replace", "insert", "delete"})

    def check(self, process: Placed[Process], *, tracks_position: bool) -> Iterator[Problem]:
        if not (tracks_position or process.value.source.options.incremental_column):
            yield PipelineCode.APPEND_WITHOUT_CURSOR.warning(
                f"`{process.value.name}` appends without an `incremental_column`, so a second "
                "load would read the same rows again.",
                fix="Add `source.options.incremental_column`, or use another strategy.",
                at=process.at(),
            )

    def plan_read(self, situation: Situation) -> ReadPlan:
        job, resumed = situation.job, situation.resumable
        allowed = job.process.sink.options.allow_non_empty
        occupied = situation.target.has_rows and not situation.starts_over
        if not (job.cursor or job.source.tracks_position):
            if resumed and resumed.run_id == job.run_id:
                return ReadPlan(is_done=True)
            if occupied and not allowed:
                raise full_refresh_required(
                    "The target has rows, and an append without an `incremental_column` would "
                    "add the same ones again.",
                    "Set `sink.options.allow_non_empty: true` if each read brings only new rows. ",
                )
            return situation.read_from(None)
        if resumed and resumed.run_id and not job.cursor:
            # Version 0.1 appended every read of such files, and kept no list of them.
            return _compared_with_target(situation.read_from(resumed), "No files were on record.")
        if resumed:
            # Without a record of their rows, files that were loaded could not be read again safely.
            unrecorded = resumed.key or (resumed.seen_id and not _is_recorded(situation, resumed))
            return situation.read_from(
                attrs.evolve(resumed, position=None) if unrecorded else resumed
            )
        plan = situation.read_from(None)
        if not occupied or situation.is_reloading:
            return plan
        if not allowed:
            raise full_refresh_required(
                situation.why_not_resumed(),
                "Set `sink.options.allow_non_empty: true` to add this process's rows to them. ",
            )
        if not _may_have_own_rows(situation):
            return plan
        return _compared_with_target(plan, situation.why_not_resumed())

    def plan_writes(self, situation: Situation, read: ReadPlan, shape: SourceShape) -> WritePlan:
        job, key = situation.job, situation.key
        plan = WritePlan(
            (Replace() if read.replaces else Insert(),),
            key,
            window=read.window,
            rebuild=read.rebuild,
        )
        if read.window or shape.has_origin:
            return _without_seen_rows(plan, situation, read, shape)
        # Each read brings only new rows. Only its id tells a retry, unless the source keeps track.
        checkpoint = Checkpoint(job.definition, job.reading)
        if read.incremental:
            resumed = read.resumed and read.resumed.position
            rereads = not resumed and _may_have_own_rows(situation)
            filters = (DropLoaded(None, _new_columns(situation, shape.columns)),) if rereads else ()
            return attrs.evolve(plan, filters=filters, rereads=rereads, checkpoint=checkpoint)
        checkpoint = attrs.evolve(checkpoint, run_id=job.run_id)
        return attrs.evolve(plan, unique=bool(key), checkpoint=checkpoint if job.run_id else None)

    def plan_replay(self, situation: Situation) -> WritePlan:
        # A load that compared its rows with the target may have published one that is still held.
        doubtful = situation.checkpoints.has_foreign_rows and not situation.key
        filters: tuple[Filter, ...] = (DropLoaded(),) if doubtful else ()
        last, seen = situation.last, None
        if situation.key and last and _is_recorded(situation, last):
            # The source may yet deliver the same correction, which a key makes the same row.
            cursor = situation.job.cursor if last.cursor else None
            seen = SeenRows(situation.seen_id, last.columns, cursor=cursor, may_be_backfilled=False)
        return WritePlan((Insert(),), situation.key, filters=filters, seen=seen)


def _compared_with_target(plan: ReadPlan, cause: str) -> ReadPlan:
    warning = LoadCode.RELOADED.warning(
        f"{cause} Every row was read again.",
        fix="Only rows that the target lacked were added; `--full-refresh` replaces them all.",
    )
    return attrs.evolve(plan, warnings=(warning,))


def _without_seen_rows(
    plan: WritePlan, situation: Situation, read: ReadPlan, shape: SourceShape
) -> WritePlan:
    """For rows that may be read again: those in a lookback, or in a file that has changed."""
    job, last, names = situation.job, read.resumed, shape.columns
    recorded = last if last and _is_recorded(situation, last) else None
    columns = tuple(dict.fromkeys((*(recorded.columns if recorded else ()), *names)))
    gone = tuple(name for name in columns if name not in names)
    late = last.late_columns if last else ()
    if last:
        earlier = last.columns or [column.name for column in situation.target.columns]
        late += tuple(name for name in names if name not in earlier and name not in late)

    filters: list[Filter] = []
    if plan.key and not (shape.key and set(shape.key) <= set(names)):
        filters.append(DropRepeats())
    by_origin = shape.has_origin and not plan.key
    # Files that overlap are compared in every value: one that lacks a column has NULL there.
    overlap = shape.has_origin and not by_origin
    is_exact = recorded is not None and (
        (overlap and recorded.reading == job.reading) or _covers(recorded, read, gone)
    )
    compares = not is_exact and _may_have_own_rows(situation)
    if compares:
        ignored = (*late, *_new_columns(situation, names))
        filters.append(DropLoaded(read.window, ignored, by_origin and bool(recorded)))
    elif recorded:
        filters.append(DropSeen())
        found = situation.checkpoints
        if overlap and found.has_foreign_rows and not found.of_others(job.owner):
            filters.append(DropLoaded())  # Files that were archived unrecorded have no digests.
    seen = SeenRows(
        situation.seen_id,
        columns,
        by_origin=by_origin,
        cursor=read.window.column if read.window else None,
        is_new=recorded is None,
        may_be_backfilled=bool(late) and not overlap,
    )
    return attrs.evolve(
        plan,
        filters=tuple(filters),
        seen=seen,
        rereads=compares or (not is_exact and bool(situation.last or situation.is_reloading)),
        checkpoint=Checkpoint(
            job.definition,
            job.reading,
            seen_id=seen.id,
            columns=columns,
            gone_columns=gone,
            late_columns=late,
            across_files=overlap,
        ),
    )


def _is_recorded(situation: Situation, last: Checkpoint) -> bool:
    """Digests that were taken across files cannot say which file a row belongs to."""
    needs_origins = last.across_files and not situation.key
    return not (last.key or needs_origins) and situation.has_seen_table(last)


def _new_columns(situation: Situation, names: Sequence[str]) -> tuple[str, ...]:
    fold = str if situation.target.case_sensitive else folded
    existing = {fold(column.name) for column in situation.target.columns}
    return tuple(name for name in names if fold(name) not in existing)


def _covers(recorded: Checkpoint, read: ReadPlan, gone: tuple[str, ...]) -> bool:
    """Digests do not reach below a lookback that was raised, nor survive the loss of a column."""
    start = read.window.start if read.window else None
    reaches_back = not cursors.is_before(start, recorded.seen_since)
    return reaches_back and set(gone) <= set(recorded.gone_columns)


def _may_have_own_rows(situation: Situation) -> bool:
    occupied = situation.target.has_rows and not situation.starts_over
    return occupied and bool(situation.last or situation.checkpoints.has_foreign_rows)
