"""Whatever Python's `csv` and pyarrow write loads exactly, or is refused by name."""

import csv
import io
import os
from collections import Counter
from datetime import UTC, date, datetime, time
from decimal import Decimal
from itertools import count

import duckdb
import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.loads.test_file_ledger import Feed
from tests.loads.warehouse import from_file, into

EXAMPLES = int(os.environ.get("DPONE_TEST_EXAMPLES", "30"))
LINE_ENDS = st.sampled_from(["\n", "\r\n", "\r"])
PIECES = ["x", "é", " ", ",", ";", '"', "\n", "\r\n", "\r", "\\", "#", "'", "\t", "x,x\n"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)
CSV_VALUES = [TEXTS, st.integers(-(2**63), 2**63 - 1), st.decimals(-999, 999, places=2), st.dates()]
HEADERS = ["name", "Unit\nprice", "Net\r\nsum", "a\rb", 'Size "S"', "one, two", "Größe", "it's"]
TIMES = st.datetimes(datetime.fromisoformat("1700-01-01"), datetime.fromisoformat("2200-01-01"))
NANOSECONDS = st.integers(0, 10**15).map(lambda micro: micro * 1000) | st.integers(0, 10**18)


def integers(name):
    type_ = pa.type_for_alias(name)
    high = 2 ** (type_.bit_width - pa.types.is_signed_integer(type_)) - 1
    low = 0 if name.startswith("u") else -high - 1
    return type_, st.sampled_from([low, high]) | st.integers(low, high)


def decimals(digits, scale):
    type_ = (pa.decimal128 if digits <= 38 else pa.decimal256)(digits, scale)
    whole = st.just(10**digits - 1) | st.integers(1 - 10**digits, 10**digits - 1)
    return type_, whole.map(lambda number: Decimal(f"{number}e-{scale}"))


INTEGERS = [integers(name) for name in ("int8", "uint8", "int32", "uint32", "int64", "uint64")]
FLOATS = [(pa.float32(), st.floats(width=32)), (pa.float64(), st.floats())]
# The files of one glob mostly give a column related types, as writers that drift apart do.
FAMILIES = [
    INTEGERS,
    [*INTEGERS[:3], *FLOATS],
    [*INTEGERS[3:], decimals(9, 2), decimals(18, 9), decimals(20, 0)],
    [decimals(9, 2), decimals(38, 2), decimals(38, 9), decimals(65, 30), FLOATS[1], INTEGERS[4]],
    [
        (pa.date32(), st.dates()),
        (pa.timestamp("us"), st.datetimes()),
        (pa.timestamp("ms"), TIMES.map(lambda at: at.replace(microsecond=0))),
        (pa.timestamp("ns"), NANOSECONDS),
    ],
    [(pa.timestamp("us", "UTC"), TIMES), (pa.timestamp("ns", "UTC"), NANOSECONDS)],
    [(pa.string(), TEXTS), (pa.large_string(), TEXTS), (pa.null(), st.none())],
    [(pa.string(), TEXTS), (pa.binary(), st.binary(max_size=2)), (pa.bool_(), st.booleans())],
]


@st.composite
def csv_files(draw):
    """For each file, its bytes and its records."""
    names = draw(st.lists(st.sampled_from(HEADERS), min_size=1, max_size=3, unique=True))
    values = {name: st.none() | draw(st.sampled_from(CSV_VALUES)) for name in names}
    ids, files = count(), []
    for _ in range(draw(st.integers(1, 3))):
        header = draw(st.permutations(["id", *names[: draw(st.integers(1, len(names)))]]))
        records = [
            {name: next(ids) if name == "id" else draw(values[name]) for name in header}
            for _ in range(draw(st.integers(not files, 4)))
        ]
        ends = draw(st.just(LINE_ENDS) | LINE_ENDS.map(st.just))
        dialect = {
            "delimiter": draw(st.sampled_from(",,;\t|")),
            "quoting": draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        }
        text = draw(st.sampled_from(["", "\ufeff"]))
        for row in (header, *(record.values() for record in records)):
            line = io.StringIO()
            csv.writer(line, **dialect).writerow(row)
            text += line.getvalue().removesuffix("\r\n") + draw(ends)
        files.append((text.rstrip("\r\n") if draw(st.booleans()) else text, records))
    return files


@st.composite
def parquet_tables(draw):
    families = draw(st.lists(st.sampled_from(FAMILIES), min_size=1, max_size=2))
    nestings = [draw(st.sampled_from(["plain", "plain", "list", "struct"])) for _ in families]
    ids, tables = count(), []
    for _ in range(draw(st.integers(1, 3))):
        size = draw(st.integers(not tables, 3))
        columns = {"id": pa.array([next(ids) for _ in range(size)], pa.int64())}
        for name, family, nesting in zip("ab", families, nestings, strict=False):
            type_, values = draw(st.sampled_from(family))
            array = pa.array(
                draw(st.lists(values | st.none(), min_size=size, max_size=size)), type_
            )
            if nesting == "list":
                array = pa.ListArray.from_arrays(range(size + 1), array)
            elif nesting == "struct":
                array = pa.StructArray.from_arrays([array], [draw(st.sampled_from("xXy"))])
            if spelling := draw(st.sampled_from([name, name, name.upper(), None])):
                columns[spelling] = array
        order = draw(st.permutations(list(columns)))
        tables.append(pa.table({name: columns[name] for name in order}))
    return tables


def exact(scalar):
    """A value that is equal to another just if nothing was lost. NULL fields are left out."""
    type_ = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_struct(type_):
        fields = {name.lower(): exact(each) for name, each in scalar.items()}
        return {name: value for name, value in fields.items() if value is not None}
    if pa.types.is_list(type_):
        return [exact(each) for each in scalar.values]
    if pa.types.is_timestamp(type_):
        return scalar.value * {"ms": 10**6, "us": 10**3, "ns": 1}[type_.unit], bool(type_.tz)
    value = scalar.as_py()
    if isinstance(value, date):
        return int(datetime.combine(value, time(), UTC).timestamp()) * 10**9, False
    return "NaN" if value != value else value


def records_of(table):
    return [exact(row) for batch in table.to_batches() for row in batch.to_struct_array()]


class Trials:
    """Loads each example from a folder of its own, into a table of its own."""

    def __init__(self, house):
        self.house, self.outcomes = house, Counter()

    def next_folder(self):
        self.name = f"t{self.outcomes.total()}"
        self.outcomes["tried"] += 1
        return Feed(self.house.root / "data" / self.name)

    def load(self):
        """The target's rows, or None after a refusal that names a file."""
        self.house.define("a", from_file(f"{self.name}/*"), into(self.name))
        for error in self.house.json("run", "a").json["errors"]:
            assert error["code"] in ("DPONE_LOAD_FILE_INVALID", "DPONE_LOAD_VALUE_INEXACT"), error
            assert error["path"].startswith(f"data/{self.name}/")
            assert self.name not in self.house.tables()
            self.outcomes["refused"] += 1
            return None
        with duckdb.connect(self.house.root / "warehouse.duckdb") as connection:
            return connection.sql(f"FROM {self.name} ORDER BY id").to_arrow_table()

    def require_few_refusals(self):
        assert self.outcomes["refused"] < self.outcomes["tried"] / 3, self.outcomes


def test_every_csv_record_arrives_exactly(house):
    trials = Trials(house)

    def cells(record):
        # The `csv` module writes None and an empty text alike.
        return {name: value for name, value in record.items() if value not in (None, "")}

    @settings(max_examples=EXAMPLES)
    @given(csv_files())
    def check(files):
        folder = trials.next_folder()
        for number, (text, _) in enumerate(files):
            folder.write(f"{number}.csv", text)
        if (table := trials.load()) is not None:
            written = [cells(record) for _, records in files for record in records]
            assert list(map(cells, table.to_pylist())) == written

    check()
    trials.require_few_refusals()


def test_every_parquet_record_arrives_exactly(house):
    trials = Trials(house)

    @settings(max_examples=EXAMPLES)
    @given(parquet_tables())
    def check(tables):
        folder = trials.next_folder()
        for number, table in enumerate(tables):
            folder.deliver(f"{number}.parquet", **dict(zip(table.column_names, table, strict=True)))
        if (loaded := trials.load()) is not None:
            assert records_of(loaded) == [row for table in tables for row in records_of(table)]

    check()
    trials.require_few_refusals()
