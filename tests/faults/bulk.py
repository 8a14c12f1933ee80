"""A gated load that is too large for the model, and is judged by counts and sums instead."""

import json

import duckdb

from tests.loads.warehouse import from_file
from tests.quality.bench import PATH, odcs


class Bulk:
    """Ids count from 0, and every tenth row is bad. Each edition has more rows than the last."""

    def __init__(self, house, rows=50_000):
        self.house, self.step, self.rows = house, rows, 0
        house.write(PATH, odcs("{name: n, logicalTypeOptions: {minimum: 0}}"))
        self.grow()

    def grow(self):
        self.rows += self.step
        file = self.house.write("data/t.parquet", b"")
        columns = "range AS id, range % 10 - 1 AS n, md5(range::TEXT) AS pad"
        with duckdb.connect() as scratch:
            scratch.execute(f"COPY (SELECT {columns} FROM range({self.rows})) TO '{file}'")

    def aim(self, sink, mode="incremental_merge", source=None):
        merging = mode == "incremental_merge"
        cursor = {} if mode == "full_refresh" else {"incremental_column": "id"}
        self.house.define(
            "t",
            source.source("s", **cursor) if source else from_file("t.parquet", **cursor),
            sink.sink("t", mode, ("id",) if merging else ()),
            extra="quality: {contract: c@v1, on_fail: quarantine}",
        )

    def editions(self, sink):
        """How many of the source's rows the target accounts for, and how many the quarantine."""
        found = []
        for table, bad in (("t", False), ("t__quarantine", True)):
            figures = "count(*) AS a, count(DISTINCT id) AS b, coalesce(sum(id), 0) AS c"
            got = (0, 0, 0)
            if sink.has(table):
                got = tuple(map(int, sink.sql(f"SELECT {figures} FROM {sink.name(table)}")[0]))
            rows = got[0] * 10 // (1 if bad else 9)
            ids = [id_ for id_ in range(rows) if (id_ % 10 == 0) == bad]
            assert (got, rows % self.step) == ((len(ids), len(ids), sum(ids)), 0), table
            found.append(rows)
        return tuple(found)

    def require_old_or_new(self, sink, old):
        """After a failure. Parquet and ClickHouse switch the quarantine after the target."""
        between = [(self.rows, old)] if sink.kind in ("file", "clickhouse") else []
        assert self.editions(sink) in [(old, old), *between, (self.rows, self.rows)]

    def require_loaded(self, sink):
        assert self.editions(sink) == (self.rows, self.rows)
        assert not sink.leftovers(sink.entry["connection"].get("path"))

    def require_success(self, result):
        assert result.exit == 0, result.stdout + result.stderr
        codes = {warning["code"] for warning in json.loads(result.stdout)["warnings"]}
        assert not [code for code in codes if "RESULTS" in code or "RELOADED" in code], (
            result.stdout
        )
