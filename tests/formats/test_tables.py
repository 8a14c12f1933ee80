"""Loads carry on from what a version stored. make_tables.py says what was loaded before."""

from decimal import Decimal

import pytest

from tests.formats.dumps import put_back
from tests.formats.make_tables import COMMENT, GATED, correct_held_row
from tests.formats.sampled import SAMPLES, SINKS, TABLES, aliased, restored
from tests.loads.conftest import postgres_server, system  # noqa: F401

TARGETS = (*GATED, "parts", "inbox", "dropped", "regions")
QUARANTINES = tuple(f"{table}__quarantine" for table in GATED)
COMMENTS = {
    "duckdb": "SELECT comment FROM duckdb_tables() WHERE table_name = 'merged'",
    "postgres": "SELECT obj_description('merged'::regclass)",
    "clickhouse": "SELECT comment FROM system.tables WHERE name = 'merged'",
}
# Row 8 is new, row 9 is late but within the lookback, and row 2 changes.
NEW_ROWS = """
    INSERT INTO orders VALUES (8, 'Bo', 8, '2026-01-31 09:05:00'), (9, 'Bo', 9, '2026-01-31 08:00:00');
    UPDATE orders SET price = 2.5, seen = '2026-01-31 09:06:00' WHERE id = 2;
    INSERT INTO events SELECT *, 'new' FROM orders WHERE id IN (2, 8, 9);
    INSERT INTO north VALUES (4, '2026-01-31 09:05:00');
    INSERT INTO south VALUES (14, '2026-01-30 09:05:00');
"""
# With those, each table has this many rows in its lookback. Row 1 is never among them.
LOOKBACKS = {"merged": 8, "keyless": 9, "keyed": 8, "north": 2, "south": 2}


@pytest.fixture(params=TABLES, ids=lambda path: path.relative_to(SAMPLES).parts[0])
def samples(request):
    return request.param


@pytest.fixture
def house(samples, folder):
    house = restored(samples, folder.root)
    house.sql((samples / "source.sql").read_text(encoding="utf-8"))
    return house


def run(house, kind, *flags):
    """The rows read by each process, and the lines at which a process is warned of its load."""
    result = house.json("run", kind, *flags)
    assert result.exit == 0, result.json["errors"]
    read = {load["process"]: load["rows_read"] for load in result.json["loads"]}
    warnings = [(each["code"], each["line"]) for each in result.json["warnings"]]
    return read, [each for each in warnings if each[0].startswith("DPONE_LOAD_")]


def ids(sink, table):
    return sorted(number for (number,) in sink.rows(table, "id"))


def contents(sink, tables):
    return {table: sink.rows(table) for table in tables}


@pytest.mark.parametrize("kind", SINKS)
def test_every_load_carries_on(house, samples, system, kind):  # noqa: F811
    sink = aliased(house, system(kind), kind)
    put_back(samples, kind, sink)
    live = house.json("check", house.path(kind), "--live")
    assert live.exit == 0, live.json["errors"]

    run(house, kind, "--selector", "inbox", "--run-id", "second")
    assert ids(sink, "inbox") == [1, 2], "a retry of the last run adds nothing"

    house.sql(f"{NEW_ROWS} UPDATE inbox SET id = 3")
    house.write(
        "data/parts/d.csv",
        "id,name,seen\n3,third,2026-02-01 00:00:00\n4,third,2026-02-01 00:00:00\n",
    )
    house.append("data/drop.csv", "3\n")
    quarantines = contents(sink, QUARANTINES)
    read, warnings = run(house, kind)
    if samples.name == "tables-0.1.0":
        # That version stored no list of files, and only the cursor of a table's last writer.
        north = house.line_of(house.path(kind), "- name: north")
        assert read == LOOKBACKS | {"north": 4, "parts": 6, "dropped": 2, "inbox": 1}
        dropped = house.line_of(house.path(kind), "- name: dropped")
        assert sorted(warnings) == sorted(("DPONE_LOAD_RELOADED", n) for n in (north, dropped))
    else:
        assert read == LOOKBACKS | {"parts": 2, "dropped": 2, "inbox": 1}
        assert warnings == []
    assert contents(sink, QUARANTINES) == quarantines
    assert {table: ids(sink, table) for table in TARGETS} == {
        "merged": [1, 2, 3, 6, 7, 8, 9],
        "keyless": [1, 2, 2, 3, 3, 6, 7, 8, 9],
        "keyed": [1, 2, 2, 3, 6, 7, 8, 9],
        "parts": [1, 2, 3, 4],
        "inbox": [1, 2, 3],
        "dropped": [1, 2, 3],
        "regions": [1, 2, 3, 4, 11, 12, 13, 14],
    }
    assert Decimal(dict(sink.rows("merged", "id, price"))[2]) == Decimal("2.5")
    assert sink.rows("parts", "id, name") == [
        (1, "first"),
        (2, "second"),
        (3, "third"),
        (4, "third"),
    ]

    for table in GATED:
        process = (kind, "--selector", table)
        (held,) = house.json("quarantine", "show", *process).json["page"]
        assert (held["run_id"], held["rules"]) == ("second", ["t.name.acceptedValues"])
        assert (held["values"]["id"], held["values"]["name"]) == ("4", "Ève")
        correct_held_row(sink, table, 4)
        assert house.json("quarantine", "replay", *process).exit == 0
        corrected = [row for row in sink.rows(table, "id, name") if row[0] in (4, 5, 6)]
        assert corrected == [(4, "Bo"), (6, "Bo")]
        assert sink.rows(f"{table}__quarantine") == []

    before = contents(sink, TARGETS + QUARANTINES)
    house.sql("DELETE FROM inbox")
    assert run(house, kind) == (LOOKBACKS | {"parts": 0, "dropped": 0, "inbox": 0}, [])
    assert contents(sink, TARGETS + QUARANTINES) == before
    if kind in COMMENTS:
        assert sink.sql(COMMENTS[kind]) == [(COMMENT,)]

    # Only the table of each key's file can tell that this one is older news than c.csv.
    house.write("data/parts/b.csv", "id,name,seen\n2,late,2026-01-31 09:00:00\n")
    assert run(house, kind, "--selector", "parts") == ({"parts": 1}, [])
    assert sink.rows("parts") == before["parts"]
