"""Has a `dpone` program load tables and files into every sink, and saves what it stored.

    python -m tests.formats.make_tables PROGRAM FOLDER

The program of commit 8e701d5 made samples/tables-0.1.0. make.py does the same for this version.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.formats.dumps import save, script
from tests.formats.sampled import SINKS
from tests.loads import servers, systems
from tests.loads.warehouse import REGISTRY, Warehouse, from_file, side
from tests.quality.bench import odcs

GATED = ("merged", "keyless", "keyed")
COMMENT = "Orders, as the shop's staff see them"
PROPERTIES = (
    "{name: name, logicalType: string, enum: [{value: Zoë}, {value: Bo}]}, "
    "{name: price, logicalType: number, required: true}"
)

# Rows 1 and 2 are far below the lookback. `events` has no key, and has row 3 twice.
FIRST_ROWS = (
    "CREATE TABLE orders (id INTEGER PRIMARY KEY, name TEXT, price DECIMAL(9, 2), seen TIMESTAMP)",
    "INSERT INTO orders VALUES (1, 'Zoë', 1.50, '2026-01-01'), (2, 'Bo', 2, '2026-01-02'), "
    "(3, 'Bo', 3, '2026-01-31 09:00:00')",
    "CREATE TABLE events AS FROM orders UNION ALL FROM orders WHERE id = 3",
    "CREATE TABLE north AS SELECT id, seen FROM orders",
    "CREATE TABLE south AS SELECT id + 10 AS id, seen - INTERVAL 1 DAY AS seen FROM orders",
    "CREATE TABLE inbox AS SELECT 1 AS id",
)
# Row 4 stays in the quarantine, 5 is purged from it, and 6 is corrected there and replayed.
SECOND_ROWS = (
    "INSERT INTO orders VALUES (4, 'Ève', 4.25, '2026-01-31 09:01:00.5'), "
    "(5, 'Bo', NULL, '2026-01-31 09:02:00'), (6, 'bo', 6, '2026-01-31 09:03:00'), "
    "(7, 'Zoë', 7, '2026-01-31 09:04:00')",
    "INSERT INTO events FROM orders WHERE id > 3",
    "ALTER TABLE events ADD COLUMN note TEXT DEFAULT 'late'",
    "UPDATE inbox SET id = 2",
)
FIRST_FILES = {
    "parts/a.csv": "id,name,seen\n1,first,2026-01-01 00:00:00\n2,first,2026-01-01 00:00:00\n",
    "drop.csv": "id\n1\n",
}
SECOND_FILES = {
    "parts/c.csv": "id,name,seen\n2,second,2026-01-31 09:00:00\n3,second,2026-01-31 09:00:00\n",
    "drop.csv": "id\n2\n",
}


def make_tables(program, out, postgres_server):
    out.mkdir()  # It fails if the samples are there already.
    with TemporaryDirectory() as name, systems.postgres_system(postgres_server) as postgres:
        scratch = Path(name)
        house = Warehouse(scratch / "project")
        registry = house.read(REGISTRY)
        sinks = {
            "duckdb": systems.duckdb_system(scratch / "sink.duckdb"),
            "parquet": systems.parquet_system(scratch / "lake"),
            "postgres": postgres,
            "clickhouse": systems.clickhouse_system(scratch / "clickhouse"),
        }
        for kind, sink in sinks.items():
            sink.ref = f"{kind}-{SINKS.index(kind)}"
            house.connect(sink.ref, sink.entry)
            house.add(kind, pipeline(kind, sink))

        def run(*argv):
            subprocess.run([program, *argv], cwd=house.root, check=True)

        def deliver_and_load(run_id, rows, files):
            house.sql(";".join(rows))
            for path, text in files.items():
                house.write(f"data/{path}", text)
            for kind in SINKS:
                run("run", kind, "--run-id", run_id)

        samples = "customProperties: [{property: samples, value: true}]\n"
        run("contract", "publish", house.write("draft.yaml", odcs(PROPERTIES, more=samples)).name)
        deliver_and_load("first", FIRST_ROWS, FIRST_FILES)
        for kind in ("duckdb", "postgres"):
            sinks[kind].sql(f"COMMENT ON TABLE merged IS $${COMMENT}$$")
        sinks["clickhouse"].sql(f"ALTER TABLE merged MODIFY COMMENT $${COMMENT}$$")
        deliver_and_load("second", SECOND_ROWS, SECOND_FILES)
        for kind, sink in sinks.items():
            for table in GATED:
                process = (kind, "--selector", table)
                run("quarantine", "purge", *process, "--rule", "t.price.notNull")
                run("quarantine", "replay", *process, "--id", correct_held_row(sink, table, 6))
            save(out, kind, sink, postgres_server)

        house.write(REGISTRY, registry)
        left_out = shutil.ignore_patterns(".*", "draft.yaml", "*.duckdb")
        shutil.copytree(house.root, out / "project", ignore=left_out)
        (out / "source.sql").write_text(script((*FIRST_ROWS, *SECOND_ROWS)), encoding="utf-8")


def pipeline(kind, sink):
    def table(name, cursor="seen"):
        options = {"incremental_column": cursor} if cursor else {}
        return side("duckdb", "warehouse", name, options=options)

    def append(name):
        return sink.sink(name, "incremental_append", allow_non_empty=True)

    parts = from_file("parts/*.csv", incremental_column="seen")
    loads = {
        "merged": (table("orders"), sink.sink("merged", "incremental_merge", ["id"])),
        "keyless": (table("events"), sink.sink("keyless", "incremental_append")),
        "keyed": (table("orders"), sink.sink("keyed", "incremental_append", ["id"])),
        "parts": (parts, sink.sink("parts", "incremental_merge", ["id"])),
        "inbox": (table("inbox", cursor=None), append("inbox")),
        "dropped": (from_file("drop.csv"), append("dropped")),
        "north": (table("north"), append("regions")),
        "south": (table("south"), append("regions")),
    }
    text = f"kind: dpone.flow.v1\nmetadata: {{id: {kind}}}\nprocesses:\n"
    for name, (source, target) in loads.items():
        text += (
            f"  - name: {name}\n    source: {json.dumps(source)}\n    sink: {json.dumps(target)}\n"
        )
        if name in GATED:
            text += "    quality: {contract: c@v1, on_fail: quarantine}\n"
    return text


def correct_held_row(sink, table, number):
    """Give a row in the quarantine a valid name. Returns the id by which to replay it."""
    held = sink.name(f"{table}__quarantine")
    change = f"name = 'Bo' WHERE id = {number}"
    match sink.kind:
        case "file":
            sink.sql(f"CREATE TABLE t AS FROM {held}; UPDATE t SET {change}; COPY t TO {held}")
        case "clickhouse":
            sink.sql(f"ALTER TABLE {held} UPDATE {change} SETTINGS mutations_sync = 1")
        case _:
            sink.sql(f"UPDATE {held} SET {change}")
    ((row_id,),) = sink.sql(f"SELECT _dpone_id FROM {held} WHERE id = {number}")
    return row_id


if __name__ == "__main__":
    program, folder = (Path(argument).absolute() for argument in sys.argv[1:])
    with servers.postgres("fsync=off") as server:
        os.environ.update(server.variables("postgres"))
        make_tables(program, folder, server)
