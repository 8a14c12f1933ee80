"""Reads a SELECT as Arrow batches, through ADBC."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial

import adbc_driver_manager as adbc
import adbc_driver_postgresql
import pyarrow as pa
from sqlglot import exp

from dpone.domain.errors import Code, DponeError
from dpone.domain.loads.codes import ConnectionCode, LoadCode
from dpone.domain.loads.columns import Column, innermost
from dpone_adapters.postgres import types
from dpone_adapters.postgres.connecting import beginning, conninfo
from dpone_adapters.postgres.faults import explained
from dpone_adapters.servers import ServerConnection
from dpone_adapters.sql import reads
from dpone_adapters.sql.faults import fault
from dpone_adapters.streams import read_ahead
from dpone_ports.batches import inexact
from dpone_ports.endpoint import Endpoint

_BATCH_BYTES = 8 * 2**20
_BATCHES_AHEAD = 4  # The read goes on while a sink writes several at once.
_SHAPE = "_dpone_shape_"
# In the middle of a stream, all that is left of an error is its text.
_CAUSES: dict[str, Code] = {
    "canceling statement due to statement timeout": ConnectionCode.TIMEOUT,
    "canceling statement due to lock timeout": LoadCode.BUSY,
    "canceling statement due to conflict|deadlock detected": ConnectionCode.UNAVAILABLE,
    "permission denied for": ConnectionCode.DENIED,
    r"could not write to file .*: No space left on device$": ConnectionCode.DISK_FULL,
    r"cannot execute .* in a read-only transaction": LoadCode.SOURCE_FAILED,
}


def batches(
    endpoint: Endpoint[ServerConnection],
    version: int,
    select: exp.Select,
    columns: Sequence[Column],
) -> Iterator[pa.RecordBatch]:
    """Each of `columns` has the `type` in which it leaves, and the `native` one that it has."""
    values: dict[str, exp.Expr] = {column.name: _value(column) for column in columns}
    # The driver would flatten an array of two dimensions, and fail on one that starts elsewhere.
    arrays = {f"{_SHAPE}{n}": c.name for n, c in enumerate(columns) if c.type.kind == "list"}
    for flag, name in arrays.items():
        dimensions = exp.Anonymous(this="array_dims", expressions=[reads.column(name)])
        plain = exp.Paren(
            this=exp.RegexpLike(this=dimensions, expression=exp.convert(r"^\[1:\d+\]$"))
        )
        values[flag] = plain
        values[name] = exp.case().when(exp.not_(plain), exp.null()).else_(values[name])
    try:
        with ExitStack() as stack:
            connect = partial(_connected, endpoint)
            connection = stack.enter_context(endpoint.pool.borrow(("adbc", endpoint.name), connect))
            stack.enter_context(
                _in_transaction(connection, beginning(endpoint, version, read_only=True))
            )
            statement = stack.enter_context(adbc.AdbcStatement(connection))
            statement.set_options(**{"adbc.postgresql.batch_size_hint_bytes": str(_BATCH_BYTES)})
            statement.set_sql_query(reads.converted(select, values).sql("postgres"))

            def cancel() -> None:
                with suppress(adbc.Error):
                    connection.cancel()

            ahead = read_ahead(_read(statement), cancel, _BATCHES_AHEAD)
            for batch in stack.enter_context(closing(ahead)):
                for flag, name in arrays.items():
                    if batch.column(flag).false_count:
                        raise inexact(name, "an array of several dimensions, or not counted from 1")
                yield batch
    except (adbc.Error, OSError, pa.ArrowException) as error:
        raise explained(str(error)) or _problem(str(error)) from None


@contextmanager
def _connected(endpoint: Endpoint[ServerConnection]) -> Iterator[adbc.AdbcConnection]:
    with (
        adbc_driver_postgresql.connect(conninfo(endpoint, read_only=True)) as database,
        adbc.AdbcConnection(database) as connection,
    ):
        yield connection


@contextmanager
def _in_transaction(connection: adbc.AdbcConnection, begin: Sequence[str]) -> Iterator[None]:
    """If the block fails, the pool closes the connection, which ends the transaction too."""

    def execute(sql: str) -> None:
        with adbc.AdbcStatement(connection) as statement:
            statement.set_sql_query(sql)
            statement.execute_update()

    for sql in begin:
        execute(sql)
    yield
    execute("ROLLBACK")


def _read(statement: adbc.AdbcStatement) -> Iterator[pa.RecordBatch]:
    stream, _ = statement.execute_query()
    with pa.RecordBatchReader.from_stream(stream) as reader:
        yield from reader


def _value(column: Column) -> exp.Expr:
    """The driver gives a type that it does not know as raw bytes, and prints a numeric slowly."""
    value: exp.Expr = reads.column(column.name)
    own, brackets = innermost(types.stored(column.native)), "[]" if column.type.item else ""
    if own == types.MONEY and innermost(column.type).kind == "decimal":
        value = reads.cast(value, f"numeric{brackets}")
    as_text = own.kind in ("decimal", "json", "other") or (brackets and own.kind == "uuid")
    return reads.cast(value, f"text{brackets}") if as_text else value


def _problem(text: str) -> DponeError:
    if undecodable := re.search(r"ReadRecord failed at row \d+: (?:\[libpq\] )?(.*)", text):
        return fault(LoadCode.SOURCE_FAILED, "PostgreSQL's driver", undecodable[1], about_data=True)
    # The severity is in the server's language, and two spaces follow it.
    said = re.match(r".*?(\w+):  (.*)", text)
    if not said or said[1] in ("FATAL", "PANIC"):
        return fault(ConnectionCode.UNAVAILABLE, "PostgreSQL", said[2] if said else text)
    cause = said[2]
    found = (code for pattern, code in _CAUSES.items() if re.match(pattern, cause))
    known = next(found, None)
    return fault(known or LoadCode.SOURCE_FAILED, "PostgreSQL", cause, about_data=not known)
