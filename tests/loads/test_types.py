"""A value arrives exactly, or the load fails and names its column."""

import json
import math
import random
from datetime import UTC, date, datetime, time
from decimal import Decimal
from uuid import UUID

import pytest

from tests.loads.conftest import MYSQLS
from tests.loads.warehouse import from_file, from_sql

GUID = "00112233-4455-6677-8899-aabbccddeeff"
MOMENT = datetime(2026, 3, 29, 2, 30, 0, 123456, UTC)
# Each column as PostgreSQL writes it, and as Python reads it from DuckDB.
COLUMNS = {
    "flag": ("true", True),
    "small": ("(-32768)::smallint", -32768),
    "big": ("9223372036854775807", 2**63 - 1),
    "single": ("16777216::real", 16777216.0),
    "precise": ("0.30000000000000004::float8", 0.30000000000000004),
    "money": (
        "123456789012345678901234567890.12::numeric(32, 2)",
        Decimal("123456789012345678901234567890.12"),
    ),
    "free": ("0.123456789012345", Decimal("0.123456789012345")),
    "tiny": ("0.00000001::numeric(10, 8)", Decimal("0.00000001")),
    "words": ("' a,\"b\"\\\n😀'::text", ' a,"b"\\\n😀'),
    "blank": ("''::text", ""),
    "nothing": ("NULL::int", None),
    "bytes": ("'\\x410042'::bytea", b"A\0B"),
    "guid": (f"'{GUID}'::uuid", UUID(GUID)),
    "doc": ("'{\"k\": 1}'::jsonb", '{"k": 1}'),
    "first_day": ("date '0001-01-01'", date.min),
    "last_day": ("date '9999-12-31'", date.max),
    "clock": ("time '23:59:59.999999'", time.max),
    "wall": ("timestamp '2026-03-29 02:30:00.123456'", MOMENT.replace(tzinfo=None)),
    "instant": ("timestamptz '2026-03-29 11:30:00.123456+09'", MOMENT),
    "numbers": ("ARRAY[1, NULL, 3]", [1, None, 3]),
    "texts": ("ARRAY['a\"b\\', 'NULL', NULL, '']", ['a"b\\', "NULL", None, ""]),
    "prices": ("ARRAY[1.5]::numeric(5, 2)[]", [Decimal("1.5")]),
    "none": ("'{}'::int[]", []),
    "address": ("inet '10.0.0.0/8'", "10.0.0.0/8"),
    "cash": ("(-1234.5)::money", Decimal("-1234.50")),
    "span": ("interval '1 month 2 seconds'", (1, 0, 2 * 10**9)),
}
IN_PARQUET = {"span": "P1MT2S"}
IN_CLICKHOUSE = {"bytes": "A\0B", "clock": "23:59:59.999999", "wall": MOMENT, **IN_PARQUET}


def arrived(house, table):
    import duckdb

    with duckdb.connect(house.root / "warehouse.duckdb") as connection:
        (row,) = connection.sql(f"FROM {table}").to_arrow_table().to_pylist()
    return row


def expected(**changed):
    return {name: value for name, (_, value) in COLUMNS.items()} | {"guid": GUID} | changed


@pytest.fixture
def postgres(system):
    made = system("postgres")
    made.sql(
        f"CREATE TABLE t AS SELECT {', '.join(f'{sql} AS {name}' for name, (sql, _) in COLUMNS.items())}".replace(
            "AS none", 'AS "none"'
        )
    )
    return made


def test_postgres_through_every_sink_and_back(house, postgres, sink):
    house.define("there", postgres.source("t"), sink.sink("copy", "incremental_merge", ["guid"]))
    house.define("back", sink.source("copy"))
    house.load("there")
    assert house.load("there")["rows_updated"] == 0
    house.load("back")
    changed = {"clickhouse": IN_CLICKHOUSE, "file": IN_PARQUET}.get(sink.kind, {})
    assert arrived(house, "raw.back") == expected(**changed)
    assert house.types("raw.back")["guid"] == "UUID"


def test_arrow_into_postgres(house, postgres):
    house.define("out", postgres.source("t"))
    house.define("in", from_sql("FROM raw.out"), postgres.sink("copy"))
    house.define("back", postgres.source("copy"))
    for name in ("out", "in", "back"):
        house.load(name)
    assert arrived(house, "raw.back") == expected()


def test_postgres_keeps_its_own_types_between_servers(house, system):
    source, sink = system("postgres"), system("postgres")
    values = "'NaN'::numeric n, 'infinity'::date d, '{{1},{2}}'::int[] a, '{\"k\":  1}'::json j, point(1, 2) p"
    source.sql(
        "CREATE TYPE mood AS ENUM ('ok')", f"CREATE TABLE t AS SELECT 1 id, {values}, 'ok'::mood m"
    )
    house.define(
        "it", source.source("t", incremental_column="id"), sink.sink("t", "incremental_append")
    )
    assert [house.load("it")["rows_inserted"] for _ in range(2)] == [1, 0]
    assert sink.sql("SELECT t::text FROM t") == source.sql("SELECT t::text FROM t")


def test_json_is_the_same_after_a_merge(house, system, sink):
    source = system("postgres")
    source.sql("CREATE TABLE t AS SELECT 1 id, '{\"k\": 1}'::json doc")
    house.define(
        "it",
        source.source("t", incremental_column="id"),
        sink.sink("t", "incremental_merge", ["id"]),
    )
    house.load("it")
    source.sql("INSERT INTO t SELECT 2, doc FROM t")
    house.load("it")
    assert [json.loads(doc) for (doc,) in sink.rows("t", "CAST(doc AS text)")] == [{"k": 1}] * 2


@pytest.mark.parametrize(
    ("source", "value", "into"),
    [
        ("postgres", "'NaN'::numeric", "duckdb"),
        ("postgres", "1e-20", "duckdb"),
        ("postgres", "1e30", "parquet"),
        ("postgres", "ARRAY[1e30]", "duckdb"),
        *((kind, f"{10**30}.0", "duckdb") for kind in MYSQLS),
        ("postgres", "1e40::numeric(50, 0)", "duckdb"),
        ("postgres", "'infinity'::date", "duckdb"),
        ("postgres", "timestamp '294276-12-31'", "duckdb"),
        ("postgres", "'-infinity'::timestamptz", "clickhouse"),
        ("postgres", "ARRAY[[1], [2]]", "duckdb"),
        ("postgres", "NULL::int[]", "clickhouse"),
        ("duckdb", "'infinity'::timestamp", "postgres"),
        ("duckdb", "'2026-01-01 00:00:00.1234567'::timestamp_ns", "postgres"),
        ("duckdb", "'CANARY' || chr(0)", "postgres"),
        ("mariadb", "CAST('0000-00-00' AS date)", "duckdb"),
        *((kind, "0.1234567890123456789012", "duckdb") for kind in MYSQLS),
        ("clickhouse", "unhex('ff')", "duckdb"),
    ],
)
def test_what_would_change_is_refused(house, system, source, value, into):
    house.define(
        "it", system(source).source(query=f"SELECT {value} AS culprit"), system(into).sink("t")
    )
    if source == "duckdb":
        house.sql("SELECT 1", house.root.parent / "duckdb-0.duckdb")
    result = house.json("run", "it")
    assert (result.exit, result.codes) == (1, ["DPONE_LOAD_VALUE_INEXACT"])
    assert "`culprit`" in result.error["message"]
    assert "CANARY" not in result.stdout + result.stderr


@pytest.mark.parametrize("kind", MYSQLS)
def test_mysql(house, system, kind):
    columns = {
        "big": ("bigint unsigned", str(2**64 - 1), 2**64 - 1),
        "exact": ("decimal(38, 20)", "0.12345678901234567891", Decimal("0.12345678901234567891")),
        "single": ("float", "16777216", 16777216.0),
        "bits": ("bit(9)", "257", 257),
        "padded": ("int(5) zerofill", "7", 7),
        "span": ("time", "'-838:59:59'", "-838:59:59"),
        "bytes": ("blob", "x'4100ff'", b"A\0\xff"),
        "words": ("varchar(9) charset latin1", "'Zoë'", "Zoë"),
        "mood": ("enum('ok')", "'ok'", "ok"),
        "born": ("year", "2026", 2026),
        "day": ("date", "'9999-12-31'", date.max),
        "instant": ("timestamp(6)", "'2026-03-29 02:30:00.123456'", MOMENT),
    }
    mysql = system(kind)
    mysql.sql(
        f"CREATE TABLE t ({', '.join(f'{name} {parts[0]}' for name, parts in columns.items())})",
        f"INSERT INTO t VALUES ({', '.join(parts[1] for parts in columns.values())})",
    )
    house.define(
        "it",
        mysql.source("t", incremental_column="instant", lookback_minutes=0),
        {**system("duckdb").sink("t", "incremental_append")},
    )
    assert [house.load("it")["rows_read"] for _ in range(2)] == [1, 1]
    house.define("it", mysql.source("t"))
    house.load("it")
    assert arrived(house, "raw.it") == {name: parts[2] for name, parts in columns.items()}


def test_clickhouse(house, system):
    columns = {
        "toDateTime('2026-03-29 11:30:00', 'Asia/Seoul')": MOMENT.replace(microsecond=0),
        "toDate('2026-01-01')": date(2026, 1, 1),
        "'ok'::Enum8('ok' = 1)": "ok",
        "toLowCardinality('a')": "a",
        f"toInt128('{2**100}')": str(2**100),
        "toIPv4('10.0.0.1')": "10.0.0.1",
        "map('k', 1)": '{"k":1}',
        "[[1], []]": [[1], []],
        "NULL": None,
    }
    query = f"SELECT {', '.join(f'{sql} AS c{n}' for n, sql in enumerate(columns))}"
    house.define("it", system("clickhouse").source(query=query))
    house.load("it")
    assert list(arrived(house, "raw.it").values()) == list(columns.values())


@pytest.mark.parametrize("kind", ["clickhouse", "clickhouse-http"])
def test_nan_inside_a_tuple_or_a_map_is_not_null(house, system, kind):
    query = "SELECT (nan, 1.5, NULL) AS pair, [map('k', -inf)] AS maps"
    house.define("it", system(kind).source(query=query))
    house.load("it")
    ((first, last, low),) = house.sql(
        "SELECT (pair ->> 0)::double, pair ->> 2, (maps ->> '$[0].k')::double FROM raw.it"
    )
    assert (math.isnan(first), last, low) == (True, None, -math.inf)


def test_duckdb(house, system):
    house.sql("SELECT 1")
    sink = system("parquet")
    values = f"{10**37}::hugeint a, [1, 2]::int[2] b, {{k: [1]}} c, 'x'::enum('x') d, {2**64 - 1}::ubigint e"
    house.define("it", from_sql(f"SELECT {values}"), sink.sink("t"))
    house.load("it")
    assert sink.rows("t") == [(10**37, [1, 2], '{"k":[1]}', "x", 2**64 - 1)]


def test_any_interval_arrives_in_duckdb_and_comes_back(house, system):
    rolls = random.Random(7)
    parts = [(0, 0, 0), (2**31 - 1, 2**31 - 1, 2**63 - 1), (-1, 1, -1), (0, 0, 60 * 10**6)]
    parts += [
        tuple(rolls.randint(-(size := 10 ** rolls.randint(0, most)), size) for most in (8, 8, 18))
        for _ in range(300)
    ]
    values = ", ".join(
        f"({n}, interval '{months} months {days} days {micros} microseconds')"
        for n, (months, days, micros) in enumerate(parts)
    )
    postgres = system("postgres")
    postgres.sql(f"CREATE TABLE t AS SELECT *, ARRAY[v, NULL] vs FROM (VALUES {values}) x(id, v)")
    house.define("out", postgres.source("t"))
    house.define("in", from_sql("FROM raw.out"), postgres.sink("copy"))
    house.load("out")
    assert house.types("raw.out") == {"id": "INTEGER", "v": "INTERVAL", "vs": "INTERVAL[]"}
    assert parts == house.sql(
        "SELECT year(v) * 12 + month(v), day(v), "
        "(hour(v) * 60 + minute(v)) * 60000000 + microsecond(v) FROM raw.out ORDER BY id"
    )
    house.load("in")
    assert postgres.rows("copy", "copy::text") == postgres.rows("t", "t::text")
    assert postgres.sql("SELECT DISTINCT pg_typeof(vs)::text FROM copy") == [("interval[]",)]


def test_money_and_intervals_of_every_shape(house, system):
    query = (
        "SELECT '-92233720368547758.08'::money least, ARRAY[1.5::money] prices, "
        "interval '3 days' day AS days, interval(0) '1 second' AS rough"
    )
    house.define("it", system("postgres").source(query=query))
    house.load("it")
    assert list(house.types("raw.it").values()) == [
        *("DECIMAL(19,2)", "DECIMAL(19,2)[]", "INTERVAL", "INTERVAL")
    ]
    assert list(arrived(house, "raw.it").values()) == [
        *(Decimal("-92233720368547758.08"), [Decimal("1.5")], (0, 3, 0), (0, 0, 10**9))
    ]


@pytest.mark.parametrize("kind", ["duckdb", "parquet", "clickhouse"])
def test_a_target_that_has_money_and_intervals_as_text_keeps_them_so(house, system, kind):
    postgres, sink = system("postgres"), system(kind)
    query = "SELECT 1 id, '$1,234.50' cash, 'P1MT2S' span, ARRAY['P1D'] spans"
    merge = sink.sink("t", "incremental_merge", ["id"])
    house.define("it", postgres.source(query=query), merge)
    house.load("it")
    query = (
        "SELECT id, 1234.5::money cash, interval '1 month 2 s' span, ARRAY[interval '1 day'] spans "
        "FROM generate_series(1, 2) id"
    )
    house.define("it", postgres.source(query=query), merge)
    done = house.load("it")
    assert (done["rows_inserted"], done["rows_updated"]) == (1, 0)
    assert sink.rows("t") == [(n, "$1,234.50", "P1MT2S", ["P1D"]) for n in (1, 2)]


@pytest.mark.parametrize(
    ("existing", "stored"),
    [(None, "text[]"), ("text", "text"), ("feeling[]", "feeling[]")],
)
def test_an_array_of_enums_into_another_postgres(house, system, existing, stored):
    source, sink = system("postgres"), system("postgres")
    source.sql(
        "CREATE TYPE mood AS ENUM ('ok', 'so, so')",
        "CREATE TABLE t AS SELECT ARRAY['ok', 'so, so', NULL]::mood[] moods",
    )
    if existing:
        sink.sql(f"CREATE TYPE feeling AS ENUM ('ok', 'so, so'); CREATE TABLE t (moods {existing})")
    house.define("it", source.source("t"), sink.sink("t"))
    house.load("it")
    assert sink.rows("t", "pg_typeof(moods)::text, moods::text") == [(stored, '{ok,"so, so",NULL}')]


@pytest.mark.parametrize("array", ["'[2:3]={1,2}'::int[]", "'[0:0]={1}'::numeric[]"])
def test_an_array_that_is_not_counted_from_one_is_named(house, system, array):
    house.define("it", system("postgres").source(query=f"SELECT {array} AS culprit"))
    result = house.json("run", "it")
    assert result.codes == ["DPONE_LOAD_VALUE_INEXACT"]
    assert "`culprit` holds an array" in result.error["message"]
    assert "not counted from 1" in result.error["message"]


def test_nul_in_nested_json_is_named(house, system):
    house.write("data/t.jsonl", '{"id": 1, "doc": {"k": ["CANARY\\u0000"]}}\n')
    house.define("it", from_file("t.jsonl"), system("postgres").sink("t"))
    result = house.json("run", "it")
    assert result.codes == ["DPONE_LOAD_VALUE_INEXACT"]
    assert "`doc` holds JSON with the character NUL" in result.error["message"]
    assert "CANARY" not in result.stdout + result.stderr


def test_nul_in_json_for_an_existing_jsonb_column_is_named(house, system):
    postgres = system("postgres")
    postgres.sql("CREATE TABLE t (doc jsonb)")
    query = r"""SELECT '{"k": "\u0000"}'::json AS doc"""
    house.define("it", postgres.source(query=query), postgres.sink("t"))
    result = house.json("run", "it")
    assert result.codes == ["DPONE_LOAD_VALUE_INEXACT"]
    assert "`doc`" in result.error["message"]
    assert "NUL" in result.error["message"]
