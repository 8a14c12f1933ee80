"""Every record and value of a file arrives exactly, or the load fails and names the cause."""

import gzip
import math
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.loads.test_file_ledger import Feed
from tests.loads.test_files import attempt, loaded
from tests.loads.warehouse import from_file, into
from tests.quality.bench import odcs

EXCEL = 'id,"Unit\nprice"\r\n1,2.5\r\n2,3.5\r\n'
PRICES = [(1, Decimal("2.5")), (2, Decimal("3.5"))]
NOON = datetime(2026, 1, 1, 12, tzinfo=UTC)
LOCAL_NOON = NOON.replace(tzinfo=None)
NOON_NS = int(NOON.timestamp()) * 10**9
ZONED_NS = pa.timestamp("ns", "UTC")
SECONDS, MILLISECONDS = pa.duration("s"), pa.duration("ms")


@pytest.fixture
def feed(tmp_path):
    return Feed(tmp_path / "env=prod")


def write_parquet(house, name, **columns):
    Feed(house.root / "data").deliver(name, **columns)


def one(value, type_=None):
    return pa.array([value], type_)


@pytest.mark.parametrize("limit", [None, 10])
@pytest.mark.parametrize(
    ("top", "end", "skip_rows"),
    [
        ('id,"Unit\nprice"\r\n', "\r\n", 0),
        ('id,"Unit\r\nprice"\n', "\n", 0),
        ('id,"Unit\rprice"\n', "\n", 0),
        ('\ufeff"the\nid",price\n', "\n", 0),
        ('\ufeff"id,",price\n', "\n", 0),
        ('id, "price\n', "\n", 0),
        ("\nid,price\r\n", "\r\n", 0),
        ("sep=,\r\nid,price\n", "\n", 0),
        ("Title\nid,price\r\n", "\r\n", 1),
        ('"Title\nid,price\n', "\n", 1),
        ('"Two\nlines"\nid,price\n', "\n", 2),
    ],
)
def test_no_header_or_title_swallows_rows(feed, top, end, skip_rows, limit):
    feed.write("a.csv", f"{top}1,2.5{end}2,3.5{end}")
    assert feed.read(incremental=False, limit=limit, skip_rows=skip_rows) == PRICES


def test_a_wrapped_header_loads_in_a_glob(house):
    house.write("data/b.csv", b'id,"Unit\nprice"\n3,4.5\n')
    house.write("data/a.csv", EXCEL.encode())
    house.define("a", from_file("*.csv"))
    house.load("a")
    assert house.sql('SELECT id, "Unit\nprice" FROM raw.a') == [*PRICES, (3, Decimal("4.5"))]


def test_a_contract_sees_the_rows_under_a_wrapped_header(house):
    rule = "{name: id, logicalType: integer, logicalTypeOptions: {maximum: 1}}"
    house.write("c.yaml", odcs(rule))
    house.write("data/t.csv", EXCEL.encode())
    result = house.json("contract", "test", "c.yaml", "--connection", "landing")
    assert [check["rows_failed"] for check in result.json["checks"]] == [None, 1]


def test_a_contract_can_test_a_column_that_has_no_value(house):
    rules = (
        "{name: a, required: true, logicalTypeOptions: {pattern: '^0'}}, {name: b, unique: true}"
    )
    house.write("c.yaml", odcs(rules))
    house.write("data/t.csv", "id,a,b\n1,,\n")
    result = house.json("contract", "test", "c.yaml", "--connection", "landing")
    assert [check["rows_failed"] for check in result.json["checks"]] == [None, 1, 0, 0]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("a,b\r\nu,v\r x,y\r\n", [("u", "v"), (" x", "y")]),
        ('a,b\r\nu,v\r" x,",y\r\n', [("u", "v"), (" x,", "y")]),
        ('a,b\r\nu,v\n"\n","\r"\n', [("u", "v"), ("\n", "\r")]),
        ('a,b\nu,"""v"" ""w"""\n', [("u", '"v" "w"')]),
    ],
)
def test_line_ends_and_quotes_change_no_value(feed, content, rows):
    feed.write("a.csv", content)
    assert feed.read(incremental=False) == rows


@pytest.mark.parametrize(
    ("content", "line"), [('a,b\n1,"x" "y"\n', 2), ('"a"x,b\n1,2\n', 1), ('a,"b\nx,y\n', 1)]
)
def test_a_misplaced_quote_is_refused_with_its_line(feed, content, line):
    feed.write("a.csv", content)
    assert str(feed.refusal(incremental=False).problems[0].at) == f"a.csv:{line}"


@pytest.mark.parametrize(("others", "limit"), [(0, None), (0, 100), (300, None)])
@pytest.mark.parametrize("row", ['3,"x', '"3,x', '3,"""x""'])
def test_a_quote_that_never_closes_is_refused(feed, others, limit, row):
    feed.write("a.csv", f'a,b\n1,5" nail\n2,"x"\n{row}\n4,""\n')
    for number in range(others):
        feed.write(f"b{number}.csv", "a,b\n1,x\n")
    assert str(feed.refusal(incremental=False, limit=limit).problems[0].at) == "a.csv:4"


def test_a_file_name_that_is_no_text_is_named(feed):
    feed.write("a\udcff.csv", "a\n1\n")
    assert "a\\udcff.csv" in str(feed.refusal())


@pytest.mark.parametrize("limit", [None, 900])
def test_values_that_look_like_rows_stay_values_in_a_large_file(feed, limit):
    value = "7,8\n" * 5_000 + "9,9"
    feed.write("a.csv", "a,b\n" + "".join(f'{n},"{value}"\n' for n in range(1_000)))
    assert feed.read(incremental=False, limit=limit) == [(n, value) for n in range(limit or 1_000)]


def test_names_that_differ_in_the_case_of_any_letter_share_a_column(feed):
    feed.write("a.csv", "id,Übung\n1,x\n")
    feed.write("b.csv", "id,übung\n2,y\n")
    assert feed.read(incremental=False) == [(1, "x"), (2, "y")]


@pytest.mark.parametrize(("name", "row"), [("a.csv.gz", b"a,b\n"), ("a.jsonl.gz", b'{"a":"b"}\n')])
def test_a_damaged_gzip_file_is_refused(feed, name, row):
    packed = gzip.compress(row + row.replace(b"b", b"x") * 20_000, compresslevel=0)
    feed.write(name, packed[:-100] + packed[-100:-8].replace(b"x", b"y") + packed[-8:])
    assert feed.refusal(incremental=False).problems[0].at.path == name


def test_json_nan_and_infinity_are_doubles(house):
    content = '{"a": 1.5}\n{"a": NaN}\n{"a": -Infinity}\n{"a": 5e-324}\n'
    first, (nan,), *rest = loaded(house, content, "a.jsonl")
    assert (first, math.isnan(nan), rest) == ((1.5,), True, [(-math.inf,), (5e-324,)])


@pytest.mark.parametrize(
    "value", ["1e-400", "1e400", "[1.23456e-320]", "9007199254740993e0", '1, "a": 2']
)
def test_a_json_value_that_would_change_is_refused(house, value):
    error = attempt(house, f'{{"a": 1.5}}\n{{"a": {value}}}\n', "a.jsonl").error
    assert (error["path"], error["line"]) == ("data/a.jsonl", 2)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1e-400", ["1.5e-07", "1e-400"]),
        ("1e+400", ["1.5e-07", "1e+400"]),
        ("5e-324", [1.5e-07, 5e-324]),
        ("0.0e+00", [1.5e-07, 0]),
    ],
)
def test_a_csv_number_that_no_double_holds_stays_text(feed, text, values):
    feed.write("a.csv", f"a\n1.5e-07\n{text}\n")
    assert feed.read(incremental=False) == [(value,) for value in values]


@pytest.mark.parametrize(
    ("first", "second", "values"),
    [
        (one(Decimal("0.12"), pa.decimal128(20, 2)), one(Decimal("0.123456789")), None),
        (one(2**63 - 1), one(Decimal("0.5")), None),
        (one(-1), one(2**64 - 1, pa.uint64()), None),
        (one(-1, pa.int8()), one(255, pa.uint8()), None),
        (one(2**24 + 1, pa.int32()), one(0.5, pa.float32()), None),
        (one(0.5, pa.float32()), one(0.1), None),
        (one(None), one("x"), None),
        (one([1], pa.list_(pa.int8())), one([Decimal("0.25")]), None),
        (one(NOON, pa.timestamp("ms", "UTC")), one(NOON_NS, ZONED_NS), [NOON, NOON]),
        (one(date(2026, 1, 1)), one(LOCAL_NOON), [LOCAL_NOON.replace(hour=0), LOCAL_NOON]),
        (one({"x": 1}), one({"y": "b", "X": 2}), ['{"x":1,"y":null}', '{"x":2,"y":"b"}']),
    ],
)
def test_parquet_types_are_united_exactly(feed, first, second, values):
    feed.deliver("a.parquet", v=first)
    feed.deliver("b.parquet", V=second)
    wanted = values or [*first.to_pylist(), *second.to_pylist()]
    with feed.open(incremental=False) as rows:
        assert pa.Table.from_batches(rows.batches, rows.schema).to_pydict() == {"v": wanted}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (one(1, pa.decimal128(38, 2)), one(Decimal("0.123456789"), pa.decimal128(38, 9))),
        (one(1, pa.decimal128(9, 2)), one(Decimal("0.1"), pa.decimal256(65, 30))),
        (one(None), one([Decimal("0.1")], pa.list_(pa.decimal256(65, 30)))),
        (one(2**53 + 1), one(0.5)),
        (one({"x": 2**53 + 1}), one({"x": 0.5})),
        (one(Decimal("0.1")), one(0.5)),
        (one("007"), one(7)),
        (one("x"), one(b"\xff")),
        (one(True), one(2)),
        (one(1), one([1])),
        (one(LOCAL_NOON), one(NOON)),
        (one(date(2026, 1, 1)), one(NOON)),
        (one(NOON), one(NOON_NS + 1, ZONED_NS)),
        (one(1, pa.timestamp("ns")), one(LOCAL_NOON.replace(year=9999))),
        (one(1, SECONDS), one(1000, MILLISECONDS)),
        (one([1], pa.list_(SECONDS)), one([1000], pa.large_list(MILLISECONDS))),
    ],
)
def test_a_parquet_column_that_would_change_is_refused_unless_it_is_left_out(feed, first, second):
    feed.deliver("a.parquet", id=[1], v=first)
    feed.deliver("b.parquet", id=[2], v=second)
    (problem,) = feed.refusal(incremental=False).problems
    assert (problem.at.path, "`v`" in problem.message) == ("b.parquet", True)
    assert feed.read(incremental=False, exclude_columns=("v",)) == [(1,), (2,)]


def test_text_columns_keeps_what_no_other_type_holds(feed):
    feed.deliver("a.parquet", code=["007"], at=one(NOON_NS + 1, ZONED_NS))
    feed.deliver("b.parquet", code=[7])
    rows = feed.read(incremental=False, text_columns=("code", "at"))
    assert rows == [("007", "2026-01-01 12:00:00.000000001+00"), ("7", None)]


@pytest.mark.parametrize("columns", [{"v": [1], "V": [2]}, {"s": [{"v": 1, "V": 2}]}])
def test_parquet_names_that_would_be_changed_are_refused(feed, columns):
    feed.deliver("a.parquet", **columns)
    assert "Two columns or fields" in str(feed.refusal(incremental=False))


def test_an_int96_timestamp_loses_no_digits(feed):
    def write(values):
        path = feed.folder / "a.parquet"
        pq.write_table(pa.table({"at": values}), path, use_deprecated_int96_timestamps=True)

    feed.folder.mkdir()
    times = [LOCAL_NOON, LOCAL_NOON.replace(year=9999), LOCAL_NOON.replace(year=1)]
    write(times)
    assert feed.read(incremental=False) == [(time,) for time in times]
    write(one(NOON_NS + 1, pa.timestamp("ns")))
    assert feed.refusal(incremental=False).code == "DPONE_LOAD_VALUE_INEXACT"


@pytest.mark.parametrize(
    ("nested", "value", "path"),
    [
        (lambda unit: pa.struct({"took": unit}), {"took": 1}, "`v.took`"),
        (lambda unit: pa.map_(pa.string(), unit), [("a", 1)], "`v.value`"),
    ],
)
def test_a_nested_duration_has_one_unit(feed, nested, value, path):
    feed.deliver("a.parquet", v=one(value, nested(SECONDS)))
    feed.deliver("b.parquet", v=one(value, nested(SECONDS)), other=one(1, MILLISECONDS))
    with feed.open(incremental=False) as rows:
        assert sum(batch.num_rows for batch in rows.batches) == 2
    feed.deliver("c.parquet", V=one(value, nested(MILLISECONDS)))
    (problem,) = feed.refusal(incremental=False).problems
    assert (problem.at.path, path in problem.message) == ("c.parquet", True)


def test_a_later_load_cannot_change_the_unit_of_a_duration(feed):
    feed.deliver("a.parquet", v=one(1, SECONDS))
    assert feed.read() == [(1, "a.parquet")]
    feed.deliver("b.parquet", v=one(1000, MILLISECONDS))
    (problem,) = feed.refusal().problems
    assert (problem.at.path, "`v`" in problem.message) == ("b.parquet", True)


@pytest.mark.parametrize("kind", ["parquet", "postgres", "clickhouse"])
def test_a_target_that_holds_zoned_nanoseconds_as_text_goes_on_loading(house, system, kind):
    sink = system(kind)
    house.define("a", from_file("*.parquet"), sink.sink("t", "incremental_merge", ["id"]))
    write_parquet(house, "1.parquet", id=[1], v=["2026-01-01 12:00:00+00"])
    house.load("a")
    write_parquet(house, "2.parquet", id=[2], v=one(NOON_NS + 1, ZONED_NS))
    write_parquet(house, "3.parquet", id=[3], v=one(NOON))
    house.load("a")
    assert sink.rows("t") == [
        (1, "2026-01-01 12:00:00+00"),
        (2, "2026-01-01 12:00:00.000000001+00"),
        (3, "2026-01-01 12:00:00+00"),
    ]


def test_a_duckdb_target_that_holds_zoned_nanoseconds_goes_on_loading(house):
    house.sql("CREATE TABLE t (v TIMESTAMPTZ_NS)")
    house.define("a", from_file("*.parquet"), into("t"))
    write_parquet(house, "1.parquet", v=one(NOON_NS + 1, ZONED_NS))
    house.load("a")
    assert house.sql("SELECT v::VARCHAR FROM t") == [("2026-01-01 12:00:00.000000001+00",)]


def test_a_zoned_timestamp_in_nanoseconds_is_a_cursor(house):
    source = from_file("*.parquet", incremental_column="at")
    house.define("a", source, into("raw.a", "incremental_append"))
    for number in (1, 2):
        write_parquet(house, f"{number}.parquet", at=one(NOON_NS + number * 1000, ZONED_NS))
        house.load("a")
    assert house.types("raw.a") == {"at": "TIMESTAMP WITH TIME ZONE"}
    assert house.sql('SELECT microsecond("at") FROM raw.a ORDER BY 1') == [(1,), (2,)]


def test_a_folder_adds_a_column_and_never_replaces_a_stored_one(feed):
    feed.deliver("shop=a%2Fb/day=2026-01-01/a.parquet", id=[1], DAY=["2025-12-31"])
    feed.deliver("shop=__HIVE_DEFAULT_PARTITION__/day=2026-01-02/a.parquet", id=[2])
    feed.deliver("z.parquet", id=[3])
    rows = feed.read(incremental=False)
    assert sorted(rows) == [(1, "2025-12-31", "a/b"), (2, "2026-01-02", None), (3, None, None)]


@pytest.mark.parametrize(
    ("pattern", "ids"),
    [
        ("t/**/*.parquet", [0, 1]),
        ("t/**", [0, 1]),
        ("t/*/*/*.parquet", []),
        ("t/_temporary/**/*.parquet", [2]),
        ("t/_*.parquet", [4]),
        ("t/a__*.parquet", []),
        ("t/a__quarantine.parquet", [6]),
        ("t/a__quarantine", [6]),
    ],
)
def test_a_wildcard_skips_uncommitted_and_held_rows(house, pattern, ids):
    names = ("a", "_k=1/a", "_temporary/0/a", ".staging/a", "_a", "_dpone_a", "a__quarantine")
    for number, name in enumerate(names):
        write_parquet(house, f"t/{name}.parquet", id=[number])
    house.write("data/t/_SUCCESS", "")
    house.define("a", from_file(pattern))
    result = house.json("run", "a")
    if ids:
        assert house.sql("SELECT id FROM raw.a ORDER BY id") == [(each,) for each in ids]
    else:
        assert "A wildcard skips" in result.error["fix"]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("name", ["a\\b", "a*", "a?[b]", "a'b"])
def test_a_file_is_read_once_whatever_its_name(feed, name, suffix):
    feed.deliver(f"{name}.{suffix}", id=[1])
    feed.deliver(f"ab.{suffix}", id=[2])
    assert sorted(feed.read()) == [(1, f"{name}.{suffix}"), (2, f"ab.{suffix}")]
