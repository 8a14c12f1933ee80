"""A connection to SQL Server. It is written from the driver's documentation, and unverified."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from decimal import Decimal
from typing import Any

import mssql_python
from sqlglot import exp

from dpone.domain.errors import Code
from dpone.domain.loads.codes import ConnectionCode, LoadCode
from dpone.domain.loads.cursors import Value
from dpone_adapters.mssql import PORT, MssqlConnection
from dpone_adapters.sql import reads
from dpone_adapters.sql.faults import fault
from dpone_adapters.sql.session import Session, Statement
from dpone_ports.endpoint import Endpoint

# The driver gives no error number.
_CAUSES: dict[Code, tuple[str, ...]] = {
    ConnectionCode.DENIED: ("login failed", "permission was denied", "certificate", "cannot open"),
    ConnectionCode.UNAVAILABLE: (
        "login timeout",
        "establish",
        "link failure",
        "tcp provider",
        "deadlock",
    ),
    LoadCode.BUSY: ("lock request time out",),
    ConnectionCode.TIMEOUT: ("timeout expired",),
}


class MssqlSession(Session):
    dialect = "tsql"

    def __init__(self, connection: Any) -> None:
        self.connection = connection

    def rows(self, statement: Statement, *parameters: str) -> list[tuple[Any, ...]]:
        with translated(), self.connection.cursor() as cursor:
            cursor.execute(self.sql(statement), *parameters)
            return list(map(tuple, cursor.fetchall())) if cursor.description else []

    def literal(self, value: Value) -> exp.Expr:
        """These three types read ISO text alike under every language setting."""
        if isinstance(value, Decimal):
            return super().literal(value)
        native = "date"
        if isinstance(value, datetime):
            native = "datetimeoffset" if value.tzinfo else "datetime2"
        return reads.cast(exp.Literal.string(value.isoformat()), native)


def connection_string(endpoint: Endpoint[MssqlConnection]) -> str:
    settings = endpoint.settings
    tls = settings.tls_for(settings.host)
    if settings.ca_file:
        raise LoadCode.UNSUPPORTED.error(
            "SQL Server's driver trusts only the system's authorities.",
            fix="Install the certificate there, and remove `ca_file`.",
        )
    values = {
        "Server": f"{settings.host},{settings.port or PORT}",
        "Database": settings.database,
        "UID": endpoint.secrets.get("username"),
        "PWD": endpoint.secrets.get("password"),
        "Encrypt": "no" if tls == "disable" else "yes",
        "TrustServerCertificate": "no" if tls == "verify" else "yes",
    }
    braced = (f"{key}={{{text.replace('}', '}}')}}}" for key, text in values.items() if text)
    return ";".join(braced)


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except (mssql_python.Error, RuntimeError) as error:
        text = str(error)
        found = (code for code, words in _CAUSES.items() if any(w in text.lower() for w in words))
        about_data = isinstance(error, mssql_python.DataError) or "convert" in text.lower()
        code = next(found, LoadCode.SOURCE_FAILED)
        raise fault(code, "SQL Server", text, about_data=about_data) from None


@contextmanager
def connected(endpoint: Endpoint[MssqlConnection]) -> Iterator[MssqlSession]:
    """SQL Server has no read-only transaction, so this one is never committed."""
    settings = endpoint.settings
    with translated():
        connection = mssql_python.connect(
            connection_string(endpoint), autocommit=False, timeout=settings.connect_timeout_seconds
        )
    try:
        connection.timeout = settings.statement_timeout_seconds or 0
        session = MssqlSession(connection)
        session.execute(f"SET LOCK_TIMEOUT {settings.lock_timeout_seconds * 1000}")
        yield session
    finally:
        with suppress(mssql_python.Error):
            connection.close()
