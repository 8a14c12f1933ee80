"""An existing column never cuts or rounds what it is given."""

import pytest

from tests.loads.warehouse import from_sql

TYPES = """
CREATE DOMAIN label AS name; CREATE DOMAIN code AS varchar(3); CREATE DOMAIN codes AS varchar(3)[];
CREATE DOMAIN padded AS char(3); CREATE DOMAIN cents AS numeric(5, 2);
CREATE TYPE price AS (amount numeric(5, 2), note text); CREATE TYPE mood AS ENUM ('ok')
"""
LONG = "CANARY" * 12
# A type, a value that fits, how that is then printed, and a value that does not fit.
POSTGRES = [
    ("name", "x" * 63, "x" * 63, LONG),
    ('"char"', "a", "a", "ab"),
    ("money", "1234.500", "$1,234.50", "1.005"),
    ("interval", "1.5 years", "1 year 6 mons", "0.0000001 seconds"),
    ("interval day", "P3D", "3 days", "3 days 4 hours"),
    ("interval(0)", "2 seconds", "00:00:02", "1.5 seconds"),
    ("timetz(1)", "10:00:00.50+09", "10:00:00.5+09", "10:00:00.55+09"),
    ("bit(3)", "101", "101", "1011"),
    ("varbit(3)", "10", "10", "1011"),
    ("oid", "7", "7", "-1"),
    ("daterange", "[2026-01-01,)", "[2026-01-01,)", "[2026-01-01 10:00,)"),
    ("inet", "10.0.0.0/8", "10.0.0.0/8", None),
    ("mood", "ok", "ok", "CANARY"),
    ("label", "x", "x", LONG),
    ("code", "ab ", "ab ", "abc  "),
    ("padded", "ab", "ab", "a "),
    ("price", "(1.50,a)", "(1.50,a)", "(1.505,a)"),
    ("name[]", ["x"], "{x}", ["x", LONG]),
    ("code[]", ["abc"], "{abc}", ["abc "]),
    ("codes", ["abc"], "{abc}", ["abc "]),
    ("cents[]", ["1.5"], "{1.50}", ["1.505"]),
]
DUCKDB = [
    ("ENUM('ok')", "ok", "ok", None),
    ("INTERVAL", "36 hours", "36:00:00", "1.0000005 seconds"),
    ("HUGEINT", "5.0", "5", "1.5"),
    ("TIMETZ", "10:00:00+01:00", "10:00:00+01", "10:00:00.1234567+01"),
    ("STRUCT(a DECIMAL(3, 2))", "{a: 1.5}", "{'a': 1.50}", "{a: 1.505}"),
    ("INT[2]", "[1,2]", "[1, 2]", "[1.5,2]"),
    ("HUGEINT[]", ["1"], "[1]", ["1.5"]),
]
CLICKHOUSE = [
    ("Nullable(FixedString(2))", "ab", "ab", "CANARY"),
    ("Enum8('a' = 1)", "a", "a", "1"),
    ("Nullable(IPv4)", "10.0.0.1", "10.0.0.1", "CANARY"),
    ("IPv6", "0:0::1", "::1", "CANARY"),
    ("Int128", str(-(2**100)), str(-(2**100)), "9" * 45),
    ("BFloat16", "1.50", "1.5", "1.2345"),
    ("Tuple(Int8, String)", "(1, 'a')", "(1,'a')", "(300,'a')"),
    ("Array(Nullable(Int128))", ["1"], "[1]", ["1.5"]),
]


def literal(value):
    if isinstance(value, list):
        return f"ARRAY[{', '.join(map(literal, value))}]"
    return "'{}'::text".format(value.replace("'", "''"))


@pytest.mark.parametrize(
    ("origin", "kind", "cases"),
    [
        ("duckdb", "postgres", POSTGRES),
        ("postgres", "postgres", POSTGRES),
        ("duckdb", "duckdb", DUCKDB),
        ("duckdb", "clickhouse", CLICKHOUSE),
    ],
)
def test_what_fits_is_loaded_and_the_rest_is_refused(house, system, origin, kind, cases):
    source, sink = system(origin), system(kind)
    source.sql(TYPES if origin == "postgres" else "SELECT 1")
    sink.sql(TYPES if kind == "postgres" else "SELECT 1")
    columns = ", ".join(f"c{n} {case[0]}" for n, case in enumerate(cases))
    engine = " ENGINE = MergeTree ORDER BY id" if kind == "clickhouse" else ""
    sink.sql(f"CREATE TABLE t (id int, {columns}){engine}")

    def run(unfit=None):
        values = (f"{literal(c[3 if n == unfit else 1])} AS c{n}" for n, c in enumerate(cases))
        query = f"SELECT 1 AS id, {', '.join(values)}"
        house.define("it", source.source(query=query), sink.sink("t", "incremental_merge", ["id"]))
        return house.json("run", "it")

    assert run().json["errors"] == []
    for n, (type_, _, _, unfit) in enumerate(cases):
        if unfit:
            result = run(n)
            assert result.codes == ["DPONE_LOAD_VALUE_INEXACT"], type_
            assert f"`c{n}`" in result.error["message"]
            assert "CANARY" not in result.stdout + result.stderr
    printed = ", ".join(f"CAST(c{n} AS text) AS p{n}" for n in range(len(cases)))
    assert sink.rows("t", printed) == [tuple(case[2] for case in cases)]


def test_padding_does_not_swallow_spaces(house, system):
    postgres = system("postgres")
    postgres.sql("CREATE TABLE t (v char(5))")
    for value, codes in (("ab", []), ("ab ", ["DPONE_LOAD_VALUE_INEXACT"])):
        source = postgres.source(query=f"SELECT '{value}'::varchar(5) AS v")
        house.define("it", source, postgres.sink("t"))
        assert house.json("run", "it").codes == codes


def test_two_spellings_of_one_key_are_one_key(house, system):
    postgres = system("postgres")
    postgres.sql("CREATE TABLE t (k money, v int)")
    house.sql("SELECT 1")
    source = from_sql("FROM (VALUES ('1.5', 1), ('$1.50', 2)) given(k, v)")
    house.define("it", source, postgres.sink("t", "incremental_merge", ["k"]))
    assert house.json("run", "it").codes == ["DPONE_LOAD_KEY_INVALID"]


def test_a_rebuild_replaces_the_type_that_would_cut(house, system):
    postgres = system("postgres")
    postgres.sql("CREATE TABLE t (v name)")
    house.define("it", postgres.source(query=f"SELECT {literal(LONG)} AS v"), postgres.sink("t"))
    house.load("it", "--full-refresh")
    assert postgres.rows("t") == [(LONG,)]


def test_no_statement_is_sent_when_no_column_is_at_risk():
    from dpone.domain.loads.columns import Column
    from dpone_adapters.postgres import types
    from dpone_adapters.postgres.exactness import PostgresExactness

    natives = [("text", "text"), ("text", "inet"), ("name", "name"), ("integer", "bigint")]
    natives += [("character varying(3)", "character varying(5)"), ("jsonb", "json")]
    pairs = [[Column("v", types.stored(each), each) for each in pair] for pair in natives]
    assert not any(PostgresExactness().may_lose(*pair) for pair in pairs)
    PostgresExactness().require_exact(None, "staged", pairs)
