"""A connection to a DuckDB file, or to none."""

import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import (
    AbstractContextManager,
    ExitStack,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from functools import cached_property, partial
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase
from typing import TYPE_CHECKING, Any, TypeVar

import duckdb
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.codes import ProjectCode
from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import Column, folded
from dpone_adapters.duckdb import DuckDbConnection
from dpone_adapters.posix.deadline import awaited
from dpone_adapters.sql.faults import fault
from dpone_adapters.sql.session import Session, Statement, bytewise
from dpone_adapters.waiting import folder_held, waited_for
from dpone_ports.endpoint import Endpoint

if TYPE_CHECKING:  # An audit has no use for Arrow.
    import pyarrow as pa

# Any other error may quote a row. Arrow relays one in mid-stream as an OSError, with its text.
_ABOUT_NO_ROW = (
    r"(Binder|Catalog|Connection|Dependency|IO|Out of Memory|Parser|Permission|Serialization) Error"
    r"|Constraint Error: (NOT NULL|CHECK)|\[Errno "
)
_KEPT = "32MiB"
_WIDE = 400
_HEADER_BYTES = 3 * 4096
# What the operating system said, which DuckDB passes on only as text.
_REFUSED = "Permission denied|Read-only file system|No space left on device|quota exceeded"
T = TypeVar("T")


class DuckDbSession(Session):
    """`path` is None in memory. `failure` is the code of its errors."""

    dialect = "duckdb"

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, path: str | None, failure: LoadCode
    ) -> None:
        self.connection, self.path, self.failure = connection, path, failure
        self.temporary: set[Table] = set()

    def rows(self, statement: Statement) -> list[tuple[Any, ...]]:
        with translated(self.failure):
            return self.stoppably(self.sql(statement))

    def stoppably(self, sql: str) -> list[tuple[Any, ...]]:
        return self.watching(lambda: self.connection.execute(sql).fetchall())

    def watching(self, call: Callable[[], T]) -> T:
        """For a query of any length. On a signal, DuckDB itself would wait for it to end."""
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(call)
            try:
                return awaited(running)
            finally:
                while not running.done():
                    self.connection.interrupt()
                    wait([running], timeout=0.1)

    def inserted(self, table: Table, reader: "pa.RecordBatchReader") -> int:
        insert = f"INSERT INTO {self.name(table)} SELECT * FROM _dpone_rows"
        # A bare capsule spares DuckDB the import of pyarrow.dataset, and of pandas with it.
        register = partial(self.connection.register, "_dpone_rows", reader.__arrow_c_stream__())
        try:
            with translated(self.failure):
                self.watching(register)  # It would take a signal for a fault of the stream.
            return int(self.value(insert))
        finally:
            with suppress(duckdb.Error):
                self.connection.unregister("_dpone_rows")

    @contextmanager
    def setting(self, **values: object) -> Iterator[None]:
        """These settings are the database's, which the rest of the process may have open too."""
        before = self.rows(f"SELECT {', '.join(f'current_setting({name!r})' for name in values)}")

        def put(*them: object) -> None:
            pairs = zip(values, them, strict=True)
            self.execute("; ".join(f"SET {name} = {self.text(str(to))}" for name, to in pairs))

        try:
            put(*values.values())
            yield
        finally:
            with suppress(DponeError):
                put(*before[0])

    def planning(self, columns: int) -> AbstractContextManager[None]:
        """The search for repeated expressions grows with the square of a statement's columns."""
        if columns <= _WIDE:
            return nullcontext()
        return self.setting(disabled_optimizers="common_subexpressions")

    def release_memory(self) -> None:
        """DuckDB keeps every block that it has read or written, until most of the memory is full.

        A lasting limit could fail a statement. One that is lifted at once only evicts.
        """
        if self.path:
            with suppress(DponeError), self.setting(memory_limit=_KEPT):
                pass

    @cached_property
    def catalog(self) -> str:
        return str(self.value("SELECT current_database()"))

    def table(self, table: Table) -> exp.Table:
        # In full, because a schema may have the name of its file.
        catalog, schema = self._place(table)
        return exp.table_(table.name, schema, catalog, quoted=True)

    def comparable(self, value: exp.Expr, column: Column) -> exp.Expr:
        # Under a column's own collation, such as NOCASE, a changed value would pass for the same.
        return bytewise(value) if column.native == "VARCHAR" else value

    def nuance(self, value: exp.Expr, column: Column) -> exp.Expr | None:
        if column.type.kind == "float":
            return exp.Anonymous(this="signbit", expressions=[value])
        # One day equals 24 hours, in a list or a struct too.
        lenient = re.search(r"\b(FLOAT|DOUBLE|INTERVAL|VARIANT)\b", column.native)
        return exp.cast(value, "text") if lenient else None

    def about(self, table: Table, view: str, columns: str, condition: str = "true") -> list[Any]:
        """Rows of a catalog function, such as `duckdb_columns`, that concern `table`."""
        catalog, schema = self._place(table)
        named = " AND ".join(
            f"translate({part}, '{ascii_uppercase}', '{ascii_lowercase}') = {self.text(folded(to))}"
            for part, to in (("schema_name", schema), ("table_name", table.name))
        )
        # Looser, but DuckDB applies it before it lists a table, and not to all that it has listed.
        near = f"lower(table_name) = lower({self.text(table.name)})"
        return self.rows(
            f"SELECT {columns} FROM {view}() WHERE database_name = {self.text(catalog)} "
            f"AND {near} AND {named} AND {condition}"
        )

    def _place(self, table: Table) -> tuple[str, str]:
        if table in self.temporary:
            return "temp", "main"
        return self.catalog, table.schema or "main"


@contextmanager
def translated(failure: LoadCode) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if "interrupted" in str(error):
            raise KeyboardInterrupt from None
        raise
    except (duckdb.Error, OSError) as error:
        about_file = isinstance(error, (duckdb.OperationalError, duckdb.FatalException, OSError))
        if about_file and re.search(_REFUSED, str(error)):
            raise fault(ProjectCode.FILE_UNAVAILABLE, "DuckDB", str(error)) from None
        about_data = not re.match(_ABOUT_NO_ROW, str(error))
        cast = re.match(r"Conversion Error.* from source column (.+)", str(error))
        system = f"DuckDB, in the column `{cast[1]}`" if cast else "DuckDB"
        raise fault(failure, system, str(error), about_data=about_data) from None


def path_of(endpoint: Endpoint[DuckDbConnection]) -> str:
    return os.path.realpath(endpoint.root / endpoint.settings.path)


def exists(path: str) -> bool:
    """A kill or a full disk can leave a new file without its headers. DuckDB never opens that."""
    with suppress(OSError):
        if os.path.isfile(path) and os.path.getsize(path) < _HEADER_BYTES:
            start = Path(path).read_bytes()
            return bool(start) and not start.startswith(b"DUCK", 8)
    return os.path.isfile(path)


@contextmanager
def reading(endpoint: Endpoint[DuckDbConnection]) -> Iterator[DuckDbSession]:
    path = path_of(endpoint)
    if not exists(path):
        raise LoadCode.SOURCE_FAILED.error(
            f"The database {endpoint.settings.path} does not exist.",
            fix="Correct the connection's `path`, or first run the pipelines that write it.",
            absent=True,
        )
    with _session(endpoint, LoadCode.SOURCE_FAILED, read_only=True) as session:
        session.execute("BEGIN TRANSACTION READ ONLY")
        yield session


@contextmanager
def writing(endpoint: Endpoint[DuckDbConnection]) -> Iterator[DuckDbSession]:
    path, settings = path_of(endpoint), endpoint.settings
    with ExitStack() as stack:
        with translated(LoadCode.SINK_FAILED), ExitStack() as creating:
            if not exists(path):
                # The lock tells a file that was abandoned from one that is being created.
                folder = Path(path).parent
                creating.enter_context(
                    folder_held(folder, settings.lock_timeout_seconds, settings.path)
                )
                if os.path.isfile(path) and not exists(path):
                    os.unlink(path)
            session = stack.enter_context(_session(endpoint, LoadCode.SINK_FAILED, read_only=False))
        yield session


@contextmanager
def in_memory(failure: LoadCode) -> Iterator[DuckDbSession]:
    with closing(duckdb.connect()) as connection:
        yield _configured(DuckDbSession(connection, None, failure))


@contextmanager
def _session(
    endpoint: Endpoint[DuckDbConnection], failure: LoadCode, *, read_only: bool
) -> Iterator[DuckDbSession]:
    path, settings = path_of(endpoint), endpoint.settings

    def attempt() -> duckdb.DuckDBPyConnection | None:
        try:
            try:
                return duckdb.connect(path, read_only=read_only)
            except duckdb.ConnectionException:
                # This process has the file open already, and every connection must share its mode.
                return duckdb.connect(path) if read_only else None
        except duckdb.IOException as error:
            if "Could not set lock" in str(error):
                return None
            raise

    with translated(failure):
        connection = waited_for(attempt, settings.lock_timeout_seconds, settings.path)
    with closing(connection):
        session = _configured(DuckDbSession(connection, path, failure))
        session.execute(f"SET file_search_path = {session.text(str(endpoint.root))}")
        yield session


def _configured(session: DuckDbSession) -> DuckDbSession:
    session.execute(
        "SET autoinstall_known_extensions = false; SET enable_progress_bar = false; "
        "SET python_enable_replacements = false; SET TimeZone = 'UTC'"
    )
    return session
