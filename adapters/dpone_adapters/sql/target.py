"""Staging in a table beside the target, for every SQL engine."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Self

import attrs
import pyarrow as pa
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.digest import fingerprint
from dpone.domain.errors import DponeError
from dpone.domain.loads import cursors
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import INTERVAL, TEXT, Column, DataType, folded, innermost
from dpone.domain.loads.cursors import Value
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.plan import KeyFaults, Plan, TargetState
from dpone_adapters.sql import reads, writes
from dpone_adapters.sql.exactness import Exactness
from dpone_adapters.sql.session import S
from dpone_ports.arrow import columns_of, field, packed
from dpone_ports.source import Rows

if TYPE_CHECKING:
    from dpone.domain.quality.setting import Setting
    from dpone_ports.audit import Gate, Quarantine


class SqlTarget(ABC, Generic[S]):
    """The rows of a load are in `staging`, whose `columns` are as the engine stores them."""

    case_sensitive: ClassVar[bool] = True
    flavour: ClassVar[Callable[..., Any]]
    """Makes the engine's `Flavour` from a session. Only a load with a contract asks for it."""
    _exactness: ClassVar[Exactness | None] = None

    def __init__(self, session: S, table: Table) -> None:
        self.session, self.table = session, table
        self.staging, self._spare = self.scratch("a"), self.scratch("b")
        self.columns: tuple[Column, ...] = ()
        self.before = TargetState()
        self._count = 0
        self._unique = False
        self._plan = Plan("replace")
        self._converted: dict[str, Column] = {}  # The target's columns whose types values take.

    # What each engine states.

    @abstractmethod
    def describe(self, table: Table) -> tuple[Column, ...]:
        """No columns means no table. What is there and cannot be loaded into is refused."""

    @abstractmethod
    def native(self, type_: DataType) -> str | None:
        """The engine's type for exactly these values, if it has one."""

    @abstractmethod
    def create(self, table: Table, columns: Sequence[Column], plan: Plan) -> None: ...

    @abstractmethod
    def fill(self, rows: Rows, advanced: Callable[[int], None]) -> int: ...

    @abstractmethod
    def bookmark(self) -> str | None: ...

    @abstractmethod
    def publish(self, plan: Plan, changes: Changes, bookmark: str | None) -> tuple[int, int]: ...

    def nearest(self, type_: DataType) -> DataType:
        """What stands in for a type that the engine lacks. A value that it cannot hold fails."""
        return type_

    def takes_packed(self) -> bool:
        """Whether `fill` takes a UUID as 16 bytes, which saves printing and parsing it."""
        return False

    def shortcut_columns(self, rows: Rows) -> Sequence[Column] | None:
        """The columns in the engine's own types, if it can take the shortcut of `rows`."""
        return None

    def beside(self, table: Table, *, lasting: bool = True) -> "SqlTarget[S]":
        """Another table of the same sink, through the same session and under the same lock."""
        return type(self)(self.session, table)

    # What follows from that.

    def gate(
        self, plan: Plan, changes: Changes, setting: "Setting"
    ) -> AbstractContextManager["Gate"]:
        from dpone_adapters.audit.gate import gated

        return gated(self, plan, changes, setting)

    def quarantine(self) -> AbstractContextManager["Quarantine"]:
        from dpone_adapters.audit.quarantine import opened

        return opened(self)

    def scratch(self, suffix: str) -> Table:
        """Names follow from the target's, so a load removes what a killed one left behind."""
        return Table(f"_dpone_{fingerprint(self.table.name)[-16:]}_{suffix}", self.table.schema)

    @contextmanager
    def tidy(self) -> Iterator[Self]:
        self.sweep()
        try:
            yield self
        finally:
            with suppress(DponeError):  # The connection may be what failed.
                self.sweep()

    def sweep(self) -> None:
        for table in (self.staging, self._spare):
            self.drop(table)

    def drop(self, table: Table) -> None:
        self.session.execute(f"DROP TABLE IF EXISTS {self.session.name(table)}")

    def state(self) -> TargetState:
        columns = self.describe(self.table)
        first = exp.select("1").from_(self.session.table(self.table)).limit(1)
        has_rows = bool(columns and self.session.rows(first))
        bookmark = self.bookmark() if columns else None
        self.before = TargetState(
            columns, has_rows, bookmark, self.case_sensitive, self.session.dialect
        )
        return self.before

    def prepare(self, rows: Rows, plan: Plan) -> Sequence[Column]:
        self._plan, self._converted = plan, {}
        columns = [
            self._stored(c, plan) for c in self.shortcut_columns(rows) or self._arriving(rows)
        ]
        self.create(self.staging, columns, plan)
        self.columns = self.describe(self.staging)
        for asked, made in zip(columns, self.columns, strict=True):
            if asked.name != made.name:
                raise LoadCode.COLUMN_INVALID.error(
                    f"The sink would store `{asked.name}` as `{made.name}`.", fix="Rename it."
                )
        self._unique = bool(rows.key) and set(rows.key) <= set(plan.key)
        return tuple(self._converted.get(each.name, each) for each in self.columns)

    def stage(self, rows: Rows, advanced: Callable[[int], None]) -> int:
        schema = pa.schema(field(each.name, each.type) for each in self._arriving(rows))
        if rows.packed and self.takes_packed():
            rows = rows.packed
            schema = packed(schema, like=rows.schema)
        if schema != rows.schema:  # An engine would round what does not fit; Arrow refuses it.
            from dpone_ports.batches import conformed

            batches = (conformed(batch, schema) for batch in rows.batches)
            rows = attrs.evolve(rows, schema=schema, batches=batches)
        self._count = self.fill(rows, advanced)
        self._convert()
        return self._count

    def count(self) -> int:
        return self._count

    def highest(self, column: Column, ceiling: Value | None) -> Value | None:
        value = reads.column(column.name)
        select = exp.select(exp.cast(exp.Max(this=value), "text")).from_(self._staged)
        if ceiling is not None:
            select = select.where(value <= self.session.literal(ceiling))
        if not self._count or not (text := self.session.value(select.having("count(*) > 0"))):
            return None
        high = cursors.parsed(text, number=column.type.kind in ("integer", "decimal"))
        if isinstance(high, datetime):
            return high.replace(tzinfo=UTC if column.type.kind == "timestamptz" else None)
        return high

    def settle(self, plan: Plan, changes: Changes) -> None:
        if not self._count:
            return
        if plan.newest_wins and self._shared_keys(plan):
            key = self.named(plan.key)
            self.keep(
                writes.newest(self.session, self._staged, self.columns, key, plan.cursor), plan
            )
        if plan.skip_loaded:
            self.keep(self._not_loaded(plan, changes), plan)

    def keep(self, select: exp.Query, plan: Plan) -> None:
        """Make the rows of `select`, which reads `staging`, the staged rows."""
        session = self.session
        self.create(self._spare, self.columns, plan)
        session.execute(writes.insert(session.table(self._spare), self.columns, select))
        self.drop(self.staging)
        self.staging, self._spare = self._spare, self.staging
        self._count = int(session.value(writes.count(self._staged)))

    def key_faults(self, plan: Plan) -> KeyFaults:
        if not plan.key or not self._count:
            return KeyFaults()
        null = 0
        if plan.required:
            null = self.session.value(
                writes.count(self._staged).where(writes.any_null(plan.required))
            )
        return KeyFaults(int(null), self._shared_keys(plan))

    def named(self, names: Sequence[str]) -> list[Column]:
        by_name = {column.name: column for column in self.columns}
        return [by_name[name] for name in names]

    def spelt(self, column: Column) -> str:
        if native := column.native or self.native(column.type):
            return native
        raise LoadCode.SCHEMA_CHANGE.error(
            f"The sink has no type that holds every value of `{column.name}` exactly.",
            fix="Cast it in a query, or list it under `exclude_columns`.",
        )

    def definitions(self, columns: Sequence[Column]) -> str:
        return ", ".join(f"{self.session.name(each.name)} {self.spelt(each)}" for each in columns)

    def final_types(self, changes: Changes) -> dict[str, str | None]:
        """For each staged column, its type in the target once `changes` are made; None if new."""
        fold = str if self.case_sensitive else folded
        types = {fold(c.name): self.spelt(c) for c in (*self.before.columns, *changes.altered)}
        return {column.name: types.get(fold(column.name)) for column in self.columns}

    def incoming(self, changes: Changes) -> exp.Select:
        """The staged rows in the types that the target will have."""
        final, select = self.final_types(changes), exp.Select().from_(self._staged)
        for each in self.columns:
            value: exp.Expr = reads.column(each.name)
            if (native := final[each.name]) and native != each.native:
                value = reads.cast(value, native).as_(each.name, quoted=True)
            select.select(value, copy=False)
        return select

    @property
    def _staged(self) -> exp.Table:
        return self.session.table(self.staging)

    def _convert(self) -> None:
        """Give staged text the target's own types, unless that would change a value."""
        if not self._exactness:
            return
        old = {each.name: each for each in self.before.columns}
        pairs = [(each, old[each.name]) for each in self.columns if each.name in old]
        kept = [(new, was) for new, was in pairs if new.type == was.type or not self._plan.rebuild]
        self._exactness.require_exact(self.session, self.session.name(self.staging), kept)
        # Keys that are spelt differently may be equal in the target's type.
        own = {n: c for n, c in self._converted.items() if innermost(c.type).kind == "other"}
        columns = tuple(own.get(each.name, each) for each in self.columns)
        if columns != self.columns:
            self.columns = columns
            values = (reads.cast(reads.column(each.name), each.native) for each in columns)
            self.keep(exp.select(*values).from_(self._staged), self._plan)

    def _arriving(self, rows: Rows) -> list[Column]:
        def nearest(type_: DataType) -> DataType:
            if type_ == INTERVAL and not self.native(type_):
                return TEXT
            return (
                attrs.evolve(type_, item=nearest(type_.item)) if type_.item else self.nearest(type_)
            )

        return [Column(column.name, nearest(column.type)) for column in columns_of(rows.schema)]

    def _stored(self, column: Column, plan: Plan) -> Column:
        old = next((each for each in self.before.columns if each.name == column.name), None)
        if column.type.kind == "null":  # Its values say nothing of its type.
            column = old or Column(column.name, TEXT)
        elif old and self._exactness and not plan.rebuild:
            if staged := self._exactness.staged_as(column, old):
                self._converted[old.name], column = old, staged
        elif old and old.type.kind == "other" and column.type == TEXT and not plan.rebuild:
            column = old  # Such as an enum, which travels as its text.
        return attrs.evolve(column, native=self.spelt(column))

    def _shared_keys(self, plan: Plan) -> int:
        if self._unique:
            return 0
        shared = writes.shared_keys(self.session, self._staged, self.named(plan.key))
        count = int(self.session.value(shared))
        self._unique = not count  # Rows only ever leave the staging table.
        return count

    def _not_loaded(self, plan: Plan, changes: Changes) -> exp.Select:
        session, stored = self.session, self.final_types(changes)
        loaded = exp.Select().from_(session.table(self.table))
        if plan.cursor and plan.since is not None:
            loaded = loaded.where(reads.window(plan.cursor, plan.since, session))
        known = [name for name in stored if stored[name] and name not in plan.late_columns]
        identity = self.named(plan.key or known)
        return writes.not_loaded(session, self._staged, self.columns, loaded, stored, identity)
