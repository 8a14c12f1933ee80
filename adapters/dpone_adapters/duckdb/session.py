"""A connection to a DuckDB file, or to none."""

import os
import random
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
from dpone.domain.loads.columns import Column, DataType, folded
from dpone_adapters.duckdb import DuckDbConnection
from dpone_adapters.posix.deadline import awaited
from dpone_adapters.sql.faults import fault
from dpone_adapters.sql.session import BatchingSession, Statement, bytewise
from dpone_adapters.waiting import busy, folder_held, tried_for
from dpone_ports.endpoint import Endpoint
from dpone_ports.source import RestartError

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
_SETTINGS = (
    "SET autoinstall_known_extensions = false; SET enable_progress_bar = false; "
    "SET python_enable_replacements = false; SET TimeZone = 'UTC'"
)
# Longer than the pause between another process's tries at a lock.
_GIVING_WAY = 0.2
T = TypeVar("T")


class DuckDbSession(BatchingSession):
    """`path` is None in memory. `failure` is the code of its errors."""

    dialect = "duckdb"
    catalog = "memory"

    def __init__(
        self, connection: duckdb.DuckDBPyConnection, path: str | None, failure: LoadCode
    ) -> None:
        super().__init__()
        self.connection, self.path, self.failure = connection, path, failure
        # One thread serves the session: to start one for each statement costs more than most do.
        self._worker = ThreadPoolExecutor(1)
        self.temporary: set[Table] = set()
        self.known_types: dict[str, DataType] = {}

    def rows(self, statement: Statement) -> list[tuple[Any, ...]]:
        with translated(self.failure):
            return self.stoppably(self.after_deferred(statement))

    def stoppably(self, sql: str) -> list[tuple[Any, ...]]:
        return self.watching(lambda: self.connection.execute(sql).fetchall())

    def watching(self, call: Callable[[], T]) -> T:
        """For a query of any length. On a signal, DuckDB itself would wait for it to end."""
        running = self._worker.submit(call)
        try:
            return awaited(running)
        finally:
            while not running.done():
                self.connection.interrupt()
                wait([running], timeout=0.1)

    def close(self) -> None:
        self._worker.shutdown()
        self.connection.close()

    def rollback(self) -> None:
        with suppress(DponeError):  # Its BEGIN may not have been sent yet.
            super().rollback()

    def result_columns(self, select: Statement) -> list[tuple[str, Any]]:
        """The name and `DuckDBPyType` of each column of a query, which is not run."""
        self.flush()
        with translated(self.failure):
            bound = self.connection.sql(self.sql(select))
        return list(zip(bound.columns, bound.types, strict=True))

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
            self.commit()
            with suppress(DponeError), self.setting(memory_limit=_KEPT):
                pass

    def begin_read_only(self) -> None:
        self.in_transaction = True
        self.defer("BEGIN TRANSACTION READ ONLY")

    def end_read_only(self) -> None:
        self.in_transaction = False
        self.defer("ROLLBACK")

    def table(self, table: Table) -> exp.Table:
        # In full, because a schema may have the name of its file.
        catalog, schema = self._place(table)
        return exp.table_(table.name, schema, catalog, quoted=True)

    def comparable(self, value: exp.Expr, column: Column) -> exp.Expr:
        # Under a column's own collation, such as NOCASE, a changed value would pass for the same.
        return bytewise(value) if column.native == "VARCHAR" else value

    def tie_breaker(self, value: exp.Expr, column: Column) -> exp.Expr | None:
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

    def is_view(self, table: Table) -> bool:
        return _folded(table) in self._views

    def has_column_comments(self, table: Table) -> bool:
        return _folded(table) in self._commented

    def unique_keys(self, table: Table) -> dict[tuple[str, ...], bool]:
        """Each with whether it is the primary key."""
        columns = "constraint_column_names, constraint_type = 'PRIMARY KEY'"
        unique = "constraint_type IN ('PRIMARY KEY', 'UNIQUE')"
        listed = self.about(table, "duckdb_constraints", columns, unique)
        return {tuple(key): is_primary for key, is_primary in sorted(listed)}

    # No load changes these two, and to list them for each would take a fifth of a small load.

    @cached_property
    def _views(self) -> set[Table]:
        return self._listed("view_name FROM duckdb_views() WHERE true")

    @cached_property
    def _commented(self) -> set[Table]:
        return self._listed("table_name FROM duckdb_columns() WHERE comment IS NOT NULL")

    def _listed(self, names: str) -> set[Table]:
        own = f"database_name = {self.text(self.catalog)}"
        listed = self.rows(f"SELECT schema_name, {names} AND {own}")
        return {_folded(Table(name, schema)) for schema, name in listed}

    def _place(self, table: Table) -> tuple[str, str]:
        if table in self.temporary:
            return "temp", "main"
        return self.catalog, table.schema or "main"


def _folded(table: Table) -> Table:
    return Table(folded(table.name), folded(table.schema or "main"))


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
def reading(
    endpoint: Endpoint[DuckDbConnection], *, may_restart: bool = False
) -> Iterator[DuckDbSession]:
    """In a read-only transaction. A load that `may_restart` does so in place of a long wait."""
    path = path_of(endpoint)
    if not exists(path):
        raise LoadCode.SOURCE_FAILED.error(
            f"The database {endpoint.settings.path} does not exist.",
            fix="Correct the connection's `path`, or first run the pipelines that write it.",
            absent=True,
        )
    connect = partial(_session, endpoint, read_only=True, may_restart=may_restart)
    with endpoint.pool.borrow(("duckdb", path, "read"), connect) as session:
        session.begin_read_only()
        yield session
        session.rollback()


@contextmanager
def writing(endpoint: Endpoint[DuckDbConnection]) -> Iterator[DuckDbSession]:
    key = "duckdb", path_of(endpoint), "write"
    with endpoint.pool.borrow(key, partial(_created, endpoint)) as session:
        session.temporary.clear()
        yield session


@contextmanager
def in_memory(failure: LoadCode) -> Iterator[DuckDbSession]:
    with closing(DuckDbSession(duckdb.connect(), None, failure)) as session:
        session.execute(_SETTINGS)
        yield session


@contextmanager
def _created(endpoint: Endpoint[DuckDbConnection]) -> Iterator[DuckDbSession]:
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
            session = stack.enter_context(_session(endpoint, read_only=False))
        yield session


@contextmanager
def _session(
    endpoint: Endpoint[DuckDbConnection], *, read_only: bool, may_restart: bool = False
) -> Iterator[DuckDbSession]:
    path, settings = path_of(endpoint), endpoint.settings
    failure = LoadCode.SOURCE_FAILED if read_only else LoadCode.SINK_FAILED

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
        if not (connection := attempt()):
            endpoint.pool.close_idle()
            seconds = settings.lock_timeout_seconds
            # Its holder may be waiting for our target. Two such loads must not give way in step.
            patience = min(random.uniform(0.1, 1), seconds) if may_restart else seconds
            if not (connection := tried_for(attempt, patience)):
                error = busy(settings.path, seconds)
                raise RestartError(_GIVING_WAY, seconds, error) if may_restart else error
    with closing(DuckDbSession(connection, path, failure)) as session:
        root = session.text(str(endpoint.root))
        session.catalog = session.value(
            f"{_SETTINGS}; SET file_search_path = {root}; SELECT current_database()"
        )
        yield session
