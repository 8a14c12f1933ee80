"""Random histories of a source, with failures at any step, against a model."""

from functools import partial
from itertools import count

import pytest

from dpone.domain.loads import cursors
from dpone_adapters.audit.gate import SqlGate
from tests.faults.steps import Fault, statements
from tests.faults.world import STRATEGIES

pytestmark = pytest.mark.usefixtures("no_pauses")

ROUTES = (
    *("duckdb", "postgres", "clickhouse"),
    *("postgres>duckdb", "duckdb>postgres", "postgres>clickhouse", "duckdb>parquet"),
)
SWEEPS = [("duckdb>clickhouse", "merge"), ("postgres", "keyed append"), ("duckdb", "keyed append")]


def under(fault, world, *argv):
    with statements(fault):
        result = world.house.run(*argv)
    if fault.struck:
        world.story.append(str(fault))
    return result


def live(world, rounds):
    """Gives the number of faults that struck."""
    luck, lengths, struck = world.random, {}, 0
    for _ in range(rounds):
        deed = world.load
        # A row that is taken out of the quarantine before its load has ended may be held again.
        if world.books.held and not world.unfinished and luck.random() < 0.35:
            world.correct()
            deed = world.replay if luck.random() < 0.85 else world.purge
        elif world.unfinished == "replay" and luck.random() < 0.7:
            deed = world.replay
        elif luck.random() < 0.85:  # Otherwise, it is a rerun.
            world.change(luck.randint(1, 10))
        length, fault = lengths.get(deed, 20), Fault()
        if luck.random() < 0.5:
            fault = Fault(luck.randint(1, length), luck.random() < 0.5, luck.random() < 0.5)
        if deed == world.load and world.strategy != "batches" and luck.random() < 0.08:
            world.load(partial(under, fault, world), afresh=True)
        else:
            deed(partial(under, fault, world))
        if not fault.struck:
            assert not world.unfinished, world.told()
            lengths[deed] = max(fault.steps, 1)
        struck += bool(fault.struck)
    world.commit()
    world.require_settled(world.house.run)
    return struck


@pytest.mark.parametrize(
    ("route", "strategy"),
    [
        ("duckdb", "merge"),
        ("postgres", "append"),
        ("postgres>clickhouse", "merge"),
    ],
)
def test_the_target_and_the_quarantine_account_for_the_source(world, tally, route, strategy):
    tally("failures injected", live(world(route, strategy), 12))
    tally("histories")


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("strategy", "gated"),
    [*((each, True) for each in STRATEGIES), ("merge", False), ("append", False)],
)
@pytest.mark.parametrize("route", ROUTES)
def test_on_every_route(world, tally, seed, route, strategy, gated):
    made = world(route, strategy, f"{seed} {route} {strategy}", gated=gated)
    tally("failures injected", live(made, 16 if gated else 10))
    tally("histories")


def at_every_step(world, prepare, deed):
    """The connection dies after each step in turn, and then the same command finishes the job."""
    for nth in count(1):
        prepare()
        fault = Fault(nth, after=True, lasting=True)
        deed(partial(under, fault, world))
        if not fault.struck:
            break
        deed(world.house.run)
        assert not world.unfinished, world.told()
        assert not world.sink.leftovers(world.house.root.parent), world.told()
    return nth - 1


@pytest.mark.thorough
@pytest.mark.parametrize(("route", "strategy"), SWEEPS)
def test_a_load_that_dies_at_each_step(world, tally, route, strategy):
    made = world(route, strategy)
    steps = at_every_step(made, made.change_both, made.load)
    assert steps > 10
    tally("failures injected", steps)


@pytest.mark.thorough
@pytest.mark.parametrize(("route", "strategy"), SWEEPS)
def test_a_replay_that_dies_at_each_step(world, tally, route, strategy):
    made = world(route, strategy)

    def prepare():
        while made.books.replayed().target == made.books.target:
            made.change_both()
            made.load(made.house.run)
            made.correct()

    steps = at_every_step(made, prepare, made.replay)
    assert steps > 10
    tally("failures injected", steps)


class TestItCatches:
    """Faults that are planted in the product."""

    @pytest.mark.thorough
    def test_a_cursor_without_its_lookback(self, world, monkeypatch):
        monkeypatch.setattr(cursors, "start", lambda cursor, _: cursor.high)
        with pytest.raises(AssertionError, match=r"the target lacks Counter\(\{"):
            live(world("duckdb", "append", gated=False), 60)

    def test_bad_rows_that_are_dropped(self, world, monkeypatch):
        monkeypatch.setattr(SqlGate, "keep_held", lambda *_: None)
        with pytest.raises(AssertionError, match=r"the quarantine lacks Counter\(\{"):
            live(world("duckdb", "append"), 60)

    def test_publishing_outside_a_transaction(self, world):
        def careless(call, text, _):
            return nothing if text in ("BEGIN", "COMMIT", "ROLLBACK") else call()

        made = world("duckdb", "refresh", gated=False)
        nothing = type("Reply", (), {"fetchall": list})
        with statements(careless), pytest.raises(AssertionError, match="the target lacks"):
            at_every_step(made, made.change_both, made.load)
