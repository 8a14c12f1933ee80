"""Our wheel and the example's, in an environment that holds nothing else and sees no checkout."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import REPOSITORY
from tests.test_docs import INSTALLING, demo, follow  # noqa: F401

EXAMPLE = REPOSITORY / "examples/dpone-sqlite"


def run(*argv, cwd=None):
    own = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(argv, cwd=cwd, env=own, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def programs(tmp_path_factory):
    """The `bin` folder of that environment."""
    home, uv = tmp_path_factory.mktemp("clean"), (sys.executable, "-m", "uv")
    for project in (REPOSITORY, EXAMPLE):
        run(*uv, "build", "--wheel", "--out-dir", home / "wheels", project)
    run(*uv, "venv", "--python", sys.executable, home / "venv")
    wheels = home.glob("wheels/*.whl")
    run(*uv, "pip", "install", "--python", home / "venv", *wheels, "mypy", "pip", "pytest")
    return home / "venv/bin"


@pytest.fixture
def example(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "example")


def test_from_a_recipe_to_a_contract_gate(programs, tmp_path):
    follow(EXAMPLE / "README.md", tmp_path, programs)


def test_the_example_passes_the_conformance_suites(programs, example):
    shutil.rmtree(example / "src")
    summary = run(programs / "pytest", "-q", cwd=example).splitlines()[-1]
    assert "passed" in summary
    assert "skipped" not in summary


def test_the_example_passes_mypy_against_the_wheel(programs, example):
    assert "Success" in run(programs / "mypy", "--strict", cwd=example)


@pytest.mark.parametrize("page", INSTALLING, ids=lambda page: page.name)
def test_a_guide_does_what_it_says(page, programs, demo, tmp_path):  # noqa: F811
    follow(page, shutil.copytree(demo, tmp_path / "dpone-demo"), programs)
