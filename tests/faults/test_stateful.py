"""Random histories of a source, with failures at any step, against a model."""

import re
from copy import deepcopy
from functools import partial
from itertools import count

import duckdb
import pytest

from dpone_adapters.duckdb.session import DuckDbSession
from tests.faults.file_source import FileSource
from tests.faults.steps import Fault, statements

pytestmark = pytest.mark.usefixtures("no_pauses")

# Each has the arguments of a `Scenario`.
FROM_TABLES = {
    "refresh": {"strategy": "refresh"},
    "batches": {"strategy": "batches"},
    "append": {"strategy": "append"},
    "append by number": {"strategy": "append", "cursor": "number", "gated": False},
    "keyed append": {"strategy": "keyed append", "cursor": "number"},
    "two appends": {"strategy": "append", "two_writers": True},
    "merge": {"strategy": "merge"},
    "two merges": {"strategy": "merge", "cursor": "number", "gated": False, "two_writers": True},
    "merge by primary key": {"strategy": "merge", "primary_key": True},
    "switching": {"strategy": "merge", "switching": True},
}
FROM_FILES = {
    "append": {"strategy": "append", "cursor": None},
    "two appends": {"strategy": "append", "gated": False, "two_writers": True},
    "keyed append": {"strategy": "keyed append", "cursor": "number"},
    "merge": {"strategy": "merge"},
    "merge without a cursor": {"strategy": "merge", "cursor": None},
}
TABLE_ROUTES = (
    *("duckdb", "postgres", "clickhouse"),
    *("postgres>duckdb", "duckdb>postgres", "postgres>clickhouse", "duckdb>parquet"),
)
FILE_ROUTES = ("files>duckdb", "files>postgres", "files>clickhouse", "files>parquet")
HISTORIES = [
    *((route, name) for route in TABLE_ROUTES for name in FROM_TABLES),
    *((route, name) for route in FILE_ROUTES for name in FROM_FILES),
]
HISTORIES.remove(("clickhouse", "merge by primary key"))  # Its keys are not unique.
SWEEPS = [
    ("duckdb>clickhouse", "merge"),
    ("postgres", "keyed append"),
    ("duckdb", "keyed append"),
    ("files>parquet", "append"),
]


@pytest.fixture
def named_world(world):
    def make(route, name, seed=0):
        scenarios = FROM_FILES if route.startswith("files") else FROM_TABLES
        return world(route, seed=f"{seed} {route} {name}", **scenarios[name])

    return make


def run_with_fault(fault, world, *argv):
    with statements(fault):
        result = world.house.run(*argv)
    if fault.struck:
        world.story.append(str(fault))
    return result


def choose_command(world):
    """Does what comes before a command. Gives the command's name, and the method that runs it."""
    luck, scenario = world.random, world.scenario
    # A batch is known by being the last run, so nothing comes between its tries.
    batches = scenario.strategy == "batches"
    if world.unfinished == "replay" and luck.random() < 0.6:
        return "replay", world.replay
    if all(model.held for model in world.models) and luck.random() < 0.3:
        if batches and world.unfinished:
            return "load", world.load
        world.correct()
        return ("replay", world.replay) if luck.random() < 0.85 else ("purge", world.purge)
    if luck.random() < 0.85:  # Otherwise, it is a rerun.
        world.change(luck.randint(1, 10))
    if not batches and luck.random() < 0.08:
        return "load", partial(world.load, full_refresh=True)
    # Whether a reload holds a purged or replayed row again is not promised.
    if not batches and not scenario.gated and luck.random() < 0.1:
        world.empty_target()
    if world.sink.kind == "postgres" and world.sink.has("t") and luck.random() < 0.3:
        return "load", world.load_under_reader
    return "load", partial(world.load, process=luck.choice(world.processes))


def live(world, rounds, failure_rate=0.4):
    """Gives the number of faults that struck."""
    luck, lengths, struck = world.random, {}, 0
    for _ in range(rounds):
        if world.scenario.switching and not world.unfinished and luck.random() < 0.35:
            world.change(2)
            world.switch_strategy(world.house.run)
            assert not world.unfinished, world.tell()
        (name, command), fault = choose_command(world), Fault()
        if luck.random() < failure_rate:
            nth = luck.randint(1, lengths.get(name, 20))
            fault = Fault(nth, after=luck.random() < 0.5, lasting=luck.random() < 0.5)
        command(partial(run_with_fault, fault, world))
        if not fault.struck:
            assert not world.unfinished, world.tell()
            lengths[name] = max(fault.steps, 1)
        struck += bool(fault.struck)
    if world.scenario.strategy != "batches" or not world.unfinished:
        world.source.commit()
    world.require_settled(world.house.run)
    if isinstance(world.source, FileSource):
        (rerun,) = world.load(world.house.run).json["loads"]
        assert rerun["rows_read"] == 0, world.tell("an unchanged folder was read again")
    return struck


@pytest.mark.parametrize(
    ("route", "name"),
    [
        ("duckdb", "two appends"),
        ("duckdb", "switching"),
        ("postgres", "keyed append"),
        ("postgres>clickhouse", "merge"),
        ("files>duckdb", "merge"),
        ("files>parquet", "append"),
    ],
)
def test_the_target_and_the_quarantine_account_for_the_source(named_world, tally, route, name):
    tally("failures injected", live(named_world(route, name, "quick"), 10))
    tally("histories")


@pytest.mark.thorough
@pytest.mark.parametrize(("route", "name"), HISTORIES)
def test_on_every_route(named_world, tally, seed, route, name):
    tally("failures injected", live(named_world(route, name, seed), 14))
    tally("histories")


def fail_at_every_step(world, prepare, command):
    """The connection dies after each step in turn, and then the same command finishes the job."""
    for nth in count(1):
        prepare()
        fault = Fault(nth, after=True, lasting=True)
        command(partial(run_with_fault, fault, world))
        if fault.struck:
            command(world.house.run)
        assert not world.unfinished, world.tell()
        if not fault.struck:
            break
        assert not world.sink.leftovers(world.house.root.parent), world.tell()
    return nth - 1


@pytest.mark.thorough
@pytest.mark.parametrize(("route", "name"), SWEEPS)
def test_a_load_that_dies_at_each_step(named_world, tally, route, name):
    made = named_world(route, name)
    steps = fail_at_every_step(made, made.change_both, made.load)
    assert steps > 10
    tally("failures injected", steps)


@pytest.mark.thorough
@pytest.mark.parametrize(("route", "name"), SWEEPS)
def test_a_replay_that_dies_at_each_step(named_world, tally, route, name):
    made = named_world(route, name)

    def would_publish():
        replayed = deepcopy(made.model)
        replayed.replay()
        return replayed.target != made.model.target

    def prepare():
        while not would_publish():
            made.change_both()
            made.require_settled(made.house.run)
            made.correct()

    steps = fail_at_every_step(made, prepare, made.replay)
    assert steps > 10
    tally("failures injected", steps)


class TestItCatches:
    """Faults that are planted around the product, each in a history that passes without it."""

    @pytest.mark.parametrize(
        ("damage", "complaint"),
        [
            ("DELETE FROM t__quarantine", "the quarantine lacks"),
            ("INSERT INTO t FROM t LIMIT 1", "the target should not have"),
        ],
    )
    def test_a_row_that_is_lost_or_doubled(self, world, damage, complaint):
        made = world("duckdb", "append")
        made.source.insert(bad=True)
        made.load(made.house.run)

        def run_and_damage(*argv):
            result = made.house.run(*argv)
            made.sink.sql(damage)
            return result

        with pytest.raises(AssertionError, match=complaint):
            made.load(run_and_damage)

    def test_a_file_that_is_passed_over(self, world):
        made = world("files>duckdb", "append")
        made.load(made.house.run)
        made.source.insert(bad=False)
        max(made.source.folder.iterdir()).unlink()
        with pytest.raises(AssertionError, match="the target lacks"):
            made.load(made.house.run)

    def test_a_failed_load_that_changes_only_the_quarantine(self, world):
        made = world("duckdb", "append")
        made.source.insert(bad=True)
        made.load(made.house.run)
        made.source.insert(bad=True)
        made.source.insert(bad=False)

        def commit_half(*argv):
            made.house.run(*argv)
            made.sink.sql("DELETE FROM t WHERE id > 0")
            return run_with_fault(Fault(1, lasting=True), made, *argv)

        with pytest.raises(AssertionError, match=r"exit [1-9].*\s+the target lacks"):
            made.load(commit_half)

    def test_publishing_outside_a_transaction(self, world, monkeypatch):
        def without_transactions(connection, text):
            return execute(
                connection, re.sub(r"\b(BEGIN|COMMIT|ROLLBACK)(?=;|$)", "SELECT 1", text)
            )

        made = world("duckdb", "refresh", gated=False)
        made.load(made.house.run)
        made.sink.sql("CREATE INDEX kept ON t (id)")  # So the rows are deleted, and then inserted.
        execute = duckdb.DuckDBPyConnection.execute
        monkeypatch.setattr(duckdb.DuckDBPyConnection, "execute", without_transactions)
        monkeypatch.setattr(DuckDbSession, "defer", DuckDbSession.execute)
        with pytest.raises(AssertionError, match="the target lacks"):
            fail_at_every_step(made, made.source.insert, made.load)
