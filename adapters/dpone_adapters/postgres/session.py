"""A connection to PostgreSQL, direct or through a pooler."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg import pq
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import Column
from dpone_adapters.postgres.faults import translated
from dpone_adapters.sql.session import Session, Statement, bytewise


class PostgresSession(Session):
    dialect = "postgres"

    def __init__(self, connection: psycopg.Connection[Any], failure: LoadCode) -> None:
        self.connection, self.failure = connection, failure

    def rows(self, statement: Statement) -> list[tuple[Any, ...]]:
        cursor = self.run(statement)
        return cursor.fetchall() if cursor.description else []

    def run(self, statement: Statement) -> psycopg.Cursor[Any]:
        with self.step():
            return self.connection.execute(self.sql(statement).encode())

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


class PooledSession(PostgresSession):
    """A session behind a pooler, which may lend its server to another client when it is idle.

    Nothing tells how the pooler is set, so this one never is: the message that ends a transaction
    also begins the next. It keeps one server and its locks, and sets nothing that outlasts it.
    """

    def __init__(self, connection: psycopg.Connection[Any], failure: LoadCode, begin: str) -> None:
        super().__init__(connection, failure)
        self._begin, self._in_transaction = begin, False

    def run(self, statement: Statement) -> psycopg.Cursor[Any]:
        sql = self.sql(statement)
        if sql in ("COMMIT", "ROLLBACK"):
            return self._end(sql)
        if sql.startswith("BEGIN"):
            self._in_transaction = True
            sql = sql.replace("BEGIN", "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", 1)
        return super().run(sql)

    @contextmanager
    def step(self) -> Iterator[None]:
        if self._in_transaction:
            with super().step():
                yield
            return
        self._in_transaction = True
        try:
            with super().step():
                yield
            self._end("COMMIT")
        except BaseException:
            if self.connection.info.transaction_status is not pq.TransactionStatus.ACTIVE:
                with suppress(DponeError):
                    self._end("ROLLBACK")
            raise

    def close(self) -> None:
        # PgBouncer drops a server that is left in a transaction. Another pooler may use it again.
        if self.connection.info.transaction_status is pq.TransactionStatus.INTRANS:
            with suppress(psycopg.Error):
                self.connection.execute("SELECT pg_advisory_unlock_all()")
        super().close()

    def _end(self, verb: str) -> psycopg.Cursor[Any]:
        self._in_transaction = False
        # A COMMIT that fails would leave the session idle, so what may fail it is tested before.
        checks = "SET CONSTRAINTS ALL IMMEDIATE; " if verb == "COMMIT" else ""
        try:
            with translated(self.failure):
                return self.connection.execute(f"{checks}{verb}; {self._begin}".encode())
        finally:
            if self.connection.info.transaction_status is pq.TransactionStatus.IDLE:
                self.connection.close()  # The next statement could reach another server.
