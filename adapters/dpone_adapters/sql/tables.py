"""How one engine describes, creates and fills the tables of a load."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import ClassVar, Generic

import attrs
from sqlglot import exp

from dpone.domain.authoring.process import Table
from dpone.domain.digest import fingerprint
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import Column, DataType, folded
from dpone.domain.quality.quarantine import quarantine_of
from dpone_adapters.sql import writes
from dpone_adapters.sql.exactness import Exactness
from dpone_adapters.sql.session import S
from dpone_ports.source import Rows


@attrs.frozen
class TableNames:
    """A target, and the tables beside it that belong to it. These names are stored formats."""

    target: Table

    @cached_property
    def marker(self) -> str:
        """It is in the names of the tables that come and go, so that a later load finds them."""
        return fingerprint(self.target.name)[-16:]

    @cached_property
    def quarantine(self) -> Table:
        return quarantine_of(self.target)

    @cached_property
    def held_digests(self) -> Table:
        return self.sibling(f"_dpone_seen_{fingerprint(self.quarantine.name)[-16:]}")

    @property
    def checkpoints(self) -> Table:
        """Shared by the targets of a schema, in an engine that has transactions."""
        return self.sibling("_dpone_bookmarks")

    @property
    def fixed(self) -> list[str]:
        own = (self.target, self.quarantine, self.held_digests, self.checkpoints)
        return [table.name for table in own]

    @property
    def seen_prefix(self) -> str:
        return f"_dpone_seen_{self.marker}_"

    @property
    def scratch_prefix(self) -> str:
        return f"_dpone_{self.marker}_"

    def seen(self, id_: str) -> Table:
        return self.sibling(self.seen_prefix + id_)

    def sibling(self, name: str) -> Table:
        return Table(name, self.target.schema)


@attrs.frozen
class Placement:
    """What a new table is for. One that is `durable` may be published, and is looked up by `key`.

    Any other is thrown away after the load. One that is `small` may be kept in memory.
    """

    durable: bool = False
    small: bool = False
    key: tuple[str, ...] = ()


class SqlTables(ABC, Generic[S]):
    case_sensitive: ClassVar[bool] = True
    exactness: ClassVar[Exactness] = Exactness()

    def __init__(self, session: S, target: Table) -> None:
        self.session = session
        self.names = TableNames(self.resolve(target))
        self.is_collated = False  # Whether the target may call different texts equal.

    # What each engine states.

    @abstractmethod
    def list_tables(self) -> Mapping[str, Sequence[Column]]:
        """Those in the target's schema whose name is in `names.fixed` or has `names.marker` in it.

        A target that cannot be loaded into, such as a view, is refused.
        """

    @abstractmethod
    def native(self, type_: DataType) -> str | None:
        """The engine's type for exactly these values, if it has one."""

    @abstractmethod
    def type_of(self, native: str) -> DataType:
        """The type that `list_tables` gives to a column of a type that `native` spelt."""

    @abstractmethod
    def create(self, table: Table, columns: Sequence[Column], placement: Placement) -> None: ...

    @abstractmethod
    def fill(
        self, table: Table, columns: Sequence[Column], rows: Rows, advanced: Callable[[int], None]
    ) -> int:
        """Put every row into a table that was just created, exactly, and count them."""

    # What an engine may state otherwise.

    def resolve(self, table: Table) -> Table:
        """A table that a user named, as the session can read it."""
        return table

    def scratch_table(self, suffix: str) -> Table:
        return self.names.sibling(self.names.scratch_prefix + suffix)

    def leftovers(self) -> list[Table]:
        """What a killed load left behind."""
        names = (name for name in self.existing if name.startswith(self.names.scratch_prefix))
        return list(map(self.names.sibling, names))

    def nearest(self, type_: DataType) -> DataType:
        """What stands in for a type that the engine lacks. A value that it cannot hold fails."""
        return type_

    def takes_packed(self) -> bool:
        """Whether `fill` takes a UUID as 16 bytes, which saves printing and parsing it."""
        return False

    def shortcut_columns(
        self, rows: Rows, stated: Mapping[str, DataType]
    ) -> Sequence[Column] | None:
        """The columns in the engine's own types, if it can take the shortcut of `rows`.

        If it cannot, `fill` is given rows without one. `stated` has the target's types.
        """
        return None

    def require_storable(self, column: Column, old: Column | None) -> None:
        """Refuse a staged column that could not become, or go into, the target's column `old`."""

    def require_key(self, key: Sequence[str]) -> None:
        """Refuse a target that would not keep rows with different values of `key` apart."""

    def load(
        self,
        table: Table,
        columns: Sequence[Column],
        placement: Placement,
        rows: Rows,
        advanced: Callable[[int], None],
    ) -> int:
        self.create(table, columns, placement)
        return self.fill(table, columns, rows, advanced)

    def create_as(
        self, table: Table, columns: Sequence[Column], placement: Placement, select: exp.Query
    ) -> int:
        """Create a table with the rows of `select`, taken by position, and count them."""
        session = self.session
        self.create(table, columns, placement)
        session.execute(session.insert(table, columns, select))
        return int(session.value(writes.count(session.table(table))))

    def drop(self, tables: Sequence[Table]) -> None:
        for table in tables:
            self.session.defer(f"DROP TABLE IF EXISTS {self.session.name(table)}")

    # What follows from that.

    @cached_property
    def existing(self) -> Mapping[str, tuple[Column, ...]]:
        """As they were when the target was opened."""
        return {self.fold(name): tuple(columns) for name, columns in self.list_tables().items()}

    def columns_of(self, table: Table) -> tuple[Column, ...]:
        """No columns means no table."""
        return self.existing.get(self.fold(table.name), ())

    def fold(self, name: str) -> str:
        return name if self.case_sensitive else folded(name)

    def as_stored(self, column: Column) -> Column:
        if column.native:
            return column
        if native := self.native(column.type):
            return Column(column.name, self.type_of(native), native)
        raise LoadCode.SCHEMA_CHANGE.error(
            f"The sink has no type that holds every value of `{column.name}` exactly.",
            fix="Cast it in a query, or list it under `exclude_columns`.",
        )

    def definitions(self, columns: Sequence[Column]) -> str:
        name = self.session.name
        return ", ".join(f"{name(each.name)} {self.as_stored(each).native}" for each in columns)

    def cast_by_position(self, columns: Sequence[Column], select: exp.Query) -> str:
        """A query for CREATE TABLE AS that gives exactly these columns."""
        name, sql = self.session.name, self.session.sql(select)
        values = ", ".join(
            f"CAST(c{n} AS {self.as_stored(each).native}) AS {name(each.name)}"
            for n, each in enumerate(columns)
        )
        places = ", ".join(f"c{n}" for n in range(len(columns)))
        return f"SELECT {values} FROM ({sql}) AS given({places})"
