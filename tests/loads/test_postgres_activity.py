"""A role with nothing but SELECT still waits for the transactions that commit late."""

import subprocess
import time
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal

import pytest

from dpone.domain.authoring.process import SourceOptions
from dpone.domain.loads import cursors
from dpone.domain.loads.codes import LoadCode
from tests.loads import servers
from tests.loads.warehouse import into


@pytest.fixture
def postgres(system, monkeypatch):
    made = system("postgres")
    role = made.entry["connection"]["database"]
    made.sql(f"CREATE TABLE t (id int); CREATE ROLE {role} LOGIN PASSWORD 'x'")
    made.sql(f"GRANT SELECT ON t TO {role}")
    monkeypatch.setenv("POSTGRES_TEST_USER", role)
    monkeypatch.setenv("POSTGRES_TEST_PASSWORD", "x")
    return made


@pytest.fixture
def database(postgres):
    return postgres.entry["connection"]["database"]


@pytest.fixture
def transaction(postgres_server, database):
    def begin(**options):
        return servers.postgres_connection(postgres_server, database, autocommit=False, **options)

    return begin


@pytest.fixture
def look(postgres_server, database):
    """What the role sees. `meanwhile` happens after its first look."""
    from dpone_adapters.postgres import activity
    from dpone_adapters.postgres.session import PostgresSession

    def seen(meanwhile=lambda: None):
        with servers.postgres_connection(
            postgres_server, database, user=database, password="x"
        ) as role:
            session = PostgresSession(role, LoadCode.SOURCE_FAILED)

            def ask():
                return session.rows(f"SELECT FROM t LIMIT 0; {activity.SQL}")[0]

            row = ask()
            meanwhile()
            return activity.open_transactions(row, ask)

    return seen


@pytest.mark.parametrize("loads", [1, 3])
@pytest.mark.parametrize("has_written", [True, False])
def test_a_commit_beyond_the_lookback_is_loaded(house, postgres, transaction, loads, has_written):
    source = postgres.source("t", incremental_column="id")
    house.define("it", source, into("t", "incremental_append"))
    with transaction() as slow:
        slow.execute("INSERT INTO t VALUES (1)" if has_written else "SELECT 1")
        for number in range(1, loads + 1):
            postgres.sql(f"INSERT INTO t SELECT {number * 1500} + generate_series(-1498, 0)")
            assert house.load("it")["cursor"]["open_transactions"] == "waited_for"
        slow.execute("SELECT 1" if has_written else "INSERT INTO t VALUES (1)")
    assert house.load("it")["rows_inserted"] == 1
    done = house.load("it")
    assert (done["rows_read"], done["cursor"]["open_transactions"]) == (1001, "none")


def test_the_cursor_waits_for_a_transaction_and_not_for_its_connection(transaction, look):
    options, cursor = SourceOptions(lookback_values=0), None
    with transaction() as slow:
        slow.execute("SELECT 1")
        for high in (1500, 3000):
            cursor = cursors.advance(cursor, Decimal(high), look())
            assert cursors.start(cursor, options) is None
        slow.commit()
        slow.execute("SELECT 1")
        assert cursors.start(cursors.advance(cursor, Decimal(4500), look()), options) == 1500


def test_a_brief_transaction_is_not_waited_for(transaction, look):
    with transaction() as brief:
        brief.execute("INSERT INTO t VALUES (1)")
        assert not look(lambda: (brief.commit(), brief.execute("SELECT 1"))).undated


def test_our_own_sessions_count_only_once_they_write(transaction, look):
    with (
        transaction(application_name="dpone") as sink,
        transaction(application_name="dpone reader") as reader,
    ):
        sink.execute("SELECT 1")
        reader.execute("TABLE t")
        assert not look().undated
        sink.execute("INSERT INTO t VALUES (1)")
        assert len(look().undated) == 1


@contextmanager
def standby_of(primary):
    with servers._home("postgres") as (home, user):
        server = replace(primary, port=servers.free_port(), home=home, restart=None)
        copy = [servers.find("pg_basebackup"), "-D", "data", "-R", "-c", "fast", "--no-sync"]
        copy += ["-h", "127.0.0.1", "-p", str(primary.port), "-U", primary.user]
        subprocess.run(copy, cwd=home, user=user, check=True, env={"PGPASSWORD": primary.password})
        argv = [servers.find("postgres"), "-D", "data", "-k", home, "-h", "127.0.0.1"]
        argv += ["-p", str(server.port), "--fsync=off", "--max_prepared_transactions=2"]
        with servers._running(
            argv, home, user, lambda: servers.postgres_connection(server).close()
        ):
            yield server


def test_a_standby_waits_for_the_primarys_writers(
    house, postgres_server, postgres, database, transaction
):
    def replayed(count):
        deadline = time.monotonic() + 30
        with servers.postgres_connection(standby, database) as connection:
            while connection.execute("SELECT count(*) FROM t").fetchone() != (count,):
                assert time.monotonic() < deadline
                time.sleep(0.02)

    with standby_of(postgres_server) as standby:
        house.connect("standby", standby.entry("postgres", database))
        source = replace(postgres, ref="standby").source("t", incremental_column="id")
        house.define("it", source, into("t", "incremental_append"))
        with transaction() as first, transaction() as slow:
            # The slow one gets the later xid, which lies beyond the standby's snapshot.
            first.execute("INSERT INTO t VALUES (1500)")
            slow.execute("INSERT INTO t VALUES (1)")
            first.commit()
            replayed(1)
            assert house.load("it")["cursor"]["open_transactions"] == "waited_for"
        replayed(2)
        done = house.load("it")
        assert (done["rows_inserted"], done["cursor"]["open_transactions"]) == (1, "none")
