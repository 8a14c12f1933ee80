"""To guess the types of a text file from its first rows never changes what is loaded."""

import json
from functools import partial

import attrs
import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dpone_adapters.file import source as file_source
from dpone_adapters.file.inference import Inference
from dpone_adapters.file.jsonl_likeness import likeness
from tests.loads.warehouse import from_file, into
from tests.quality.bench import odcs

FIRST_ROWS = 3_000
# What the first rows have, and what the last has.
CELLS = [
    *(("7", last) for last in ("1.5", "007", "+7", "1e3", "9" * 19, "n/a", " 8 ", '""', "x")),
    *(("1.5", last) for last in ("1.25", "2", ".5", "1" * 18 + ".5", '"1,5"', "1e+3", "NaN")),
    *(("2026-01-31", last) for last in ("2026-02-30", "2026-02-01 10:00", "01/02/2026")),
    ("2026-01-31 10:00:00", "2026-01-31 10:00:00.123456789"),
    ("2026-01-31 10:00:00", "2026-01-31 10:00:00Z"),
    ("true", "yes"),
    ("", "7"),
    ("31/01/26", "x"),
]
VALUES = [("7", "1.5"), ("7", '"7"'), ("7", '7, "b": 1'), ("1.5", "1.000000000000000000001")]


@pytest.fixture
def reads(monkeypatch):
    """Whether each read of a file might guess."""
    noted = []

    def noting(select, *arguments):
        noted.append(arguments[-1])
        return select(*arguments)

    for name in ("csv_select", "jsonl_select"):
        monkeypatch.setattr(file_source, name, partial(noting, getattr(file_source, name)))
    return noted


def forbid_guesses(monkeypatch):
    read = file_source.FileSource.read
    monkeypatch.setattr(
        file_source.FileSource,
        "read",
        lambda self, request: read(self, attrs.evolve(request, may_restart=False)),
    )


def outcome(house, table, name, **options):
    house.define("a", from_file(name, **options), into(table))
    errors = [(e["code"], e["message"]) for e in house.json("run", "a").json["errors"]]
    return errors or (house.types(table), house.sql(f"FROM {table}"))


def require_same(house, monkeypatch, name, text, **options):
    house.write(f"data/{name}", text)
    guessed = outcome(house, "guessed", name, **options)
    forbid_guesses(monkeypatch)
    assert guessed == outcome(house, "proved", name, **options)


@pytest.mark.parametrize(
    ("late", "type_", "trials"),
    [
        (["a note"], "VARCHAR", 1),
        (["7", "x"], "VARCHAR", 2),
        (["7", "1.5"], "DECIMAL(18,1)", 3),
        (["01/02/2026", "02/13/2026"], "DATE", 6),
    ],
)
def test_a_column_that_starts_empty_is_not_tried_in_every_spelling(
    house, monkeypatch, late, type_, trials
):
    tried, measures = [], Inference._measures
    monkeypatch.setattr(Inference, "_measures", lambda *it: tried.append(it) or measures(*it))
    house.write("data/a.csv", "n,a\n" + "1,\n" * FIRST_ROWS + "".join(f"2,{v}\n" for v in late))
    assert outcome(house, "a", "a.csv")[0]["a"] == type_
    assert len(tried) <= trials


@pytest.mark.parametrize(("first", "last"), CELLS)
def test_a_late_cell_has_the_result_of_a_full_scan(house, monkeypatch, first, last):
    require_same(house, monkeypatch, "a.csv", "n,a\n" + f"1,{first}\n" * FIRST_ROWS + f"2,{last}\n")


@pytest.mark.parametrize("last", ["Total,9", "n,a", "1,2,3", '1,"-999"', '1,"2'])
def test_a_late_row_has_the_result_of_a_full_scan(house, monkeypatch, last):
    text = "n,a\n" + "1,2\n" * FIRST_ROWS + f"{last}\n"
    require_same(house, monkeypatch, "a.csv", text, null_values=["-999"])


@pytest.mark.parametrize(("first", "last"), [*VALUES, ('"2026-01-31"', '"soon"')])
def test_a_late_json_value_has_the_result_of_a_full_scan(house, monkeypatch, first, last):
    text = f'{{"a": {first}}}\n' * FIRST_ROWS + f'{{"a": {last}}}\n'
    require_same(house, monkeypatch, "a.jsonl", text)


@pytest.mark.parametrize(
    ("last", "wanted", "type_"), [("8", [True], "BIGINT"), ("x", [True, False], "VARCHAR")]
)
def test_only_a_wrong_guess_reads_twice(house, reads, last, wanted, type_):
    house.write("data/a.csv", "a\n" + "7\n" * FIRST_ROWS + f"{last}\n")
    house.define("a", from_file("a.csv"))
    assert house.load("a")["rows_read"] == FIRST_ROWS + 1
    assert (reads, house.types("raw.a"), house.tables()) == (wanted, {"a": type_}, ["a"])


@pytest.mark.parametrize("guessing", [True, False])
@pytest.mark.parametrize(
    ("name", "head", "row"), [("a.csv", "n,a\n", "%s,%s\n"), ("a.jsonl", "", '{"n":%s,"a":%s}\n')]
)
@pytest.mark.parametrize(
    ("type_", "last", "wanted"),
    [("TINYINT", 127, "TINYINT"), ("TINYINT", 128, "BIGINT"), ("UBIGINT", 2**63, "UBIGINT")],
)
def test_an_integer_keeps_its_width_while_every_value_fits(
    house, monkeypatch, guessing, name, head, row, type_, last, wanted
):
    if not guessing:
        forbid_guesses(monkeypatch)
    house.sql(f"CREATE TABLE t (n INTEGER PRIMARY KEY, a {type_})")
    rows = [*((n, 7) for n in range(FIRST_ROWS)), (FIRST_ROWS, last)]
    house.write(f"data/{name}", head + "".join(row % each for each in rows))
    house.define("a", from_file(name), into("t", "incremental_merge", ["n"]))
    house.load("a")
    assert house.types("t") == {"n": "INTEGER", "a": wanted}
    assert house.sql("FROM t ORDER BY n") == rows


def test_half_of_an_emoji_is_refused_with_its_line(house):
    house.write("data/a.jsonl", '{"a": "\\ud83d\\ude00"}\n' * FIRST_ROWS + '{"a": "\\ud83d"}\n')
    house.define("a", from_file("a.jsonl"))
    error = house.json("run", "a").error
    assert (error["code"], error["line"]) == ("DPONE_LOAD_FILE_INVALID", FIRST_ROWS + 1)
    assert "half of a character" in error["message"]


def test_a_pipeline_test_survives_a_wrong_guess(house, reads):
    house.define("a", from_file("a.csv"))
    house.write("tests/in.csv", "a\n" + "7\n" * FIRST_ROWS + "x\n")
    test = {
        "kind": "dpone.test.v1",
        "pipeline": f"../{house.path('a')}",
        "input": {"fixture": "in.csv"},
        "expect": {"rows": FIRST_ROWS + 1, "schema": {"a": "string"}},
    }
    house.write("tests/a.test.yaml", json.dumps(test))
    assert house.json("test").json["errors"] == []
    assert reads == [True, False]


def test_a_row_is_quarantined_once_after_a_wrong_guess(house, reads):
    rule = "{name: a, logicalType: number, logicalTypeOptions: {maximum: 5}}"
    house.write("contracts/c/c.v1.yaml", odcs(rule, name="a"))
    house.write("data/a.csv", "a\n9.5\n" + "1.5\n" * FIRST_ROWS + "1.25\n")
    house.define("a", from_file("a.csv"), extra="quality: {contract: c@v1, on_fail: quarantine}")
    assert house.load("a")["rows_read"] == FIRST_ROWS + 2
    assert reads == [True, False]
    assert house.sql("SELECT count(*), min(a) FROM raw.a") == [(FIRST_ROWS + 1, 1.25)]
    assert len(house.sql("FROM raw.a__quarantine")) == 1


SCALARS = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(allow_nan=False), st.text(max_size=3)
)


@settings(max_examples=150)
@given(st.text(max_size=3), SCALARS, SCALARS, st.booleans())
def test_lines_that_are_alike_have_one_structure(key, one, other, escaped):
    first, second = (json.dumps({key: [each]}, ensure_ascii=escaped) for each in (one, other))
    ((itself, alike, same),) = duckdb.execute(
        "SELECT regexp_full_match($1, $3), regexp_full_match($2, $3), "
        "json_structure($1) = json_structure($2)",
        [first, second, likeness(first)],
    ).fetchall()
    assert itself
    assert same or other is None or not alike
