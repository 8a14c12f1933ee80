"""What a user does to a sink without dpone."""

import json
from pathlib import Path

from tests.loads.warehouse import REGISTRY


def set_lock_timeout(house, system, seconds):
    old = json.dumps(system.entry)
    system.entry["connection"]["lock_timeout_seconds"] = seconds
    house.edit(REGISTRY, old, json.dumps(system.entry))


def correct_held_rows(sink, condition):
    """Changes the sign of `n` in the quarantine of `t`."""
    table = sink.name("t__quarantine")
    if sink.kind == "clickhouse":
        sink.sql(f"ALTER TABLE {table} UPDATE n = -n WHERE {condition} SETTINGS mutations_sync = 2")
    elif sink.kind == "file":
        rows = f"SELECT * REPLACE (if({condition}, -n, n) AS n) FROM {table}"
        sink.sql(f"CREATE TABLE q AS {rows}; COPY q TO {table}")
    else:
        sink.sql(f"UPDATE {table} SET n = -n WHERE {condition}")


def empty_table(sink, table):
    """A Parquet file is removed."""
    if sink.kind == "file":
        Path(sink.name(table).strip("'")).unlink(missing_ok=True)
    elif sink.has(table):
        sink.sql(f"TRUNCATE TABLE {sink.name(table)}")
