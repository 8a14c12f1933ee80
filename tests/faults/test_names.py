"""Quotes, spaces, mixed case, `%` and non-Latin letters, as schema, table, column, key and cursor."""

import json

import pytest

from tests.loads.warehouse import into
from tests.quality.bench import HEAD, PATH

SCHEMA, TABLE = "Odd 'Схема' 5%s \"`", "Мой 50% 'tab\"le` {x}"
KEY, CURSOR, VALUE = 'Ü "x" `y` %s \\ {z}', "更新 it's %(at)s ?", "select"


def quoted(name, kind="duckdb"):
    escaped = name.replace("\\", "\\\\") if kind == "clickhouse" else name
    return '"{}"'.format(escaped.replace('"', '""'))


def odd(made):
    return f"{SCHEMA}{'/' if made.kind == 'file' else '.'}{TABLE}"


def stored(house, made, table=None):
    """What `made` holds, as its own source reads it back."""
    house.define("back", made.source(table or odd(made)))
    house.load("back", "--full-refresh")
    return list(house.types("raw.back")), house.sql("FROM raw.back ORDER BY ALL")


def offer(house, rows, names=(KEY, CURSOR, VALUE)):
    columns = ", ".join(map(quoted, names))
    house.sql(f"CREATE OR REPLACE TABLE t AS FROM (VALUES {rows}) AS v({columns})")
    source = {"type": "duckdb", "connection_ref": "warehouse", "table": {"name": "t"}}
    return {**source, "options": {"incremental_column": names[1]}}


@pytest.mark.parametrize("kind", ["duckdb", "postgres", "mysql", "mariadb", "clickhouse-http"])
def test_a_database_as_source(house, system, kind):
    made = system(kind)
    schema, name, key, cursor, value = (
        quoted(each, made.kind) for each in (SCHEMA, TABLE, KEY, CURSOR, VALUE)
    )
    clickhouse = made.kind == "clickhouse"
    made.sql(
        f"CREATE {'DATABASE' if clickhouse else 'SCHEMA'} {schema}",
        f"CREATE TABLE {schema}.{name} ({key} int PRIMARY KEY, {cursor} int, {value} decimal(30, 2))"
        + (" ENGINE = MergeTree" if clickhouse else ""),
        f"INSERT INTO {schema}.{name} VALUES (1, 1, 1)",
    )
    source = made.source(odd(made), incremental_column=CURSOR, columns=[KEY, CURSOR, VALUE])
    house.define("it", source, into("copy", "incremental_append"))
    house.load("it")
    made.sql(f"INSERT INTO {schema}.{name} VALUES (2, 2, 2)")
    assert house.load("it")["rows_inserted"] == 1
    assert house.types("copy") == {KEY: "INTEGER", CURSOR: "INTEGER", VALUE: "DECIMAL(30,2)"}
    assert house.sql("FROM copy ORDER BY ALL") == [(1, 1, 1), (2, 2, 2)]


@pytest.mark.parametrize("form", ["csv", "json"])
def test_a_text_file_as_source(house, form):
    offer(house, "(1, 2, 3)")
    name = f"{TABLE}.{'jsonl' if form == 'json' else form}"
    file = str(house.write(f"data/{SCHEMA}/{name}", b"")).replace("'", "''")
    house.sql(f"COPY t TO '{file}' (FORMAT {form})")
    source = {
        "type": "file",
        "connection_ref": "landing",
        "table": {"schema": SCHEMA, "name": name},
    }
    source["options"] = {"incremental_column": CURSOR}
    house.define("it", source, into("copy", "incremental_merge", [KEY]))
    assert [house.load("it")["rows_inserted"] for _ in range(2)] == [1, 0]
    assert (list(house.types("copy")), house.sql("FROM copy")) == (
        [KEY, CURSOR, VALUE],
        [(1, 2, 3)],
    )


def test_a_sink(house, sink):
    house.define("it", offer(house, "(1, 1, 1)"), sink.sink(odd(sink), "incremental_merge", [KEY]))
    house.load("it")
    offer(house, "(1, 2, 5, 6), (2, 2, 7, 8)", (KEY, CURSOR, VALUE, "New 'ß' %"))
    assert house.json("check", "--live").json["errors"] == []
    assert house.load("it")["rows_updated"] == 1
    assert stored(house, sink) == ([KEY, CURSOR, VALUE, "New 'ß' %"], [(1, 2, 5, 6), (2, 2, 7, 8)])


def contract(*properties):
    schema = [{"name": "t", "physicalName": TABLE, "properties": properties}]
    return f"{HEAD}schema: {json.dumps(schema)}\n"


def test_a_gate_and_its_quarantine(house, sink):
    def gate(most):
        key = {"name": KEY, "primaryKey": True}
        cursor = {"name": CURSOR, "required": True, "logicalTypeOptions": {"maximum": most}}
        house.write(PATH, contract(key, cursor, {"name": VALUE, "unique": True}))

    gate(5)
    house.define(
        "it",
        offer(house, "(1, 1, 1), (2, 9, 2)"),
        sink.sink(odd(sink), "incremental_merge", [KEY]),
        extra="quality: {contract: c@v1, on_fail: quarantine}",
    )
    assert house.load("it")["rows_quarantined"] == 1
    offer(house, "(1, 2, 3), (2, 9, 2)")
    assert house.load("it")["rows_updated"] == 1
    (held,) = house.json("quarantine", "show", "it").json["page"]
    assert held["values"] == {KEY: "2", CURSOR: "9", VALUE: "2"}
    gate(10)
    assert house.json("quarantine", "replay", "it", "--rule", *held["rules"]).exit == 0
    assert stored(house, sink)[1] == [(1, 2, 3), (2, 9, 2)]
    where = ("--connection", sink.ref, "--schema", SCHEMA)
    assert {c["status"] for c in house.json("contract", "test", "c@v1", *where).json["checks"]} == {
        "pass"
    }
    named = odd(sink) + (".parquet" if sink.kind == "file" else "")
    assert house.json("contract", "profile", named, "--name", "p", *where[:2]).exit == 0


@pytest.mark.parametrize("sink", ["duckdb", "parquet"], indirect=True)  # These ignore case.
def test_letters_beyond_ascii_differ_by_their_case(house, sink):
    names = ("id", "n", "Ü", "ü", "Maße", "Masse")
    source = offer(house, "(1, 1, 2, 'a', 3, 'b')", names)
    for table in ("Я", "я", "Я"):
        house.define("it", source, sink.sink(table, "incremental_merge", ["id"]))
        assert house.load("it")["columns_added"] == []
    assert stored(house, sink, "Я") == (list(names), [(1, 1, 2, "a", 3, "b")])


def test_a_classified_column_is_not_taken_for_its_namesake(house, system):
    made = system("postgres")
    made.sql("""CREATE TABLE s AS SELECT NULL::int AS id, 'open' AS "Mail", 'CANARY' AS mail""")
    properties = [{"name": "id", "required": True}, {"name": "Mail", "logicalType": "string"}]
    house.write(PATH, contract(*properties, {"name": "mail", "classification": "restricted"}))
    gate = "quality: {contract: c@v1, on_fail: quarantine}"
    house.define("it", made.source("s"), made.sink("t"), extra=gate)
    house.load("it")
    (held,) = house.json("quarantine", "show", "it").json["page"]
    assert held["values"] == {"id": None, "Mail": "open", "mail": "***"}
