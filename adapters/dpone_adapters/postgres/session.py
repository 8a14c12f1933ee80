"""A connection to PostgreSQL."""

import logging
import re
from collections.abc import Iterator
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
_SETTINGS = (
    "TimeZone=UTC",
    "DateStyle=ISO,YMD",
    "IntervalStyle=iso_8601",
    "extra_float_digits=3",
    "standard_conforming_strings=on",
    "idle_in_transaction_session_timeout=0",
    "jit=off",
)
# With the version that brought each: an older server would refuse the connection.
_LATER_SETTINGS = {"idle_session_timeout=0": 14, "transaction_timeout=0": 17}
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
    "authentication|password|pg_hba|certificate|support SSL|does not exist|permission denied": (
        ConnectionCode.DENIED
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
        with translated(self.failure):
            return self.connection.execute(self.sql(statement).encode())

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


def _later_settings(version: int) -> list[str]:
    return [setting for setting, since in _LATER_SETTINGS.items() if version >= since * 10_000]


def conninfo(endpoint: Endpoint[ServerConnection], *, read_only: bool, version: int = 0) -> str:
    """`version` is the server's number, if an earlier connection has told it."""
    settings = endpoint.settings
    tls = settings.tls_for(settings.host)
    options = (
        *_SETTINGS,
        *_later_settings(version),
        f"statement_timeout={settings.statement_timeout_seconds or 0}s",
        f"lock_timeout={settings.lock_timeout_seconds}s",
        "default_transaction_read_only=on" if read_only else "work_mem=64MB",
    )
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
        options=" ".join(f"-c {option}" for option in options),
    )


@contextmanager
def connected(
    endpoint: Endpoint[ServerConnection], failure: LoadCode, *, read_only: bool
) -> Iterator[PostgresSession]:
    try:
        connection = psycopg.connect(
            conninfo(endpoint, read_only=read_only), autocommit=True, prepare_threshold=None
        )
    except psycopg.Error as error:
        causes = (code for words, code in _IN_CONNECTING.items() if re.search(words, str(error)))
        raise fault(next(causes, ConnectionCode.UNAVAILABLE), "PostgreSQL", str(error)) from None
    try:
        session = PostgresSession(connection, failure)
        if later := _later_settings(connection.info.server_version):
            session.execute("; ".join(f"SET {setting}" for setting in later))
        yield session
    finally:
        if connection.info.transaction_status is pq.TransactionStatus.ACTIVE:
            with suppress(psycopg.Error):  # The server would work on until it next had to write.
                connection.cancel_safe(timeout=5)
        connection.close()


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
    return fault(code, system, message, about_data=about_data or unknown)
