import pytest

from tests.loads.conftest import house, postgres_server, sink, system  # noqa: F401
from tests.quality.bench import Bench


@pytest.fixture
def bench(house, sink):  # noqa: F811
    """A project with each kind of sink."""
    return Bench(house, sink)


@pytest.fixture
def duck(house, system):  # noqa: F811
    return Bench(house, system("duckdb"))
