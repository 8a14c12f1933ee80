"""How a target's checkpoints follow from a load that is about to be committed."""

from collections.abc import Sequence

import attrs

from dpone.domain.loads import cursors
from dpone.domain.loads.checkpoints import Checkpoint, Checkpoints
from dpone.domain.loads.columns import Column, folded
from dpone.domain.loads.cursors import Cursor
from dpone.domain.loads.deduplication import DropLoaded
from dpone.domain.loads.job import Job
from dpone.domain.loads.plan import TargetState, WritePlan
from dpone.domain.loads.strategies import strategy_of
from dpone.domain.loads.strategies.base import Situation


def situation_of(job: Job, target: TargetState) -> Situation:
    needed = not (job.full_refresh or strategy_of(job.process).replaces_target)
    found = Checkpoints.read(target.checkpoints, has_rows=target.has_rows, needed=needed)
    if found.processes:
        found = found.claimed_by(job.owner, job.definition, job.reading)
    return Situation(job, target, found)


def next_checkpoint(
    job: Job, plan: WritePlan, cursor: Cursor | None, position: str | None
) -> Checkpoint | None:
    if plan.checkpoint is None:
        return None
    seen_since = None
    if plan.seen and plan.window and cursor:
        start = cursors.start(cursor, job.process.source.options)
        seen_since = plan.window.start if cursors.is_before(start, plan.window.start) else start
    return attrs.evolve(plan.checkpoint, cursor=cursor, position=position, seen_since=seen_since)


def after_load(
    situation: Situation,
    plan: WritePlan,
    checkpoint: Checkpoint | None,
    delivered: Sequence[Column],
    staged: int,
) -> Checkpoints:
    """`delivered` has the columns as the source gave them, and `staged` counts the rows left."""
    found, target = situation.checkpoints, situation.target
    if plan.replaces:
        found = found.emptied()
    if checkpoint:
        found = found.with_checkpoint(situation.job.owner, checkpoint)
    elif plan.replaces:
        found = Checkpoints(untyped_columns=found.untyped_columns)
    fold = str if target.case_sensitive else folded
    existing = {fold(column.name) for column in target.columns}
    valueless = {column.name for column in delivered if column.type.kind == "null"}
    typed = {fold(column.name) for column in delivered if column.name not in valueless}
    untyped = {name for name in found.untyped_columns if fold(name) in existing - typed}
    compared = any(isinstance(each, DropLoaded) for each in plan.filters)
    return attrs.evolve(
        found,
        had_rows=bool(staged) or (target.has_rows and not plan.replaces),
        has_foreign_rows=found.has_foreign_rows or compared or checkpoint is None,
        untyped_columns=frozenset(untyped | {n for n in valueless if fold(n) not in existing}),
    )


def after_replay(situation: Situation) -> Checkpoints:
    """No position moves. If the target was emptied, the next load must still reload it."""
    found, job = situation.checkpoints, situation.job
    if job.owner not in found.processes and not situation.target.has_rows:
        reloading = set() if strategy_of(job.process).replaces_target else {job.owner}
        found = attrs.evolve(found, reloading=found.reloading | reloading, has_foreign_rows=True)
    return attrs.evolve(found, had_rows=True)
