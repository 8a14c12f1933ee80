"""Incremental loads from a folder of files into DuckDB, beside a full refresh of the same files.

`python -m benchmarks.file_feeds cursor` measures loads that name a cursor, and `plain` the others.
"""

import json
import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from benchmarks.figures import table
from benchmarks.harness import Measured, in_turn
from benchmarks.shapes import SHAPES, SOURCES
from benchmarks.workshop import Workshop, from_files, workshop

ROUNDS = 3
# A format, how many files, and the rows in each.
FEEDS = (("parquet", 30, 100_000), ("csv", 30, 100_000), ("csv", 10_000, 10))
STRATEGIES = {
    "refresh": {"mode": "full_refresh"},
    "append": {"mode": "incremental_append"},
    "merge": {"mode": "incremental_merge", "unique_key": "id"},
}
STEPS = ("First load", "One new file", "Nothing new")
PARTS = {"plain": {}, "cursor": {"incremental_column": "updated_at"}}


@dataclass
class Feed:
    """`files` files of `rows` rows each in the folder `feed`, and one more that arrives later."""

    shop: Workshop
    format_: str
    files: int
    rows: int
    checked: set[tuple[str, str]] = field(default_factory=set)

    def path(self, number: int) -> Path:
        return self.shop.home / "feed" / f"{number:05}.{self.format_}"

    def create(self) -> None:
        shutil.rmtree(self.shop.home / "feed", ignore_errors=True)
        (self.shop.home / "feed").mkdir()
        self.shop.own.execute(
            f"CREATE OR REPLACE TABLE feed AS SELECT n AS id, {SHAPES['mixed']} "
            f"FROM range({(self.files + 1) * self.rows}) t(n)"
        )
        for number in range(self.files):
            self.write_file(number)

    def write_file(self, number: int) -> None:
        ids = f"id >= {number * self.rows} AND id < {(number + 1) * self.rows}"
        self.shop.own.execute(f"COPY (FROM feed WHERE {ids}) TO '{self.path(number)}'")

    def write_pipelines(self, options: dict) -> None:
        source = from_files(f"feed/*.{self.format_}")
        sink = {"type": "duckdb", "connection_ref": "out_duckdb", "table": {"name": "target"}}
        for name, strategy in STRATEGIES.items():
            process = {
                "name": "load",
                "source": source if name == "refresh" else source | {"options": options},
                "sink": sink | {"strategy": strategy},
            }
            self.shop.write(
                f"workloads/all/pipelines/{name}/pipeline.yaml",
                {"kind": "dpone.flow.v1", "metadata": {"id": name}, "processes": [process]},
            )

    def load(self, pipeline: str, step: str) -> Measured:
        """The steps of a pipeline must run in the order of `STEPS`."""
        delivered, new_files = self.files + 1, 0
        if step == "First load":
            self.shop.empty()
            self.path(self.files).unlink(missing_ok=True)
            delivered = new_files = self.files
        elif step == "One new file":
            self.write_file(self.files)
            new_files = 1
        run = self.shop.dpone("run", pipeline, "--format", "json")
        (load,) = json.loads(run.stdout)["loads"]
        if (load["rows_inserted"], load["rows_updated"]) != (new_files * self.rows, 0):
            sys.exit(f"{pipeline}, {step}: expected {new_files * self.rows} new rows, got {load}")
        if (pipeline, step) not in self.checked:
            self.checked.add((pipeline, step))
            self.shop.require_equal("duckdb", f"(FROM feed WHERE id < {delivered * self.rows})")
        return run


def measure(feed: Feed, options: dict) -> Iterator[list[str]]:
    feed.create()
    feed.write_pipelines(options)
    loads = {"refresh": partial(feed.load, "refresh", STEPS[0])}
    for name in ("append", "merge"):
        loads |= {f"{name}, {step}": partial(feed.load, name, step) for step in STEPS}
    found = in_turn(loads, ROUNDS, warm=False)
    floor = found["refresh"].seconds
    label = f"{feed.files:,} {SOURCES[feed.format_]} files of {feed.rows:,} rows"
    for name in ("append", "merge"):
        times = (found[f"{name}, {step}"].seconds for step in STEPS)
        yield [label, name, f"{floor:.2f}", *(f"{s:.2f} ({s / floor:.2f}x)" for s in times)]


def main(parts: Sequence[str] = tuple(PARTS)) -> None:
    for part in parts:
        with workshop() as shop:
            rows = [row for feed in FEEDS for row in measure(Feed(shop, *feed), PARTS[part])]
        table(f"file feeds, {part}", ["Seconds", "Strategy", "Full refresh", *STEPS], rows)


if __name__ == "__main__":
    main(sys.argv[1:] or tuple(PARTS))
