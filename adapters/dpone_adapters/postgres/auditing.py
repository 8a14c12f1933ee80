"""Checks on PostgreSQL."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import ConnectionCode, LoadCode
from dpone.domain.loads.columns import Column
from dpone.domain.quality.patterns import fixed_runs
from dpone_adapters.audit.auditor import SqlAuditor
from dpone_adapters.audit.flavour import Flavour, timed_out
from dpone_adapters.postgres import types
from dpone_adapters.postgres.connecting import connected
from dpone_adapters.postgres.session import PostgresSession
from dpone_adapters.servers import ServerConnection
from dpone_adapters.sql.expressions import as_text, call
from dpone_adapters.sql.session import bytewise
from dpone_ports.endpoint import Endpoint

# Testing one run of characters against a set costs about as much as so many states of a regex.
_STATES_PER_SET = 3


def _spelt_out(text: exp.Expr, runs: Sequence[tuple[str, int]]) -> exp.Expr | None:
    """A pattern of fixed width, without the regex engine, which builds a state for each character.

    LIKE settles the length and the literals. A character outside ASCII shifts the later bytes, but
    the first one is in its place, and is in no set.
    """
    like, start, sets = "", 1, []
    for allowed, count in runs:
        like += ("_" if allowed[1:] else re.sub(r"[%_\\]", r"\\\g<0>", allowed)) * count
        if allowed[1:]:
            run = call("substr", call("textsend", text.copy()), *map(exp.convert, (start, count)))
            rest = call("btrim", run, exp.Literal.string(f"\\x{allowed.encode().hex()}"))
            sets.append(rest.eq(""))
        start += count
    if len(sets) * _STATES_PER_SET > start:
        return None
    return exp.Paren(this=exp.and_(bytewise(text).like(exp.Literal.string(like)), *sets))


class PostgresFlavour(Flavour[PostgresSession]):
    def describe(self, table: Table) -> Sequence[Column]:
        listed = self.session.rows(
            f"SELECT attname, ({types.BASE}) FROM pg_attribute "
            f"WHERE attrelid = {self.session.oid(table)} AND attnum > 0 AND NOT attisdropped "
            "ORDER BY attnum"
        )
        return [Column(name, types.stored(native), native) for name, native in listed]

    def run(self, select: exp.Query, seconds: int) -> list[tuple[Any, ...]]:
        # DISTINCT in a count sorts, which goes faster in runs that fit the processor's cache.
        sorts = any(isinstance(each.this, exp.Distinct) for each in select.find_all(exp.Count))
        # Compiled, checks run no faster, and each worker would first spend long compiling.
        settings = (
            f"SELECT set_config('statement_timeout', '{seconds}s', true), "
            f"set_config('jit', 'off', true), "
            f"set_config('work_mem', '{16 if sorts else 128}MB', true)"
        )
        try:
            return self.session.read_only(select, settings)
        except DponeError as error:
            raise (timed_out(seconds) if error.code is ConnectionCode.TIMEOUT else error) from None

    def matches(self, text: exp.Expr, regex: str) -> exp.Expr:
        # Any other encoding would have `textsend` convert a value, which can fail.
        plain = self.session.connection.info.parameter_status("server_encoding") == "UTF8"
        if plain and (runs := fixed_runs(regex)) and (quick := _spelt_out(as_text(text), runs)):
            return quick
        return exp.RegexpLike(this=bytewise(as_text(text)), expression=exp.Literal.string(regex))

    def median(self, value: exp.Expr) -> exp.Expr:
        order = exp.Order(expressions=[exp.Ordered(this=value)])
        return exp.WithinGroup(this=call("percentile_cont", exp.convert(0.5)), expression=order)

    def length(self, value: exp.Expr, column: Column) -> exp.Expr:
        return call("cardinality" if column.type.kind == "list" else "length", value)

    def is_nan(self, value: exp.Expr, column: Column) -> exp.Expr | None:
        return value.eq("NaN") if column.type.kind in ("float", "decimal") else None

    def count_where(self, condition: exp.Expr) -> exp.Expr:
        return exp.Filter(this=exp.Count(this=exp.Star()), expression=exp.Where(this=condition))

    def one_of(self, value: exp.Expr, few: exp.Select) -> exp.Expr:
        return bytewise(as_text(value)).eq(exp.Any(this=exp.Paren(this=call("ARRAY", few))))

    def is_unique(self, table: Table, columns: Sequence[str]) -> bool:
        # An index does not cover the children that inherit from its table.
        keys = self.session.rows(
            "SELECT ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = indrelid "
            "AND attnum = ANY (indkey)) FROM pg_index JOIN pg_class ON oid = indrelid "
            f"WHERE indrelid = {self.session.oid(table)} AND indisunique AND indisvalid "
            "AND indpred IS NULL AND indexprs IS NULL AND (relkind = 'p' OR NOT relhassubclass)"
        )
        return any(set(key) <= set(columns) for (key,) in keys)


@contextmanager
def auditing(endpoint: Endpoint[ServerConnection]) -> Iterator[SqlAuditor]:
    """On two connections, because a count of distinct keys uses only one core."""
    with (
        connected(endpoint, LoadCode.SOURCE_FAILED, read_only=True) as one,
        connected(endpoint, LoadCode.SOURCE_FAILED, read_only=True) as other,
    ):
        try:
            yield SqlAuditor(PostgresFlavour(one), [PostgresFlavour(other)])
        except KeyboardInterrupt:
            for session in (one, other):
                session.connection.cancel_safe()
            raise
