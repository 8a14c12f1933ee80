"""Selection as whole processes, beside dpone 0.88.0, and the engine alone."""

import json
from collections import defaultdict
from functools import partial

from benchmarks.commands import SIZES
from benchmarks.figures import table, versus
from benchmarks.harness import Measured, in_turn, library, once, ours, peer
from benchmarks.projects import generate

SELECT = ("--select", "domain:d15+")
CHECK = ("check", ".", *SELECT, "--format", "json")


def main() -> None:
    beside_the_peer()
    starting()
    engine()
    graphs()


def selected(run: Measured) -> list[str]:
    return [entry["id"] for entry in json.loads(run.stdout)["selection"]["selected"]]


def beside_the_peer() -> None:
    theirs = peer("dpone", "dpone==0.88.0") / "dpone"
    small, large = generate(1_000), generate(10_000)
    runs = in_turn(
        {
            "dpone 0.88.0, 1,000 workloads": partial(once, [theirs, *CHECK], small),
            "dpone-engine, 1,000 workloads": partial(once, [ours(), *CHECK], small),
            "dpone-engine, 10,000 workloads": partial(once, [ours(), *CHECK], large),
        }
    )
    reference, same_project, _ = runs.values()
    assert selected(reference) == selected(same_project), "the two select different workloads"
    versus("check of 1,000", "dpone 0.88", same_project.seconds, reference.seconds, 15)
    table(
        "check",
        ["`check`", "Selected", "Seconds", "Peak MB", "Times as fast as the first row"],
        [
            [
                name,
                f"{len(selected(run)):,}",
                f"{run.seconds:.2f}",
                f"{run.megabytes:.0f}",
                f"{reference.seconds / run.seconds:.1f}",
            ]
            for name, run in runs.items()
        ],
    )


def starting() -> None:
    theirs, root, rows = peer("dpone", "dpone==0.88.0") / "dpone", generate(10), []
    for name, argv in {
        "--help": ["--help"],
        "check of ten": [*CHECK[:3], "tag:daily", *CHECK[4:]],
    }.items():
        contenders = {each: partial(once, [each, *argv], root) for each in (theirs, ours())}
        reference, own = in_turn(contenders).values()
        assert argv == ["--help"] or selected(reference) == selected(own)
        ratio = reference.seconds / own.seconds
        rows.append([name, f"{reference.seconds:.2f}", f"{own.seconds:.3f}", f"{ratio:.1f}"])
        versus(name, "dpone 0.88", own.seconds, reference.seconds, 10)
    table("start-up", ["Seconds", "dpone 0.88.0", "dpone-engine", "Times as fast"], rows)


def engine() -> None:
    rows = []
    for result in library("test_engine.py"):
        times = sorted(result["stats"]["data"])
        median, p95 = (f"{times[int(len(times) * share)] * 1000:.2f}" for share in (0.5, 0.95))
        rows.append([result["param"], result["extra_info"]["selected"], median, p95])
    table("engine", ["Graph", "Selected", "Median ms", "p95 ms"], rows)


def graphs() -> None:
    rows = defaultdict(list)
    for result in library("test_graphs.py"):
        rows[f"`{result['params']['name']}`"].append(f"{result['stats']['median'] * 1000:.2f}")
    header = ["Median ms", *(f"{count:,}" for count in SIZES)]
    table("any graph", header, [(name, *times) for name, times in rows.items()])
