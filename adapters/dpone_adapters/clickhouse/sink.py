"""Loads into ClickHouse, which has no transactions.

The next version of each changed table is built beside it. To exchange the target with its own is
the commit. The other tables follow, and if the load dies first, the next one finds their versions
by name and finishes the job.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import attrs
import pyarrow as pa

from dpone.domain.authoring import process
from dpone.domain.authoring.process import Table
from dpone.domain.digest import fingerprint
from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import ConnectionCode, LoadCode
from dpone.domain.loads.columns import TEXT, Column
from dpone.domain.loads.plan import TargetState
from dpone.domain.loads.writes import Counts, Replace
from dpone_adapters.clickhouse import ClickHouseConnection
from dpone_adapters.clickhouse.next_version import NextVersion
from dpone_adapters.clickhouse.session import connected
from dpone_adapters.clickhouse.tables import ClickHouseTables, TableFacts
from dpone_adapters.destination import sql_destination
from dpone_adapters.posix.access import require_writable
from dpone_adapters.sql import comments
from dpone_adapters.sql.tables import Placement
from dpone_adapters.sql.target import SqlTarget
from dpone_adapters.sql.updates import TableUpdate
from dpone_ports.connectors import lazily
from dpone_ports.endpoint import Endpoint
from dpone_ports.sink import Destination
from dpone_ports.source import Rows

_FLAVOUR = lazily("dpone_adapters.clickhouse.auditing:ClickHouseFlavour")
_RIGHTS = "SELECT, INSERT, ALTER, CREATE TABLE, DROP TABLE"


class ClickHouseTarget(SqlTarget[ClickHouseTables]):
    """Its checkpoints are the one row of a table of its own, beside the UUID that they are for."""

    def __init__(self, tables: ClickHouseTables) -> None:
        super().__init__(tables)
        self.session = tables.session
        self._store = tables.names.sibling(f"_dpone_bookmarks_{tables.names.marker}")
        self._pending = f"{tables.names.scratch_prefix}next_"

    def read_state(self) -> tuple[bool, str | None]:
        session, own = self.session, self.tables.facts[self.table.name]
        _, old_format = comments.split_checkpoint(own.comment)
        # A table that is created AS another gets its comment too, but not its UUID.
        found, _, uuid = (old_format or "").rpartition(" ")
        checkpoints = found if uuid == own.uuid else None
        if store := self._pending_version(self._store) or self._existing(self._store):
            select = f"SELECT checkpoints FROM {session.name(store)}"
            for (text,) in session.rows(f"{select} WHERE target = {session.text(own.uuid)}"):
                checkpoints = text
        return self.has_rows(), checkpoints

    def finish_last_load(self) -> bool:
        """Put in place what a load committed and did not live to. True if there was anything."""
        named = re.compile(rf"{self._pending}[0-9a-f]{{16}}_(\w+)")
        listed = (named.fullmatch(name) for name in self.tables.existing)
        sides = dict.fromkeys(self._side_table(found[1]) for found in listed if found)
        versions = {side: version for side in sides if (version := self._pending_version(side))}
        for side, version in versions.items():
            self._install(version, side)
        return bool(versions)

    def publish(self, updates: Sequence[TableUpdate], checkpoints: str | None) -> Counts:
        counts, versions = Counts(), dict[Table, Table]()
        # The rows of these tables are carried over, as they are now.
        kept = {u.table for u in updates if u.existing and not isinstance(u.write, Replace)}
        last_writes = {table: self._last_write(table) for table in kept}
        for update in updates:
            version, own = NextVersion(self.tables, self.scratch, update).build()
            counts = own if update.table == self.table else counts
            if version:
                versions[update.table] = version
        moved = checkpoints != self.state().checkpoints
        if self.table not in versions and len(versions) + moved > 1 and self._existing(self.table):
            # Several tables change, so the target must be exchanged too, to mark the commit.
            last_writes[self.table] = self._last_write(self.table)
            versions[self.table] = self._clone_target()
        if moved or (checkpoints and self.table in versions):
            owner = self.tables.current_facts()[versions.get(self.table, self.table).name]
            versions[self._store] = self._new_store(owner.uuid, checkpoints)
        if versions:
            self._switch(versions, {t: n for t, n in last_writes.items() if t in versions})
        return counts

    def _switch(self, versions: dict[Table, Table], last_writes: dict[Table, int]) -> None:
        """Put each table's next version in its place, the target's first."""
        tables, now = self.tables, self.tables.current_facts()
        self._keep_comments(versions, now)
        uuids = {table: now[version.name].uuid for table, version in versions.items()}
        sides = {table: version for table, version in versions.items() if table != self.table}
        for table in (self.table, self._store, *sides):
            if now.get(table.name) != tables.facts.get(table.name):
                raise _overtaken(table)
        if next_target := versions.get(self.table):
            target = now[next_target.name]
            sides = {side: self._mark_pending(each, side, target) for side, each in sides.items()}
        for table, last_write in last_writes.items():
            if self._last_write(table) > last_write:
                raise _overtaken(table)
        if next_target:
            self._install(next_target, self.table)
            self._require_installed({self.table: uuids[self.table]})
        for side, version in sides.items():
            self._install(version, side)
        if sides:
            self._require_installed(uuids)
            tables.drop(list(sides.values()))

    def _clone_target(self) -> Table:
        clone, name = self.scratch.new_name(), self.session.name
        self.session.execute(f"CREATE TABLE {name(clone)} CLONE AS {name(self.table)}")
        return clone

    def _existing(self, table: Table) -> Table | None:
        return table if self.tables.columns_of(table) else None

    def _last_write(self, table: Table) -> int:
        """The highest block number in its parts' names, which every insert and mutation raises."""
        if self.session.embedded:  # No other process can write.
            return 0
        numbers = "arrayMap(toUInt64OrZero, splitByChar('_', _part))"
        last = f"max(greatest({numbers}[3], {numbers}[5]))"
        parts = f"SELECT DISTINCT _part FROM {self.session.name(table)}"
        return int(self.session.value(f"SELECT {last} FROM ({parts})") or 0)

    def _new_store(self, uuid: str, checkpoints: str | None) -> Table:
        batch = pa.record_batch(
            {"target": [uuid], "checkpoints": pa.array([checkpoints], pa.string())}
        )
        columns = [Column(name, TEXT) for name in batch.schema.names]
        rows = Rows(batch.schema, [batch])
        return self.scratch.load(columns, Placement(durable=True), rows, lambda _: None).table

    def _keep_comments(self, versions: dict[Table, Table], now: dict[str, TableFacts]) -> None:
        for table, version in versions.items():
            old = self.tables.facts.get(table.name)
            comment, _ = comments.split_checkpoint(old.comment if old else None)
            if now[version.name].comment != comment:
                text = self.session.text(comment)
                self.session.execute(
                    f"ALTER TABLE {self.session.name(version)} MODIFY COMMENT {text}"
                )

    def _mark_pending(self, version: Table, side: Table, target: TableFacts) -> Table:
        """From here on it is not scratch: if this load dies, it must outlive it."""
        pending = self._pending_name(side, target)
        self.session.execute(
            f"RENAME TABLE {self.session.name(version)} TO {self.session.name(pending)}"
        )
        return pending

    def _pending_name(self, side: Table, target: TableFacts) -> Table:
        """It is right only once `target` is in place, and only until `side` has been exchanged."""
        old = self.tables.facts.get(side.name)
        versions = fingerprint([target.uuid, old and old.uuid])[-16:]
        role = next((role for role, table in self._roles.items() if table == side), None)
        return self.tables.names.sibling(f"{self._pending}{versions}_{role or side.name[-8:]}")

    def _pending_version(self, side: Table) -> Table | None:
        target = self.tables.facts.get(self.table.name)
        return self._existing(self._pending_name(side, target)) if target else None

    @property
    def _roles(self) -> dict[str, Table]:
        names = self.tables.names
        return {"quarantine": names.quarantine, "held": names.held_digests, "store": self._store}

    def _side_table(self, role: str) -> Table:
        return self._roles.get(role) or self.tables.names.seen(role)

    def _install(self, version: Table, table: Table) -> None:
        new, old = self.session.name(version), self.session.name(table)
        exists = self._existing(table)
        self.session.execute(
            f"EXCHANGE TABLES {new} AND {old}" if exists else f"RENAME TABLE {new} TO {old}"
        )

    def _require_installed(self, uuids: dict[Table, str]) -> None:
        """The HTTP client repeats a request whose connection was reset, which undoes it."""
        now = {} if self.session.embedded else self.tables.current_facts()
        for table, uuid in uuids.items():
            if table.name in now and now[table.name].uuid != uuid:
                raise ConnectionCode.UNAVAILABLE.error(
                    f"`{table}` is not the table that was just published.", fix="Run it again."
                )


def _overtaken(table: Table) -> DponeError:
    return LoadCode.BUSY.error(
        f"Something else changed `{table}` during this load.", fix="Run it again."
    )


@attrs.frozen
class ClickHouseSink:
    endpoint: Endpoint[ClickHouseConnection]

    @property
    def concurrent_loads(self) -> int | None:
        return 1 if self.endpoint.settings.path else None

    @contextmanager
    def open(self, sink: process.Sink) -> Iterator[Destination]:
        with connected(self.endpoint, LoadCode.SINK_FAILED, read_only=False) as session:
            target = ClickHouseTarget(ClickHouseTables(session, sink.table))
            if target.finish_last_load():
                target = ClickHouseTarget(ClickHouseTables(session, sink.table))
            with sql_destination(target, _FLAVOUR) as destination:
                yield destination

    def inspect(self, sink: process.Sink) -> TargetState:
        if path := self.endpoint.settings.path:
            require_writable(self.endpoint.root / path, path)
            if not os.path.exists(self.endpoint.root / path):
                return TargetState()
        # A read-only session would be told that it has none of these rights.
        with connected(self.endpoint, LoadCode.SINK_FAILED, read_only=False) as session:
            target = ClickHouseTarget(ClickHouseTables(session, sink.table))
            database = session.name(target.table.schema or "")
            if not session.granted(f"{_RIGHTS} ON {database}.*"):
                raise ConnectionCode.DENIED.error(
                    f"A load needs {_RIGHTS} on {database}.",
                    fix="Grant that to the connection's user.",
                )
            return target.state()
