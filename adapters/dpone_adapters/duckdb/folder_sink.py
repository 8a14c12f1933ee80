"""A sink for a format that keeps each table as one file. A scratch DuckDB does the work.

Every changed table is written as a draft and renamed into place, the target first. Its rename
is the commit: the next load finishes the other renames if this one dies after it.
"""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from dpone.domain.authoring.process import Table
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import INTERVAL, Column, DataType
from dpone.domain.loads.plan import TargetState
from dpone.domain.loads.writes import Counts, Replace
from dpone_adapters.destination import sql_destination
from dpone_adapters.duckdb import DuckDbConnection, types
from dpone_adapters.duckdb.session import DuckDbSession, in_memory, translated, writing
from dpone_adapters.duckdb.sink import FLAVOUR, DuckDbTarget
from dpone_adapters.duckdb.tables import DuckDbTables, TableFacts
from dpone_adapters.sql.session import Statement
from dpone_adapters.sql.updates import TableUpdate
from dpone_adapters.waiting import folder_held
from dpone_ports.endpoint import Endpoint
from dpone_ports.sink import Destination
from dpone_ports.source import Rows


class TableFormat(Protocol):
    def select(self, session: DuckDbSession, file: Path) -> str:
        """A query, for that session, of the file's rows."""

    def read_checkpoints(self, session: DuckDbSession, file: Path) -> str | None: ...

    def write(
        self, session: DuckDbSession, select: str, file: Path, checkpoints: str | None
    ) -> None:
        """Save the rows of a query in a new file, with the checkpoints inside it."""


@contextmanager
def open_file(
    file: Path, format_: TableFormat, lock_seconds: int, shown: str
) -> Iterator[Destination]:
    """What `Sink.open` gives for the table in `file`. Errors call its folder `shown`."""
    work = file.with_name(f".dpone-{file.name}")
    with folder_held(file.parent, lock_seconds, shown):
        _finish(work, file)
        try:
            with writing(Endpoint("scratch", DuckDbConnection("work.duckdb"), work)) as session:
                target = _FileTarget(_FileTables(session, file, format_))
                with sql_destination(target, FLAVOUR) as destination:
                    yield destination
        finally:
            _finish(work, file)


def inspect_file(file: Path, format_: TableFormat) -> TargetState:
    with in_memory(LoadCode.SINK_FAILED) as session:
        return _FileTarget(_FileTables(session, file, format_)).state()


class _FileTables(DuckDbTables):
    """A file is a view, until its table is changed."""

    def __init__(self, session: DuckDbSession, file: Path, format_: TableFormat) -> None:
        self.file, self.format = file, format_
        super().__init__(session, Table(file.stem))

    def file_of(self, table: Table) -> Path:
        return self.file.with_name(table.name + self.file.suffix)

    def resolve(self, table: Table) -> Table:
        own = Table(Path(table.name).name.removesuffix(self.file.suffix))
        if (file := self.file_of(own)).is_file():
            select = self.format.select(self.session, file)
            self.session.execute(f"CREATE VIEW IF NOT EXISTS {self.session.name(own)} AS {select}")
        return own

    def list_tables(self) -> Mapping[str, Sequence[Column]]:
        seen = self.file.parent.glob(f"{self.names.seen_prefix}*{self.file.suffix}")
        names = (*self.names.fixed, *(file.stem for file in seen))
        found = {}
        for table in (Table(name) for name in names if self.file_of(Table(name)).is_file()):
            described = self.session.result_columns(
                f"FROM {self.session.name(self.resolve(table))}"
            )
            found[table.name] = [Column(name, types.stored(t), str(t)) for name, t in described]
            self.facts[self.fold(table.name)] = TableFacts(None, is_bare=True)
        return found

    def native(self, type_: DataType) -> str | None:
        # Parquet's interval, for one, has no sign and nothing finer than a millisecond.
        return None if type_ == INTERVAL else super().native(type_)

    def shortcut_columns(
        self, rows: Rows, stated: Mapping[str, DataType]
    ) -> Sequence[Column] | None:
        columns = super().shortcut_columns(rows, stated)
        # A type that the format lacks, such as HUGEINT, might be written as a float.
        plain = all((c.type.item or c.type).kind != "other" for c in columns or ())
        return columns if plain else None

    def copy_in(self, table: Table, *, with_rows: bool) -> None:
        name, copy = self.session.name, self.scratch_table("copy")
        self.session.execute(
            f"CREATE TABLE {name(copy)} AS FROM {name(table)}{'' if with_rows else ' LIMIT 0'}; "
            f"DROP VIEW {name(table)}; ALTER TABLE {name(copy)} RENAME TO {name(table.name)}"
        )


class _FileTarget(DuckDbTarget):
    tables: _FileTables

    def read_state(self) -> tuple[bool, str | None]:
        tables = self.tables
        checkpoints = tables.format.read_checkpoints(tables.session, tables.file)
        return self.has_rows(), checkpoints

    def publish(self, updates: Sequence[TableUpdate], checkpoints: str | None) -> Counts:
        tables, counts, changed = self.tables, Counts(), list[Table]()
        tables.session.commit()
        for update in updates:
            replaces = isinstance(update.write, Replace)
            if update.existing:
                tables.copy_in(update.table, with_rows=not replaces)
            own = self.apply(update)
            counts = own if update.table == self.table else counts
            if replaces or update.changes or own != Counts():
                changed.append(update.table)
        tables.session.commit()
        exists = self.state().columns
        if exists and (changed[1:] or checkpoints != self.state().checkpoints):
            changed.append(self.table)
        with translated(LoadCode.SINK_FAILED):
            self._save(list(dict.fromkeys(changed)), checkpoints)
        return counts

    def write(self, table: Table, statement: Statement) -> int:
        """Every table's rows are counted, since a file is written only if they change."""
        return self.tables.session.changed(statement)

    def _save(self, changed: Sequence[Table], checkpoints: str | None) -> None:
        tables, session = self.tables, self.tables.session
        work = Path(session.path or "").parent
        (drafts := work / "drafts").mkdir()
        session.flush()  # A format may use the driver's connection directly.
        for table in changed:
            file, own = tables.file_of(table), checkpoints if table == self.table else None
            tables.format.write(session, f"FROM {session.name(table)}", drafts / file.name, own)
            if file.exists():
                shutil.copymode(file, drafts / file.name)
            _flush(drafts / file.name)
        if self.table not in changed:  # One rename is a commit by itself.
            return _move_in(drafts, tables.file.parent)
        _flush(drafts)
        drafts.rename(work / "ready")
        _flush(work)
        (work / "ready" / tables.file.name).replace(tables.file)
        return _flush(tables.file.parent)


def _finish(work: Path, file: Path) -> None:
    """Move in the drafts of a load that has renamed its target, and remove all else."""
    ready = work / "ready"
    with translated(LoadCode.SINK_FAILED):
        if ready.is_dir() and not (ready / file.name).exists():
            _move_in(ready, file.parent)
        elif ready.is_dir():  # Were it removed file by file, the target's draft might go first.
            ready.rename(work / "abandoned")
    shutil.rmtree(work, ignore_errors=True)


def _move_in(drafts: Path, folder: Path) -> None:
    if files := list(drafts.iterdir()):
        for draft in files:
            draft.replace(folder / draft.name)
        _flush(folder)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
