"""`ls` beside `dbt ls`, on the same graph of 1,000 workloads and the same SQL."""

import re
import shutil
from functools import partial
from pathlib import Path

from benchmarks.figures import table, versus
from benchmarks.harness import WORK, Measured, in_turn, once, ours, peer
from benchmarks.projects import generate, name_of, parents_of

COUNT, SELECTOR, TARGET = 1_000, "tag:t3+", 6
_PROJECT = """\
name: bench
version: "1.0.0"
profile: bench
flags: {send_anonymous_usage_stats: false}
"""
_PROFILE = "bench: {target: dev, outputs: {dev: {type: duckdb, path: bench.duckdb}}}\n"


def dbt_project(like: Path) -> Path:
    root = WORK / "projects/dbt"
    shutil.rmtree(root, ignore_errors=True)
    (root / "models").mkdir(parents=True)
    (root / "dbt_project.yml").write_text(_PROJECT)
    (root / "profiles.yml").write_text(_PROFILE)
    for number, parents in parents_of(COUNT).items():
        name = name_of(number)
        sql = (like / f"pipelines/{name}/model.sql").read_text() if parents else "SELECT 1 AS id"
        sql = re.sub(r"mart\.(w\d+)", r"{{ ref('\1') }}", sql)
        tags = f"{{{{ config(tags=['daily', 't{number % 7}']) }}}}\n"
        (root / f"models/{name}.sql").write_text(tags + sql)
    return root


def cold(argv: list[object], root: Path, cache: str) -> Measured:
    shutil.rmtree(root / cache, ignore_errors=True)
    return once(argv, root)


def main() -> None:
    dbt = peer(
        "dbt", "--only-binary=dbt-core-experimental-parser", "dbt-core==1.12.0", "dbt-duckdb"
    )
    declared, inferred = generate(COUNT), generate(COUNT, sql=True)
    theirs = [dbt / "dbt", "ls", "--quiet", "--select", SELECTOR, "--output", "name"]
    own, models = [ours(), "ls", "--select", SELECTOR], dbt_project(inferred)
    runs = in_turn(
        {
            "dbt 1.12.0, cold": partial(cold, theirs, models, "target"),
            "dbt 1.12.0, warm": partial(once, theirs, models),
            "dpone-engine, declared edges": partial(once, own, declared),
            "dpone-engine, all SQL, cold": partial(cold, own, inferred, ".dpone-cache"),
            "dpone-engine, all SQL, warm": partial(once, own, inferred),
        }
    )
    listed = {frozenset(re.findall(rb"(?m)^(?:- )?(w\d+)", run.stdout)) for run in runs.values()}
    assert len(listed) == 1, "they select different workloads"
    assert all(listed), "they select nothing"
    warm = runs["dbt 1.12.0, warm"].seconds
    rows = [
        (name, f"{run.seconds:.2f}", f"{run.megabytes:.0f}", f"{warm / run.seconds:.1f}")
        for name, run in runs.items()
    ]
    table("dbt", ["`ls`", "Seconds", "Peak MB", "Times as fast as warm dbt"], rows)
    for name in ("declared edges", "all SQL, warm"):
        seconds = runs[f"dpone-engine, {name}"].seconds
        versus(f"ls of 1,000, {name.removesuffix(', warm')}", "warm dbt", seconds, warm, TARGET)
