"""Every built-in source and sink, through the suites that third parties run."""

from pathlib import Path

import pyarrow.parquet as pq
import pytest

from dpone.app.environments import read_environment
from dpone.app.project import opened
from dpone.composition.loads import executor
from dpone.composition.plugins import load_plugins
from dpone.composition.project import project_ports
from dpone_ports.conformance.gate import AuditorContract, GateContract
from dpone_ports.conformance.sink import SinkCase, SinkContract
from dpone_ports.conformance.source import ROWS, SourceCase, SourceContract
from tests.loads.conftest import SINKS
from tests.loads.warehouse import from_file

TABLES = {
    "duckdb": 'id bigint, label text, amount decimal(20, 15), "at" timestamp)',
    "postgres": "id bigint, label text, amount numeric, at timestamp)",
    "mysql": "id bigint, label text, amount decimal(20, 15), at datetime(6))",
    "mssql": 'id bigint, label nvarchar(50), amount decimal(20, 15), "at" datetime2(7))',
    "clickhouse": "id Int64, label Nullable(String), amount Nullable(Decimal(20, 15)), "
    "at Nullable(DateTime64(6, 'UTC'))) ENGINE = MergeTree ORDER BY id",
}


def wired(house):
    """The only process of the project, and its connections."""
    plugins = load_plugins()
    with project_ports(house.root, plugins) as ports, opened(ports) as current:
        current.project.require_sound()
        (process,) = current.project.pipelines["it"].processes
        environment = read_environment(current)
    return process, executor(environment, root=house.root, plugins=plugins).connections


def literal(value, kind):
    if value is None:
        return "NULL"
    text = str(value).replace("'", "''")
    return "'{}'".format(text.replace("\\", "\\\\") if kind == "clickhouse" else text)


def source_case(house, side):
    house.define("it", side)
    process, connections = wired(house)
    spec, settings = (
        connections.specs[process.source.type],
        connections.environment.connection(process.source),
    )
    endpoint = connections.endpoint(
        process.source.connection_ref, settings.connection, settings.credentials
    )
    return SourceCase(
        spec.source(endpoint), process.source, spec.connector.tracks_position, endpoint.pool
    )


class TestDatabaseSources(SourceContract):
    @pytest.fixture(params=[*TABLES, "mariadb", "clickhouse-http"])
    def database(self, request, system):
        made = system(request.param)
        rows = (", ".join(literal(v, made.kind) for v in row.values()) for row in ROWS.to_pylist())
        made.sql(
            "DROP TABLE IF EXISTS dpone_conformance",
            f"CREATE TABLE dpone_conformance ({TABLES[made.kind]}",
            f"INSERT INTO dpone_conformance VALUES ({'), ('.join(rows)})",
        )
        return made

    @pytest.fixture(params=["table", "query"])
    def case(self, request, house, database):
        if request.param == "table":
            return source_case(house, database.source("dpone_conformance"))
        query = "WITH t AS (SELECT * FROM dpone_conformance) SELECT * FROM t; -- all of it"
        return source_case(house, database.source(query=query))


class TestFileSources(SourceContract):
    @pytest.fixture(params=["csv", "parquet"])
    def case(self, request, house):
        parquet = house.write("data/rows.parquet", b"")
        pq.write_table(ROWS, parquet)
        house.sql(f"COPY (FROM '{parquet}') TO '{parquet.with_suffix('.csv')}'")
        return source_case(house, from_file(f"rows.{request.param}"))


@pytest.fixture
def case(request, house, system):
    made = system(request.param)
    house.define("it", from_file("unused.csv"), made.sink("target"))
    process, connections = wired(house)
    settings = connections.environment.connection(process.sink)

    def drop():
        if made.kind == "file":
            Path(made.name("target").strip("'")).unlink()
        else:
            made.sql(f"DROP TABLE {made.name('target')}")

    yield SinkCase.of(
        connections.specs[made.kind],
        connections.endpoint(made.ref, settings.connection, settings.credentials),
        "target.parquet" if made.kind == "file" else "target",
        stored=lambda: made.query(f"SELECT * FROM {made.name('target')}"),
        drop=drop,
    )
    assert made.leftovers(house.root.parent) == []


@pytest.mark.parametrize("case", SINKS, indirect=True)
class TestSinks(SinkContract):
    pass


@pytest.mark.parametrize("case", ["clickhouse-http"], indirect=True)
class TestClickHouseOverHttp(SinkContract):
    """Its SQL is the embedded engine's, so the slowest tests of that SQL are not repeated."""

    test_a_delete_removes_its_rows_before_any_other_write = None
    test_the_later_origin_wins_a_tie_and_is_not_published = None
    test_an_outdated_row_is_left_out = None
    test_each_record_of_seen_rows_is_separate = None
    test_a_new_record_forgets_what_was_seen = None
    test_rows_that_may_be_read_again_stay_seen = None


@pytest.mark.parametrize("case", SINKS, indirect=True)
class TestGates(GateContract):
    pass


@pytest.mark.parametrize("case", [kind for kind in SINKS if kind != "parquet"], indirect=True)
class TestAuditors(AuditorContract):
    pass
