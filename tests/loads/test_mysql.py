"""What is particular to MySQL and MariaDB: accounts, modes, collations and kinds of column."""

import json
import struct
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from dpone.domain.authoring.process import Source, SourceOptions, Table
from dpone_adapters.servers import ServerConnection
from dpone_ports.endpoint import Endpoint
from dpone_ports.source import Read
from tests.loads import servers
from tests.loads.conftest import MYSQLS
from tests.loads.systems import series
from tests.loads.warehouse import into

only_mysql = pytest.mark.parametrize("made", ["mysql"], indirect=True)


@pytest.fixture(params=MYSQLS)
def made(request, system):
    return system(request.param)


@pytest.fixture
def account(made, monkeypatch):
    """Makes the loads' user one who has never logged in, and may only select."""

    def create(password="CANARY", options=""):
        user, quoted = made.entry["connection"]["database"], password.replace("'", "''")
        made.sql(
            f"CREATE USER {user} IDENTIFIED BY '{quoted}' {options}",
            f"GRANT SELECT ON {user}.* TO {user}",
        )
        monkeypatch.setenv("MYSQL_TEST_USER", user)
        monkeypatch.setenv("MYSQL_TEST_PASSWORD", password)

    return create


@pytest.fixture
def server_mode(made):
    yield lambda mode: made.sql(f"SET GLOBAL sql_mode = '{mode}'")
    made.sql("SET GLOBAL sql_mode = DEFAULT")


def loaded(house, source):
    house.define("it", source)
    house.load("it", "--full-refresh")
    return house.sql("FROM raw.it ORDER BY ALL")


@pytest.mark.parametrize("tls", ["disable", "require"])
def test_the_first_login_and_the_second(house, made, account, tls):
    """MySQL wants the whole password once, and after that a hash of it."""
    made.sql("CREATE TABLE t AS SELECT 1 AS n")
    account(f"{servers.PASSWORD} pä€")
    house.connect("own", {**made.entry, "connection": {**made.entry["connection"], "tls": tls}})
    for _ in range(2):
        assert loaded(house, {**made.source("t"), "connection_ref": "own"}) == [(1,)]


@pytest.mark.parametrize("options", ["ACCOUNT LOCK", "PASSWORD EXPIRE", "REQUIRE SSL"])
def test_an_account_that_is_shut_out(house, made, account, options):
    account(options=options)
    house.define("it", made.source(query="SELECT 1 AS n"))
    result = house.json("run", "it")
    assert (result.exit, result.codes) == (3, ["DPONE_CONNECTION_DENIED"])


@only_mysql
def test_a_password_too_long_for_the_servers_key(house, made, account):
    account("CANARY" * 40)
    house.define("it", made.source(query="SELECT 1 AS n"))
    result = house.json("run", "it")
    assert result.codes == ["DPONE_CONNECTION_DENIED"]
    assert "needs TLS" in result.error["message"]


def test_a_query_compares_text_as_in_the_servers_own_client(house, made):
    made.sql("CREATE TABLE t (id int, code varchar(9))", "INSERT INTO t VALUES (1, '1'), (2, 'x')")
    query = "SELECT id FROM t WHERE code = CAST(id AS char)"
    assert loaded(house, made.source(query=query)) == [(1,)]


@pytest.mark.parametrize(
    ("mode", "predicate"),
    [
        ("", r'v = "C:\\"'),
        ("ANSI", r""" "v" = 'C:' || '\\' """),
        ("NO_BACKSLASH_ESCAPES", r"v = 'C:\'"),
    ],
)
def test_the_servers_mode_says_what_sql_means(house, made, server_mode, mode, predicate):
    made.sql(
        r'CREATE TABLE "a\b" (v varchar(9), n decimal(30, 25))',
        r"""INSERT INTO "a\b" VALUES ('C:\', 1), ('v', 2)""",
    )
    server_mode(mode)
    assert loaded(house, made.source(r"a\b", custom_predicate=predicate)) == [("C:\\", 1)]
    assert house.types("raw.it")["n"] == "DECIMAL(30,25)"


def test_invisible_and_generated_columns_are_loaded(house, made):
    made.sql(
        "CREATE TABLE t (id int INVISIBLE AUTO_INCREMENT PRIMARY KEY, n int, "
        "twice int AS (n * 2) VIRTUAL, thrice int AS (n * 3) STORED, note text INVISIBLE)",
        "INSERT INTO t (n, note) VALUES (5, 'x')",
    )
    assert loaded(house, made.source("t")) == [(1, 5, 10, 15, "x")]
    assert loaded(house, made.source("t", exclude_columns=["note"])) == [(1, 5, 10, 15)]


@pytest.mark.parametrize("query", [None, "SELECT DISTINCT * FROM t"])
@pytest.mark.parametrize(
    ("kind", "value"),
    [("date", "0000-00-00"), ("datetime", "2026-00-01"), ("timestamp", "0000-00-00")],
)
def test_a_zero_date_is_refused(house, made, kind, value, query):
    made.sql(f"CREATE TABLE t (culprit {kind})", f"INSERT INTO t VALUES ('{value}')")
    house.define("it", made.source(None if query else "t", query=query))
    result = house.json("run", "it")
    assert result.codes == ["DPONE_LOAD_VALUE_INEXACT"]
    assert "`culprit` holds a zero date" in result.error["message"]


@pytest.mark.parametrize(
    ("kind", "first"),
    [("bigint unsigned", 2**64 - 3), ("int unsigned", 1), ("year", 2026), ("bit(16)", 2000)],
)
def test_a_cursor_of_any_kind_of_number(house, made, account, kind, first):
    made.sql(f"CREATE TABLE t (n {kind} PRIMARY KEY)")
    account()
    house.define("it", made.source("t", incremental_column="n"), into("t", "incremental_append"))
    for number in range(first, first + 3):
        made.sql(f"INSERT INTO t VALUES ({number})")
        assert house.load("it")["rows_inserted"] == 1


def test_a_long_group_concat_is_whole(house, made):
    query = f"SELECT length(group_concat(repeat('x', 2000) SEPARATOR '')) AS n FROM {series(3)}"
    assert loaded(house, made.source(query=query)) == [(2_000_000,)]


def test_the_widest_decimal(house, made, system):
    widest, postgres = f"-{'9' * 35}.{'9' * 30}", system("postgres")
    made.sql("CREATE TABLE t (n decimal(65, 30))", f"INSERT INTO t VALUES ({widest})")
    house.define("it", made.source("t"), postgres.sink("t"))
    house.load("it")
    assert postgres.rows("t") == [(Decimal(widest),)]


def test_sets_and_geometries(house, made):
    made.sql(
        "CREATE TABLE t (tags set('a', 'b'), place geometry)",
        "INSERT INTO t VALUES ('b,a', ST_GeomFromText('POINT(1 2)', 3857))",
    )
    assert loaded(house, made.source("t")) == [("a,b", struct.pack("<IBIdd", 3857, 1, 1, 1, 2))]


@only_mysql
def test_json(house, made):
    document = {"ü😀": [2**64 - 1, 0.1, None, 'a"\\']}
    made.sql("CREATE TABLE t (doc json)", f"INSERT INTO t VALUES ('{json.dumps(document)}')")
    assert [json.loads(doc) for (doc,) in loaded(house, made.source("t"))] == [document]
    assert house.types("raw.it") == {"doc": "JSON"}


@only_mysql
def test_a_vector_is_a_list(house, made):
    if made.sql("SELECT version() < '9'") == [(1,)]:
        pytest.skip("MySQL has vectors from version 9")
    made.sql(
        "CREATE TABLE t (id int, v vector(3))",
        "INSERT INTO t VALUES (1, to_vector('[1.5, -2, 16777215]')), (2, NULL), (3, to_vector('[4]'))",
    )
    assert loaded(house, made.source("t")) == [(1, [1.5, -2, 16777215]), (2, None), (3, [4])]


@pytest.fixture
def connect(made, request):
    server = request.getfixturevalue(f"{request.node.callspec.params['made']}_server")
    database = made.entry["connection"]["database"]
    return lambda: closing(servers.mariadb_connection(server, database))


@pytest.fixture
def other(connect):
    """Another client's connection."""
    with connect() as connection:
        yield connection


def read(house, made, table, cursor=None, key=()):
    from dpone_adapters.mysql.source import MySqlSource

    secrets = {"username": "loader", "password": servers.PASSWORD}
    endpoint = Endpoint("it", ServerConnection(**made.entry["connection"]), house.root, secrets)
    options = SourceOptions(incremental_column=cursor)
    source = Source("mysql", "it", table=Table(table), options=options)
    return MySqlSource(endpoint).read(Read(source, key=key))


@pytest.fixture
def events(house, made, account):
    """Defines a load of the table `t` by an account that may only select."""

    def define(cursor="id", mode="incremental_append", origin="t", engine="InnoDB"):
        made.sql(
            f"CREATE TABLE t (id int PRIMARY KEY, stamp timestamp(6) NULL, day date) ENGINE {engine}",
            "CREATE VIEW v AS SELECT * FROM t",
        )
        account()
        where = {"query": origin} if " " in origin else {"table": origin}
        key = ["id"] if mode == "incremental_merge" else ()
        source = made.source(**where, incremental_column=cursor)
        house.define("it", source, into("t", mode, key))

    return define


def insert(first, last):
    """An id is also a number of minutes, so 1,500 of them outrun every default lookback."""
    stamp = f"TIMESTAMP '2020-01-01 23:00:00' + INTERVAL ({first - 1} + seq) MINUTE"
    return (
        f"INSERT INTO t SELECT {first - 1} + seq, {stamp}, date({stamp}) "
        f"FROM {series(4)} WHERE seq <= {last - first + 1}"
    )


def leave_open(connection, *statements):
    connection.start_transaction()
    for statement in statements:
        connection.cursor().execute(statement)


def waits(house):
    return {"waited_for": True, "none": False}[house.load("it")["cursor"]["open_transactions"]]


def assert_complete(house, made):
    ids = "SELECT id FROM t ORDER BY id"
    assert house.sql(ids) == made.sql(ids)


@pytest.mark.parametrize(
    ("cursor", "mode", "origin"),
    [
        ("id", "incremental_append", "t"),
        ("id", "incremental_merge", "SELECT DISTINCT * FROM t -- all"),
        ("stamp", "incremental_append", "v"),
        ("stamp", "incremental_merge", "t"),
        ("day", "incremental_append", "t"),
    ],
)
def test_select_alone_waits_for_a_late_commit(house, made, other, events, cursor, mode, origin):
    events(cursor, mode, origin)
    leave_open(other, insert(1, 10))
    for first in (11, 1511):
        made.sql(insert(first, first + 1499))
        assert waits(house)
    assert_complete(house, made)
    other.commit()
    done = house.load("it")
    assert (done["rows_inserted"], done["cursor"]["open_transactions"]) == (10, "none")
    assert done["cursor"]["next_read_from"]
    assert_complete(house, made)


def test_select_alone_waits_for_each_transaction_until_it_ends(house, made, connect, other, events):
    events()
    with connect() as second:
        leave_open(other, insert(1, 10))
        leave_open(second, insert(1501, 1510))
        made.sql(insert(11, 1500), insert(1511, 4000))
        assert waits(house)
        other.rollback()
        assert waits(house)
        second.commit()
    assert house.load("it")["cursor"]["next_read_from"] == "3000"
    assert_complete(house, made)


def test_select_alone_waits_though_the_higher_rows_are_deleted(house, made, other, events):
    events()
    leave_open(other, insert(1, 10))
    made.sql(insert(11, 1510))
    assert waits(house)
    made.sql("DELETE FROM t WHERE id > 20")
    assert waits(house)
    other.commit()
    assert house.load("it")["rows_inserted"] == 10


def test_select_alone_waits_for_a_new_row_but_not_for_a_delete(house, made, other, events):
    events("day")
    made.sql(insert(2, 3000))
    leave_open(other, "DELETE FROM t WHERE id = 2")
    assert not waits(house)
    other.cursor().execute(insert(1, 1))
    assert house.load("it", "--full-refresh")["cursor"]["open_transactions"] == "waited_for"
    other.commit()
    assert house.load("it")["rows_inserted"] == 1


def test_select_alone_moves_on_though_every_load_meets_a_writer(house, made, other, events):
    events()
    starts = []
    for first in (1, 2001, 4001):
        leave_open(other, insert(first, first + 9))
        made.sql(insert(first + 10, first + 1999))
        starts.append(house.load("it")["cursor"]["next_read_from"])
        other.commit()
    assert starts == [None, "1000", "3000"]
    house.load("it")
    assert_complete(house, made)


def test_select_alone_keeps_up_with_short_transactions(house, made, other, events):
    events()
    made.sql(insert(1, 2000))
    stop = threading.Event()

    def write():
        number = 2000
        while not stop.is_set():
            number += 1
            leave_open(other, f"INSERT INTO t (id) VALUES ({number})")
            stop.wait(0.005)
            other.commit()

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        try:
            starts = [house.load("it")["cursor"]["next_read_from"] for _ in range(3)]
        finally:
            stop.set()
        writing.result()
    assert int(starts[-1]) > int(starts[0] or 0)
    house.load("it")
    assert_complete(house, made)


@pytest.mark.parametrize("origin", ["t", "v"])
def test_select_alone_reads_a_table_without_transactions(house, made, events, origin):
    events(origin=origin, engine="MyISAM")
    made.sql(insert(1, 1500))
    assert not waits(house)
    assert_complete(house, made)


def test_select_alone_needs_a_second_connection(house, made, events):
    events()
    made.sql(f"ALTER USER {made.entry['connection']['database']} WITH MAX_USER_CONNECTIONS 1")
    result = house.json("run", "it")
    assert result.codes == ["DPONE_CONNECTION_UNAVAILABLE"]
    assert "max_user_connections" in result.error["message"]


def test_a_replica_says_that_it_cannot_see_open_transactions(house, made, events):
    events()
    made.sql(insert(1, 10), "SET GLOBAL read_only = ON")
    try:
        assert "open transactions cannot be seen" in house.run("run", "it").stdout
    finally:
        made.sql("SET GLOBAL read_only = OFF")


@pytest.mark.parametrize("level", ["READ UNCOMMITTED", "SERIALIZABLE"])
def test_the_servers_isolation_level_does_not_matter(house, made, other, events, level):
    events()
    leave_open(other, insert(1, 10))
    made.sql(insert(11, 1510), f"SET GLOBAL TRANSACTION ISOLATION LEVEL {level}")
    try:
        assert house.load("it")["rows_inserted"] == 1500
    finally:
        made.sql("SET GLOBAL TRANSACTION ISOLATION LEVEL REPEATABLE READ")


@pytest.mark.parametrize("loads", [1, 3])
def test_a_transaction_that_commits_beyond_the_lookback_is_waited_for(house, made, other, loads):
    made.sql("CREATE TABLE t (id int PRIMARY KEY)")
    house.define("it", made.source("t", incremental_column="id"), into("t", "incremental_append"))
    other.start_transaction()
    other.cursor().execute("INSERT INTO t VALUES (1)")
    for number in range(1, loads + 1):
        made.sql(
            f"INSERT INTO t SELECT {number * 1500} + 1 - seq FROM {series(4)} WHERE seq < 1500"
        )
        assert house.load("it")["cursor"]["open_transactions"] == "waited_for"
    other.commit()
    assert house.load("it")["rows_inserted"] == 1
    done = house.load("it")
    assert (done["rows_read"], done["cursor"]["open_transactions"]) == (1001, "none")


def test_a_transaction_that_has_only_read_is_dated_by_the_servers_clock(house, made, other):
    made.sql("CREATE TABLE t (id int)")
    before = datetime.now(UTC)
    other.start_transaction()
    other.cursor(buffered=True).execute("SELECT * FROM t")
    with read(house, made, "t", "id") as rows:
        found = rows.activity
    assert before - timedelta(seconds=3) < found.oldest_open < found.now < datetime.now(UTC)
    assert before < found.now
    assert (found.oldest_writer, found.undated) == (None, set())


def test_a_stale_list_of_transactions_is_not_believed(house, made, connect, other):
    made.sql("CREATE TABLE t (id int)")
    stop, polled = threading.Event(), threading.Event()

    def poll():
        while not stop.wait(0.005):
            other.cursor(buffered=True).execute("SELECT * FROM information_schema.innodb_trx")
            polled.set()

    with ThreadPoolExecutor(1) as pool, connect() as writer:
        pool.submit(poll)
        try:
            polled.wait(10)
            writer.start_transaction()
            writer.cursor().execute("INSERT INTO t VALUES (1)")
            with read(house, made, "t", "id") as rows:
                assert rows.activity.oldest_writer or rows.activity.undated
        finally:
            stop.set()


def test_the_key_is_one_within_the_wanted_one(house, made):
    made.sql(
        "CREATE TABLE t (id int PRIMARY KEY, a int NOT NULL, b int NOT NULL, c int, "
        "UNIQUE (b, a), UNIQUE (c), KEY (a))"
    )
    for wanted, key in {"abc": ("b", "a"), "a": ("id",), "c": ("id",), "": ("id",)}.items():
        with read(house, made, "t", key=tuple(wanted)) as rows:
            assert rows.key == key
