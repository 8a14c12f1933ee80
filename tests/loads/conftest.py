import os
from contextlib import ExitStack

import pytest

from tests.loads import servers, systems
from tests.loads.clickhouse_front import clickhouse_front
from tests.loads.warehouse import Warehouse
from tests.support import needs

SINKS = ("duckdb", "parquet", "postgres", "clickhouse")
MYSQLS = ("mysql", "mariadb")


@pytest.fixture
def house(folder):
    return Warehouse(folder.root)


@pytest.fixture(scope="session")
def postgres_server():
    needs("initdb", "psycopg", "adbc_driver_postgresql")
    with servers.postgres(
        "fsync=off", "timezone=Asia/Seoul", "max_prepared_transactions=2"
    ) as server:
        os.environ.update(server.variables("postgres"))
        yield server


@pytest.fixture(scope="session")
def vault_server():
    needs("vault", "hvac")
    with servers.vault() as server:
        yield server


@pytest.fixture
def system(request, house, tmp_path):
    """Makes an empty system of a kind, and lists it in the registry."""
    made = []

    def make(kind, *, idle=False, within=tmp_path):
        place = within / f"{kind}-{len(made)}"
        if kind.startswith("clickhouse"):
            needs(None, "chdb", "clickhouse_connect")
        match kind:
            case "duckdb":
                found = systems.duckdb_system(place.with_suffix(".duckdb"))
            case "parquet":
                found = systems.parquet_system(place)
            case "postgres":
                server = request.getfixturevalue("postgres_server")
                found = stack.enter_context(systems.postgres_system(server))
            case "mysql" | "mariadb":
                found = systems.mysql_system(request.getfixturevalue(f"{kind}_server"))
            case "clickhouse":
                import chdb

                if not idle:  # Starting the engine is slow, but it shuts other processes out.
                    stack.callback(chdb.connect(str(place)).close)
                found = systems.clickhouse_system(place)
            case "clickhouse-http":
                front = stack.enter_context(clickhouse_front(place))
                os.environ.update(front.variables("clickhouse"))
                found = systems.clickhouse_system(place, front)
            case "mssql":
                dsn = os.environ.get("DPONE_TEST_MSSQL") or pytest.skip(
                    "DPONE_TEST_MSSQL is not set"
                )
                found = systems.mssql_system(dsn)
        found.ref = place.name
        house.connect(found.ref, found.entry)
        made.append(found)
        return found

    with ExitStack() as stack:
        yield make


@pytest.fixture(params=SINKS)
def sink(request, system):
    return system(request.param)
