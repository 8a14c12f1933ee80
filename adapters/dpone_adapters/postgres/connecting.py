"""Opens a session, with the settings on which exact values depend."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial

import psycopg
from psycopg.conninfo import make_conninfo
from sqlglot import exp

from dpone.domain.loads.codes import LoadCode
from dpone_adapters.postgres import PORT
from dpone_adapters.postgres.faults import in_connecting
from dpone_adapters.postgres.session import PooledSession, PostgresSession
from dpone_adapters.servers import ServerConnection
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
    "bytea_output": "hex",
    "standard_conforming_strings": "on",
    "idle_in_transaction_session_timeout": "0",
    "jit": "off",
}
_IDENTITY = (
    "concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), current_setting('port'), "
    "current_database(), current_user)"
)
# With the version that brought each: an older server would refuse it.
_LATER_LIMITS = {"idle_session_timeout": 14, "transaction_timeout": 17}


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


def _applying(settings: Mapping[str, str], local: exp.Expr) -> exp.Select:
    calls = (exp.func("set_config", *map(exp.convert, each), local) for each in settings.items())
    return exp.select(*calls)


def beginning(
    endpoint: Endpoint[ServerConnection], version: int, *, read_only: bool, **more: str
) -> tuple[str, str]:
    """The statements that begin a transaction with our settings, on a server of that number."""
    settings = _settings(endpoint, version, read_only=read_only) | more
    return (
        f"BEGIN ISOLATION LEVEL READ COMMITTED{' READ ONLY' if read_only else ''}",
        _applying_locally(tuple(settings.items())),
    )


@cache
def _applying_locally(settings: tuple[tuple[str, str], ...]) -> str:
    """Every read sends the same text, which takes longer to build than to run."""
    return _applying(dict(settings), exp.true()).sql("postgres")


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
    """A session from the endpoint's pool. `more` are further settings of the server."""
    key = "postgres", endpoint.name, read_only, *more.items()
    connect = partial(_opened, endpoint, failure, read_only, more)
    with endpoint.pool.borrow(key, connect) as session:
        session.failure = failure
        yield session


@contextmanager
def _opened(
    endpoint: Endpoint[ServerConnection], failure: LoadCode, read_only: bool, more: dict[str, str]
) -> Iterator[PostgresSession]:
    try:
        connection = psycopg.connect(
            conninfo(endpoint, read_only=read_only), autocommit=True, prepare_threshold=None
        )
    except psycopg.Error as error:
        raise in_connecting(str(error)) from None
    session, version = PostgresSession(connection, failure), connection.info.server_version
    try:
        # A pooler greets its client with a process id of its own making. No setting may outlast us.
        pooled = exp.Var(this=f"pg_backend_pid() <> {connection.info.backend_pid}")
        applying = _applying(_settings(endpoint, version, read_only=read_only) | more, pooled)
        ((*_, is_pooled, identity),) = session.rows(
            applying.select(pooled, exp.Var(this=_IDENTITY))
        )
        if is_pooled:
            begin = "; ".join(beginning(endpoint, version, read_only=read_only, **more))
            session.execute(begin)
            session = PooledSession(connection, failure, begin)
        session.identity = identity, endpoint.settings.statement_timeout_seconds
        yield session
    finally:
        session.close()
