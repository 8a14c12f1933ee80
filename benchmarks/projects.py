"""Generated projects: the same on every run, and valid for dpone 0.88.0 where it can read them."""

import hashlib
import random
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Literal

from benchmarks.harness import WORK

Shape = Literal["random", "chain", "wide", "dense"]

_PIPELINE = """\
kind: dpone.flow.v1
authoring:
  mode: flow
  source: {path}
metadata:
  id: {name}
  domain: {domain}
  owner: team-{domain}
  tags: [daily, t{tag}]
{metadata}{body}"""
_PROCESS = """\
processes:
  - name: {name}
    source:
{source}
    sink:
      type: clickhouse
      connection_ref: ch
      table: {{schema: mart, name: {name}}}
      strategy: {{mode: incremental_merge, unique_key: id}}
"""
_TABLE = """\
      type: postgres
      connection_ref: pg
      table: {{schema: public, name: {name}}}
      options: {{incremental_column: updated_at}}"""
_QUERY = """\
      type: clickhouse
      connection_ref: ch
      query: {mode: sql_file, sql_file: model.sql}"""
_SQL = """\
WITH recent AS (SELECT id, amount, updated_at FROM mart.{0} WHERE amount > {number})
SELECT r.id, sum(r.amount * o.amount) AS amount, max(r.updated_at) AS updated_at
FROM recent AS r LEFT JOIN mart.{1} AS o ON o.id = r.id
GROUP BY r.id
"""


def name_of(number: int) -> str:
    return f"w{number:05}"


def parents_of(count: int, shape: Shape = "random") -> dict[int, list[int]]:
    """A chain, a fan from one root, or edges to earlier workloads drawn at random.

    `random` has exactly two for each workload, and `dense` up to twenty.
    """
    if shape == "wide":
        return {n: [0] if n else [] for n in range(count)}
    if shape == "dense":
        draw = random.Random(count)
        return {n: sorted(draw.sample(range(n), min(n, 20))) for n in range(count)}
    if shape == "chain":
        return {n: [n - 1] if n else [] for n in range(count)}
    draw = random.Random(count)
    wanted = {n: min(n, 2) for n in range(count)} | {count - 1: 5}
    return {n: sorted(draw.sample(range(n), size)) for n, size in wanted.items()}


def _publish(files: dict[str, str]) -> str:
    """Add a catalog, and return the block that pins its recipe for the table NAME."""

    def pin(name: str, kind: str, body: str) -> str:
        head = f"schema: dpone.{kind}.v1\nid: {name}\nversion: 1.0.0\nowner: it\nstatus: stable\n"
        files[f"{name}.yaml"] = head + body
        sha256 = hashlib.sha256((head + body).encode()).hexdigest()
        return f"ref: {name}@1.0.0, artifact_ref: {name}.yaml, sha256: 'sha256:{sha256}'"

    source = _TABLE.format(name="{$param: table}")
    component = pin(
        "merge", "component", _PROCESS.format(name="{$context: pipeline_id}", source=source)
    )
    profile = pin("rules", "profile", "values: {table: orders}\n")
    recipe = pin(
        "copy",
        "recipe",
        "parameter_schema: {properties: {table: {type: string, x-dpone-format: identifier}}}\n"
        "override_allowlist: [table]\ndefault_profile_ref: rules@1.0.0\n"
        f"profiles: [{{{profile}}}]\ncomponents: [{{{component}}}]\n",
    )
    files["catalog.yaml"] = (
        "schema: dpone.recipe-catalog.v1\ncatalog_id: it\n"
        f"artifacts: [{{kind: recipe, {recipe}}}]\n"
    )
    files["dpone.yaml"] += (
        "authoring: {recipe_catalog: {path: catalog.yaml, trusted_catalog_ids: [it]}}\n"
    )
    return f"recipe: {{catalog_id: it, {recipe}, parameters: {{table: NAME}}}}\n"


def generate(
    count: int,
    *,
    layout: Literal["flat", "domain_first"] = "flat",
    shape: Shape = "random",
    domains: int = 20,
    sql: bool = False,
    recipe: bool = False,
    room: bool = False,
) -> Path:
    """With `sql`, every edge is inferred from a query instead of declared.

    With `recipe`, the same pipelines all pin one recipe. With `room`, the limits allow for more.
    """
    root = (
        WORK / "projects" / "-".join(map(str, (layout, shape, count, domains, sql, recipe, room)))
    )
    shutil.rmtree(root, ignore_errors=True)
    config = f"schema: dpone.project.v1\nlayout: {{mode: {layout}}}\n"
    config += "limits: {workloads: 50000, edges: 250000}\n" if count > 1000 or room else ""
    files = {"dpone.yaml": config + ("graph: {infer_edges: true}\n" if sql else "")}
    lock = _publish(files) if recipe else None
    catalogs = defaultdict(str)
    for number, numbers in parents_of(count, shape).items():
        name, domain = name_of(number), f"d{number * domains // count:02}"
        parents = [name_of(parent) for parent in numbers]
        folder = f"pipelines/{name}" if layout == "flat" else f"workloads/{domain}/pipelines/{name}"
        path, source = f"{folder}/pipeline.yaml", _TABLE.format(name=name)
        if sql and parents:
            files[f"{folder}/model.sql"] = _SQL.format(parents[0], parents[-1], number=number)
            source, parents = _QUERY, []
        depends_on = f"depends_on: [{', '.join(parents)}]\n"
        files[path] = _PIPELINE.format(
            path=path,
            name=name,
            domain=domain,
            tag=number % 7,
            metadata="" if layout == "flat" else f"  {depends_on}",
            body=lock.replace("NAME", name) if lock else _PROCESS.format(name=name, source=source),
        )
        catalogs[domain] += f"  {name}:\n    authoring_source: {path}\n    {depends_on}"
    for domain, entries in catalogs.items():
        if layout == "flat":
            head = f"schema: dpone.domain-catalog.v1\ndomain: {domain}\n"
            files[f"domains/{domain}.yaml"] = f"{head}workloads:\n{entries}"
        else:
            head = f"schema: dpone.domain-ownership.v1\ndomain: {domain}\n"
            files[f"workloads/{domain}/ownership.yaml"] = f"{head}owner: {{team: team-{domain}}}\n"
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return root
