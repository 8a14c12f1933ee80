"""Two sources for the pipeline `t`, a table and a folder, that a test fills a few rows at a time."""

from dataclasses import dataclass

import duckdb

from tests.loads.warehouse import from_file
from tests.quality.bench import PATH, odcs, values

APPEND, MERGE = "incremental_append", "incremental_merge"
_GATE = "quality: {contract: c@v1, on_fail: quarantine}"


@dataclass
class Feed:
    """Rows are written as SQL values. With `gated`, a row with a negative `n` is held."""

    house: object
    sink: object

    def define(self, mode, key=(), *, cursor=None, gated=False, name="t", **sink_options):
        self.house.write(PATH, odcs("{name: n, logicalTypeOptions: {minimum: 0}}"))
        source = self.describe_source({"incremental_column": cursor} if cursor else {})
        sink = self.sink.sink("t", mode, key, **sink_options)
        self.house.define(name, source, sink, extra=_GATE if gated else "")

    def load(self, *rows):
        """Delivers the rows, if any, and loads."""
        if rows:
            self.deliver(*rows)
        return self.house.load("t")

    def target(self, columns="id"):
        return self._read("t", columns)

    def held(self, columns="id"):
        return self._read("t__quarantine", columns) if self.sink.has("t__quarantine") else []

    def _read(self, table, columns):
        rows = self.sink.rows(table, columns)
        return rows if "," in columns else sorted(value for (value,) in rows)


@dataclass
class TableFeed(Feed):
    """A table of `source`, whose `columns` are as in CREATE TABLE."""

    source: object
    columns: str
    table: str = "s"

    def __post_init__(self):
        self.source.sql(f"CREATE TABLE {self.table} ({self.columns})")

    def describe_source(self, options):
        return self.source.source(self.table, **options)

    def deliver(self, *rows):
        self.source.sql(f"INSERT INTO {self.table} VALUES ({'), ('.join(rows)})")


@dataclass
class FileFeed(Feed):
    """Parquet files with the `columns` that are named."""

    columns: str

    def describe_source(self, options):
        return from_file("day*.parquet", **options)

    def path(self, day):
        return self.house.root / f"data/day{day}.parquet"

    def deliver(self, day, *rows):
        self.path(day).parent.mkdir(exist_ok=True)
        with duckdb.connect() as scratch:
            scratch.execute(f"COPY ({values(self.columns, *rows)}) TO '{self.path(day)}'")
