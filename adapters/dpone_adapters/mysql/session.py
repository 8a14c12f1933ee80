"""A read-only connection to MySQL or MariaDB."""

import asyncio
import ssl
from collections.abc import Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from itertools import chain
from typing import Any, ClassVar, TypeVar, cast

from asyncmy.connection import Connection
from asyncmy.cursors import SSCursor
from asyncmy.errors import MySQLError
from sqlglot import exp
from sqlglot.dialects.mysql import MySQL

from dpone.domain.errors import Code, DponeError
from dpone.domain.loads.codes import ConnectionCode, LoadCode
from dpone.domain.loads.cursors import Value
from dpone_adapters.mysql import PORT
from dpone_adapters.mysql.types import Field
from dpone_adapters.servers import ServerConnection
from dpone_adapters.sql.faults import fault
from dpone_adapters.sql.session import Session, Statement
from dpone_adapters.tls import authorities
from dpone_ports.endpoint import Endpoint

_ERRORS: dict[Code, tuple[int, ...]] = {
    ConnectionCode.UNAVAILABLE: (
        *(1040, 1053, 1213, 1317, 1927, 2002, 2003, 2005, 2006, 2013, 2055),
        *(1203, 1226),  # The account has reached a limit, such as that on its connections.
    ),
    ConnectionCode.DENIED: (
        *(1044, 1045, 1049, 1130, 1142, 1143, 1227, 1698, 2026, 2059, 2061, 3159),
        *(1820, 1862, 3118, 3955, 4151),  # The password has expired, or the account is locked.
    ),
    ConnectionCode.TIMEOUT: (1969, 3024),
    LoadCode.BUSY: (1205,),
}
# Any other error may quote a row, even under LIMIT 0: the planner evaluates some subqueries.
_ABOUT_SQL = ("0A", "25", "3D", "42")
_QUOTE_NO_ROW = (1038, 1052, 1111, 1114, 1210, 1222, 1241, 1267, 1270, 1271, 1356, 1449, 3065, 3636)
_SIGNALLED = 1644  # With class 45, the usual mark of a stored function's own words.
_SECONDS_TO_CLOSE = 5
T = TypeVar("T")


class _Loop:
    """Runs the driver's coroutines, in a thread of its own: the caller's may have a loop already.

    The driver would buffer all that arrives, so the loop stands still between calls.
    """

    def __init__(self) -> None:
        self._loop, self._thread = asyncio.new_event_loop(), ThreadPoolExecutor(1)

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        task = self._loop.create_task(work)
        running = self._thread.submit(self._loop.run_until_complete, task)
        try:
            return running.result()
        except MySQLError as error:
            raise _problem(error) from None
        finally:
            if not running.done():
                self._loop.call_soon_threadsafe(task.cancel)
                wait([running])

    def pull(self, work: Coroutine[Any, Any, T]) -> T:
        """Turn the loop only when `work` lacks data. Each turn reads more, needed or not."""
        try:
            while True:
                self.run(asyncio.wait([work.send(None)]))
        except StopIteration as end:
            return cast(T, end.value)
        except MySQLError as error:
            raise _problem(error) from None

    def close(self) -> None:
        self.run(asyncio.sleep(0))  # A socket is closed one turn after its connection.
        self._thread.shutdown()
        self._loop.close()


class MySqlSession(Session):
    dialect = "mysql"

    def __init__(self, connection: Any, loop: _Loop) -> None:
        self.connection, self._loop = connection, loop

    def rows(self, statement: Statement) -> list[tuple[Any, ...]]:
        """Every value is text, or None."""
        rows = chain.from_iterable(self.undecoded(statement, 1024))
        return [tuple(None if cell is None else cell.decode() for cell in row) for row in rows]

    def undecoded(self, statement: Statement, size: int) -> Iterator[list[tuple[Any, ...]]]:
        """The rows as the server sends them, `size` at a time."""
        cursor = self.connection.cursor(SSCursor)
        self._loop.run(cursor.execute(self.sql(statement)))
        while rows := self._loop.pull(cursor.fetchmany(size)):
            yield rows

    def description(self, select: exp.Select) -> list[Field]:
        self.execute(select.limit(0))
        # A cursor's own description says neither what is unsigned nor what is binary.
        return list(self.connection._result.fields)

    def restart(self, isolation: str) -> None:
        """End the transaction, and begin one at that level, which later ones keep."""
        self.execute("ROLLBACK")  # One that START TRANSACTION ends would pass its own level on.
        self.execute(f"SET SESSION TRANSACTION ISOLATION LEVEL {isolation}")
        self.execute("START TRANSACTION READ ONLY")

    def literal(self, value: Value) -> exp.Expr:
        return super().literal(value.replace(tzinfo=None) if isinstance(value, datetime) else value)


class MySQLWithoutEscapes(MySQL):
    """The mode NO_BACKSLASH_ESCAPES. sqlglot knows a dialect by the name of its class."""

    class Tokenizer(MySQL.Tokenizer):
        STRING_ESCAPES: ClassVar[list[str]] = ["'", '"']


class _SessionWithoutEscapes(MySqlSession):
    dialect = MySQLWithoutEscapes.__name__.lower()


def _problem(error: MySQLError) -> DponeError:
    number, message = error.args[0], str(error.args[-1])
    found = (code for code, numbers in _ERRORS.items() if number in numbers)
    code = next(found, LoadCode.SOURCE_FAILED)
    if isinstance(error.__cause__, ssl.SSLError):
        code = ConnectionCode.DENIED
    state = getattr(error, "sqlstate", None) or ""  # The driver's own errors have none.
    known = code is not LoadCode.SOURCE_FAILED or number in _QUOTE_NO_ROW
    safe = known or not state or state.startswith(_ABOUT_SQL)
    if safe and number != _SIGNALLED and not state.startswith("45"):
        return fault(code, "MySQL", message)
    return fault(code, f"MySQL, error {number}", message, about_data=True)


@contextmanager
def connected(endpoint: Endpoint[ServerConnection]) -> Iterator[MySqlSession]:
    settings = endpoint.settings
    with closing(_Loop()) as loop:
        connection = loop.run(_connection(endpoint))
        try:
            session = MySqlSession(connection, loop)
            # The mode stays the server's, because users write their SQL for it.
            ((version, mode),) = session.rows("SELECT version(), @@sql_mode LIMIT 1")
            if "NO_BACKSLASH_ESCAPES" in mode:
                session = _SessionWithoutEscapes(connection, loop)
            seconds = settings.statement_timeout_seconds or 0
            limit = f"max_execution_time = {seconds}000"
            if "MariaDB" in version:
                limit = f"max_statement_time = {seconds}"
            # NAMES takes the server's collation: the driver's would clash with the columns'.
            # The server must wait for a slow sink, may have a default LIMIT for every SELECT, and
            # would cut a GROUP_CONCAT short with a mere warning.
            session.execute(
                f"SET NAMES utf8mb4, time_zone = '+00:00', net_write_timeout = 86400, {limit}, "
                f"lock_wait_timeout = {settings.lock_timeout_seconds}, "
                f"sql_select_limit = {2**64 - 1}, group_concat_max_len = {2**30}"
            )
            # The server's default level may show uncommitted rows, or lock the rows that are read.
            session.restart("REPEATABLE READ")
            yield session
        finally:
            with suppress(DponeError, OSError):
                loop.run(asyncio.wait_for(connection.ensure_closed(), _SECONDS_TO_CLOSE))


async def _connection(endpoint: Endpoint[ServerConnection]) -> Any:
    settings, seconds = endpoint.settings, endpoint.settings.connect_timeout_seconds
    connection = Connection(  # type: ignore[no-untyped-call]
        host=settings.host,
        port=settings.port or PORT,
        database=settings.database,
        user=endpoint.secrets.get("username", ""),
        password=endpoint.secrets.get("password", "").encode(),  # Text would be sent as Latin-1.
        charset="utf8mb4",
        conv={},
        use_unicode=False,
        connect_timeout=seconds,
        ssl=_tls(endpoint),
        allow_public_key_retrieval=True,  # Without TLS, MySQL takes a password in no other way.
    )
    try:
        # The driver's own limit does not cover a server that accepts and then says nothing.
        await asyncio.wait_for(connection.connect(), seconds)
    except TimeoutError:
        raise fault(ConnectionCode.UNAVAILABLE, "MySQL", f"No answer in {seconds} s") from None
    except (ValueError, RuntimeError) as error:  # From the driver's ways to prove a password.
        hint = "" if _tls(endpoint) else ". A password of over 213 bytes needs TLS"
        raise fault(ConnectionCode.DENIED, "MySQL", f"Cannot log in: {error}{hint}") from None
    return connection


def _tls(endpoint: Endpoint[ServerConnection]) -> ssl.SSLContext | None:
    tls = endpoint.settings.tls_for(endpoint.settings.host)
    if tls == "disable":
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if tls == "require":
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    elif not endpoint.settings.ca_file:
        context.load_default_certs()
    else:
        try:
            context.load_verify_locations(authorities(endpoint))
        except OSError as error:
            raise fault(ConnectionCode.DENIED, "MySQL", f"Bad `ca_file`: {error}") from None
    return context
