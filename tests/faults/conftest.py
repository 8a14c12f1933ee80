from contextlib import ExitStack

import pytest

from dpone_adapters.posix.clock import SystemClock
from tests.faults.world import World
from tests.loads.conftest import (  # noqa: F401
    house,
    postgres_server,
    sink,
    system,
    vault_server,
)
from tests.results.conftest import listener  # noqa: F401
from tests.support import missing


@pytest.fixture
def drivers():
    """Steps are watched in all of them."""
    for name in ("psycopg", "clickhouse_connect"):
        try:
            __import__(name)
        except ImportError:
            missing(name)


@pytest.fixture
def seed(request):
    return request.config.getoption("--fault-seed")


@pytest.fixture
def no_pauses(monkeypatch):
    monkeypatch.setattr(SystemClock, "sleep", lambda *_: None)


@pytest.fixture
def world(request, house, system, drivers):  # noqa: F811
    """Makes one for a route, `source>sink`. One kind alone is a load within one database."""

    def make(route, strategy, seed=0, *, gated=True, idle=False):
        kinds = route.split(">")
        systems = [system(kind, idle=idle) for kind in kinds]
        server = request.getfixturevalue("postgres_server") if kinds[0] == "postgres" else None
        made = World(house, systems[0], systems[-1], strategy, seed, gated=gated, server=server)
        stack.enter_context(made.connections)
        return made

    with ExitStack() as stack:
        yield make
