"""A connection to a ClickHouse server over HTTP, or to the embedded engine."""

import json
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import date, datetime
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import clickhouse_connect
from clickhouse_connect.driver.client import Client
from clickhouse_connect.driver.exceptions import ClickHouseError
from sqlglot import exp
from urllib3.exceptions import HTTPError

from dpone.domain.authoring.process import Table
from dpone.domain.codes import ProjectCode
from dpone.domain.errors import Code, DponeError
from dpone.domain.loads.codes import ConnectionCode, LoadCode, extra_missing
from dpone.domain.loads.columns import Column
from dpone.domain.loads.cursors import Value
from dpone_adapters.clickhouse import PORT, TLS_PORT, ClickHouseConnection
from dpone_adapters.clickhouse.settings import apply_settings
from dpone_adapters.sql import reads
from dpone_adapters.sql.expressions import among, flag
from dpone_adapters.sql.faults import fault
from dpone_adapters.sql.session import Session, Statement
from dpone_adapters.tls import authorities
from dpone_adapters.waiting import folder_held, waited_for
from dpone_ports.endpoint import Endpoint

_ERRORS: dict[str, Code] = {
    "TIMEOUT_EXCEEDED": ConnectionCode.TIMEOUT,
    "AUTHENTICATION_FAILED|REQUIRED_PASSWORD": ConnectionCode.DENIED,
    "ACCESS_DENIED|READONLY": ConnectionCode.DENIED,
    "TOO_MANY_SIMULTANEOUS_QUERIES|NETWORK_ERROR|SOCKET_TIMEOUT": ConnectionCode.UNAVAILABLE,
    "NOT_ENOUGH_SPACE": ProjectCode.FILE_UNAVAILABLE,
}
# Any other error may quote a row.
_ABOUT_NO_ROW = (
    r"UNKNOWN_(?!ELEMENT)|SYNTAX_ERROR|ILLEGAL_(TYPE|AGGREGATION|COLUMN)|AMBIGUOUS_|NO_COMMON_TYPE"
    r"|NO_SUCH_COLUMN|NOT_AN_AGGREGATE|NUMBER_OF_|ALTER_OF_|MEMORY_LIMIT"
    r"|TOO_MANY_PARTS|CANNOT_(OPEN|WRITE)|TABLE_|QUERY_"
)
_NATIVE_PORTS = (9000, 9440)

# The embedded engine has one folder open in a process, and one process in a folder.
_ENGINE = threading.RLock()
_OPEN: list[Path] = []
_FOLDER_LOCK = ExitStack()


class ClickHouseSession(Session):
    """Sessions with one `identity` are those of one user of one server."""

    dialect = "clickhouse"

    def __init__(
        self, client: Client, endpoint: Endpoint[ClickHouseConnection], failure: LoadCode
    ) -> None:
        self.client, self.failure, settings = client, failure, endpoint.settings
        self.identity = (
            settings.path,
            settings.host,
            settings.port,
            endpoint.secrets.get("username"),
        )
        self.embedded, self.database = bool(settings.path), settings.database or "default"

    def rows(self, statement: Statement) -> list[tuple[Any, ...]]:
        with translated(self.failure):
            lines = self.client.raw_query(self.sql(statement), fmt="JSONCompactEachRow")
        # A String may hold any bytes.
        return [tuple(json.loads(line.decode(errors="replace"))) for line in lines.splitlines()]

    def execute(self, statement: Statement) -> None:
        with translated(self.failure):
            self.client.command(self.sql(statement), settings={"wait_end_of_query": 1})

    def granted(self, rights: str) -> bool:
        with translated(self.failure):
            return self.client.raw_query(f"CHECK GRANT {rights}").strip() == b"1"

    def table(self, table: Table) -> exp.Table:
        return exp.table_(table.name, table.schema or self.database, quoted=True)

    def literal(self, value: Value) -> exp.Expr:
        if isinstance(value, datetime):
            arguments = (str(value.replace(tzinfo=None)), 6, "UTC")
            return exp.Anonymous(this="toDateTime64", expressions=list(map(exp.convert, arguments)))
        if isinstance(value, date):
            return exp.Anonymous(this="toDate32", expressions=[exp.convert(str(value))])
        return super().literal(value)

    def key_among(self, rows: exp.Select, key: Sequence[str]) -> exp.Expr:
        keys = exp.select(*map(reads.column, key)).from_(reads.aliased(rows.copy(), "new"))
        return flag(among([reads.column(name, "old") for name in key], keys)).eq(1)

    def absent(self, column: Column) -> exp.Expr:
        return exp.Array() if column.type.kind == "list" else exp.null()


@contextmanager
def translated(failure: LoadCode) -> Iterator[None]:
    try:
        yield
    except (ClickHouseError, HTTPError) as error:
        raise problem(f"{error}\n{error.__cause__!r}", failure) from None


def problem(text: str, failure: LoadCode) -> DponeError:
    _, answered, cause = text.partition("DB::Exception: ")
    if not answered and (fixed := re.match(r"Setting (\w+) is readonly", text)):
        return ConnectionCode.DENIED.error(
            f"ClickHouse does not let this user set `{fixed[1]}`, on which exact values depend.",
            fix="Give a reading user `readonly = 2` instead of 1, and no constraint on it.",
        )
    if not answered and text.startswith("Unexpected response to server version query"):
        return ConnectionCode.DENIED.error(
            "ClickHouse gave no row for `SELECT version()`, so it leaves rows out of results.",
            fix="Remove `offset` and any filter of results from the user's profile.",
        )
    if not answered:
        code = ConnectionCode.DENIED if "SSLError" in text else ConnectionCode.UNAVAILABLE
        return fault(code, "ClickHouse", text)
    # Its name comes last. What comes before may hold any word, in a value or in the query.
    *_, name = ["", *re.findall(r"\. \(([A-Z][A-Z_\d]+)\)", cause)]
    if name == "CANNOT_READ_ALL_DATA" and ": While checking access for disk " in cause:
        return fault(ProjectCode.FILE_UNAVAILABLE, "ClickHouse", "It cannot write to its disk")
    known = next((code for names, code in _ERRORS.items() if re.match(names, name)), None)
    cause = re.split(r"[.:]? [Ii]n scope |: while executing | \(version ", cause)[0]
    if known or re.match(_ABOUT_NO_ROW, name):
        return fault(known or failure, "ClickHouse", cause)
    return fault(failure, f"ClickHouse {name}".strip(), cause, about_data=True)


@contextmanager
def connected(
    endpoint: Endpoint[ClickHouseConnection], failure: LoadCode, *, read_only: bool
) -> Iterator[ClickHouseSession]:
    """A session from the endpoint's pool."""
    connect = partial(_opened, endpoint, failure, read_only)
    with endpoint.pool.borrow(("clickhouse", endpoint.name, read_only), connect) as session:
        session.failure = failure
        yield session


@contextmanager
def _opened(
    endpoint: Endpoint[ClickHouseConnection], failure: LoadCode, read_only: bool
) -> Iterator[ClickHouseSession]:
    settings = endpoint.settings
    with ExitStack() as stack:
        with translated(failure):
            if settings.path:
                folder = (endpoint.root / settings.path).resolve()
                if read_only and not folder.is_dir():
                    raise failure.error(
                        f"The folder {settings.path} does not exist.",
                        fix="Correct the connection's `path`, or first run what writes it.",
                        absent=True,
                    )
                if _OPEN and folder not in _OPEN:
                    endpoint.pool.close_idle()
                stack.enter_context(_engine(folder, settings))
                client = clickhouse_connect.get_client(interface="chdb", path=str(folder))
            else:
                client = _server(endpoint)
            stack.enter_context(closing(client))
            seconds = settings.statement_timeout_seconds
            apply_settings(client, read_only=read_only, timeout_seconds=seconds)
        yield ClickHouseSession(client, endpoint, failure)


def _server(endpoint: Endpoint[ClickHouseConnection]) -> Client:
    settings = endpoint.settings
    if settings.port in _NATIVE_PORTS:
        raise ConnectionCode.DENIED.error(
            f"Port {settings.port} is for ClickHouse's native protocol.",
            fix=f"Give its HTTP port: usually {PORT}, or {TLS_PORT} with TLS.",
        )
    tls = settings.tls_for(settings.host or "")
    return clickhouse_connect.get_client(
        host=settings.host,
        port=settings.port or settings.default_port,
        username=endpoint.secrets.get("username", "default"),
        password=endpoint.secrets.get("password", ""),
        interface="http" if tls == "disable" else "https",
        verify=tls == "verify",
        ca_cert=authorities(endpoint) if tls == "verify" else None,
        connect_timeout=settings.connect_timeout_seconds,
        send_receive_timeout=(settings.statement_timeout_seconds or 86_400) + 30,
        # A load is retried whole. A repeated INSERT or EXCHANGE would not be harmless.
        query_retries=0,
        autogenerate_session_id=False,
    )


@contextmanager
def _engine(folder: Path, settings: ClickHouseConnection) -> Iterator[None]:
    try:
        import_module("chdb")
    except ImportError as error:
        raise extra_missing("clickhouse-embedded", error) from None
    seconds, what = settings.lock_timeout_seconds, settings.path or ""
    with ExitStack() as stack:
        waited_for(lambda: _ENGINE.acquire(blocking=False), seconds, what)
        stack.callback(_ENGINE.release)
        if _OPEN and folder not in _OPEN:
            raise LoadCode.UNSUPPORTED.error(
                "Embedded ClickHouse cannot open two folders in one process.",
                fix="Use two databases in one folder, or load through a Parquet file.",
            )
        # Pooled sessions end in any order, and the last of them unlocks the folder.
        if not _OPEN:
            _FOLDER_LOCK.enter_context(folder_held(folder, seconds, what))
        _OPEN.append(folder)
        stack.callback(_leave_engine)
        yield


def _leave_engine() -> None:
    _OPEN.pop()
    if not _OPEN:
        _FOLDER_LOCK.close()
