"""A connection that runs sqlglot trees, and states how its engine spells things."""

from abc import ABC, abstractmethod
from decimal import Decimal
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

    @abstractmethod
    def rows(self, statement: Statement) -> list[tuple[Any, ...]]: ...

    def execute(self, statement: Statement) -> None:
        self.rows(statement)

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

    def nuance(self, value: exp.Expr, column: Column) -> exp.Expr | None:
        """What tells equal values apart, such as 0.0 and -0.0, if the column can have such."""
        return None

    def absent(self, column: Column) -> exp.Expr:
        """What older rows have in a column that is added."""
        return exp.null()

    # For statements that only one engine has.

    def name(self, name: str | Table) -> str:
        node = self.table(name) if isinstance(name, Table) else exp.to_identifier(name, quoted=True)
        return self.sql(node)

    def text(self, text: str) -> str:
        return self.sql(exp.Literal.string(text))


S = TypeVar("S", bound=Session)
