"""An incremental read of files gives each new or changed file, however late, and no other."""

import gzip
import json
import os
from datetime import date
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dpone import DponeError
from dpone.domain.authoring.process import Source, Table
from dpone.domain.loads.columns import ORIGIN, TEXT, DataType
from dpone_adapters.file import FileConnection, FileOptions, ledger
from dpone_adapters.file.source import FileSource
from dpone_ports.endpoint import Endpoint
from dpone_ports.source import Read

FORMATS = pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])


class Feed:
    """A folder that is read again and again, each time from the checkpoint of the read before."""

    def __init__(self, folder):
        self.folder, self.checkpoint = folder, None

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def deliver(self, name, **columns):
        table, out = pa.table(columns), pa.BufferOutputStream()
        if name.endswith(".parquet"):
            pq.write_table(table, out)
            self.write(name, out.getvalue().to_pybytes())
        elif name.endswith(".jsonl"):
            self.write(name, "".join(json.dumps(r, default=str) + "\n" for r in table.to_pylist()))
        else:
            lines = [columns, *(row.values() for row in table.to_pylist())]
            self.write(name, "".join(",".join(map(str, line)) + "\n" for line in lines))

    def open(self, expected=None, key=(), limit=None, incremental=True, **options):
        source = Source("file", "files", Table("**/*"), options=FileOptions(**options))
        request = Read(
            source,
            limit=limit,
            expected=expected or {},
            key=key,
            incremental=incremental,
            checkpoint=self.checkpoint,
        )
        return FileSource(Endpoint("files", FileConnection("."), self.folder)).read(request)

    def read(self, **settings):
        with self.open(**settings) as rows:
            table = pa.Table.from_batches(rows.batches, rows.schema)
            assert [column.name for column in rows.shortcut.columns] == table.column_names
            assert duckdb.sql(rows.shortcut.sql).to_arrow_table().to_pylist() == table.to_pylist()
            self.checkpoint = rows.checkpoint and rows.checkpoint()
        self.warnings = rows.warnings
        self.types = dict(zip(table.column_names, map(str, table.schema.types), strict=True))
        return [tuple(row.values()) for row in table.to_pylist()]

    def refusal(self, **settings):
        with pytest.raises(DponeError) as raised:
            self.read(**settings)
        return raised.value


@pytest.fixture
def feed(tmp_path):
    return Feed(tmp_path / "in [é]")


@pytest.fixture
def hashed(monkeypatch):
    names, sha256 = [], ledger._sha256
    monkeypatch.setattr(ledger, "_sha256", lambda file: names.append(file.inside) or sha256(file))
    return names


@FORMATS
def test_late_and_changed_files_are_read_and_no_others(feed, suffix):
    late, first = f"a's [1]/ü.{suffix}", f"b.{suffix}"
    feed.deliver(first, id=[2])
    assert feed.read() == [(2, first)]
    feed.deliver(late, id=[1])
    assert feed.read() == [(1, late)]
    before = (feed.folder / first).stat()
    feed.deliver(first, id=[3])
    os.utime(feed.folder / first, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert feed.read() == [(3, first)]
    assert feed.read() == []


@FORMATS
def test_an_unchanged_folder_opens_no_file(feed, hashed, monkeypatch, suffix):
    feed.deliver(f"a.{suffix}", id=[1], day=[date(2026, 1, 1)])
    feed.read()
    before = feed.checkpoint
    monkeypatch.delattr(f"dpone_adapters.file.source.{suffix}_select")
    assert feed.read(custom_predicate="year(day) > 0") == []
    assert feed.types == {"id": "null", "day": "null", ORIGIN: "string"}
    assert (feed.checkpoint, hashed) == (before, [f"a.{suffix}"])


def test_a_touched_file_is_hashed_once_and_not_read(feed, hashed):
    feed.deliver("a.csv", id=[1])
    feed.deliver("b.csv", id=[2])
    feed.read()
    (feed.folder / "b.csv").touch()
    assert feed.read() == feed.read() == []
    assert hashed == ["a.csv", "b.csv", "b.csv"]


def test_an_archived_file_that_comes_back_is_not_read_again(feed):
    feed.deliver("a.csv", id=[1], old=[1])
    feed.read()
    (feed.folder / "a.csv").unlink()
    assert feed.refusal().code == "DPONE_LOAD_SOURCE_FAILED"
    feed.deliver("b.csv", id=[2])
    assert feed.read() == [(2, "b.csv")]
    feed.deliver("a.csv", id=[1], old=[1])
    assert feed.read() == []


@FORMATS
def test_the_same_bytes_under_a_new_name_are_read_with_a_warning(feed, suffix):
    feed.deliver(f"a.{suffix}", id=[1])
    feed.deliver(f"empty1.{suffix}", id=pa.array([], pa.int64()))
    feed.read()
    feed.deliver(f"empty2.{suffix}", id=pa.array([], pa.int64()))
    assert (feed.read(), feed.warnings) == ([], ())
    feed.deliver(f"b.{suffix}", id=[1])
    assert feed.read() == [(1, f"b.{suffix}")]
    (warning,) = feed.warnings
    assert (warning.code, warning.at.path) == ("DPONE_LOAD_FILE_REPEATED", f"b.{suffix}")
    assert f"a.{suffix}" in warning.message


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("ledger.v1", "ledger.v2"),
        ('"groups"', '"group"'),
        ('"a.csv":[', '"a.csv":["x",'),
        ("}", ""),
        ("BIGINT", "INT); SELECT (1"),
    ],
)
def test_a_damaged_or_later_checkpoint_asks_for_a_refresh(feed, old, new):
    feed.deliver("a.csv", id=[1])
    feed.read()
    feed.checkpoint = feed.checkpoint.replace(old, new)
    feed.deliver("b.csv", other=[1])
    assert feed.refusal(custom_predicate="id > 0").code == "DPONE_LOAD_FULL_REFRESH_REQUIRED"


def test_a_checkpoint_passes_no_rows_that_were_not_read(feed):
    feed.deliver("a.csv", id=[1, 2])
    assert feed.read(limit=1) == [(1, "a.csv")]

    def append_while_reading():
        with feed.open() as rows:
            feed.deliver("a.csv", id=[1, 2, 3])
            feed.checkpoint = rows.checkpoint()

    with pytest.raises(DponeError, match="changed while it was read"):
        append_while_reading()
    assert len(feed.read()) == 3


@pytest.mark.parametrize("options", [{}, {"skip_footer": 1}, {"encoding": "cp1252"}])
def test_the_origin_names_the_file_and_not_its_copy(feed, options):
    footer = "end\n" if "skip_footer" in options else ""
    feed.write("x/a.csv", f"id,v\r\n1,a\n \n{footer}")
    feed.write("y/a.csv.gz", gzip.compress(f"id,v\n2,b\n{footer}".encode()))
    assert feed.read(columns=("id",), **options) == [(1, "x/a.csv"), (2, "y/a.csv.gz")]


@FORMATS
def test_a_column_with_the_name_of_the_origin_is_refused(feed, suffix):
    feed.deliver(f"a.{suffix}", id=[1], **{ORIGIN.upper(): ["x"]})
    error = feed.refusal()
    assert (error.problems[0].at.path, ORIGIN in str(error)) == (f"a.{suffix}", True)


@FORMATS
def test_settings_may_name_a_column_that_only_earlier_files_have(feed, suffix):
    settings = {
        "exclude_columns": ("day",),
        "text_columns": ("code",),
        "custom_predicate": "coalesce(year(day), 2026) = 2026 AND id < 3",
    }
    feed.deliver(f"a.{suffix}", code=["7"], id=[1], day=[date(2026, 1, 1)])
    assert feed.read(**settings) == [("7", 1, f"a.{suffix}")]
    feed.deliver(f"b.{suffix}", id=[2, 3], extra=[5, 6])
    assert feed.read(expected={"code": TEXT}, **settings) == [(None, 2, 5, f"b.{suffix}")]
    assert feed.types == {"code": "null", "id": "int64", "extra": "int64", ORIGIN: "string"}


@FORMATS
def test_a_name_takes_the_spelling_of_the_target_or_of_earlier_files(feed, suffix):
    feed.deliver(f"b.{suffix}", ID=[1], Größe=[1], KEY=[1])
    feed.read(expected={"id": DataType("integer", 16), "key": TEXT}, key=("KEY",))
    assert list(feed.types) == ["id", "Größe", "KEY", ORIGIN]
    size = "GRößE" if suffix == "parquet" else "GRÖßE"  # A Parquet file may have both ö and Ö.
    feed.deliver(f"a.{suffix}", Id=[2], **{size: [3]}, key=[4])
    assert feed.read() == [(2, 3, 4, f"a.{suffix}")]
    assert list(feed.types) == ["id", "Größe", "KEY", ORIGIN]


@pytest.mark.parametrize(
    ("first", "unclear", "value", "opposite", "hint"),
    [
        ("01/31/2026", "02/03/2026", date(2026, 2, 3), "13/02/2026", "date_format"),
        ("31/01/2026", "02/03/2026", date(2026, 3, 2), "02/13/2026", "date_format"),
        ("1,5", "1.234", Decimal(1234), "1.5", "text_columns"),
        ("1.5", "1.234", Decimal("1.234"), "1,5", "text_columns"),
    ],
)
def test_a_later_file_is_read_as_the_earlier_ones_were(feed, first, unclear, value, opposite, hint):
    expected = {"v": DataType("date") if "/" in first else DataType("decimal", 18, 3)}
    feed.write("a.csv", f"id|v\n1|{first}\n")
    feed.read()
    feed.write("b.csv", f"id|v\n2|{unclear}\n")
    assert feed.read(expected=expected) == [(2, value, "b.csv")]
    feed.write("c.csv", f"id|v\n3|{opposite}\n")
    error = feed.refusal(expected=expected)
    assert (str(error.problems[0].at), hint in error.fix) == ("c.csv:2", True)


@pytest.mark.parametrize("incremental", [True, False])
@pytest.mark.parametrize(
    ("name", "content", "types"),
    [
        ("a.csv", "a,b,c,d\n", ["null", "string", "date32[day]", "null"]),
        ("a.csv", 'a,b,c,d\n,,,""\n,,,x\n', ["null", "string", "date32[day]", "string"]),
        ("a.csv", 'a,b,c,d\n,x,,""\n', ["null", "string", "date32[day]", "string"]),
        ("a.jsonl", '{"a":null,"b":null,"c":null}\n', ["null", "string", "date32[day]"]),
    ],
)
def test_a_column_with_no_value_has_no_type_yet(feed, incremental, name, content, types):
    feed.write(name, content)
    feed.read(incremental=incremental, expected={"c": DataType("date")}, text_columns=("b",))
    assert [type_ for column, type_ in feed.types.items() if column != ORIGIN] == types


def test_the_checkpoint_grows_by_a_short_entry_for_each_file(feed):
    for number in range(200):
        feed.write(f"{number}.csv", f"id,{'long_name' * 20}\n{number},1\n")
    assert len(feed.read()) == 200
    assert len(feed.checkpoint) < 200 * 150
    assert str(feed.folder.parent) not in feed.checkpoint
