import os
from collections import Counter

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.support", "tests.faults")

from tests.faults.nursery import forking  # noqa: E402
from tests.loads import servers  # noqa: E402
from tests.support import DomainFirst, Flat, Folder, needs  # noqa: E402

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--thorough", action="store_true", help="Also run the long fault tests.")
    parser.addoption("--fault-seed", default="0", help="Give those other histories and moments.")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--thorough"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("thorough")])
        items[:] = [item for item in items if not item.get_closest_marker("thorough")]


def pytest_terminal_summary(terminalreporter):
    total = Counter()
    for report in terminalreporter.getreports("passed"):
        for name, value in report.user_properties:
            if name == "tally":
                total[value[0]] += value[1]
    for what, number in sorted(total.items()):
        terminalreporter.write_line(f"{number:6} {what}")


@pytest.fixture
def tally(record_property):
    """Counts what a fault test has survived. The sums are printed at the end."""
    return lambda what, number=1: record_property("tally", (what, number))


@pytest.fixture(scope="session")
def nursery():
    with forking() as made:
        yield made


def _serving_mysql(program, start):
    needs(program, "asyncmy", "mysql")
    with start() as server:
        os.environ.update(server.variables("mysql"))
        yield server


# These are slow to start, and each folder that imported them would start its own.
@pytest.fixture(scope="session")
def mariadb_server():
    yield from _serving_mysql("mariadbd", servers.mariadb)


@pytest.fixture(scope="session")
def mysql_server():
    yield from _serving_mysql("mysqld", servers.mysql)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "project").mkdir()
    return Folder(tmp_path / "project")


@pytest.fixture
def flat(folder):
    return Flat(folder.root)


@pytest.fixture
def domain_first(folder):
    return DomainFirst(folder.root)


@pytest.fixture(params=[Flat, DomainFirst], ids=["flat", "domain_first"])
def project(request, folder):
    """An empty project, in each layout."""
    return request.param(folder.root)
