"""Every command that reads a whole project, on projects of many shapes and three sizes."""

import itertools
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.figures import table
from benchmarks.harness import Measured, in_turn, once, ours
from benchmarks.projects import generate

SIZES = (10, 1_000, 10_000)
_COLD = "All SQL, cold"
_ALL = "--select id:w00000+"
COMMANDS = {
    "`ls`": f"ls {_ALL}",
    "`ls`, modified": "ls --select state:modified+ --state baseline.json --allow-empty",
    "`why`": "why w00009 --select tag:t1+",
    "`graph`": f"graph {_ALL} --format html",
    "`check`": f"check . {_ALL} --format json",
    "`state export`": "state export",
    "`workload index`": "workload index",
    "`airflow preview`": "airflow preview .",
}


def with_selectors(count: int) -> Path:
    """The most that a project may have: 100, each of 100 expressions, in chains of eight."""
    root = generate(count, room=True, domains=19)
    lines = ["schema: dpone.selectors.v1", "selectors:"]
    for n in range(100):
        terms = [f"id:w{(n * 97 + k * 13) % count:05}+" for k in range(99)]
        terms += [f"selector:s{n - 1}"] if n % 8 else []
        lines.append(f"  s{n}: {{select: {terms}}}")
    (root / "selectors.yaml").write_text("\n".join(lines))
    return root


_roomy = partial(generate, room=True)
SHAPES: dict[str, Callable[[int], Path]] = {
    "Flat": _roomy,
    "Domain-first": partial(_roomy, layout="domain_first"),
    "One recipe": partial(_roomy, recipe=True),
    "All SQL": partial(_roomy, sql=True),
    _COLD: partial(_roomy, sql=True),
    "Deep": partial(_roomy, shape="chain"),
    "Wide": partial(_roomy, shape="wide"),
    "Dense": partial(_roomy, shape="dense"),
    "Named selectors": with_selectors,
}


def forget_builds(root: Path) -> None:
    """A release or a deployment that is already there is not written."""
    for built in ("releases", "deployments"):
        shutil.rmtree(root / ".dpone-cache" / built, ignore_errors=True)
    (root / ".dpone-cache/current").unlink(missing_ok=True)


def run(root: Path, command: str, *, cold: bool = False) -> Measured:
    if cold:
        shutil.rmtree(root / ".dpone-cache", ignore_errors=True)
    if (root / "selectors.yaml").exists():
        command = command.replace(_ALL, "--select selector:s95")
    forget_builds(root)
    return once([ours(), *command.split()], root)


def timed(shape: str, count: int) -> dict[str, float]:
    root = SHAPES[shape](count)
    run(root, "state export --output baseline.json")
    with (root / next(root.glob("**/w00003/pipeline.yaml"))).open("r+") as edited:
        text = edited.read().replace("[daily,", "[edited, daily,")
        edited.seek(0), edited.write(text)
    contenders = {
        name: partial(run, root, command, cold=shape == _COLD) for name, command in COMMANDS.items()
    }
    rounds = 1 if count == SIZES[-1] else 3
    return {n: each.seconds for n, each in in_turn(contenders, rounds, warm=False).items()}


def main() -> None:
    times = {key: timed(*key) for key in itertools.product(SHAPES, SIZES)}
    rows = [
        (f"{shape}, {count:,}", *(f"{seconds:.2f}" for seconds in each.values()))
        for (shape, count), each in times.items()
    ]
    table("commands", ["Workloads", *COMMANDS], rows)

    def growth(shape: str, command: str) -> tuple[float, float]:
        few, many, most = (times[shape, count][command] for count in SIZES)
        return most / many, (most - few) / (many - few)

    worst = [
        list(map(max, zip(*(growth(shape, name) for shape in SHAPES), strict=True)))
        for name in COMMANDS
    ]
    table(
        "growth of commands",
        ["From 1,000 to 10,000, at worst", *COMMANDS],
        [
            ["Times as long", *(f"{whole:.1f}" for whole, _ in worst)],
            ["The same, start-up aside", *(f"{net:.1f}" for _, net in worst)],
        ],
    )
