"""What ten installed plugins add to `check`."""

import compileall
import re
import resource
import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.figures import table
from benchmarks.harness import WORK, Measured, in_turn, once, ours
from benchmarks.projects import generate

EXAMPLE = Path(__file__).parent.parent / "examples/dpone-sqlite/src/dpone_sqlite"
NAMES = [f"sqlite{n}" for n in range(10)]
ROUNDS = 15


def main() -> None:
    with_plugins = {"PYTHONPATH": str(installed(NAMES))}
    without = {"PYTHONPATH": str(installed([]))}
    cases = {
        "No plugin": ([], without),
        "Ten installed, none used": ([], with_plugins),
        "Ten installed, one used": (NAMES[:1], with_plugins),
        "Ten installed, all used": (NAMES, with_plugins),
    }
    columns = []
    for count in (20, 1_000):
        contenders = {
            name: partial(check, using(count, used), env) for name, (used, env) in cases.items()
        }
        runs = in_turn(contenders, ROUNDS)
        bare = runs["No plugin"].seconds
        columns.append(
            [f"{r.seconds * 1e3:.0f} ({(r.seconds - bare) * 1e3:+.0f})" for r in runs.values()]
        )
    header = ["`check`, CPU ms (added)", "20 workloads", "1,000 workloads"]
    table("plugins", header, list(zip(cases, *columns, strict=True)))


def check(root: Path, env: dict[str, str]) -> Measured:
    """In CPU time: the difference is smaller than what a neighbour does to the wall clock."""

    def spent() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    return replace(once([ours(), "check", "."], root, env), seconds=spent() - before)


def installed(names: list[str]) -> Path:
    """A folder as pip leaves it, with a copy of the example under each name."""
    site = WORK / f"plugins-{len(names)}"
    shutil.rmtree(site, ignore_errors=True)
    site.mkdir(parents=True)
    for name in names:
        (package := site / f"dpone_{name}").mkdir()
        for file in EXAMPLE.glob("*.py"):
            text = re.sub(
                r'(?<=dpone_)sqlite|(?<!dialect=")(?<=")sqlite(?=")', name, file.read_text()
            )
            (package / file.name).write_text(text)
        (info := site / f"dpone_{name}-0.1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: dpone-{name}\nVersion: 0.1\n")
        (info / "entry_points.txt").write_text(f"[dpone]\n{name} = dpone_{name}\n")
    compileall.compile_dir(site, quiet=1)
    return site


def using(count: int, names: list[str]) -> Path:
    """A project in which one pipeline reads from each of these connectors."""
    root = WORK / f"plugins-project-{count}-{len(names)}"
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(generate(count), root)
    for name, file in zip(names, sorted(root.glob("pipelines/*/pipeline.yaml")), strict=False):
        text, found = re.subn(r"(source:\s*\{?\s*type: )\w+", rf"\g<1>{name}", file.read_text())
        assert found, file
        file.write_text(text)
    return root
