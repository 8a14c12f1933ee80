"""Puts rows into a system through the load path, and holds them to contracts."""

import json
from dataclasses import dataclass

import duckdb

from tests.loads.warehouse import from_file, from_sql

HEAD = "apiVersion: v3.1.0\nkind: DataContract\nid: c\nversion: 1.0.0\nstatus: active\n"
PATH = "contracts/c/c.v1.yaml"


def odcs(properties="", quality="", more="", name="t"):
    """Each argument is the inside of a YAML flow list, or more top-level YAML."""
    return f"{HEAD}schema:\n  - name: {name}\n    properties: [{properties}]\n    quality: [{quality}]\n{more}"


@dataclass
class Bench:
    house: object
    system: object

    def offer(self, name, select):
        """Make the rows of a DuckDB query what the pipeline `name` will read."""
        file = self.house.write(f"data/{name}.parquet", b"")
        with duckdb.connect() as scratch:
            scratch.execute(f"SET TimeZone = 'UTC'; COPY ({select}) TO '{file}' (FORMAT parquet)")

    def define(self, name, quality=None, mode="full_refresh", key=(), cursor=None, **options):
        source = from_file(f"{name}.parquet")
        if mode != "full_refresh":  # A query reads rows again, where a file is read only once.
            self.house.sql("SELECT 1")
            query = f"FROM read_parquet('data/{name}.parquet')"
            source = from_sql(query, **({"incremental_column": cursor} if cursor else {}))
        extra = f"quality: {json.dumps(quality)}" if quality else ""
        self.house.define(name, source, self.system.sink(name, mode, key, **options), extra=extra)

    def fill(self, name, select):
        self.offer(name, select)
        self.define(name)
        self.house.load(name)

    def gate(self, contract, on_fail="quarantine", *args, **options):
        self.house.write(PATH, contract)
        self.define("t", {"contract": "c@v1", "on_fail": on_fail}, *args, **options)

    def run(self, select=None, *flags):
        if select:
            self.offer("t", select)
        return self.house.json("run", "t", *flags)

    def test(self, contract, *flags):
        self.house.write(PATH, contract)
        return self.house.json("contract", "test", "c@v1", "--connection", self.system.ref, *flags)

    def checks(self, contract, *flags):
        return {check["id"]: check for check in self.test(contract, *flags).json["checks"]}

    def ids(self, table="t"):
        return sorted(row[0] for row in self.system.rows(table, "id"))

    def held(self, *flags):
        """Each quarantined row's id, with the rules that it broke."""
        page = self.house.json("quarantine", "show", "t", "--limit", 10_000, *flags).json["page"]
        return sorted((int(row["values"]["id"]), *row["rules"]) for row in page)


def values(columns, *rows):
    return f"FROM (VALUES {', '.join(f'({row})' for row in rows)}) AS v({columns})"
