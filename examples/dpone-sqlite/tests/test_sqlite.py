"""What is particular to SQLite."""

import json
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import attrs
import pyarrow as pa
import pytest

from dpone_ports.adapter import DropSeen, Insert, Replace, SeenRows, Upsert, WritePlan, process
from dpone_ports.conformance.sink import SinkCase
from dpone_ports.conformance.source import SourceCase
from dpone_ports.plugin import DponeError
from dpone_sqlite import SQLITE


def test_a_query_keeps_declared_types_and_judges_computed_ones(endpoint, sql):
    sql("CREATE TABLE t (day DATE, n INT)")
    sql("INSERT INTO t VALUES ('2026-01-05', 3)")
    case = SourceCase.of(SQLITE, endpoint, "t")
    query = process.Query(sql="SELECT day, n / 2.0 AS half, 'x' || n AS label FROM t -- all")
    table, _ = attrs.evolve(case, side=attrs.evolve(case.side, query=query)).read()
    assert table.to_pylist() == [{"day": date(2026, 1, 5), "half": 1.5, "label": "x3"}]


@pytest.mark.parametrize(
    ("native", "value"),
    [("INTEGER", 1.5), ("INTEGER", "x"), ("DATE", 20260105), ("DECIMAL(5,1)", 1.25), ("BOOL", 2)],
)
def test_a_value_of_another_type_fails_the_read(endpoint, sql, native, value):
    sql(f"CREATE TABLE t (v {native})")
    sql("INSERT INTO t VALUES (?)", value)
    with pytest.raises(DponeError, match="VALUE_INEXACT"):
        SourceCase.of(SQLITE, endpoint, "t").read()


def test_a_cursor_compares_times_and_not_their_spelling(endpoint, sql):
    sql("CREATE TABLE t (id INT, at DATETIME)")
    sql("INSERT INTO t VALUES (1, '2026-01-05T09:00:00'), (2, '2026-01-05 06:00:00-05:00')")
    case = SourceCase.of(SQLITE, endpoint, "t", incremental_column="at")
    assert case.read(since=datetime.fromisoformat("2026-01-05 10:00"))[0]["id"].to_pylist() == [2]


def test_columns_are_widened_and_indexed(endpoint, sql):
    case = SinkCase.of(SQLITE, endpoint, "t", stored=list, indexed_columns=("at",))
    plan = WritePlan((Upsert(("id",)),), ("id",))

    def schema(at, digits):
        return pa.schema([("id", pa.int64()), ("at", at), ("n", pa.decimal128(9, digits))])

    first = [(1, date(2026, 1, 5), Decimal("1.5"))]
    case.load(first, attrs.evolve(plan, writes=(Replace(("id",)),)), schema=schema(pa.date32(), 1))
    second = [(2, datetime.fromisoformat("2026-01-06 10:00"), Decimal("1.25"))]
    case.load(second, plan, 1, schema(pa.timestamp("us"), 2))
    assert sql("SELECT * FROM t") == [
        {"id": 1, "at": "2026-01-05 00:00:00", "n": 1.5},
        {"id": 2, "at": "2026-01-06 10:00:00", "n": 1.25},
    ]
    indexed = "SELECT c.name FROM pragma_index_list('t') i, pragma_index_info(i.name) c"
    assert {row["name"] for row in sql(indexed)} >= {"id", "at"}


def test_rows_that_differ_in_a_last_digit_or_byte_are_told_apart(endpoint, sql):
    case = SinkCase.of(SQLITE, endpoint, "t", stored=lambda: sql("SELECT * FROM t"))
    schema, seen = pa.schema([("x", pa.float64()), ("b", pa.binary())]), SeenRows("a", ("x", "b"))
    first = [(0.3, b"\xff\x00a"), (None, None)]
    case.load(first, WritePlan((Replace(),), seen=attrs.evolve(seen, is_new=True)), schema=schema)
    plan = WritePlan((Insert(),), filters=(DropSeen(),), seen=seen)
    for rows in ([(0.1 + 0.2, b"\xff\x00a")], [(0.3, b"\xff\x00b")]):
        assert case.load(rows, plan, schema=schema).inserted == 1
    assert case.load(first, plan, schema=schema).inserted == 0


def test_what_the_first_release_stored_still_opens(endpoint, sql):
    for statement in Path(__file__).with_name("loaded_by_0.1.0.sql").read_text().splitlines()[2:-1]:
        sql(statement)
    case = SinkCase.of(SQLITE, endpoint, "items", stored=lambda: sql("SELECT id FROM items"))
    bookmark = json.loads(case.state().checkpoints)
    assert (bookmark["schema"], bookmark["key"]) == ("dpone.bookmark.v1", ["id"])
    plan, schema = WritePlan((Upsert(("id",)),), ("id",)), pa.schema([("id", pa.int64())])
    case.load([(5,), (6,)], plan, 7, schema)
    assert case.rows() == [(n,) for n in range(1, 7)]
    assert json.loads(case.state().checkpoints)["mark"] == 7
    assert len(sql("SELECT * FROM pragma_index_list('items')")) == 2
