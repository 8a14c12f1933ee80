"""A connection to PostgreSQL, direct or through a pooler."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg import pq
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import Column, innermost
from dpone_adapters.postgres.faults import translated
from dpone_adapters.sql.session import BatchingSession, Statement, bytewise

FIRST_USER_OID = 16_384


class PostgresSession(BatchingSession):
    """Sessions with one `identity` are those of one role in one database of one server."""

    dialect = "postgres"
    _BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"

    def __init__(self, connection: psycopg.Connection[Any], failure: LoadCode) -> None:
        super().__init__()
        self.connection, self.failure = connection, failure
        self.identity: object = None
        self.known_types: dict[tuple[int, int], str] = {}  # By oid and modifier.

    def rows(self, statement: Statement) -> list[tuple[Any, ...]]:
        cursor = self.run(statement)
        return cursor.fetchall() if cursor.description else []

    def changed(self, statement: Statement) -> int:
        return self.run(statement).rowcount

    def run(self, statement: Statement) -> psycopg.Cursor[Any]:
        """Of several statements, the result is the last one's."""
        with self.step():
            return self.send(statement).set_result(-1)

    def run_together(self, first: Statement, second: Statement) -> psycopg.Cursor[Any]:
        """In one round trip and one transaction. Their results are the cursor's last two."""
        with self.step():
            return self.send(f"{self.sql(first)}; {self.sql(second)}")

    def read_only(self, select: Statement, settings: str) -> list[tuple[Any, ...]]:
        """Run a query in a transaction of its own, which starts with `settings`."""
        sql = f"{self._BEGIN} READ ONLY; {settings}; {self.sql(select)}; {self._ending('ROLLBACK')}"
        self.flush()
        self.in_transaction = True
        try:
            with translated(self.failure):
                cursor = self.send(sql)
        except DponeError:
            with suppress(DponeError):
                self.rollback()
            raise
        self.in_transaction = False
        return cursor.set_result(2).fetchall()

    def begin(self) -> None:
        if not self.in_transaction:
            self.flush()
            self.in_transaction = True
            self.defer(self._BEGIN)

    def commit(self) -> None:
        if self.in_transaction:
            self._end("COMMIT")

    def rollback(self) -> None:
        if self.in_transaction:
            self._deferred.clear()
            self._end("ROLLBACK")

    def type_names(self, result: pq.abc.PGresult) -> list[str]:
        """The types of a result's columns, as `format_type` spells them."""
        fields = [(result.ftype(n), result.fmod(n)) for n in range(result.nfields)]
        if unknown := list(set(fields) - self.known_types.keys()):
            (names,) = self.rows(f"SELECT {', '.join(f'format_type{field}' for field in unknown)}")
            self.known_types.update(zip(unknown, names, strict=True))
        return [self.known_types[field] for field in fields]

    def insert(self, table: Table, columns: Sequence[Column], rows: exp.Query) -> Statement:
        names = ", ".join(self.name(each.name) for each in columns)
        # The source's value counts, also for a column that is GENERATED ALWAYS AS IDENTITY.
        return f"INSERT INTO {self.name(table)} ({names}) OVERRIDING SYSTEM VALUE {self.sql(rows)}"

    def send(self, statement: Statement) -> psycopg.Cursor[Any]:
        """Within a transaction, for a caller that translates the driver's errors itself."""
        return self.connection.execute(self.after_deferred(statement).encode())

    def _ending(self, verb: str) -> str:
        return verb

    def _end(self, verb: str) -> None:
        with translated(self.failure):
            self.send(self._ending(verb))
        self.in_transaction = False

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

    def as_key(self, value: exp.Expr, column: Column) -> exp.Expr:
        # Their text would tell `A` from `a` in citext, and `1 day` from `24 hours`.
        has_equality = innermost(column.type).kind == "other" or column.native.startswith("jsonb")
        return value if has_equality else self.comparable(value, column)

    def tie_breaker(self, value: exp.Expr, column: Column) -> exp.Expr | None:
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

    _BEGIN = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED"

    def __init__(self, connection: psycopg.Connection[Any], failure: LoadCode, begin: str) -> None:
        super().__init__(connection, failure)
        self._begin = begin

    @contextmanager
    def step(self) -> Iterator[None]:
        if self.in_transaction:
            with super().step():
                yield
            return
        self.in_transaction = True
        try:
            with super().step():
                yield
            self.commit()
        except BaseException:
            if self.connection.info.transaction_status is not pq.TransactionStatus.ACTIVE:
                with suppress(DponeError):
                    self.rollback()
            raise

    def close(self) -> None:
        # PgBouncer drops a server that is left in a transaction. Another pooler may use it again.
        if self.connection.info.transaction_status is pq.TransactionStatus.INTRANS:
            with suppress(psycopg.Error):
                self.connection.execute("SELECT pg_advisory_unlock_all()")
        super().close()

    def _ending(self, verb: str) -> str:
        # A COMMIT that fails would leave the session idle, so what may fail it is tested before.
        checks = "SET CONSTRAINTS ALL IMMEDIATE; " if verb == "COMMIT" else ""
        return f"{checks}{verb}; {self._begin}"

    def _end(self, verb: str) -> None:
        try:
            super()._end(verb)
        finally:
            if self.connection.info.transaction_status is pq.TransactionStatus.IDLE:
                self.connection.close()  # The next statement could reach another server.
