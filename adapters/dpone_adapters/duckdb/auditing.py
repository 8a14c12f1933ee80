"""Checks on DuckDB."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import attrs
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.errors import DponeError
from dpone.domain.loads.columns import Column, DataType, folded
from dpone_adapters.audit.auditor import SqlAuditor
from dpone_adapters.audit.flavour import Flavour, timed_out
from dpone_adapters.duckdb import DuckDbConnection, types
from dpone_adapters.duckdb.session import DuckDbSession, reading
from dpone_adapters.sql import reads
from dpone_adapters.sql.expressions import call
from dpone_ports.endpoint import Endpoint

_MOST_BITS = 2**27  # 16 MB for each thread.


def _judged_as(native: Any) -> DataType:
    """Every sum of integers is a HUGEINT, and rules about numbers must apply to it."""
    huge = native.id in ("hugeint", "uhugeint")
    return types.leaving(native) if huge else types.stored(native)


class DuckDbFlavour(Flavour[DuckDbSession]):
    def has(self, table: Table) -> bool:
        return bool(self.session.about(table, "duckdb_columns", "1"))

    def describe(self, table: Table) -> Sequence[Column]:
        session = self.session
        if not self.has(table):
            return ()
        described = session.result_columns(reads.everything(session.table(table)))
        return [Column(name, _judged_as(native), str(native)) for name, native in described]

    def run(self, select: exp.Query, seconds: int) -> list[tuple[Any, ...]]:
        session, late = self.session, threading.Event()

        def stop() -> None:
            late.set()
            session.connection.interrupt()

        timer = threading.Timer(seconds, stop)
        session.begin_read_only()
        timer.start()
        try:
            rows = session.rows(select)
        except (DponeError, KeyboardInterrupt):
            timer.cancel()
            session.rollback()
            if late.is_set():
                raise timed_out(seconds) from None
            raise
        timer.cancel()
        session.end_read_only()
        return rows

    def matches(self, text: exp.Expr, regex: str) -> exp.Expr:
        return call("regexp_matches", text, exp.Literal.string(regex))

    def median(self, value: exp.Expr) -> exp.Expr:
        return call("median", value)

    def length(self, value: exp.Expr, column: Column) -> exp.Expr:
        return call("length", value)

    def distinct_count(
        self, select: exp.Select, value: exp.Expr, column: Column, seconds: int
    ) -> exp.Expr:
        """Integers that lie close together are counted as bits, ten times faster than by hash."""
        if column.type.kind == "integer":
            ends = select.select(exp.Min(this=value.copy()), exp.Max(this=value.copy()))
            ((least, most),) = self.run(ends, seconds)
            if least is not None and most - least < _MOST_BITS:
                limits = (reads.cast(exp.convert(end), column.native) for end in (least, most))
                return call("bit_count", call("bitstring_agg", value, *limits))
        return super().distinct_count(select, value, column, seconds)

    def is_unique(self, table: Table, columns: Sequence[str]) -> bool:
        return any(set(key) <= set(columns) for key in self.session.unique_keys(table))


@attrs.frozen
class _Unchanging(DuckDbFlavour):
    """Each question walks the whole catalog, so a session that writes nothing asks only once."""

    @cached_property
    def _listed(self) -> set[tuple[str, str]]:
        own = f"database_name = {self.session.text(self.session.catalog)}"
        listed = self.session.rows(
            f"SELECT schema_name, table_name FROM duckdb_tables() WHERE {own} "
            f"UNION ALL SELECT schema_name, view_name FROM duckdb_views() WHERE {own}"
        )
        return {(folded(schema), folded(name)) for schema, name in listed}

    def has(self, table: Table) -> bool:
        return (folded(table.schema or "main"), folded(table.name)) in self._listed


@contextmanager
def auditing(endpoint: Endpoint[DuckDbConnection]) -> Iterator[SqlAuditor]:
    with reading(endpoint) as session:
        session.end_read_only()  # A rule that fails would spoil a transaction that all shared.
        yield SqlAuditor(_Unchanging(session))
