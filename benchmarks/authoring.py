"""Scaffolds, recipes, indexes and bundles, each beside a plain `check` of the same project."""

import hashlib
import itertools
import json
import shutil
from functools import partial
from pathlib import Path

from benchmarks.figures import table
from benchmarks.harness import Measured, in_turn, once, ours
from benchmarks.projects import generate

CHECK = ("check", ".", "--format", "json")
_numbers = itertools.count()


def main() -> None:
    rows = []
    for count in (20, 1_000):
        plain, shared = generate(count), generate(count, recipe=True)
        index = once([ours(), "workload", "index"], plain).stdout
        (plain / "index.json").write_bytes(index)
        contenders = {
            "`check`": partial(once, [ours(), *CHECK], plain),
            "`check`, all from one recipe": partial(once, [ours(), *CHECK], shared),
            "`init pipeline`, flat": partial(scaffold, generate(count, room=True)),
            "`init pipeline`, flat, one catalog": partial(
                scaffold, generate(count, room=True, domains=1)
            ),
            "`init pipeline`, domain-first": partial(
                scaffold, generate(count, room=True, layout="domain_first")
            ),
            "`recipe list`": partial(once, [ours(), "recipe", "list"], shared),
            "`recipe validate`": partial(once, [ours(), "recipe", "validate"], shared),
            "`workload index`": partial(once, [ours(), "workload", "index"], plain),
            "`workload impact`": partial(
                once, [ours(), "workload", "impact", "--baseline", "index.json"], plain
            ),
            "`workload promote`": partial(promote, plain, index),
            "`catalog-bundle-build`": partial(bundle, shared),
        }
        runs = in_turn(contenders)
        assert meanings(runs["`check`"]) == meanings(runs["`check`, all from one recipe"])
        rows.append(runs)
    small, large = rows
    table(
        "authoring",
        ["Command", "20 workloads, s", "1,000 workloads, s", "Times `check` at 1,000"],
        [
            [
                name,
                f"{small[name].seconds:.2f}",
                f"{run.seconds:.2f}",
                f"{run.seconds / large['`check`'].seconds:.2f}",
            ]
            for name, run in large.items()
        ],
    )


def meanings(run: Measured) -> str:
    return json.loads(run.stdout)["selection"]["catalog_fingerprint"]


def scaffold(root: Path) -> Measured:
    """A new pipeline each time, because a repeat would write nothing."""
    return once([ours(), "init", "pipeline", f"new{next(_numbers)}", "--domain", "d00"], root)


def promote(root: Path, index: bytes) -> Measured:
    return once(
        [
            *(
                ours(),
                "workload",
                "promote",
                "--candidate",
                "index.json",
                "--expect-baseline-absent",
            ),
            *("--baseline", f"accepted{next(_numbers)}.json"),
            *("--approved-candidate-sha256", hashlib.sha256(index).hexdigest()),
            *("--approved-current-fingerprint", json.loads(index)["project_fingerprint"]),
        ],
        root,
    )


def bundle(root: Path) -> Measured:
    shutil.rmtree(root / "bundles", ignore_errors=True)
    source = ("--kind", "recipe_catalog", "--source", "catalog.yaml", "--publisher-id", "platform")
    return once(
        [ours(), "supply-chain", "catalog-bundle-build", *source, "--bundle-root", "bundles"], root
    )
