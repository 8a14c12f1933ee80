"""Files as people save them give the clean file's result, or a message with the option for it.

tests/loads/test_files.py has the commonest CSV files, through a whole load.
"""

import gzip
import textwrap
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pytest

from dpone import DponeError
from dpone.domain.authoring.process import Source, Table
from dpone_adapters.file import FileConnection, FileOptions
from dpone_adapters.file.source import FileSource
from dpone_ports.endpoint import Endpoint
from dpone_ports.source import Read
from tests.faults.corpus import CONTRACT, FILES, ROWS, planted
from tests.loads.warehouse import from_file
from tests.quality.bench import PATH, odcs

CLEAN = "id,name,price\n1,Zoë,1234.50\n2,Bo,-0.25\n"
READ = [(1, "Zoë", Decimal("1234.50")), (2, "Bo", Decimal("-0.25"))]
DAYS = [date(2026, 1, 31), date(2026, 2, 1)]


@pytest.fixture
def read(tmp_path):
    def rows(content, name="a.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        source = Source("file", "files", Table(name), options=FileOptions(**options))
        with FileSource(Endpoint("files", FileConnection("."), tmp_path)).read(Read(source)) as got:
            table = pa.Table.from_batches(got.batches, got.schema)
        assert all(name.isprintable() for name in table.column_names)
        return [tuple(row.values()) for row in table.to_pylist()]

    return rows


def refusal(read, *given, **options):
    with pytest.raises(DponeError) as raised:
        read(*given, **options)
    assert raised.value.code == "DPONE_LOAD_FILE_INVALID"
    return raised.value.problems[0].at.line, str(raised.value)


def column(*values):
    return "n|v\n" + "".join(f"1|{value}\n" for value in values)


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff\ufeff" + CLEAN,
        CLEAN.replace("\n2", '\n\ufeff"id","name","price"\n2'),
        CLEAN.replace("\n2", "\nid,name,price\n2"),
        CLEAN + "\xa0,\t,\n",
        '"sep=;"\n' + CLEAN.replace(",", ";"),
        CLEAN.replace("-0.25", "-.25"),
        CLEAN.replace("-", "\N{MINUS SIGN}").replace("1234", "1'234"),
    ],
)
def test_a_csv_that_needs_no_option(read, content):
    assert read(content) == READ


@pytest.mark.parametrize(
    ("content", "line", "option", "value", "rows"),
    [
        ("Sales report,January,EUR\n" + CLEAN, 1, "skip_rows", 1, READ),
        ("Report,2026-01-31,all\n" + CLEAN, 1, "skip_rows", 1, READ),
        ("Customers\n\nid\n1\n2\n", 1, "skip_rows", 2, [(1,), (2,)]),
        (CLEAN + "Total,,1234.25\n\n", 4, "skip_footer", 1, READ),
        (CLEAN + "(2 rows)\n", 4, "skip_footer", 1, READ),
        ("firm,n\nShell,1\nTotal,2\n", 3, "skip_footer", 0, [("Shell", 1), ("Total", 2)]),
        ("a,1/31/26\nx,2\n", 1, "trust_header", True, [("x", 2)]),
        ('"a,b"\n"x,y"\n', 1, "trust_header", True, [("x,y",)]),
        (CLEAN.encode("utf-16-le").replace(b"\xeb", b"e"), 1, "encoding", "utf-16-le", None),
        (column("n/a", 2), 2, "null_values", ("n/a",), [(1, None), (1, 2)]),
        (column(2, '"#N/A"'), 3, "null_values", ("#N/A",), [(1, 2), (1, None)]),
        (column("1,500", "1,234,567"), 2, "decimal_separator", ".", [(1, 1500), (1, 1234567)]),
        ("a\tb\n0,5\t1.234\n", 2, "decimal_separator", ",", [(Decimal("0.5"), 1234)]),
        (column("1.5", "2,5"), 3, "text_columns", ("v",), [(1, "1.5"), (1, "2,5")]),
        (column("1.5", "(2.5)"), 3, "text_columns", ("v",), [(1, "1.5"), (1, "(2.5)")]),
        (column("31.01.26"), 2, "date_format", ("%d.%m.%y",), [(1, DAYS[0])]),
        (
            column("31/01/2026", "2026-02-01"),
            *(2, "date_format", ("%d/%m/%Y", "%Y-%m-%d"), [(1, day) for day in DAYS]),
        ),
    ],
)
def test_the_option_that_a_refusal_names_settles_it(read, content, line, option, value, rows):
    at, said = refusal(read, content)
    assert (at, f"`{option}" in said) == (line, True), said
    assert read(content, **{option: value}) == (rows or [(1, "Zoe", READ[0][2]), READ[1]])


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("1,Zoë\n2,Bo\n", {}, "looks like a row"),
        (CLEAN.replace("\n1", "\n-,-,EUR\n1"), {}, "units"),
        ("a;b\n1;2\n", {"delimiter": ","}, "`delimiter`"),
        ("\ufeff" + CLEAN, {"encoding": "cp1252"}, "not cp1252"),
        (column("01/02/26"), {"date_format": ("%d/%m/%Y",)}, "two digits"),
        (column("01/02/2026", "01/31/2026"), {"date_format": ("%d/%m/%Y",)}, "another order"),
        (column("1.5"), {"decimal_separator": ","}, "another decimal mark"),
    ],
)
def test_a_file_that_belies_its_options_is_not_misread(read, content, options, words):
    assert words in refusal(read, content, **options)[1]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ((" ", 3), [None, 3]),
        (("1,5E-07", "2,5"), [1.5e-07, 2.5]),
        (("Jan 31 2026", "Feb 1 2026"), DAYS),
        (("Saturday, January 31, 2026",), DAYS[:1]),
        (("2026-01-31 09:00:00 UTC", "2026-01-31 10:00:00 +0100"), [datetime(2026, 1, 31, 9, tzinfo=UTC)] * 2),
        (("NA", "DE"), ["NA", "DE"]),
        (("NULL", "007"), ["NULL", "007"]),
        (("1.10.12", "1.2.3"), ["1.10.12", "1.2.3"]),
    ],
)  # fmt: skip
def test_spellings(read, values, expected):
    assert [value for _, value in read(column(*values))] == expected


def test_rows_that_only_look_blank_or_like_a_total_are_kept(read):
    assert read("a,b\nn/a,n/a\n,\n1,2\n", null_values=("n/a",)) == [(None, None), (1, 2)]
    assert read('a\n""\n\né\n'.encode("cp1252"), encoding="cp1252") == [("",), ("é",)]
    assert len(read("a,2025\nTotal,1\nx,2\nTotal,3\n")) == 3


ZIPPED = gzip.compress(b"".join(b'{"a": %d}\n' % n for n in range(2_000)), mtime=0)


@pytest.mark.parametrize(
    ("name", "content", "line", "words"),
    [
        ("a.jsonl.gz", ZIPPED[:-500], None, "cannot be read"),
        ("a.csv.gz", ZIPPED[:12] + b"\xff" * 9 + ZIPPED[21:], None, "cannot be read"),
        ("a.jsonl", '{"a": 1}\n{"a": 1, "a": 2}\n', 2, "one key twice"),
        ("a.jsonl", '{"a": 1}\r{"a": 2}\r', 1, "a line of its own"),
        ("a.parquet", CLEAN, None, "not Parquet"),
    ],
    ids=["cut", "damaged", "key twice", "CR", "not Parquet"],
)
def test_a_damaged_file_is_named(read, name, content, line, words):
    at, said = refusal(read, content, name)
    assert (at, words in said) == (line, True), said


def test_a_name_in_capitals(read):
    assert read(gzip.compress(CLEAN.encode()), "L'ÉTÉ [1].CSV.GZ") == READ


def described(project):
    """What the project means, what its contract finds, and whether its test passes."""
    audit = project.json("contract", "test", "short@v1", "--connection", "landing", "--no-record")
    return (
        project.json("state", "export").json,
        [(check["id"], check["status"], check["observed"]) for check in audit.json["checks"]],
        project.json("test", ".").json["counts"]["passed"],
    )


def test_a_whole_project_as_windows_saves_it(tmp_path):
    clean, saved = planted(tmp_path / "clean"), planted(tmp_path / "Zoë's files (copy 2)")
    for path, text in FILES.items():
        lines = textwrap.dedent(text).strip().replace("\n", "\r\n")
        saved.write(path, f"\r\n{lines}\r\n\r\n".encode("utf-8-sig"))
    expected = described(clean)
    assert expected[2] == 1
    assert described(saved) == expected


def test_a_fixture_takes_the_options_that_its_refusal_names(folder):
    shop, test = planted(folder.root), "tests/orders.test.yaml"
    saved = ROWS.replace(",", ";").replace(".", ",").replace("2026-01-31;", "31.01.2026;")
    saved = saved.replace("2026-02-01;", "01.02.2026;")
    shop.write("tests/ROWS.CSV", f"Orders\n{saved}".encode("cp1252"))
    shop.edit(test, "my rows.csv, format: csv", "ROWS.CSV")
    error = shop.json("test", ".").json["errors"][0]
    assert (error["path"], error["line"]) == ("tests/ROWS.CSV", 3)
    assert "`encoding`" in error["fix"]
    assert "`options` go beside the `fixture`" in error["fix"]
    shop.edit(test, "ROWS.CSV", "ROWS.CSV, options: {encoding: cp1252, skip_rows: 1}")
    assert shop.json("test", ".").exit == 0


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("encoding: utf-8", "encoding: hex", "not an encoding"),
        ("'%Y-%m-%d'", "DD/MM/YYYY", "`strptime` format"),
        ("{name: orders.csv}", r'{name: "in\01.csv"}', "single ones"),
        ("[daily]", r'["\ud83d"]', "no character"),
    ],
)
def test_a_slip_in_a_pipeline_is_found_by_check(folder, old, new, words):
    shop, path = planted(folder.root), "pipelines/orders/pipeline.yaml"
    shop.edit(path, old, new)
    error = shop.json("check", ".").error
    assert (error["path"], error["line"]) == (path, shop.line_of(path, new))
    assert words in error["message"] + error["fix"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("classification: confidential", "classification:confidential", "space after the colon"),
        ("required: true", "required=true", "`required`"),
        ("required: true", "required true", "`required`"),
        ("value: 90000", "value: 1,5", "A comma ends a value"),
        ("9999.5", "9999,5", "A comma ends a value"),
        ("'2020-01-01'", "01/02/2020", "`2024-01-31`"),
    ],
)
def test_a_slip_in_a_contract_drops_no_rule_and_unmasks_no_column(folder, old, new, words):
    shop = planted(folder.root)
    shop.edit(CONTRACT, old, new)
    error = shop.json("contract", "test", "orders@v1", "--connection", "landing").error
    assert (error["path"], error["line"]) == (CONTRACT, shop.line_of(CONTRACT, new))
    assert words in error["fix"]


@pytest.mark.parametrize(
    ("typed", "status"),
    [("=", 1), ("9" * 5_000, 1), (r'"\ud83d\ude00"', 0)],
    ids=["=", "9", "emoji"],
)
def test_lint_answers_where_only_our_parser_reads_a_value(folder, typed, status):
    shop = planted(folder.root)
    shop.edit(CONTRACT, "status: active", f"status: active\nname: {typed}")
    assert shop.json("contract", "lint", "orders@v1").exit == status


def test_yaml_that_a_json_writer_saved(flat):
    flat.add("a", metadata=r'owner: "\ud83d\ude00"')
    assert flat.json("ls").json["selected"][0]["owner"] == "😀"


@pytest.mark.parametrize(
    ("value", "declared", "plain"),
    [
        ("$1.50", "number", "1.50"),
        pytest.param("5%", "integer", "5", marks=pytest.mark.thorough),
        pytest.param("1 234,50 €", "number", "1.50", marks=pytest.mark.thorough),
        pytest.param("3 mars 2026", "date", "2026-03-03", marks=pytest.mark.thorough),
    ],
)
def test_a_unit_or_a_foreign_month_is_text_unless_a_type_is_wanted(house, value, declared, plain):
    house.write("data/plain.csv", column(plain))
    house.write("data/typed.csv", column(plain, value))
    house.define("text", from_file("typed.csv"))
    house.load("text")
    assert house.sql("SELECT v FROM raw.text") == [(plain,), (value,)]

    house.define("t", from_file("plain.csv"))
    house.load("t")
    house.define("t", from_file("typed.csv"))
    error = house.json("run", "t").error
    assert (error["code"], error["message"][:3]) == ("DPONE_LOAD_SCHEMA_CHANGE", "`v`")

    house.write(PATH, odcs(f"{{name: v, logicalType: {declared}}}"))
    house.define("gated", from_file("typed.csv"), extra="quality: {contract: c@v1}")
    error = house.json("run", "gated").error
    assert f"`v` is VARCHAR, not {declared}" in error["message"]
    assert "makes its column text" in error["fix"]
    assert house.tables() == ["t", "text"]
