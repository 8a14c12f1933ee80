"""Describes, creates and fills the tables of a load in ClickHouse."""

import re
import secrets
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import attrs

from dpone.domain.authoring.process import Table
from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import ConnectionCode, LoadCode
from dpone.domain.loads.columns import TEXT, Column, DataType
from dpone_adapters.clickhouse import types
from dpone_adapters.clickhouse.exactness import ClickHouseExactness
from dpone_adapters.clickhouse.inserts import inserted
from dpone_adapters.clickhouse.session import ClickHouseSession, translated
from dpone_adapters.clickhouse.source import InServer
from dpone_adapters.clickhouse.visibility import require_all_rows_visible
from dpone_adapters.sql import writes
from dpone_adapters.sql.tables import Placement, SqlTables
from dpone_ports.arrow import columns_of
from dpone_ports.source import Rows

# The embedded engine's default database lists no UUIDs, but names its tables' folders by them.
_UUID = "if(empty(uuid), extract(data_paths[1], '([^/]+)/$'), toString(uuid))"
_QUOTED = r"`(?:[^`\\]|\\.)*`|'(?:[^'\\]|\\.)*'"
_DESIGN = (
    r" (DEFAULT|MATERIALIZED|ALIAS|EPHEMERAL|CODEC|COMMENT|TTL|INDEX|PROJECTION|CONSTRAINT"
    r"|PARTITION|PRIMARY|SAMPLE|ReplacingMergeTree)\b"
)


@attrs.frozen
class TableFacts:
    """It `is_old` if it was last changed more than a day ago."""

    uuid: str
    comment: str
    engine: str
    definition: str
    views: list[str]
    sorting_key: str
    is_old: bool = attrs.field(eq=False)

    def is_plain(self, created: "TableFacts") -> bool:
        """Whether it is like one that a load has `created`, and so can be made anew."""
        settings = self.definition.rpartition(" SETTINGS ")[2]
        designed = re.search(_DESIGN, re.sub(_QUOTED, "", f"`{self.definition}"))
        return created.definition.endswith(f" SETTINGS {settings}") and not designed


class ClickHouseTables(SqlTables[ClickHouseSession]):
    """`facts` are those of the `existing` tables.

    By table and column, `kinds` says how each gets its values, and `sorted_by` lists the keys.
    """

    exactness = ClickHouseExactness()

    def __init__(self, session: ClickHouseSession, target: Table) -> None:
        super().__init__(session, target)
        self.facts: dict[str, TableFacts] = {}
        self.kinds: dict[tuple[str, str], str] = {}
        self.sorted_by: set[tuple[str, str]] = set()
        self._database = self.names.target.schema or ""
        self._has_database = False
        # A server has no lock to take, so each load stages apart and `publish` detects a rival.
        self._token = secrets.token_hex(4)

    def resolve(self, table: Table) -> Table:
        return Table(table.name, table.schema or self.session.database)

    def scratch_table(self, suffix: str) -> Table:
        return super().scratch_table(f"{self._token}_{suffix}")

    def leftovers(self) -> list[Table]:
        """On a server, a recent one may belong to a load that is still running."""
        found = super().leftovers()
        return [each for each in found if self.session.embedded or self.facts[each.name].is_old]

    def list_tables(self) -> Mapping[str, Sequence[Column]]:
        session, text, target = self.session, self.session.text, self.names.target
        engine = session.value(
            f"SELECT engine FROM system.databases WHERE name = {text(self._database)}"
        )
        if engine in ("Replicated", "Shared", "Ordinary"):
            raise _unsupported(f"The database of `{target}` has the engine {engine}")
        self._has_database = engine is not None
        self.facts = self.current_facts()
        if (own := self.facts.get(target.name)) and not re.fullmatch(
            "(Replacing)?MergeTree", own.engine
        ):
            raise _unsupported(f"`{target}` has the engine {own.engine}")
        if own and own.views:
            raise _unsupported(f"A load would bypass the materialized view `{own.views[0]}`")
        for table in (target, self.names.quarantine):
            if table.name in self.facts:
                require_all_rows_visible(session, table)
        found = defaultdict[str, list[Column]](list)
        for table, name, native, kind, is_sorted in session.rows(
            "SELECT table, name, type, default_kind, is_in_sorting_key FROM system.columns "
            f"WHERE {self._is_ours('table')} ORDER BY table, position"
        ):
            self.kinds[table, name] = kind
            if is_sorted:
                self.sorted_by.add((table, name))
            found[table].append(Column(name, types.stored(native), native, bool(kind)))
        return {name: columns for name, columns in found.items() if name in self.facts}

    def current_facts(self) -> dict[str, TableFacts]:
        """Of the target and every table that belongs to it, by name."""
        found = {}
        for name, uuid, comment, engine, query, views, key, is_old in self.session.rows(
            f"SELECT name, {_UUID}, comment, engine, create_table_query, dependencies_table, "
            "sorting_key, metadata_modification_time < now() - 86400 "
            f"FROM system.tables WHERE {self._is_ours('name')}"
        ):
            body = query.partition(" (`")[2]
            definition = body.rpartition(" COMMENT '")[0] if comment else body
            found[name] = TableFacts(uuid, comment, engine, definition, views, key, bool(is_old))
        return found

    def require_key(self, key: Sequence[str]) -> None:
        target = self.names.target
        own = self.facts.get(target.name)
        if not own or own.engine != "ReplacingMergeTree":
            return
        sorted_by = {part.strip("`") for part in own.sorting_key.split(", ")}
        if missing := [name for name in key if name not in sorted_by]:
            raise LoadCode.UNSUPPORTED.error(
                f"`{target}` is a ReplacingMergeTree that is not ordered by `{missing[0]}`, so it "
                "would replace rows that have different keys.",
                fix="Put every column of `unique_key` in its ORDER BY, or use a MergeTree.",
            )

    def native(self, type_: DataType) -> str | None:
        return types.nullable(type_)

    def type_of(self, native: str) -> DataType:
        return types.stored(native)

    def nearest(self, type_: DataType) -> DataType:
        return TEXT if type_.kind == "time" else type_

    def takes_packed(self) -> bool:
        return self.session.embedded  # A server may be too old to know Arrow's UUID.

    def shortcut_columns(
        self, rows: Rows, stated: Mapping[str, DataType]
    ) -> Sequence[Column] | None:
        source = rows.shortcut
        if not (isinstance(source, InServer) and source.identity == self.session.identity):
            return None
        return [Column(column.name, column.type) for column in columns_of(rows.schema)]

    def create(self, table: Table, columns: Sequence[Column], placement: Placement) -> None:
        self.create_sorted(table, columns, ", ".join(map(self.session.name, placement.key)))

    def create_sorted(self, table: Table, columns: Sequence[Column], sorting_key: str) -> None:
        session, name = self.session, self.session.name
        if not self._has_database:
            session.execute(f"CREATE DATABASE IF NOT EXISTS {name(self._database)}")
            self._has_database = True
        session.execute(
            f"CREATE TABLE {name(table)} ({self.definitions(columns)}) ENGINE = MergeTree "
            f"ORDER BY ({sorting_key}) SETTINGS allow_nullable_key = 1"
        )

    def fill(
        self, table: Table, columns: Sequence[Column], rows: Rows, advanced: Callable[[int], None]
    ) -> int:
        session = self.session
        if isinstance(source := rows.shortcut, InServer):
            session.client.database = source.database or session.client.database
            with translated(LoadCode.SOURCE_FAILED):
                insert = f"INSERT INTO {session.name(table)} {source.sql}"
                session.client.command(insert, settings={"wait_end_of_query": 1, **source.settings})
            advanced(count := int(session.value(writes.count(session.table(table)))))
            return count
        sent = inserted(session, table, rows, advanced)
        if (kept := session.value(writes.count(session.table(table)))) != sent:
            raise ConnectionCode.UNAVAILABLE.error(
                f"ClickHouse staged {kept:,} of {sent:,} rows.",
                fix="Connect to one server, and not to a balancer in front of several.",
            )
        return sent

    def drop(self, tables: Sequence[Table]) -> None:
        names = ", ".join(map(self.session.name, tables))
        self.session.execute(f"DROP TABLE IF EXISTS {names} SYNC")

    def _is_ours(self, column: str) -> str:
        text, names = self.session.text, self.names
        fixed = ", ".join(map(text, names.fixed))
        named = f"{column} IN ({fixed}) OR position({column}, {text(names.marker)}) > 0"
        return f"database = {text(self._database)} AND ({named})"


def _unsupported(cause: str) -> DponeError:
    return LoadCode.UNSUPPORTED.error(
        f"{cause}.",
        fix="Load into a plain MergeTree table, in an Atomic database of one server, that feeds no "
        "materialized view.",
    )
