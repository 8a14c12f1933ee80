"""`full_refresh`: the target holds what the source gives now."""

from dpone.domain.loads.plan import ReadPlan, SourceShape, WritePlan
from dpone.domain.loads.strategies.base import Situation, Strategy
from dpone.domain.loads.writes import Insert, Replace


class FullRefresh(Strategy):
    action = "replace"
    write_kinds = frozenset({"replace", "insert"})
    replaces_target = True

    def plan_read(self, situation: Situation) -> ReadPlan:
        job = situation.job
        allowed = job.process.sink.options.allow_column_changes
        return ReadPlan(replaces=True, rebuild=job.full_refresh or allowed)

    def plan_writes(self, situation: Situation, read: ReadPlan, shape: SourceShape) -> WritePlan:
        return WritePlan((Replace(),), rebuild=read.rebuild)

    def plan_replay(self, situation: Situation) -> WritePlan:
        return WritePlan((Insert(),))
