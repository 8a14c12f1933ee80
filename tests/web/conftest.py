import shutil

import pytest

from tests.support import Folder
from tests.web.served import chromium, serving


@pytest.fixture(scope="session")
def toured(tmp_path_factory):
    home = Folder(tmp_path_factory.mktemp("toured"))
    assert home.run("demo").exit == 0
    return home.root / "dpone-demo"


@pytest.fixture(scope="session")
def running(toured, tmp_path_factory):
    """One server for many tests, since it reads its project afresh whenever that changes."""
    root = shutil.copytree(toured, tmp_path_factory.mktemp("served") / "shop")
    with serving(root) as server:
        yield root, server


@pytest.fixture
def demo(toured, running):
    """The demo project as the tour leaves it."""
    root, _ = running
    shutil.rmtree(root)
    return Folder(shutil.copytree(toured, root))


@pytest.fixture
def server(running, demo):
    return running[1]


@pytest.fixture
def editor(server):
    with server.client("editor") as client:
        yield client


@pytest.fixture
def viewer(server):
    with server.client("viewer") as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened
