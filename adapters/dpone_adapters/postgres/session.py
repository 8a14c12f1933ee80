"""A connection to PostgreSQL."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg import pq
from psycopg.conninfo import make_conninfo
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.errors import Code, DponeError
from dpone.domain.loads.codes import ConnectionCode, LoadCode
from dpone.domain.loads.columns import Column
from dpone_adapters.postgres import PORT
from dpone_adapters.servers import ServerConnection
from dpone_adapters.sql.faults import fault
from dpone_adapters.sql.session import Session, Statement, bytewise
from dpone_adapters.tls import authorities
from dpone_ports.endpoint import Endpoint

READER = "dpone reader"

# It would print its own lines on stderr when a rollback finds the server gone.
logging.getLogger("psycopg").addHandler(logging.NullHandler())

_SSL_MODES = {"disable": "disable", "require": "require", "verify": "verify-full"}
_SETTINGS = {
    "TimeZone": "UTC",
    "DateStyle": "ISO,YMD",
    "IntervalStyle": "iso_8601",
    "extra_float_digits": "3",
    "standard_conforming_strings": "on",
    "idle_in_transaction_session_timeout": "0",
    "jit": "off",
}
# With the version that brought each: an older server would refuse it.
_LATER_LIMITS = {"idle_session_timeout": 14, "transaction_timeout": 17}
_STATES: dict[tuple[str, ...], Code] = {
    ("08", "40001", "40P01", "53300", "57P"): ConnectionCode.UNAVAILABLE,
    ("28", "42501"): ConnectionCode.DENIED,
    ("53100",): ConnectionCode.DISK_FULL,
    ("57014",): ConnectionCode.TIMEOUT,
    ("55P03",): LoadCode.BUSY,
}
_ABOUT_DATA = ("22", "38", "39", "P0")
_READ_ONLY = "25006"
_RAISED = "exec_stmt_raise"  # A trigger chooses its own words, and its own SQLSTATE.
# An error in connecting has no SQLSTATE.
_IN_CONNECTING = {
    "No space left on device": ConnectionCode.DISK_FULL,
    "no such (database|user)": ConnectionCode.DENIED,  # PgBouncer's words.
    "authentication|password|pg_hba|certificate|support SSL|does not exist|permission denied": (
        ConnectionCode.DENIED
    ),
}
# Where the usual fix would send the user to look for a server that is down.
_OWN_FIXES: dict[str, tuple[Code, str]] = {
    "transaction blocks not allowed in statement pooling mode": (
        LoadCode.UNSUPPORTED,
        "Set the pooler's `pool_mode` to `transaction` or `session`, or connect to the server.",
    ),
    "query_wait_timeout": (
        ConnectionCode.UNAVAILABLE,
        "Check that the pooler reaches its server, and has three connections free for each load.",
    ),
    "(canceling statement|terminating connection) due to conflict with recovery": (
        ConnectionCode.UNAVAILABLE,
        "On the standby, turn `hot_standby_feedback` on or raise `max_standby_streaming_delay`.",
    ),
}


class PostgresSession(Session):
    dialect = "postgres"

    def __init__(self, connection: psycopg.Connection[Any], failure: LoadCode) -> None:
        self.connection, self.failure = connection, failure

    def rows(self, statement: Statement) -> list[tuple[Any, ...]]:
        cursor = self.run(statement)
        return cursor.fetchall() if cursor.description else []

    def run(self, statement: Statement) -> psycopg.Cursor[Any]:
        with self.step():
            return self.connection.execute(self.sql(statement).encode())

    @contextmanager
    def step(self) -> Iterator[None]:
        """Around every use of `connection`. Outside a transaction, its work is then committed."""
        with translated(self.failure):
            yield

    def close(self) -> None:
        if self.connection.info.transaction_status is pq.TransactionStatus.ACTIVE:
            with suppress(psycopg.Error):  # The server would work on until it next had to write.
                self.connection.cancel_safe(timeout=5)
        self.connection.close()

    def oid(self, table: Table) -> str:
        """SQL for a table's identity, which is NULL if there is none."""
        return f"to_regclass({self.text(self.name(table))})"

    def comparable(self, value: exp.Expr, column: Column) -> exp.Expr:
        # A column's own collation may ignore a change of case, and sorts several times slower.
        if column.type.kind == "text":
            return bytewise(value)
        # json, xml and point, among others, have no equality.
        plain = (column.type.item or column.type).kind not in ("json", "other")
        return value if plain else exp.cast(value, "text")

    def nuance(self, value: exp.Expr, column: Column) -> exp.Expr | None:
        kind = (column.type.item or column.type).kind
        if kind not in ("float", "decimal"):
            return None
        if column.type.item:
            return exp.cast(value, "text")
        # Far cheaper than printing the number.
        return exp.Anonymous(
            this="scale" if kind == "decimal" else "float8send", expressions=[value]
        )


class PooledSession(PostgresSession):
    """A session behind a pooler, which may lend its server to another client when it is idle.

    Nothing tells how the pooler is set, so this one never is: the message that ends a transaction
    also begins the next. It keeps one server and its locks, and sets nothing that outlasts it.
    """

    def __init__(self, connection: psycopg.Connection[Any], failure: LoadCode, begin: str) -> None:
        super().__init__(connection, failure)
        self._begin, self._in_transaction = begin, False

    def run(self, statement: Statement) -> psycopg.Cursor[Any]:
        sql = self.sql(statement)
        if sql in ("COMMIT", "ROLLBACK"):
            return self._end(sql)
        if sql.startswith("BEGIN"):
            self._in_transaction = True
            sql = sql.replace("BEGIN", "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", 1)
        return super().run(sql)

    @contextmanager
    def step(self) -> Iterator[None]:
        if self._in_transaction:
            with super().step():
                yield
            return
        self._in_transaction = True
        try:
            with super().step():
                yield
            self._end("COMMIT")
        except BaseException:
            if self.connection.info.transaction_status is not pq.TransactionStatus.ACTIVE:
                with suppress(DponeError):
                    self._end("ROLLBACK")
            raise

    def close(self) -> None:
        # PgBouncer drops a server that is left in a transaction. Another pooler may use it again.
        if self.connection.info.transaction_status is pq.TransactionStatus.INTRANS:
            with suppress(psycopg.Error):
                self.connection.execute("SELECT pg_advisory_unlock_all()")
        super().close()

    def _end(self, verb: str) -> psycopg.Cursor[Any]:
        self._in_transaction = False
        # A COMMIT that fails would leave the session idle, so what may fail it is tested before.
        checks = "SET CONSTRAINTS ALL IMMEDIATE; " if verb == "COMMIT" else ""
        try:
            with translated(self.failure):
                return self.connection.execute(f"{checks}{verb}; {self._begin}".encode())
        finally:
            if self.connection.info.transaction_status is pq.TransactionStatus.IDLE:
                self.connection.close()  # The next statement could reach another server.


def _settings(
    endpoint: Endpoint[ServerConnection], version: int, *, read_only: bool
) -> dict[str, str]:
    return {
        **_SETTINGS,
        **{name: "0" for name, since in _LATER_LIMITS.items() if version >= since * 10_000},
        "statement_timeout": f"{endpoint.settings.statement_timeout_seconds or 0}s",
        "lock_timeout": f"{endpoint.settings.lock_timeout_seconds}s",
        **({"default_transaction_read_only": "on"} if read_only else {"work_mem": "64MB"}),
    }


def _applying(settings: Mapping[str, str], *, local: bool) -> str:
    calls = (exp.func("set_config", *map(exp.convert, (*each, local))) for each in settings.items())
    return exp.select(*calls).sql("postgres")


def beginning(
    endpoint: Endpoint[ServerConnection], version: int, *, read_only: bool, **more: str
) -> tuple[str, str]:
    """The statements that begin a transaction with our settings, on a server of that number."""
    return (
        f"BEGIN ISOLATION LEVEL READ COMMITTED{' READ ONLY' if read_only else ''}",
        _applying(_settings(endpoint, version, read_only=read_only) | more, local=True),
    )


def conninfo(endpoint: Endpoint[ServerConnection], *, read_only: bool) -> str:
    settings = endpoint.settings
    tls = settings.tls_for(settings.host)
    return make_conninfo(
        host=settings.host,
        port=settings.port or PORT,
        dbname=settings.database,
        user=endpoint.secrets.get("username"),
        password=endpoint.secrets.get("password"),
        sslmode=_SSL_MODES[tls],
        sslrootcert=(authorities(endpoint) or "system") if tls == "verify" else None,
        connect_timeout=settings.connect_timeout_seconds,
        keepalives_idle=60,
        client_encoding="UTF8",
        application_name=READER if read_only else "dpone",
        options="",  # A pooler refuses or drops these, so PGOPTIONS must not supply any either.
    )


@contextmanager
def connected(
    endpoint: Endpoint[ServerConnection], failure: LoadCode, *, read_only: bool, **more: str
) -> Iterator[PostgresSession]:
    """`more` are further settings of the server."""
    try:
        connection = psycopg.connect(
            conninfo(endpoint, read_only=read_only), autocommit=True, prepare_threshold=None
        )
    except psycopg.Error as error:
        causes = (code for words, code in _IN_CONNECTING.items() if re.search(words, str(error)))
        code = next(causes, ConnectionCode.UNAVAILABLE)
        raise explained(str(error)) or fault(code, "PostgreSQL", str(error)) from None
    session, version = PostgresSession(connection, failure), connection.info.server_version
    try:
        # A pooler greets its client with a process id of its own making.
        if session.value("SELECT pg_backend_pid()") == connection.info.backend_pid:
            settings = _settings(endpoint, version, read_only=read_only) | more
            session.execute(_applying(settings, local=False))
        else:
            begin = "; ".join(beginning(endpoint, version, read_only=read_only, **more))
            session.execute(begin)
            session = PooledSession(connection, failure, begin)
        yield session
    finally:
        session.close()


@contextmanager
def translated(failure: LoadCode, *, reading: bool = False) -> Iterator[None]:
    """While `reading` a query that is known to be valid, an error of any class may quote a row."""
    try:
        yield
    except psycopg.Error as error:
        raise _problem(error, failure, reading) from None


def _problem(error: psycopg.Error, failure: LoadCode, reading: bool) -> DponeError:
    state, details = error.sqlstate or "08", error.diag
    code = next((code for states, code in _STATES.items() if state.startswith(states)), failure)
    copied = re.search(r"(?m)^COPY \S+, line \d+, column (.+?)(: |$)", details.context or "")
    system = f"PostgreSQL, in the column `{copied[1]}`" if copied else "PostgreSQL"
    message = details.message_primary or str(error)
    about_data = state.startswith(_ABOUT_DATA) or details.source_function == _RAISED
    unknown = reading and code is failure and state != _READ_ONLY
    return explained(message) or fault(code, system, message, about_data=about_data or unknown)


def explained(message: str) -> DponeError | None:
    """The problem of a pooler or a standby, if the message tells of one. It is not quoted whole."""
    for words, (code, fix) in _OWN_FIXES.items():
        if said := re.search(words, message):
            return code.error(f"PostgreSQL: {said[0]}.", fix=fix)
    return None
