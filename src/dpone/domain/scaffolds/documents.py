"""The contents of scaffolded files, as plain data."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from dpone.domain.authoring.process import Process
from dpone.domain.authoring.sources import Mode
from dpone.domain.connectors import Connector
from dpone.domain.paths import CACHE
from dpone.domain.project.config import Layout
from dpone.domain.recipes.recipe import Answer, Recipe
from dpone.domain.tree import Map, Seq, Tree

Document = dict[str, Any]

FRAGMENT = "steps/load.yaml"
IGNORED = f"{CACHE}/"
LOADER = "dags/dpone_dags.py"
# Airflow skips a file that lacks the words "airflow" and "dag".
LOADER_TEXT = b"""\
# Gives Airflow the DAGs of the current dpone deployment.
# DPONE_ENVIRONMENT names the environment; without it, the preview is shown.
# DPONE_STORE names the store, if that is not the nearest .dpone-cache above this file.
from dpone.airflow import load_dags

globals().update(load_dags(__file__))
"""
SAMPLE_SOURCE = "file"
SAMPLE_ROWS = b"""\
id,item,amount,updated_at
1,Kettle,39.90,2026-01-05 09:30:00
2,Teapot,24.50,2026-01-05 11:10:00
3,Mug,7.25,2026-01-06 08:45:00
4,Tray,15.00,2026-01-07 16:20:00
5,Strainer,4.80,2026-01-08 10:05:00
"""


def project(layout: Layout, airflow: bool) -> Document:
    placed = {"mode": layout.mode, **({"root": layout.root} if layout.mode != "flat" else {})}
    return {
        "schema": "dpone.project.v1",
        "layout": placed,
        "graph": {"infer_edges": True},
        "airflow": {"enabled": airflow},
    }


def written_out(processes: Sequence[Map], mode: Mode) -> tuple[Document, Document | None]:
    """The body of pipeline.yaml for expanded processes, and its fragment if it has one."""
    plain = [_plain(process) for process in processes]
    if mode == "flow":
        return {"processes": plain}, None
    if mode == "folder":
        return {"fragments": [FRAGMENT]}, {"kind": "dpone.flow-fragment.v1", "processes": plain}
    schemas: Document = {}
    for process in plain:
        table = process["source"].get("table", {})
        entry = {"table": table.get("name", process["name"]), "id": process["name"]}
        if "schema" not in table:
            process["source"]["table"] = {**table, "schema": None}
        tables = schemas.setdefault(table.get("schema", "default"), {"tables": []})["tables"]
        tables.append({**entry, "overrides": process})
    return {"schemas": schemas}, None


def pinned(
    recipe: Recipe, catalog_id: str, profile: str | None, answers: Mapping[str, Answer]
) -> Document:
    """The body of pipeline.yaml for a catalog's recipe, which stays the platform's own file."""
    own = recipe.closure[0]
    lock = {
        "catalog_id": catalog_id,
        "ref": own.ref,
        "artifact_ref": own.path,
        "sha256": own.sha256,
        "profile_ref": profile,
        "parameters": {
            name: recipe.parameters[name].plain(answers[name].value) for name in sorted(answers)
        },
    }
    return {"recipe": {key: value for key, value in lock.items() if value}}


def fixture(process: Process) -> bytes:
    """Two rows that have every column which the process names."""
    options = process.source.options
    columns = dict.fromkeys((*(process.sink.strategy.unique_key or ["id"]), *options.columns))
    cursor = options.incremental_column
    rows = [
        {**({cursor: f"2026-01-0{n}T00:00:00"} if cursor else {}), **dict.fromkeys(columns, n)}
        for n in (1, 2)
    ]
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def connection(ref: str, connector: Connector) -> Document:
    entry = {"type": connector.name, **connector.example_connection}
    if connector.needs_credentials:
        prefix = "DPONE_CONN_" + re.sub(r"\W", "_", ref).upper()
        fields = {"username": f"{prefix}_USERNAME", "password": f"{prefix}_PASSWORD"}
        entry["credentials"] = {"resolver": "env_var", "fields": fields}
    return entry


def ignoring_the_cache(gitignore: bytes | None) -> bytes:
    if gitignore is None:
        return f"{IGNORED}\n*.duckdb\n*.duckdb.wal\n".encode()
    if CACHE.encode() in (line.strip(b"/ \xef\xbb\xbf") for line in gitignore.splitlines()):
        return gitignore
    newline = b"\r\n" if b"\r\n" in gitignore else b"\n"
    ended = gitignore if not gitignore or gitignore.endswith(b"\n") else gitignore + newline
    return ended + IGNORED.encode() + newline


def _plain(tree: Tree) -> Any:
    """Without the keys that a parameter left empty. A list of one column is that column."""
    if isinstance(tree, Map):
        items = ((key, _plain(value)) for key, value in tree.items())
        kept = {key: value for key, value in items if value not in (None, {})}
        if len(kept.get("unique_key", ())) == 1:
            kept["unique_key"] = kept["unique_key"][0]
        return kept
    return list(map(_plain, tree)) if isinstance(tree, Seq) else tree
