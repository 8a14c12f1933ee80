"""Drafting, comparing and publishing contracts, small and large."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import duckdb

from benchmarks.figures import table
from benchmarks.harness import in_turn, once, ours

REGISTRY = """schema: dpone.connection-registry.v1
environment: dev
connections: {warehouse: {type: duckdb, connection: {path: warehouse.duckdb}}}
"""
ROWS = """SELECT i AS id, 'c' || i % 5 AS kind, (i % 9973 / 4)::DECIMAL(9, 2) AS amount,
    md5(i::TEXT) AS token, DATE '2026-01-01' + (i % 365)::INT AS day FROM range({}) t(i)"""


def contract(columns: int, most: int) -> str:
    options = f"required: true, logicalTypeOptions: {{maximum: {most}}}"
    head = "apiVersion: v3.1.0\nkind: DataContract\nid: t\nversion: 1.0.0\nstatus: active\n"
    own = (f"    - {{name: c{n}, logicalType: integer, {options}}}\n" for n in range(columns))
    return f"{head}schema:\n  - name: t\n    properties:\n{''.join(own)}"


def dbt_models(models: int) -> str:
    columns = "".join(f"    - name: c{n}\n      tests: [unique, not_null]\n" for n in range(10))
    return "models:\n" + "".join(f"  - name: m{n}\n    columns:\n{columns}" for n in range(models))


def timed(root: Path, columns: int, rows: int, models: int) -> dict[str, float]:
    files = {
        "dpone.yaml": "schema: dpone.project.v1\n",
        "platform/connection-registries/dev.yaml": REGISTRY,
        "contracts/t/t.v1.yaml": contract(columns, 5),
        "draft.yaml": contract(columns, 9),
        "schema.yml": dbt_models(models),
    }
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    with duckdb.connect(root / "warehouse.duckdb") as warehouse:
        warehouse.execute(f"CREATE TABLE t AS {ROWS.format(rows)}")

    def run(command: str):
        for written in ("t.v2.yaml", "versions.json"):
            (root / "contracts/t" / written).unlink(missing_ok=True)
        shutil.rmtree(root / "contracts/drafts", ignore_errors=True)
        return once([ours(), "contract", *command.split()], root)

    commands = (
        "diff draft.yaml",
        "publish draft.yaml",
        "profile t --connection warehouse --values",
        "import-dbt schema.yml",
    )
    found = in_turn({each.split()[0]: partial(run, each) for each in commands}, rounds=3)
    return {name: measured.seconds for name, measured in found.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small = timed(Path(folder, "small"), 10, 1_000, 5)
        large = timed(Path(folder, "large"), 1_000, 5_000_000, 200)
    rows = [(f"`contract {name}`", f"{small[name]:.2f}", f"{large[name]:.2f}") for name in small]
    table("versions", ["Seconds", "Small", "Large"], rows)
