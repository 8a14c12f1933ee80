"""A connection that runs sqlglot trees, and states how its engine spells things."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any, ClassVar, TypeVar

from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.loads.columns import Column
from dpone.domain.loads.cursors import Value

Statement = exp.Expr | str


def bytewise(text: exp.Expr) -> exp.Expr:
    return exp.Paren(this=exp.Collate(this=text, expression=exp.to_identifier("C", quoted=True)))


class Session(ABC):
    """Its time zone is UTC. Whatever goes wrong is raised as a `DponeError`."""

    dialect: ClassVar[str]
    in_transaction = False

    @abstractmethod
    def rows(self, statement: Statement) -> list[tuple[Any, ...]]: ...

    def execute(self, statement: Statement) -> None:
        self.rows(statement)

    def defer(self, statement: Statement) -> None:
        """Execute it no later than the next statement. An engine may send the two together."""
        self.execute(statement)

    def flush(self) -> None:  # noqa: B027 - nothing is deferred here
        """Execute what is deferred. Call it before using the driver's connection directly."""

    def changed(self, statement: Statement) -> int:
        """Execute an INSERT, UPDATE or DELETE, and count its rows."""
        return int(self.value(statement))

    def begin(self) -> None:
        """Begin a transaction, unless one is open. So `commit` and `rollback` end it, if one is."""
        if not self.in_transaction:
            self.in_transaction = True
            self.defer("BEGIN")

    def commit(self) -> None:
        if self.in_transaction:
            self.execute("COMMIT")
            self.in_transaction = False

    def rollback(self) -> None:
        if self.in_transaction:
            self.in_transaction = False
            self.execute("ROLLBACK")

    def value(self, statement: Statement) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(statement)
        return rows[0][0] if rows else None

    def sql(self, statement: Statement) -> str:
        return statement if isinstance(statement, str) else statement.sql(self.dialect)

    def table(self, table: Table) -> exp.Table:
        return exp.table_(table.name, db=table.schema, quoted=True)

    def literal(self, value: Value) -> exp.Expr:
        """Text takes the type of the column that it is compared with."""
        if isinstance(value, Decimal):
            return exp.Literal(this=f"{value:f}", is_string=False)
        return exp.Literal.string(str(value))

    def comparable(self, value: exp.Expr, column: Column) -> exp.Expr:
        """`value` in a form that can be grouped and tested for equality."""
        return value

    def as_key(self, value: exp.Expr, column: Column) -> exp.Expr:
        """`value` in a form whose groups are the keys that `=` matches, however they are spelt."""
        return self.comparable(value, column)

    def tie_breaker(self, value: exp.Expr, column: Column) -> exp.Expr | None:
        """What tells equal values apart, such as 0.0 and -0.0, if the column can have such."""
        return None

    def absent(self, column: Column) -> exp.Expr:
        """What older rows have in a column that is added."""
        return exp.null()

    def key_among(self, rows: exp.Select, key: Sequence[str]) -> exp.Expr:
        """Whether one of `rows` has the key of the row `old`. It is never NULL."""
        same = (
            exp.column(name, "old", quoted=True).eq(exp.column(name, "new", quoted=True))
            for name in key
        )
        new = rows.subquery(exp.to_identifier("new", quoted=True))
        return exp.Exists(this=exp.select("1").from_(new).where(*same))

    def insert(self, table: Table, columns: Sequence[Column], rows: exp.Query) -> Statement:
        names = [exp.to_identifier(each.name, quoted=True) for each in columns]
        return exp.Insert(
            this=exp.Schema(this=self.table(table), expressions=names), expression=rows.copy()
        )

    # For statements that only one engine has.

    def name(self, name: str | Table) -> str:
        if isinstance(name, Table):
            return ".".join(_quoted(part.name, self.dialect) for part in self.table(name).parts)
        return _quoted(name, self.dialect)

    def text(self, text: str) -> str:
        return self.sql(exp.Literal.string(text))


@lru_cache(maxsize=4096)
def _quoted(name: str, dialect: str) -> str:
    """A load asks for the same few names many times, and sqlglot builds a generator for each."""
    return exp.to_identifier(name, quoted=True).sql(dialect)


class BatchingSession(Session):
    """For an engine that takes several statements at once, which saves a small load round trips."""

    def __init__(self) -> None:
        self._deferred: list[str] = []

    def defer(self, statement: Statement) -> None:
        self._deferred.append(self.sql(statement))

    def flush(self) -> None:
        if self._deferred:
            self.execute(self._deferred.pop())

    def after_deferred(self, statement: Statement) -> str:
        """The text to send for `statement`."""
        deferred, self._deferred = self._deferred, []
        return "; ".join((*deferred, self.sql(statement)))

    def rollback(self) -> None:
        if self.in_transaction:
            self._deferred.clear()
        super().rollback()


S = TypeVar("S", bound=Session)
