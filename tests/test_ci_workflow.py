"""The example workflow's steps, run as a runner would run them on a pull request."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support import REPOSITORY, program

JOB = YAML(typ="safe").load(REPOSITORY / "examples/changed-only.yml")["jobs"]["changed"]


def commit(folder):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for words in (["init"], ["add", "--all"], [*identity, "commit", "--allow-empty", "-m", "it"]):
        subprocess.run([program("git"), *words], cwd=folder.root, check=True, capture_output=True)


def start(folder):
    assert folder.run("init", "project").exit == 0
    for name in ("orders", "refunds"):
        assert folder.run("init", "pipeline", name).exit == 0


@pytest.fixture
def job(folder, tmp_path):
    """It gives whether the job passed, and its summary."""

    def run():
        summary = tmp_path / "summary.md"
        environment = os.environ | JOB["env"]
        environment |= {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "RUNNER_TEMP": str(tmp_path),
            "GITHUB_WORKSPACE": str(folder.root),
            "GITHUB_STEP_SUMMARY": str(summary),
        }
        scripts = (s["run"] for s in JOB["steps"] if "run" in s and s["name"] != "Install")
        shell = [program("bash"), "-eo", "pipefail", "-c"]
        steps = (subprocess.run([*shell, s], cwd=folder.root, env=environment) for s in scripts)
        return all(step.returncode == 0 for step in steps), summary.read_text()

    return run


def test_it_names_only_what_changed(folder, job):
    start(folder)
    commit(folder)
    folder.edit("pipelines/refunds/pipeline.yaml", "tags: [", "tags: [money, ")
    commit(folder)
    passed, summary = job()
    assert passed
    assert "- selected: 1 of 2 workloads\n- refunds: modified (metadata)" in summary


def test_the_change_that_brings_the_project_has_only_new_workloads(folder, job):
    commit(folder)
    start(folder)
    commit(folder)
    passed, summary = job()
    assert (passed, summary.count(": new\n")) == (True, 2)


def test_a_failing_fixture_fails_it(folder, job):
    start(folder)
    commit(folder)
    folder.edit("tests/orders.test.yaml", "rows: 2", "rows: 3")
    commit(folder)
    assert not job()[0]


def test_a_project_without_fixtures_passes_and_says_so(folder, job):
    start(folder)
    commit(folder)
    shutil.rmtree(folder.root / "tests")
    commit(folder)
    passed, summary = job()
    assert (passed, summary.endswith("There are no fixtures.\n")) == (True, True)


def test_a_broken_pipeline_fails_it(folder, job):
    start(folder)
    commit(folder)
    folder.edit("pipelines/orders/pipeline.yaml", "mode: full_refresh", "mode: full")
    commit(folder)
    passed, summary = job()
    assert (passed, "FAILED" in summary) == (False, True)
