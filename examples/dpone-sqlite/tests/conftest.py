import sqlite3
from contextlib import closing

import pytest

from dpone_ports.plugin import Endpoint
from dpone_sqlite import SqliteConnection


@pytest.fixture
def endpoint(tmp_path):
    return Endpoint("app", SqliteConnection("app.sqlite"), tmp_path)


@pytest.fixture
def sql(tmp_path):
    """Runs a statement as any other program would, and gives its rows as dicts."""

    def run(statement, *values):
        with closing(sqlite3.connect(tmp_path / "app.sqlite")) as connection, connection:
            connection.row_factory = sqlite3.Row
            return [dict(row) for row in connection.execute(statement, values)]

    return run
