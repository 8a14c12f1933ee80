"""Each command and Python call of a project in use, on a small one and on a large one."""

import json
import re
from functools import partial
from pathlib import Path

from benchmarks import estates
from benchmarks.commands import forget_builds
from benchmarks.figures import table
from benchmarks.harness import Measured, in_turn, library, once, ours

_SOME = "--select id:w00009"
COMMANDS = {
    "ls": "ls",
    "ls --dimensions": "ls --dimensions",
    "why": f"why w00009 {_SOME}",
    "state export": "state export",
    "check": "check .",
    "check --connections": "check . --connections",
    "check --live": f"check . --live {_SOME}",
    "check --live, a tenth": "check . --live --select domain:d01",
    "run": "run w00000",
    "run, a merge with nothing new": "run w00001",
    "run --sample": f"run . {_SOME} --sample 100 --target temporary",
    "test": "test .",
    "contract lint": "contract lint",
    "contract test": "contract test t0@v1 --connection lake",
    "contract diff": "contract diff draft.yaml",
    "contract publish": "contract publish draft.yaml",
    "quarantine list": "quarantine list",
    "quarantine show": "quarantine show w00000",
    "quarantine replay": "quarantine replay w00000",
    "quarantine purge": "quarantine purge w00000 --run-id none",
    "results list": "results list",
    "results list --checks": "results list --checks",
    "results prune --dry-run": "results prune --older-than 30 --dry-run",
    "results drain": "results drain",
    "results drain, a backlog": "results drain",
    "airflow explain": "airflow explain w00009",
    "airflow preview": f"airflow preview . {_SOME}",
    "airflow build": "airflow build . --environment dev",
    "airflow promote": "airflow promote {deployment}",
}
# These leave nothing for a second run.
LAST = {
    "quarantine purge --all": "quarantine purge w00000 --all",
    "results prune": "results prune --older-than 0",
}


def prepare(name: str, estate: estates.Estate, root: Path) -> None:
    """Give a command the same work each time."""
    if name in ("airflow preview", "airflow build"):
        forget_builds(root)
    if name == "results drain, a backlog":
        estate.backlog(root)
    for published in ("t0.v2.yaml", "versions.json"):
        (root / "contracts/t0" / published).unlink(missing_ok=True)


def from_the_shell(estate: estates.Estate, root: Path) -> dict[str, float]:
    built = once([ours(), *COMMANDS["airflow build"].split(), "--format", "json"], root)
    deployment = json.loads(built.stdout)["deployment"]["deployment_id"]

    def run(name: str) -> Measured:
        prepare(name, estate, root)
        argv = [ours(), *COMMANDS[name].format(deployment=deployment).split()]
        return once(argv, root, status=int(name == "quarantine replay"))  # Each row still fails.

    runs = in_turn({name: partial(run, name) for name in COMMANDS}, 3, warm=False)
    return {name: each.seconds for name, each in runs.items()}


def main() -> None:
    columns = []
    for size, estate in estates.BY_NAME.items():
        root = estate.build()
        (root / "draft.yaml").write_text(estates.contract("t0").replace(", required: true", "", 1))
        shell = from_the_shell(estate, root)
        timed = library("test_library.py", {"BENCHMARK_PROJECT": str(root), "BENCHMARK_SIZE": size})
        shell |= {name: once([ours(), *argv.split()], root).seconds for name, argv in LAST.items()}
        columns += [shell, {each["param"]: each["stats"]["median"] for each in timed}]
    rows = [
        (
            re.sub("^[^,]+", r"`\g<0>`", name),
            *(f"{each[name]:.2f}" if name in each else "" for each in columns),
        )
        for name in COMMANDS | LAST
    ]
    table("uses", ["Seconds", "Small", "From Python", "Large", "From Python"], rows)
