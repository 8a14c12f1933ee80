"""Projects that are in use: they have contracts, a warehouse, a quarantine and a past."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb

from benchmarks import projects, results
from benchmarks.harness import once, ours
from dpone_adapters.results.sqlite import sqlite_store

_REGISTRY = """\
schema: dpone.connection-registry.v1
environment: dev
connections:
  landing: {type: file, connection: {path: .}}
  lake: {type: duckdb, connection: {path: lake.duckdb}}
"""
_PIPELINE = """\
kind: dpone.flow.v1
metadata: {{id: {name}, tags: [daily]}}
processes:
  - name: load
    source: {{type: file, connection_ref: landing, table: {{name: rows.parquet}}}}
    sink:
      type: duckdb
      connection_ref: lake
      table: {{name: t{n}}}
      strategy: {{mode: full_refresh}}
"""
_TEST = """\
kind: dpone.test.v1
pipeline: ../pipelines/{name}/pipeline.yaml
input: {{fixture: rows.csv}}
expect: {{rows: 2}}
"""
COLUMNS = 19


def contract(name: str) -> str:
    """It has twenty checks."""
    head = f"apiVersion: v3.1.0\nkind: DataContract\nid: {name}\nversion: 1.0.0\nstatus: active\n"
    own = (
        f"      - {{name: c{n}, logicalType: integer, required: true}}\n" for n in range(COLUMNS)
    )
    return f"{head}schema:\n  - name: {name}\n    properties:\n{''.join(own)}"


@dataclass(frozen=True)
class Estate:
    """Half of the workloads have a contract. The first has loaded, and held back half its rows."""

    workloads: int
    rows: int
    runs: int

    @property
    def contracts(self) -> int:
        return self.workloads // 2

    def build(self) -> Path:
        root = projects.generate(self.workloads, domains=10)
        files = {
            "platform/connection-registries/dev.yaml": _REGISTRY,
            "tests/rows.csv": "a\n1\n2\n",
        }
        for n in range(self.workloads):
            name = projects.name_of(n)
            path, text = f"pipelines/{name}/pipeline.yaml", _PIPELINE.format(name=name, n=n)
            if n < self.contracts:
                files[f"contracts/t{n}/t{n}.v1.yaml"] = contract(f"t{n}")
                text += f"quality: {{contract: t{n}@v1, on_fail: quarantine}}\n"
            elif n % 10 == 9:
                files[f"tests/{name}.test.yaml"] = _TEST.format(name=name)
            files[path] = text
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
        bad = "if(n % 2 = 0 AND n % {0} = {1}, NULL, n) AS c{1}"
        columns = ", ".join(bad.format(COLUMNS, column) for column in range(COLUMNS))
        rows = duckdb.sql(f"SELECT {columns} FROM range({self.rows}) AS numbers(n)")
        rows.write_parquet(str(root / "rows.parquet"))
        once([ours(), "run", "w00000"], root)
        store = partial(sqlite_store, root / ".dpone/results/results.sqlite", create=True)
        results.fill(store, self.contracts, self.runs)
        return root


SMALL, LARGE = Estate(10, 100, 3), Estate(1_000, 200_000, results.RUNS)
