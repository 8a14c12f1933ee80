"""A question to the store as SQL. `a` is an audit and `r` one of its results."""

import base64
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Self, get_args

import attrs

from dpone.domain.authoring.quality import contract_id
from dpone.domain.codes import ProjectCode
from dpone.domain.errors import DponeError
from dpone.domain.quality.report import Status
from dpone.domain.results.queries import Filter, Order, Scope
from dpone_adapters.results.rows import storable, ticks


@attrs.frozen
class Sorting:
    """`keys` are SQL with its type, and tell all rows apart. A page starts after a row's keys."""

    keys: Mapping[str, type]
    descending: bool = True

    @property
    def sql(self) -> str:
        return ", ".join(f"{key} {'DESC' if self.descending else 'ASC'}" for key in self.keys)

    def token(self, values: Sequence[object]) -> str:
        return base64.urlsafe_b64encode(json.dumps(values).encode()).decode()

    def values(self, token: str) -> list[object]:
        with suppress(ValueError, TypeError, RecursionError):
            values = json.loads(base64.urlsafe_b64decode(token))
            if list(map(type, values)) == list(self.keys.values()) and all(map(_fits, values)):
                return list(values)
        raise no_such_page()


_BY_TIME: Mapping[str, type] = {"a.checked_at": int, "a.id": str}
_RESULT = {**_BY_TIME, "r.place": int}
NEWEST_AUDIT = Sorting(_BY_TIME)
NEWEST_ACTION = Sorting({"began_at": int, "id": str})
SORTINGS: Mapping[Order, Sorting] = {
    "newest": Sorting(_RESULT),
    "oldest": Sorting(_RESULT, descending=False),
    "rows_failed": Sorting({"coalesce(r.rows_failed, -1)": int, **_RESULT}),
    "check": Sorting({"r.check_id": str, "-a.checked_at": int, "a.id": str}, descending=False),
}


@attrs.frozen
class Where:
    terms: tuple[str, ...] = ("1 = 1",)
    values: tuple[object, ...] = ()

    @property
    def sql(self) -> str:
        return " AND ".join(self.terms)

    def also(self, term: str, *values: object) -> Self:
        """A term whose value is None is not asked for."""
        if None in values:
            return self
        return type(self)((*self.terms, term), (*self.values, *map(storable, values)))

    def within(self, scope: Scope) -> Self:
        name = scope.contract and contract_id(scope.contract)
        where = (
            self.also("a.contract_id = ?", name)
            .also("a.contract = ?", None if name == scope.contract else scope.contract)
            .also("a.environment = ?", scope.environment)
            .also("a.origin = ?", scope.origin)
            .also("a.job = ?", scope.job)
            .also("a.run_id = ?", scope.run_id)
            .also("a.owner = ?", scope.owner)
            .also("a.series = ?", scope.series)
            .also("a.id = ?", scope.audit)
            .also("a.checked_at >= ?", scope.since and ticks(scope.since))
            .also("a.checked_at < ?", scope.until and ticks(scope.until))
        )
        return where.also("a.latest = 1") if scope.latest else where

    def only(self, wanted: Filter) -> Self:
        """An audit's own row says whether its results are worth reading."""
        where = (
            self.also("r.check_id = ?", wanted.check)
            .also("replace(a.dimensions, ?, '') <> a.dimensions", wanted.dimension)
            .also("r.dimension = ?", wanted.dimension)
        )
        if wanted.statuses:
            counts = (f"a.n_{each}" for each in get_args(Status) if each in wanted.statuses)
            where = where.also(f"{' + '.join(['0', *counts])} > 0")
            where = where.also(f"r.status IN {slots(len(wanted.statuses))}", *wanted.statuses)
        return where.also("a.anomalies > 0 AND r.anomalous = 1") if wanted.anomalous else where

    def after(self, token: str | None, sorting: Sorting) -> Self:
        if token is None:
            return self
        values, keys = sorting.values(token), list(sorting.keys)
        sign = "<" if sorting.descending else ">"
        # The first term says nothing new, but an index can start from it.
        return self.also(f"{keys[0]} {sign}= ?", values[0]).also(
            f"({', '.join(keys)}) {sign} {slots(len(keys))}", *values
        )


def no_such_page() -> DponeError:
    return ProjectCode.USAGE.error(
        "This does not continue that list.", fix="Give the `next` of its last page, as it is."
    )


def slots(count: int) -> str:
    return f"({', '.join('?' * count)})"


def _fits(value: int | str) -> bool:
    return abs(value) < 2**63 if isinstance(value, int) else b"\0" not in value.encode()
