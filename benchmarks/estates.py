"""Projects that are in use: they have contracts, a warehouse, a quarantine and a past."""

import random
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import duckdb

from benchmarks import projects, results
from benchmarks.harness import once, ours
from dpone.app.results.outbox import TABLE as OUTBOX
from dpone.domain.results.parcels import Parcel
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
    source:
      type: file
      connection_ref: landing
      table: {{name: rows.parquet}}
      options: {options}
    sink:
      type: duckdb
      connection_ref: lake
      table: {{name: t{n}}}
      strategy: {strategy}
"""
_WHOLE = {"options": "{}", "strategy": "{mode: full_refresh}"}
_MERGED = {
    "options": "{incremental_column: id}",
    "strategy": "{mode: incremental_merge, unique_key: id}",
}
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
    """Half of the workloads have a contract.

    The first refreshes and the second merges, and each has held back half its rows. Every other
    has a small table, and a quarantine if it has a contract.
    """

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
            path = f"pipelines/{name}/pipeline.yaml"
            text = _PIPELINE.format(name=name, n=n, **(_MERGED if n == 1 else _WHOLE))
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
        rows = duckdb.sql(f"SELECT n AS id, {columns} FROM range({self.rows}) AS numbers(n)")
        rows.write_parquet(str(root / "rows.parquet"))
        for name in ("w00000", "w00001"):
            once([ours(), "run", name], root)
        self._crowd(root)
        store = partial(sqlite_store, root / ".dpone/results/results.sqlite", create=True)
        results.fill(store, self.contracts, self.runs)
        return root

    def backlog(self, root: Path) -> None:
        """An audit for each workload waits in the outbox, as after a day without the store."""
        draw = random.Random(0)
        audits = (results.made(n % self.contracts, self.runs, draw) for n in range(self.workloads))
        parcels = [Parcel("dev", (audit,)).to_text() for audit in audits]
        with duckdb.connect(root / "lake.duckdb") as lake:
            lake.execute(f"CREATE OR REPLACE TABLE {OUTBOX} AS SELECT unnest(?) parcel", [parcels])

    def _crowd(self, root: Path) -> None:
        counts = {"": self.workloads, "__quarantine": self.contracts}
        copies = (
            f"CREATE TABLE t{n}{suffix} AS FROM t0{suffix} LIMIT 10;"
            for suffix, count in counts.items()
            for n in range(2, count)
        )
        with duckdb.connect(root / "lake.duckdb") as lake:
            lake.execute(f"BEGIN; {''.join(copies)} COMMIT")


SMALL, LARGE = Estate(10, 100, 3), Estate(1_000, 200_000, results.RUNS)
BY_NAME = {"Small": SMALL, "Large": LARGE}
