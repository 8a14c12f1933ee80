"""Checks on ClickHouse."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

import attrs
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import ConnectionCode, LoadCode
from dpone.domain.loads.columns import Column
from dpone_adapters.audit.auditor import SqlAuditor
from dpone_adapters.audit.flavour import Flavour, timed_out
from dpone_adapters.clickhouse import ClickHouseConnection, types
from dpone_adapters.clickhouse.session import ClickHouseSession, connected
from dpone_adapters.sql.expressions import call
from dpone_ports.endpoint import Endpoint


class ClickHouseFlavour(Flavour[ClickHouseSession]):
    def describe(self, table: Table) -> Sequence[Column]:
        session = self.session
        listed = session.rows(
            f"SELECT name, type FROM system.columns WHERE table = {session.text(table.name)} "
            f"AND database = {session.text(table.schema or session.database)} ORDER BY position"
        )
        return [Column(name, types.stored(native), native) for name, native in listed]

    def run(self, select: exp.Query, seconds: int) -> list[tuple[Any, ...]]:
        # Only a SELECT is ever built, and one cannot write.
        limited = f"{self.session.sql(select)} SETTINGS max_execution_time = {seconds}"
        try:
            return self.session.rows(limited)
        except DponeError as error:
            raise (timed_out(seconds) if error.code is ConnectionCode.TIMEOUT else error) from None

    def matches(self, text: exp.Expr, regex: str) -> exp.Expr:
        return call("match", text, exp.Literal.string(regex))

    def median(self, value: exp.Expr) -> exp.Expr:
        return call("quantileExactInclusive", value)

    def length(self, value: exp.Expr, column: Column) -> exp.Expr:
        return call("length" if column.type.kind == "list" else "lengthUTF8", value)

    def is_nan(self, value: exp.Expr, column: Column) -> exp.Expr | None:
        return call("isNaN", value) if column.type.kind == "float" else None

    def number(self, value: Decimal, column: Column) -> exp.Expr:
        # A bare literal with a fraction would be a float.
        if column.type.kind == "float" or value == value.to_integral_value():
            return super().number(
                value if column.type.kind == "float" else Decimal(int(value)), column
            )
        places = -int(value.normalize().as_tuple().exponent)
        return call("toDecimal128", exp.Literal.string(f"{value:f}"), exp.convert(places))

    def exact(self, value: exp.Expr, column: Column) -> exp.Expr:
        if column.type.kind == "float":  # A cast would cut 0.3 to 0.2999999999.
            return call("toDecimal128", call("toString", value), exp.convert(10))
        return call("toDecimal128", value, exp.convert(column.type.scale))

    def remainder(self, value: exp.Expr, step: Decimal, column: Column) -> exp.Expr:
        # `%` ignores the scales of decimals, so both get the same one.
        value, divisor = (
            call("toDecimal256", each, exp.convert(20))
            for each in (self.exact(value, column), exp.Literal.string(f"{step:f}"))
        )
        return exp.Paren(this=value % divisor)

    def zoned(self, column: Column) -> Column:
        """It has no timestamp without a zone, so clock readings are kept as if they were UTC."""
        if column.type.kind == "timestamptz" and "'UTC'" in column.native:
            return attrs.evolve(column, type=attrs.evolve(column.type, kind="timestamp"))
        return column


@contextmanager
def auditing(endpoint: Endpoint[ClickHouseConnection]) -> Iterator[SqlAuditor]:
    with connected(endpoint, LoadCode.SOURCE_FAILED, read_only=True) as session:
        yield SqlAuditor(ClickHouseFlavour(session))
