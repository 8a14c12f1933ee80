"""`incremental_merge`: the target holds the newest version of each key. Nothing is deleted."""

from collections.abc import Iterator

import attrs

from dpone.domain import wording
from dpone.domain.authoring.process import Process
from dpone.domain.codes import PipelineCode
from dpone.domain.errors import Problem
from dpone.domain.loads.checkpoints import Checkpoint
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import ORIGIN
from dpone.domain.loads.cursors import Window
from dpone.domain.loads.deduplication import DropOutdated, KeyOrigins, Versions
from dpone.domain.loads.plan import ReadPlan, SourceShape, WritePlan
from dpone.domain.loads.strategies.base import Situation, Strategy, full_refresh_required
from dpone.domain.loads.writes import Replace, Upsert
from dpone.domain.tree import Placed


class Merge(Strategy):
    action = "merge"
    write_kinds = frozenset({"replace", "insert", "upsert"})

    def check(self, process: Placed[Process], *, tracks_position: bool) -> Iterator[Problem]:
        if not process.value.sink.strategy.unique_key:
            yield PipelineCode.INVALID.problem(
                "`sink.strategy.mode` merges without a key.",
                fix="Add `unique_key` with the column or columns that identify a row.",
                at=process.at("sink", "strategy", "mode"),
            )

    def plan_read(self, situation: Situation) -> ReadPlan:
        job, last, key = situation.job, situation.last, situation.key
        resumed = situation.resumable
        if resumed and resumed.position:
            # To merge a row again is harmless, and applies new options to the files already read.
            unrecorded = resumed.seen_id and not situation.has_seen_table(resumed)
            if unrecorded or not resumed.key or resumed.reading != job.reading:
                resumed = attrs.evolve(resumed, position=None)
        plan = situation.read_from(resumed)
        if situation.starts_over or not situation.target.has_rows:
            return plan
        if last and last.key and set(last.key) != set(key):
            raise full_refresh_required(
                f"The target was loaded by another key: {wording.listed(last.key)}."
            )
        writers = [last, *situation.checkpoints.of_others(job.owner)]
        if not all(each and set(each.key) == set(key) for each in writers):
            plan = attrs.evolve(plan, target_key=key)
        expected_to_resume = (plan.window or plan.incremental) and not situation.is_reloading
        if expected_to_resume and not resumed and (last or situation.checkpoints.has_foreign_rows):
            warning = LoadCode.RELOADED.warning(
                f"{situation.why_not_resumed()} Every row was read again.",
                fix="Rows that the source no longer gives are still there; `--full-refresh` "
                "removes them.",
            )
            plan = attrs.evolve(plan, warnings=(warning,))
        return plan

    def plan_writes(self, situation: Situation, read: ReadPlan, shape: SourceShape) -> WritePlan:
        job, key = situation.job, situation.key
        is_alone = not situation.checkpoints.of_others(job.owner)
        is_unique = bool(shape.key) and set(shape.key) <= set(key)
        origins = None
        if shape.has_origin:
            # Which file a row came from stays true when the definition changes.
            last = None if read.replaces else situation.last
            recorded = last and last.key and situation.has_seen_table(last)
            origins = KeyOrigins(situation.seen_id, key, is_new=not recorded)
        order = tuple(filter(None, (job.cursor, ORIGIN if origins else None)))
        # A table with a unique key is the truth about it. Any other source may deliver old news.
        may_go_back = bool(job.cursor or (origins and not origins.is_new))
        guarded = may_go_back and not (is_unique and is_alone)
        has_rivals = situation.target.has_rows and not read.replaces
        window = read.window or (Window(job.cursor) if job.cursor else None)
        return WritePlan(
            (Replace(key) if read.replaces else Upsert(key, window),),
            key,
            unique=not is_unique,
            filters=(DropOutdated(key, job.cursor),) if guarded and has_rivals else (),
            versions=None if is_unique else Versions(key, order),
            origins=origins,
            rereads=True,
            complete=is_alone and not (read.incremental or read.window),
            checkpoint=Checkpoint(
                job.definition, job.reading, key, seen_id=origins.id if origins else None
            ),
            window=read.window,
            rebuild=read.rebuild,
        )

    def plan_replay(self, situation: Situation) -> WritePlan:
        key, cursor = situation.key, situation.job.cursor
        return WritePlan(
            (Upsert(key),),
            key,
            unique=True,
            filters=(DropOutdated(key, cursor, target_wins_ties=True),),
            versions=Versions(key, (cursor,) if cursor else ()),
        )
