"""Each method of the Python API, with everything imported already. `benchmarks.uses` runs this."""

import os
from pathlib import Path

import pytest

import dpone
from benchmarks import estates
from benchmarks.uses import prepare
from dpone.domain.quality.quarantine import Pick

SOME = dpone.SelectionRequest(select=["id:w00009"])
TENTH = dpone.SelectionRequest(select=["domain:d01"])


def held(root):
    return dpone.ProjectQualityService(root).quarantine("w00000")


# By the command that does the same.
CALLS = {
    "ls": lambda root: dpone.ProjectSelectionService(root).select(),
    "ls --dimensions": lambda root: dpone.ProjectSelectionService(root).dimensions(),
    "why": lambda root: dpone.ProjectSelectionService(root).explain("w00009", SOME),
    "state export": lambda root: dpone.ProjectSelectionService(root).export_state(),
    "check": lambda root: dpone.ProjectSelectionService(root).check(),
    "check --connections": lambda root: dpone.ProjectLoadService(root).check(),
    "check --live": lambda root: dpone.ProjectLoadService(root).check(SOME, live=True),
    "check --live, a tenth": lambda root: dpone.ProjectLoadService(root).check(TENTH, live=True),
    "run": lambda root: dpone.ProjectLoadService(root).run("w00000"),
    "run, a merge with nothing new": lambda root: dpone.ProjectLoadService(root).run("w00001"),
    "run --sample": lambda root: dpone.ProjectLoadService(root).sample(SOME, rows=100),
    "test": lambda root: dpone.ProjectLoadService(root).test(),
    "contract lint": lambda root: [
        service.lint(file)
        for service in [dpone.ProjectQualityService(root)]
        for file in service.files()
    ],
    "contract test": lambda root: dpone.ProjectQualityService(root).test("t0@v1", "lake"),
    "contract diff": lambda root: dpone.ProjectVersionService(root).diff("draft.yaml"),
    "contract publish": lambda root: dpone.ProjectVersionService(root).publish("draft.yaml"),
    "quarantine list": lambda root: dpone.ProjectQualityService(root).quarantines(),
    "quarantine show": lambda root: held(root).show(),
    "quarantine replay": lambda root: held(root).replay(),
    "quarantine purge": lambda root: held(root).purge(Pick(run_id="none")),
    "results list": lambda root: dpone.ProjectResultService(root).audits(),
    "results list --checks": lambda root: dpone.ProjectResultService(root).results(),
    "results prune --dry-run": lambda root: dpone.ProjectResultService(root).prune(
        30, dry_run=True
    ),
    "results drain": lambda root: dpone.ProjectResultService(root).drain(),
    "results drain, a backlog": lambda root: dpone.ProjectResultService(root).drain(),
    "airflow explain": lambda root: dpone.ProjectAirflowService(root).explain("w00009"),
    "airflow preview": lambda root: dpone.ProjectAirflowService(root).preview(SOME),
    "airflow build": lambda root: dpone.ProjectAirflowService(root).build(environment="dev"),
}


@pytest.mark.parametrize("name", [*CALLS, "airflow promote"])
def test_call(benchmark, name):
    root = Path(os.environ["BENCHMARK_PROJECT"])
    estate = estates.BY_NAME[os.environ["BENCHMARK_SIZE"]]

    def arguments():
        prepare(name if name in CALLS else "airflow build", estate, root)
        given = root if name in CALLS else CALLS["airflow build"](root).deployment.id
        return (given,), {}

    call = CALLS.get(name) or dpone.ProjectAirflowService(root).promote
    answer = benchmark.pedantic(call, setup=arguments, rounds=3)
    assert getattr(answer, "passed", answer is not None)
