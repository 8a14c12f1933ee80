"""Where the samples are, and what went into them."""

import shutil
from pathlib import Path

from tests.loads.warehouse import REGISTRY, Warehouse

SAMPLES = Path(__file__).with_name("samples")
VERSIONS = sorted(SAMPLES.glob("[0-9]*"))
TABLES = [SAMPLES / "tables-0.1.0", *sorted(SAMPLES.glob("[0-9]*/tables"))]
SINKS = ("duckdb", "parquet", "postgres", "clickhouse")
RESULTS = ".dpone/results/results.sqlite"
SHARED_STORE = "results: {{connection_ref: {}}}\n"
DOWN = "results: {path: dpone.yaml/results.sqlite}\n"

# The first row is published. The second stays in the quarantine, and the third is purged from it.
ROWS = (
    "id,name,price,seen\n"
    "1,Zoë,1.50,2026-01-31 09:00:00\n"
    "2,Ève,2.25,2026-01-31 09:01:00.5\n"
    "3,Bo,,2026-01-31 09:02:00\n"
)
ACTION = {
    "id": "first",
    "environment": "dev",
    "at": "2026-01-31T10:00:00+00:00",
    "who": "local",
    "verb": "purge",
    "subject": "duckdb",
    "state": "done",
    "detail": "1 row",
}


def restored(samples, root):
    """The project that the samples were made from."""
    house = Warehouse(root)
    shutil.copytree(samples / "project", root, dirs_exist_ok=True)
    return house


def aliased(house, sink, kind):
    """Give a system the name by which the project's pipeline of that kind knows its sink."""
    house.edit(REGISTRY, f"  {sink.ref}:", f"  {kind}-{SINKS.index(kind)}:")
    return sink
