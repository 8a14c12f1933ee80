"""A strategy is one class, and no sink knows its name."""

from datetime import date
from typing import get_args

import pytest

from dpone.domain.authoring.process import StrategyMode
from dpone.domain.loads import strategies
from dpone.domain.loads.cursors import Window
from dpone.domain.loads.plan import ReadPlan, WritePlan
from dpone.domain.loads.strategies.base import Strategy
from dpone.domain.loads.writes import Delete, Insert
from tests.loads.warehouse import from_sql
from tests.quality.bench import PATH, odcs


def test_every_mode_has_a_strategy_of_its_own():
    modes = get_args(StrategyMode)
    assert len({type(strategies.strategy_named(mode)) for mode in modes}) == len(modes)
    with pytest.raises(AssertionError):
        strategies.strategy_named("scd2")


class ReplaceWindow(Strategy):
    """Reads the days of the job's interval, and replaces exactly those."""

    action = "replace"
    write_kinds = frozenset({"replace", "insert", "delete"})

    def plan_read(self, situation):
        job = situation.job
        return ReadPlan(Window(job.cursor, job.interval.start.date(), job.interval.end.date()))

    def plan_writes(self, situation, read, shape):
        return WritePlan((Delete(read.window), Insert()), window=read.window)

    def plan_replay(self, situation):
        return WritePlan((Insert(),))


def test_a_new_strategy_works_on_every_sink_with_the_gate(house, sink, monkeypatch):
    monkeypatch.setattr(strategies, "Append", ReplaceWindow)
    house.sql("CREATE TABLE s (id int, day date)")
    house.write(PATH, odcs("{name: id, unique: true}"))
    source, target = (
        from_sql("FROM s", incremental_column="day"),
        sink.sink("t", "incremental_append"),
    )
    house.define("t", source, target, extra="quality: {contract: c@v1, on_fail: quarantine}")

    def load(first, last, *rows):
        house.sql("DELETE FROM s")
        for id_, day in rows:
            house.sql(f"INSERT INTO s VALUES ({id_}, '{date(2026, 1, day)}')")
        interval = ("--interval-start", date(2026, 1, first), "--interval-end", date(2026, 1, last))
        return house.load("t", *interval)["rows_quarantined"], sink.rows("t", "id")

    assert load(1, 4, (1, 1), (2, 2), (3, 3), (4, 4)) == (0, [(1,), (2,), (3,)])
    # Id 2 leaves with its day and may come again. Id 1 stays, so a second one is held.
    assert load(2, 3, (2, 2), (5, 2), (1, 2), (6, 3)) == (1, [(1,), (2,), (3,), (5,)])
    assert load(2, 3) == (0, [(1,), (3,)])
