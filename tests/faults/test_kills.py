"""`kill -9`: nothing is lost, doubled or half visible, and the next run recovers unaided.

A random kill comes from another process, at a random time within a random step. One that comes too
late is not counted, and another is tried.
"""

import random
import shutil
import tempfile
from functools import partial
from itertools import count

import pytest

from tests.faults.bulk import Bulk
from tests.faults.errands import ERRANDS, files

thorough = pytest.mark.thorough


def moment(luck, steps):
    """Half of them favour the long steps, and half the many short ones."""
    (nth,) = luck.choices(range(len(steps)), steps if luck.random() < 0.5 else None)
    return {"nth": nth + 1, "delay": luck.uniform(0, steps[nth])}


def until_landed(wanted, attempt, tally, what):
    landed = 0
    for tried in range(1, 10 * wanted + 20):
        landed += attempt()
        if landed == wanted:
            tally(f"random kills that landed in {what}", landed)
            tally("random kills that came too late", tried - landed)
            return
    raise AssertionError(f"only {landed} kills landed")


def survived(errand, nursery, **when):
    root = errand.copy()
    life = nursery.run(root, *errand.argv, **when)
    assert life.killed or life.exit == 0, life.stderr
    errand.require_whole(root)
    errand.require_recovery(root)
    return life.killed


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(n, marks=[thorough] * (n in ("first preview", "build", "publication")))
        for n in ERRANDS
    ],
)
def test_before_each_write_of_a_command(folder, nursery, tally, name):
    errand = ERRANDS[name](folder.root)
    steps = next(nth for nth in count() if not survived(errand, nursery, nth=nth + 1))
    assert steps > 3
    tally("kills before each write of a command", steps)


@thorough
@pytest.mark.parametrize("name", ERRANDS)
def test_at_random_in_a_command(folder, nursery, tally, seed, name):
    errand, luck = ERRANDS[name](folder.root), random.Random(f"{seed} {name}")
    for _ in range(2):  # The first has imports to wait for.
        steps = nursery.run(root := errand.copy(), *errand.argv).steps
        assert files(root) == errand.new
    until_landed(
        8, lambda: survived(errand, nursery, **moment(luck, steps)), tally, "other commands"
    )


class Victim:
    """Kills what a world runs, at a moment that suits the last such command that ended."""

    def __init__(self, world, nursery):
        self.world, self.nursery, self.steps = world, nursery, {}

    def run(self, *argv, kill=False):
        steps = self.steps.get(argv[0])
        when = moment(self.world.random, steps) if kill and steps else {}
        self.world.story.append(f"kill {when}")
        life = self.nursery.run(self.world.house.root, *argv, engines=True, **when)
        self.steps[argv[0]] = life.steps or steps
        # A server goes on with a dead client's last statement, which may be its COMMIT.
        self.world.sink.await_idle()
        return life

    def attempt(self):
        world, killed = self.world, partial(self.run, kill=True)
        if world.model.held and world.random.random() < 0.25:
            world.correct()
            if landed := world.replay(killed).killed:
                world.replay(self.run)
        else:
            world.change()
            landed = world.load(killed).killed
        world.require_settled(self.run)
        return landed


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The commands' folder for temporary files, which must stay empty."""
    (folder := tmp_path / "temporary").mkdir()
    tempfile.gettempdir()  # This process keeps its own.
    monkeypatch.setenv("TMPDIR", str(folder))
    yield
    assert not list(folder.iterdir())


def cases(*quick):
    routes = ("duckdb", "postgres", "postgres>duckdb", "duckdb>clickhouse", "duckdb>parquet")
    kinds = [
        ("merge", True),
        ("append", True),
        ("refresh", True),
        ("batches", False),
        ("merge", False),
    ]
    return [
        *((route, "merge", True, 2) for route in quick),
        pytest.param("files>duckdb", "merge", True, 6, marks=thorough),
        pytest.param("files>parquet", "append", True, 6, marks=thorough),
        *(pytest.param(route, *kind, 6, marks=thorough) for route in routes for kind in kinds),
    ]


@pytest.mark.usefixtures("scratch")
@pytest.mark.parametrize(
    ("route", "strategy", "gated", "kills"),
    cases("duckdb", "postgres"),
)
def test_at_random_in_loads_and_replays(world, nursery, tally, seed, route, strategy, gated, kills):
    made = world(route, strategy, f"{seed} {route} {strategy}", gated=gated, idle=True)
    victim = Victim(made, nursery)
    made.change()
    made.require_settled(victim.run)
    until_landed(kills, victim.attempt, tally, "loads and replays")


@thorough
@pytest.mark.usefixtures("scratch")
@pytest.mark.parametrize("kind", ["duckdb", "postgres", "clickhouse", "parquet"])
def test_at_random_in_a_first_load_of_many_rows(house, system, nursery, tally, seed, kind):
    """It also creates the database and the results store, and its statements take a while."""
    bulk, luck = Bulk(house), random.Random(f"{seed} {kind}")

    def first_load(**when):
        sink = system(kind, idle=True)
        bulk.aim(sink)
        shutil.rmtree(house.root / ".dpone", ignore_errors=True)
        life = nursery.run(house.root, "run", "t", engines=True, **when)
        if life.killed:  # Nothing else opens the sink first.
            bulk.require_success(nursery.run(house.root, "run", "t", "--format", "json"))
        bulk.require_loaded(sink)
        assert house.read(".dpone/results/.gitignore") == "*\n"
        return life

    steps = [first_load().steps for _ in range(2)][-1]
    until_landed(8, lambda: first_load(**moment(luck, steps)).killed, tally, "first loads")
