"""How SQLite spells what a contract's rules need. The gate and `contract test` both use it."""

import math
import sqlite3
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Context, Decimal
from functools import cache
from typing import Any

import attrs
import re2
from sqlglot import exp

from dpone_adapters.kit.sql import Flavour, Relation, SqlAuditor, call, reads, timed_out
from dpone_ports.adapter import Column, Table
from dpone_ports.plugin import DponeError, Endpoint
from dpone_sqlite import SqliteConnection, types
from dpone_sqlite.session import SqliteSession, connected
from dpone_sqlite.source import typed

_EXACT, _WIDE = "dpone_exact", Context(prec=700)


@attrs.frozen
class SqliteFlavour(Flavour[SqliteSession]):
    def __attrs_post_init__(self) -> None:
        _teach(self.session.connection)

    def describe(self, table: Table) -> Sequence[Column]:
        return [typed(self.session, table, column) for column in self.session.columns(table)]

    def relation(self, table: Table) -> Relation:
        """With its times in one spelling, whichever program wrote them."""
        stored = super().relation(table)
        values = (
            (reads.cast(value, c.native) if c.type.kind in types.TIMES else value).as_(c.name, True)
            for c in stored.columns
            for value in [reads.column(c.name)]
        )
        return Relation(exp.select(*values).from_(stored.origin), stored.columns)

    def run(self, select: exp.Query, seconds: int) -> list[tuple[Any, ...]]:
        session, select = self.session, select.copy()
        for total in list(select.find_all(exp.Sum)):
            if any(each.name == _EXACT for each in total.find_all(exp.Anonymous)):
                total.replace(call("exact_sum", total.this))
        session.execute("PRAGMA query_only = on")
        session.deadline = time.monotonic() + seconds
        try:
            return session.rows(select)
        except DponeError:
            if time.monotonic() > session.deadline:
                raise timed_out(seconds) from None
            raise
        finally:
            session.deadline = math.inf
            session.execute("PRAGMA query_only = off")

    def matches(self, text: exp.Expr, regex: str) -> exp.Expr:
        return call("regexp", exp.Literal.string(regex), text)

    def median(self, value: exp.Expr) -> exp.Expr:
        return call("median", value)

    def length(self, value: exp.Expr, column: Column) -> exp.Expr:
        return call("length", value)

    def is_nan(self, value: exp.Expr, column: Column) -> None:
        return None  # SQLite holds none.

    def exact(self, value: exp.Expr, column: Column) -> exp.Expr:
        """There is no such type, so this marks the sums that `run` must leave to Python."""
        return call(_EXACT, value)

    def remainder(self, value: exp.Expr, step: Decimal, column: Column) -> exp.Expr:
        return call("exact_mod", value, exp.Literal.string(str(step)))


def _teach(connection: sqlite3.Connection) -> None:
    # Python's own `re` lets `$` match before a last line break, and can take for ever.
    compiled = cache(re2.compile)

    def regexp(pattern: str, text: object) -> bool | None:
        return None if text is None else bool(compiled(pattern).search(str(text)))

    def exact_mod(value: float | None, step: str) -> float | None:
        return None if value is None else float(_WIDE.remainder(types.exact(value), Decimal(step)))

    connection.create_function("regexp", 2, regexp, deterministic=True)
    connection.create_function("exact_mod", 2, exact_mod, deterministic=True)
    connection.create_function(_EXACT, 1, lambda value: value, deterministic=True)
    connection.create_aggregate("exact_sum", 1, _ExactSum)
    connection.create_aggregate("median", 1, _of_all(statistics.median, least=1))
    connection.create_aggregate("stddev_samp", 1, _of_all(statistics.stdev, least=2))


class _ExactSum:
    total: Decimal | None = None

    def step(self, value: float | None) -> None:
        if value is not None:
            self.total = _WIDE.add(self.total or 0, types.exact(value))

    def finalize(self) -> Any:
        return None if self.total is None else str(self.total)


def _of_all(measure: Callable[[list[float]], float], least: int) -> Callable[[], Any]:
    class Gathering(list[float]):
        def step(self, value: float | None) -> None:
            if value is not None:
                self.append(value)

        def finalize(self) -> float | None:
            return measure(self) if len(self) >= least else None

    return Gathering


@contextmanager
def auditing(endpoint: Endpoint[SqliteConnection]) -> Iterator[SqlAuditor]:
    with connected(endpoint, write=False) as session:
        yield SqlAuditor(SqliteFlavour(session))
