"""Files as people save them load right, or are refused with the line and the option."""

import gzip
from datetime import date, datetime
from decimal import Decimal

import pytest

from dpone_adapters.file import source as file_source
from tests.loads.warehouse import from_file, into

CLEAN = "id,name,price,day\n1,Zoë,1234.50,2026-01-31\n2,Bo,0.25,2026-02-01\n"
ROWS = [
    (1, "Zoë", Decimal("1234.50"), date(2026, 1, 31)),
    (2, "Bo", Decimal("0.25"), date(2026, 2, 1)),
]


def attempt(house, content, name="a.csv", **options):
    house.write(f"data/{name}", content.encode() if isinstance(content, str) else content)
    house.define("a", from_file(name, **options))
    return house.json("run", "a")


def loaded(house, content, name="a.csv", **options):
    result = attempt(house, content, name, **options)
    assert result.json["errors"] == []
    return house.sql("FROM raw.a")


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN, {}),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), {}),
        (CLEAN.replace("\n", "\r"), {}),
        (CLEAN.replace("\n", "\r\n", 1), {}),
        (CLEAN.rstrip(), {}),
        (CLEAN.replace(",", "\t"), {}),
        (CLEAN.replace(",", "|"), {}),
        (CLEAN.replace(",", ";").replace(".", ","), {}),
        (CLEAN.replace(",", ";").replace("1234.50", "1.234,50").replace("0.25", "0,25"), {}),
        (CLEAN.replace("1234.50", '"1,234.50"'), {}),
        ("sep=;\n" + CLEAN.replace(",", ";"), {}),
        ("\n\n" + CLEAN.replace("\n2", "\n\n,,,\n  \n2") + ",,,\n", {}),
        (",,,\r\n" + CLEAN.replace("\n", "\r\n") + ",,,\r\n", {}),
        (CLEAN.replace("\n", ",\n"), {}),
        (CLEAN.replace("id,name", " id , name"), {}),
        (CLEAN.replace("2026-01-31", "31/01/2026").replace("2026-02-01", "01/02/2026"), {}),
        (CLEAN.replace("2026-01-31", "1/31/2026").replace("2026-02-01", "2/1/2026"), {}),
        (CLEAN.replace("2026-01-31", "31.01.2026").replace("2026-02-01", "01.02.2026"), {}),
        (CLEAN.replace("2026-01-31", "31 Jan 2026").replace("2026-02-01", "1 Feb 2026"), {}),
        ('Sales "2026\n\n' + CLEAN, {"skip_rows": 2}),
        (CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
        (
            CLEAN.replace("2026-01-31", "31/01/26").replace("2026-02-01", "01/02/26"),
            {"date_format": "%d/%m/%y"},
        ),
    ],
)
def test_a_csv_gives_the_rows_of_the_clean_one(house, content, options):
    assert loaded(house, content, **options) == ROWS


@pytest.mark.parametrize(
    ("content", "line", "words"),
    [
        ("a,b\n1,2\n3,4,5\n", 3, "3 fields"),
        ('a,b\n"x\ny",2\n3\n', 4, "1 field"),
        ('a,b\n1,2\n3,"4\n5,6\n', 3, "Close each quote"),
        ("Sales report\n\n" + CLEAN, 1, "skip_rows: 2"),
        ("Sales report,,,\n" + CLEAN, 1, "skip_rows: 1"),
        ("a,,b\n1,,2\n3,x,4\n", 1, "no name"),
        ("a,A\n1,2\n", 1, "Two columns"),
        (CLEAN.encode("cp1252"), 2, "encoding"),
        (CLEAN.encode("utf-16"), 1, "encoding"),
        ("a,b\n1,\n2,01/02/2026\n", 3, "date_format"),
        ("a,b\n1,31/01/26\n", 2, "date_format"),
        ("a;b\n1;7\n2;1.234\n", 3, "decimal_separator"),
        ('a,b\n1,"1,234"\n', 2, "decimal_separator"),
        ('a,b\n1,"1,2"\n', 2, "text_columns"),
        ("a,b;c\n1,2;3\n", 1, "delimiter"),
        ("", None, "no header"),
    ],
)
def test_a_doubtful_csv_is_refused_with_its_line(house, content, line, words):
    result = attempt(house, content)
    error = result.error
    assert (result.exit, error["code"]) == (1, "DPONE_LOAD_FILE_INVALID")
    assert (error["path"], error["line"]) == ("data/a.csv", line)
    assert words in error["message"] + error["fix"]
    assert house.tables() == []


@pytest.mark.parametrize(
    ("values", "type_", "expected"),
    [
        (["00123", "7"], "VARCHAR", None),
        (["+4912345", "1"], "VARCHAR", None),
        ([" pad ", "NULL"], "VARCHAR", None),
        (["12345678901234567890123", "1"], "VARCHAR", None),
        (["192.168.100.200"], "VARCHAR", None),
        (["1E5", "2"], "VARCHAR", None),
        (["2026-02-30", "2026-02-01"], "VARCHAR", None),
        (["2026-01-01 10:00:00", "2026-01-01 10:00:00Z"], "VARCHAR", None),
        (["-9223372036854775808", "0"], "BIGINT", [-(2**63), 0]),
        (
            ["7.5", "0.123456789012345"],
            "DECIMAL(18,15)",
            [Decimal("7.5"), Decimal("0.123456789012345")],
        ),
        (["12345678901234567890.12"], "DECIMAL(38,2)", [Decimal("12345678901234567890.12")]),
        (["1.5e-07", "2.5"], "DOUBLE", [1.5e-07, 2.5]),
        (["TRUE", "false"], "BOOLEAN", [True, False]),
        (["0001-01-01", "9999-12-31"], "DATE", [date.min, date.max]),
        (
            ["2026-01-01T10:00", "2026-01-02"],
            "TIMESTAMP",
            [datetime.fromisoformat("2026-01-01 10:00"), datetime.fromisoformat("2026-01-02")],
        ),
    ],
)
def test_a_type_never_changes_a_value(house, values, type_, expected):
    rows = loaded(house, "v,n\n" + "".join(f"{value},1\n" for value in values))
    assert house.types("raw.a")["v"] == type_
    assert [value for value, _ in rows] == (expected or values)


def test_empty_text_null_and_the_word_null_stay_distinct(house):
    assert loaded(house, 'a,b\n1,""\n2,\n3,NULL\n') == [(1, ""), (2, None), (3, "NULL")]


def test_null_values_and_text_columns(house):
    rows = loaded(house, "a,b\n1.10,n/a\n1.1,3\n", null_values=["n/a"], text_columns=["a"])
    assert rows == [("1.10", None), ("1.1", 3)]


def test_a_column_that_turns_to_text_late_loses_no_row(house):
    rows = loaded(house, "a,b\n" + "1,1\n" * 150_000 + "x,1.5\n")
    assert (len(rows), rows[0], rows[-1]) == (150_001, ("1", 1), ("x", Decimal("1.5")))


def test_a_column_keeps_the_type_that_the_target_has(house):
    loaded(house, "code,price,note\n007,1.5,x\n")
    assert loaded(house, "code,price,note\n123,2,\n") == [("123", Decimal(2), None)]
    assert house.types("raw.a") == {"code": "VARCHAR", "price": "DECIMAL(18,1)", "note": "VARCHAR"}


def test_a_glob_unites_files_by_column_name(house):
    house.write("data/in [1]/a.csv", "id,name\n1,x\n")
    house.write("data/in [1]/b.csv.gz", gzip.compress(b"name;ID;extra\ny;2;z\n"))
    house.define("a", from_file("**/*.csv*"))
    house.load("a")
    assert house.sql("FROM raw.a ORDER BY id") == [(1, "x", None), (2, "y", "z")]


@pytest.mark.parametrize("name", ["*.csv", "../dpone.yaml"])
def test_a_name_that_matches_nothing_in_the_folder_is_an_error(house, name):
    house.define("a", from_file(name))
    assert house.json("run", "a").exit == 1


def test_columns_and_a_predicate_narrow_a_file(house):
    options = {"exclude_columns": ["day", "price"], "custom_predicate": "price > 1 -- dear ones"}
    assert loaded(house, CLEAN, **options) == [(1, "Zoë")]
    error = attempt(house, CLEAN, exclude_columns=["prise"]).error
    assert (error["code"], error["fix"]) == ("DPONE_LOAD_COLUMN_INVALID", "Did you mean `price`?")


def test_json_lines(house):
    content = (
        '\ufeff{"id": 1, "code": "007", "x": 0.1, "tags": ["a"], "day": "2026-01-31", "m": 1}\r\n\n'
        '{"id": 2, "code": "8", "x": 2, "ok": true, "m": "one", "big": 123456789012345678901}\n'
    )
    assert loaded(house, content, "a.jsonl") == [
        (1, "007", 0.1, '["a"]', date(2026, 1, 31), "1", None, None),
        (2, "8", 2.0, None, None, '"one"', True, Decimal(123456789012345678901)),
    ]


@pytest.mark.parametrize("kind", ["duckdb", "postgres"])
def test_a_very_wide_file_arrives_whole(house, system, kind):
    sink, width = system(kind), range(450)
    lines = [",".join(f"c{c}" for c in width)]
    lines += (",".join(str(row + c) for c in width) for row in range(2_100))
    house.write("data/a.csv", "\n".join(lines))
    house.define("a", from_file("a.csv", batch_size=500), sink.sink("a"))
    house.load("a")
    assert sorted(sink.rows("a", "c0, c449")) == [(row, row + 449) for row in range(2_100)]


def test_json_keys_become_columns_in_the_order_of_their_first_use(house):
    keys = "zyxwvutsrq"
    loaded(house, "".join(f'{{"{key}": 1, "a": 2}}\n' for key in keys), "a.jsonl")
    assert list(house.types("raw.a")) == ["z", "a", *keys[1:]]


def test_a_double_with_all_its_digits_is_kept(house):
    content = '{"a": 12.345678901234567}\n{"a": 0.10000000000000001}\n{"a": 12.3456789012e-7}\n'
    assert loaded(house, content, "a.jsonl") == [(12.345678901234567,), (0.1,), (12.3456789012e-7,)]


@pytest.mark.parametrize(
    ("value", "type_"),
    [
        (f"-0.{'1' * 18}", "DECIMAL(18,18)"),
        (f"-1.{'1' * 18}", "DECIMAL(38,18)"),
        (f"-{'9' * 16}.25", "DECIMAL(18,2)"),
        (f"{'9' * 17}.25", "DECIMAL(38,2)"),
    ],
)
def test_neither_a_sign_nor_a_leading_zero_widens_a_decimal(house, value, type_):
    assert loaded(house, f"a\n{value}\n0\n") == [(Decimal(value),), (0,)]
    assert house.types("raw.a") == {"a": type_}


@pytest.mark.parametrize("second", ['{"a": ', "[1]", '{"a": 0.1234567890123456789012}'])
def test_a_bad_json_line_is_named(house, second):
    error = attempt(house, f'{{"a": 1}}\n{second}\n', "a.jsonl").error
    assert (error["code"], error["line"]) == ("DPONE_LOAD_FILE_INVALID", 2)


def test_parquet_keeps_its_types(house):
    (house.root / "data").mkdir()
    house.sql(f"COPY (SELECT 1::SMALLINT a, {{k: [1.5]}} b) TO '{house.root}/data/1.parquet'")
    house.define("a", from_file("*.parquet"), into("raw.a"))
    house.load("a")
    assert house.types("raw.a") == {"a": "SMALLINT", "b": "STRUCT(k DECIMAL(2,1)[])"}
    for number, type_ in ((2, "BIGINT"), (3, "DOUBLE")):
        house.sql(f"COPY (SELECT 1::{type_} a) TO '{house.root}/data/{number}.parquet'")
    assert "disagree on the type of `a`" in house.json("run", "a").error["message"]


@pytest.mark.parametrize("row", ["3,Cy,free,2026-02-02", "3,Cy,1.50,soon"])
def test_a_file_that_changes_after_its_types_are_proved_publishes_nothing(house, monkeypatch, row):
    assert loaded(house, CLEAN) == ROWS
    proving = file_source.csv_select

    def then_appended(*arguments):
        select = proving(*arguments)
        house.append("data/a.csv", f"{row}\n")
        return select

    monkeypatch.setattr(file_source, "csv_select", then_appended)
    assert "changed while it was read" in attempt(house, CLEAN).error["message"]
    assert house.sql("FROM raw.a") == ROWS


@pytest.mark.parametrize("day", ["3 mars 2026", "31 February 2026"])
def test_a_date_that_its_declared_format_cannot_read_is_named(house, day):
    content = f"name,day\nA B C,2 March 2026\nB,{day}\n"
    error = attempt(house, content, date_format="%d %B %Y").error
    assert (error["line"], "`date_format` does not read" in error["message"]) == (3, True)
    assert loaded(house, content, date_format="%d %B %Y", text_columns=["day"])[1] == ("B", day)


@pytest.mark.parametrize("day", ["3 mars 2026", "2026-02-30"])
def test_what_only_looks_like_the_date_of_a_target_is_named(house, day):
    assert loaded(house, CLEAN) == ROWS
    error = attempt(house, CLEAN.replace("2026-02-01", day)).error
    assert (error["path"], error["line"]) == ("data/a.csv", 3)


def test_a_declared_format_leaves_other_text_alone(house):
    content = "day,code,note\n" + "20260131,00123456,\n" * 300 + "20260201,00123457,late\n"
    rows = loaded(house, content, date_format=["%Y%m%d", "%d/%m/%Y"])
    assert rows[-1] == (date(2026, 2, 1), "00123457", "late")
