from contextlib import ExitStack

import pytest

from dpone_adapters.posix.clock import SystemClock
from tests.faults.model import Scenario
from tests.faults.world import World
from tests.loads import servers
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

    def connect(database):
        server = request.getfixturevalue("postgres_server")
        name = database.entry["connection"]["database"]
        connection = servers.postgres_connection(server, name, autocommit=False)
        stack.callback(connection.close)
        return connection

    def make(route, strategy, seed=0, *, idle=False, **settings):
        systems = [
            None if kind == "files" else system(kind, idle=idle) for kind in route.split(">")
        ]
        if strategy in ("refresh", "batches"):
            settings["cursor"] = None
        return World(house, systems[0], systems[-1], Scenario(strategy, **settings), seed, connect)

    with ExitStack() as stack:
        yield make
