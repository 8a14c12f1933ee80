"""Loads into ClickHouse, which has no transactions.

The next version of the table is built beside it, with the bookmark in its comment, and the two are
exchanged in one step.
"""

import os
import re
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

import attrs

from dpone.domain.authoring import process
from dpone.domain.authoring.process import Table
from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import ConnectionCode, LoadCode
from dpone.domain.loads.columns import TEXT, Column, DataType
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.plan import Plan, TargetState
from dpone_adapters.clickhouse import ClickHouseConnection, types
from dpone_adapters.clickhouse.exactness import ClickHouseExactness
from dpone_adapters.clickhouse.inserts import inserted
from dpone_adapters.clickhouse.next_version import NextVersion
from dpone_adapters.clickhouse.session import ClickHouseSession, connected
from dpone_adapters.clickhouse.visibility import require_all_rows_visible
from dpone_adapters.posix.access import require_writable
from dpone_adapters.sql import comments, writes
from dpone_adapters.sql.target import SqlTarget
from dpone_ports.connectors import lazily
from dpone_ports.endpoint import Endpoint
from dpone_ports.source import Rows

_RIGHTS = "SELECT, INSERT, ALTER, CREATE TABLE, DROP TABLE"
# The embedded engine's default database lists no UUIDs, but names its tables' folders by them.
_UUID = "if(empty(uuid), extract(data_paths[1], '([^/]+)/$'), toString(uuid))"
_QUOTED = r"`(?:[^`\\]|\\.)*`|'(?:[^'\\]|\\.)*'"
_DESIGN = (
    r" (DEFAULT|MATERIALIZED|ALIAS|EPHEMERAL|CODEC|COMMENT|TTL|INDEX|PROJECTION|CONSTRAINT"
    r"|PARTITION|PRIMARY|SAMPLE|ReplacingMergeTree)\b"
)


@attrs.frozen
class _Facts:
    uuid: str
    comment: str
    engine: str
    definition: str
    views: list[str]

    def is_plain(self, staged: "_Facts | None") -> bool:
        """Whether it is as a load creates one, so that nothing is lost by creating it anew."""
        settings = self.definition.rpartition(" SETTINGS ")[2]
        designed = re.search(_DESIGN, re.sub(_QUOTED, "", f"`{self.definition}"))
        return bool(staged and staged.definition.endswith(f" SETTINGS {settings}") and not designed)


class ClickHouseTarget(SqlTarget[ClickHouseSession]):
    flavour = staticmethod(lazily("dpone_adapters.clickhouse.auditing:ClickHouseFlavour"))
    _exactness = ClickHouseExactness()

    def __init__(self, session: ClickHouseSession, table: Table) -> None:
        # A server has no lock to take, so each load stages apart and `publish` detects a rival.
        self._token = secrets.token_hex(4)
        super().__init__(session, Table(table.name, table.schema or session.database))
        self._seen: _Facts | None = None

    def scratch(self, suffix: str) -> Table:
        return super().scratch(f"{self._token}_{suffix}")

    def beside(self, table: Table, *, lasting: bool = True) -> SqlTarget[ClickHouseSession]:
        # What it stages is named after it, and a later load must find that without our token.
        return super().beside(Table(table.name.replace(f"_{self._token}", ""), table.schema))

    def sweep(self) -> None:
        session, text = self.session, self.session.text
        abandoned = "1" if session.embedded else "metadata_modification_time < now() - 86400"
        for (name,) in session.rows(
            f"SELECT name FROM system.tables WHERE database = {text(self.table.schema or '')} "
            f"AND startsWith(name, {text(super().scratch('').name)}) "
            f"AND ({abandoned} OR startsWith(name, {text(self.scratch('').name)}))"
        ):
            self.drop(Table(name, self.table.schema))

    def drop(self, table: Table) -> None:
        self.session.execute(f"DROP TABLE IF EXISTS {self.session.name(table)} SYNC")

    def state(self) -> TargetState:
        self._seen = seen = self._facts(self.table)
        named = f"name = {self.session.text(self.table.schema or '')}"
        database = self.session.value(f"SELECT engine FROM system.databases WHERE {named}")
        if database in ("Replicated", "Shared", "Ordinary"):
            raise _unsupported(f"The database of `{self.table}` has the engine {database}")
        if seen and not re.fullmatch("(Replacing)?MergeTree", seen.engine):
            raise _unsupported(f"`{self.table}` has the engine {seen.engine}")
        if seen and seen.views:
            raise _unsupported(f"A load would bypass the materialized view `{seen.views[0]}`")
        if seen:
            require_all_rows_visible(self.session, self.table)
        return super().state()

    def describe(self, table: Table) -> tuple[Column, ...]:
        listed = self.session.rows(
            "SELECT name, type, default_kind != '' FROM system.columns "
            f"WHERE {self._about(table, 'table')} ORDER BY position"
        )
        return tuple(Column(n, types.stored(t), t, bool(automatic)) for n, t, automatic in listed)

    def native(self, type_: DataType) -> str | None:
        return types.nullable(type_)

    def nearest(self, type_: DataType) -> DataType:
        return TEXT if type_.kind == "time" else type_

    def takes_packed(self) -> bool:
        return self.session.embedded  # A server may be too old to know Arrow's UUID.

    def create(self, table: Table, columns: Sequence[Column], plan: Plan) -> None:
        session, name = self.session, self.session.name
        if not self._seen and not session.value(f"EXISTS DATABASE {name(table.schema or '')}"):
            session.execute(f"CREATE DATABASE IF NOT EXISTS {name(table.schema or '')}")
        session.execute(
            f"CREATE TABLE {name(table)} ({self.definitions(columns)}) ENGINE = MergeTree "
            f"ORDER BY tuple({', '.join(map(name, plan.key))}) SETTINGS allow_nullable_key = 1"
        )

    def fill(self, rows: Rows, advanced: Callable[[int], None]) -> int:
        sent = inserted(self.session, self.staging, rows, advanced)
        if (kept := self.session.value(writes.count(self._staged))) != sent:
            raise ConnectionCode.UNAVAILABLE.error(
                f"ClickHouse staged {kept:,} of {sent:,} rows.",
                fix="Connect to one server, and not to a balancer in front of several.",
            )
        return sent

    def bookmark(self) -> str | None:
        # A table that is created AS another gets its comment too, but not its UUID.
        found = comments.bookmark_in(self._seen.comment) if self._seen else None
        text, _, uuid = (found or "").rpartition(" ")
        return text if self._seen and uuid == self._seen.uuid else None

    def publish(self, plan: Plan, changes: Changes, bookmark: str | None) -> tuple[int, int]:
        if plan.action == "replace" and self._replaceable(plan):
            ready, new, updated = self.staging, self.count(), 0
        else:
            self._require_same_key(plan, changes)
            ready, new, updated = NextVersion(self, plan, changes).build()
        session, name = self.session, self.session.name
        if self._facts(self.table) != self._seen:
            raise LoadCode.BUSY.error(
                f"Something else changed `{self.table}` during this load.", fix="Run it again."
            )
        made = self._facts(ready)
        marked = f"{bookmark} {made.uuid}" if bookmark and made else None
        comment = comments.with_bookmark(self._seen.comment if self._seen else None, marked)
        session.execute(f"ALTER TABLE {name(ready)} MODIFY COMMENT {session.text(comment)}")
        if not self._seen:
            session.execute(f"RENAME TABLE {name(ready)} TO {name(self.table)}")
        elif ready != self.table:
            session.execute(f"EXCHANGE TABLES {name(ready)} AND {name(self.table)}")
        # The HTTP client repeats a request whose connection was reset, and would swap them back.
        if (now := self._facts(self.table)) and made and now.uuid != made.uuid:
            raise ConnectionCode.UNAVAILABLE.error(
                f"`{self.table}` is not the table that was just published.", fix="Run it again."
            )
        return new, updated

    def _replaceable(self, plan: Plan) -> bool:
        """Whether the staged table can take the target's place as it is."""
        seen, staged = self._seen, self._facts(self.staging)
        if not seen or (staged and staged.definition == seen.definition):
            return True
        # ALTER can change neither a sorting key nor a type that it cannot convert.
        return plan.rebuild and seen.is_plain(staged)

    def _require_same_key(self, plan: Plan, changes: Changes) -> None:
        """A wider key needs a new table, which would lack the partitions and the like."""
        wider = next((each.name for each in changes.altered if each.name in plan.key), None)
        if wider and self._seen and not self._seen.is_plain(self._facts(self.staging)):
            raise LoadCode.SCHEMA_CHANGE.error(
                f"The key `{wider}` has a new type, in a table of your own design.",
                fix="Create the table again with that type, or convert the key in the source.",
            )

    def _facts(self, table: Table) -> _Facts | None:
        for uuid, comment, engine, query, views in self.session.rows(
            f"SELECT {_UUID}, comment, engine, create_table_query, dependencies_table "
            f"FROM system.tables WHERE {self._about(table, 'name')}"
        ):
            body = query.partition(" (`")[2]
            return _Facts(
                uuid, comment, engine, body.rpartition(" COMMENT '")[0] if comment else body, views
            )
        return None

    def _about(self, table: Table, column: str) -> str:
        text = self.session.text
        return f"database = {text(table.schema or '')} AND {column} = {text(table.name)}"


def _unsupported(cause: str) -> DponeError:
    return LoadCode.UNSUPPORTED.error(
        f"{cause}.",
        fix="Load into a plain MergeTree table, in an Atomic database of one server, that feeds no "
        "materialized view.",
    )


@attrs.frozen
class ClickHouseSink:
    endpoint: Endpoint[ClickHouseConnection]

    @contextmanager
    def open(self, sink: process.Sink) -> Iterator[ClickHouseTarget]:
        with (
            connected(self.endpoint, LoadCode.SINK_FAILED, read_only=False) as session,
            ClickHouseTarget(session, sink.table).tidy() as target,
        ):
            yield target

    def running(self) -> AbstractContextManager[object]:
        path = self.endpoint.settings.path
        if path and os.path.exists(self.endpoint.root / path):
            return connected(self.endpoint, LoadCode.SINK_FAILED, read_only=False)
        return nullcontext()

    def inspect(self, sink: process.Sink) -> TargetState:
        if path := self.endpoint.settings.path:
            require_writable(self.endpoint.root / path, path)
            if not os.path.exists(self.endpoint.root / path):
                return TargetState()
        # A read-only session would be told that it has none of these rights.
        with connected(self.endpoint, LoadCode.SINK_FAILED, read_only=False) as session:
            target = ClickHouseTarget(session, sink.table)
            database = session.name(target.table.schema or "")
            if not session.granted(f"{_RIGHTS} ON {database}.*"):
                raise ConnectionCode.DENIED.error(
                    f"A load needs {_RIGHTS} on {database}.",
                    fix="Grant that to the connection's user.",
                )
            return target.state()
