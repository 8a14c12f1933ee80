"""A connection to a SQLite file, and the functions that the shared SQL expects of it."""

import hashlib
import math
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlglot import exp

from dpone_adapters.kit.sql import Session, Statement, among, call, fault, flag, reads
from dpone_ports.adapter import Column, DataType, Table, Value
from dpone_ports.plugin import ConnectionCode, Endpoint, LoadCode
from dpone_sqlite import SqliteConnection, types

_OLDEST = (3, 39)  # For `IS DISTINCT FROM`.
_STEPS = 100_000


class SqliteSession(Session):
    """`failure` is the code of its errors. A statement is stopped at the `deadline`."""

    dialect = "sqlite"

    def __init__(self, connection: sqlite3.Connection, failure: LoadCode) -> None:
        self.connection, self.failure, self.deadline = connection, failure, math.inf
        # Calling into Python is also what lets Ctrl-C end a long statement.
        connection.set_progress_handler(lambda: time.monotonic() > self.deadline, _STEPS)
        connection.create_function("respelt", 2, types.respelt, deterministic=True)
        connection.create_function("concat", -1, _concat, deterministic=True)
        connection.create_function("md5", 1, _md5, deterministic=True)

    def rows(self, statement: Statement) -> list[tuple[Any, ...]]:
        with self.translated():
            return self.connection.execute(self.sql(statement)).fetchall()

    def execute(self, statement: Statement) -> None:
        # A transaction that has read first cannot wait for the right to write.
        self.rows("BEGIN IMMEDIATE" if statement == "BEGIN" else statement)

    def changed(self, statement: Statement) -> int:
        self.execute(statement)
        return int(self.value("SELECT changes()"))

    def key_among(self, rows: exp.Select, key: Sequence[str]) -> exp.Expr:
        """The usual EXISTS would scan `rows` for each row of the target."""
        keys = exp.select(*map(reads.column, key)).from_(reads.aliased(rows.copy(), "new"))
        keys = keys.where(*(reads.column(name).is_(exp.null()).not_() for name in key))
        return exp.paren(flag(among([reads.column(name, "old") for name in key], keys)).eq(1))

    def sql(self, statement: Statement) -> str:
        return super().sql(statement if isinstance(statement, str) else _ours(statement))

    def table(self, table: Table) -> exp.Table:
        if table.schema not in (None, "main", "temp"):
            raise self.failure.error(
                f"SQLite has no schemas, and `{table}` names one.", fix="Remove `schema`."
            )
        return exp.table_(table.name, table.schema or "main", quoted=True)

    def literal(self, value: Value) -> exp.Expr:
        if getattr(value, "tzinfo", None):
            return exp.Literal.string(types.WRITERS["timestamptz"](value))
        return super().literal(value)

    def columns(self, table: Table) -> tuple[Column, ...]:
        """A column that declares no certain type is of the kind `other`."""
        place = f"{self.text(table.name)}, {self.text(self.table(table).db)}"
        listed = self.rows(
            f"SELECT name, type, dflt_value IS NOT NULL OR hidden FROM pragma_table_xinfo({place}) "
            "WHERE hidden != 1"
        )
        return tuple(
            Column(name, types.declared(native) or DataType("other"), native, bool(automatic))
            for name, native, automatic in listed
        )

    @contextmanager
    def translated(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            cause = getattr(error, "sqlite_errorname", "")
            if cause == "SQLITE_INTERRUPT" and time.monotonic() <= self.deadline:
                raise KeyboardInterrupt from None
            code = LoadCode.BUSY if cause.startswith("SQLITE_BUSY") else self.failure
            # Only this one quotes a value.
            raise fault(code, "SQLite", str(error).partition(" with text ")[0]) from None


def _ours(statement: exp.Expr) -> exp.Expr:
    tree = exp.Paren(this=statement.copy())
    for node in reversed(list(tree.find_all(exp.Cast, exp.Identifier))):
        if isinstance(node, exp.Identifier) and node.quoted:
            # A name in double quotes that is no column would silently be taken for text.
            node.replace(exp.Var(this="`" + node.name.replace("`", "``") + "`"))
        elif isinstance(node, exp.Cast) and isinstance(native := node.to.args.get("kind"), str):
            # SQLite's own cast of '2026-01-05' to DATE gives 2026.
            kind = (types.declared(native) or DataType("other")).kind
            if kind in types.TIMES:
                node.replace(call("respelt", node.this, exp.Literal.string(kind)))
            elif kind == "other":
                node.replace(node.this)
        elif isinstance(node, exp.Cast) and node.is_type("text") and node.find_ancestor(exp.MD5):
            node.replace(_whole_text(node))
    inner: exp.Expr = tree.this.pop()
    return inner


def _whole_text(cast: exp.Cast) -> exp.Expr:
    """For a row's digest. SQLite's own cast rounds a float to 15 digits, and garbles a blob."""
    value, text = cast.this, exp.Literal.string
    if isinstance(value, exp.Cast) and value.is_type("double"):
        return call("nullif", call("quote", value.copy()), text("NULL"))
    is_blob = call("typeof", value.copy()).eq(text("blob"))
    return call("iif", is_blob, call("hex", value.copy()), cast.copy())


def _concat(*values: object) -> str:
    return "".join(str(value) for value in values if value is not None)


def _md5(text: str | None) -> str | None:
    return None if text is None else hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


def path_of(endpoint: Endpoint[SqliteConnection]) -> Path:
    return (endpoint.root / endpoint.settings.path).resolve()


@contextmanager
def connected(endpoint: Endpoint[SqliteConnection], *, write: bool) -> Iterator[SqliteSession]:
    path, settings = path_of(endpoint), endpoint.settings
    failure = LoadCode.SINK_FAILED if write else LoadCode.SOURCE_FAILED
    if sqlite3.sqlite_version_info < _OLDEST:
        raise ConnectionCode.EXTRA_MISSING.error(
            f"This Python has SQLite {sqlite3.sqlite_version}.", fix="Use one with 3.39 or later."
        )
    if not write and not path.is_file():
        raise failure.error(
            f"The database {settings.path} does not exist.",
            fix="Correct the connection's `path`, or first run the pipelines that write it.",
            absent=True,
        )
    try:
        connection = sqlite3.connect(
            f"{path.as_uri()}?mode={'rwc' if write else 'ro'}",
            timeout=settings.lock_timeout_seconds,
            isolation_level=None,
            check_same_thread=False,  # A sink may pull a source's batches from another thread.
            uri=True,
        )
    except sqlite3.Error as error:
        raise fault(failure, "SQLite", f"{settings.path}: {error}") from None
    with closing(connection):
        yield SqliteSession(connection, failure)
