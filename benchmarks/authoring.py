"""Scaffolds, recipes, indexes and bundles, each beside a plain `check` of the same project."""

import hashlib
import itertools
import json
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.figures import table
from benchmarks.harness import Measured, in_turn, once, ours
from benchmarks.projects import generate

CHECK = ("check", ".", "--format", "json")
_OWNERS = "--owner-team data --owner-contact data@example.com --approver-team data"
_numbers = itertools.count()


def main() -> None:
    first_steps()
    in_projects()


def first_steps() -> None:
    """They do the same whatever the size of a project."""

    def afresh(command: str) -> Measured:
        with tempfile.TemporaryDirectory() as folder:
            return once([ours(), *command.split()], Path(folder))

    runs = in_turn({each: partial(afresh, each) for each in ("init project", "plugins")}, 3)
    runs["demo"] = afresh("demo")
    rows = [(f"`{name}`", f"{run.seconds:.2f}") for name, run in runs.items()]
    table("first steps", ["Command", "Seconds"], rows)


def in_projects() -> None:
    rows = []
    for count in (20, 1_000):
        plain, shared = generate(count), generate(count, recipe=True)
        index = once([ours(), "workload", "index"], plain).stdout
        (plain / "index.json").write_bytes(index)
        domains = generate(count, room=True, layout="domain_first")
        contenders = {
            "`check`": partial(once, [ours(), *CHECK], plain),
            "`check`, all from one recipe": partial(once, [ours(), *CHECK], shared),
            "`init pipeline`, flat": partial(scaffold, generate(count, room=True)),
            "`init pipeline`, flat, one catalog": partial(
                scaffold, generate(count, room=True, domains=1)
            ),
            "`init pipeline`, domain-first": partial(scaffold, domains),
            "`init domain`": partial(new, domains, f"domain {{}} {_OWNERS}"),
            "`init dag`": partial(new, domains, "dag {} --domain d01"),
            "`recipe list`": partial(once, [ours(), "recipe", "list"], shared),
            "`recipe show`": partial(once, [ours(), "recipe", "show", "copy@1.0.0"], shared),
            "`recipe pin`": partial(once, [ours(), "recipe", "pin", "copy.yaml"], shared),
            "`recipe validate`": partial(once, [ours(), "recipe", "validate"], shared),
            "`workload index`": partial(once, [ours(), "workload", "index"], plain),
            "`workload impact`": partial(
                once, [ours(), "workload", "impact", "--baseline", "index.json"], plain
            ),
            "`workload promote`": partial(promote, plain, index),
            "`catalog-bundle-build`": partial(bundle, shared),
            "`catalog-bundle-verify`": partial(verify, shared),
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


def new(root: Path, command: str) -> Measured:
    """A new name each time, because a repeat would write nothing."""
    return once([ours(), "init", *command.format(f"new{next(_numbers)}").split()], root)


def scaffold(root: Path) -> Measured:
    return new(root, "pipeline {} --domain d00")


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


def verify(root: Path) -> Measured:
    (built,) = root.glob("bundles/sha256-*")
    for step in (
        "genpkey -algorithm EC -pkeyopt ec_paramgen_curve:P-256 -out key.pem",
        "pkey -in key.pem -pubout -out key.pub",
        f"dgst -sha256 -sign key.pem -out bundle.sig bundles/{built.name}/catalog-bundle.json",
    ):
        subprocess.run(["openssl", *step.split()], cwd=root, check=True, capture_output=True)
    signed = ("--bundle-dir", built, "--signature", "bundle.sig", "--public-key", "key.pub")
    return once([ours(), "supply-chain", "catalog-bundle-verify", *signed], root)
