"""A small load is cheap: few statements, one connection to each engine, and no row in transit."""

import json
import re
from collections import Counter

import duckdb
import pytest

from tests.faults.steps import statements
from tests.loads.warehouse import from_file, into
from tests.quality.bench import PATH, odcs

CONTRACT = odcs(
    "{name: id, required: true, unique: true}, {name: n, logicalTypeOptions: {minimum: 0}}, "
    "{name: code, logicalTypeOptions: {pattern: '^[a-z]$'}}"
)
STRATEGIES = {
    "full_refresh": ((), {}),
    "incremental_merge": (("id",), {"incremental_column": "day"}),
    "incremental_append": ((), {"incremental_column": "day"}),
}


def sent_by(house, name):
    """What a whole run gives its drivers, from connecting on. One text may hold several statements."""
    sent = []
    with statements(lambda call, text, _: sent.append(text) or call()):
        house.load(name)
    return sent


@pytest.mark.parametrize(("gated", "most"), [(False, 15), (True, 35)], ids=["plain", "gated"])
@pytest.mark.parametrize("mode", STRATEGIES)
@pytest.mark.parametrize("route", ["duckdb", "postgres", "postgres>postgres", "postgres>duckdb"])
def test_a_small_load_sends_few_statements(house, system, route, mode, gated, most):
    source, *others = map(system, route.split(">"))
    sink, (key, options) = others[0] if others else source, STRATEGIES[mode]
    source.sql("CREATE TABLE s (id int PRIMARY KEY, day date, n int, code text)")
    house.write(PATH, CONTRACT)
    gate = "quality: {contract: c@v1, on_fail: quarantine}" if gated else ""
    house.define("t", source.source("s", **options), sink.sink("t", mode, key), extra=gate)
    for load in range(2):
        rows = f"({load}, '2026-01-01', 1, 'a'), ({load + 10}, '2026-01-01', -1, 'b')"
        source.sql(f"INSERT INTO s VALUES {rows}")
        sent = sent_by(house, "t")
        # Between two databases, the source's COPY does not go through a call that is seen.
        unseen = len(others)
        assert len(sent) + unseen <= most, "\n".join(sent)
    assert len(sink.rows("t")) == (2 if gated else 4)


def define_tables(house, source, sink, names):
    processes = [{"name": n, "source": source(n), "sink": sink(n)} for n in names]
    house.add(
        "all",
        json.dumps({"kind": "dpone.flow.v1", "metadata": {"id": "all"}, "processes": processes}),
    )


@pytest.mark.parametrize("kind", ["postgres", "duckdb"])
def test_a_run_connects_to_postgres_once_for_each_role(house, system, kind):
    source, sink = system("postgres"), system(kind)
    source.sql(*(f"CREATE TABLE {name} AS SELECT 1 AS id" for name in "abcde"))
    define_tables(house, source.source, sink.sink, "abcde")

    def sessions():
        source.await_idle()
        return source.sql(
            "SELECT sessions FROM pg_stat_database WHERE datname = current_database()"
        )[0][0]

    start = sessions()
    looking = (before := sessions()) - start
    house.load("all")
    # One session describes the tables. Into another engine, a second one reads them as Arrow.
    assert sessions() - before - looking <= 3
    assert [sink.rows(name) for name in "abcde"] == [[(1,)]] * 5


def test_a_run_starts_each_duckdb_once(house, monkeypatch):
    for name in "abcde":
        house.write(f"data/{name}.csv", "id\n1\n")
    define_tables(house, lambda name: from_file(f"{name}.csv"), into, "abcde")
    opened, connect = Counter(), duckdb.connect

    def counting(path=":memory:", **options):
        opened[path] += 1
        return connect(path, **options)

    monkeypatch.setattr(duckdb, "connect", counting)
    house.load("all")
    assert list(opened.values()) == [1, 1]


@pytest.mark.parametrize("kind", ["duckdb", "postgres", "clickhouse-http"])
@pytest.mark.parametrize("read", [{"table": "s"}, {"query": "SELECT id, v FROM s"}], ids=str)
def test_within_one_database_the_rows_never_leave_it(house, system, kind, read):
    made = system(kind)
    engine = "ENGINE = Log" if kind.startswith("clickhouse") else ""
    made.sql(f"CREATE TABLE s {engine} AS SELECT 1 AS id, 'a' AS v")
    house.define("t", made.source(**read), made.sink("t"))
    filling = [
        text for text in sent_by(house, "t") if re.search(r"INSERT INTO|COPY| AS SELECT", text)
    ]
    assert [bool(re.search(r'FROM ("[^ ]+\.)?"?s\b', text)) for text in filling] == [True]
    assert made.rows("t") == [(1, "a")]


def test_a_query_in_the_sinks_session_cannot_write(house, system):
    made = system("postgres")
    made.sql(
        "CREATE TABLE s AS SELECT 1 AS id",
        "CREATE FUNCTION take() RETURNS int LANGUAGE sql AS 'DELETE FROM s RETURNING id'",
        "CREATE VIEW taken AS SELECT take() AS id",
    )
    for source in (
        made.source(query="SELECT take() AS id"),
        made.source("taken"),
        made.source("s", custom_predicate="id = take()"),
    ):
        house.define("t", source, made.sink("t"))
        assert "may only read" in house.json("run", "t").error["message"]
        assert (made.rows("s"), made.has("t"), made.leftovers(house.root)) == ([(1,)], False, [])
