import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.support")

from tests.support import DomainFirst, Flat, Folder  # noqa: E402

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")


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
