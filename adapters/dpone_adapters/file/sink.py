"""Loads into one Parquet file, which is written anew and renamed, with its bookmark inside."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import attrs

from dpone.domain.authoring import process
from dpone.domain.authoring.process import Table
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import INTERVAL, Column, DataType
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.plan import Plan, TargetState
from dpone_adapters.duckdb import DuckDbConnection
from dpone_adapters.duckdb.session import DuckDbSession, in_memory, translated, writing
from dpone_adapters.duckdb.sink import DuckDbTarget
from dpone_adapters.file import FileConnection
from dpone_adapters.file.files import listed, relative
from dpone_adapters.posix.access import require_writable
from dpone_adapters.waiting import folder_held
from dpone_ports.endpoint import Endpoint
from dpone_ports.source import Rows

_KEY = "dpone.bookmark"


class ParquetTarget(DuckDbTarget):
    """A scratch database holds a copy of the file's rows, and does the work."""

    def __init__(self, session: DuckDbSession, file: Path, *, whole: bool) -> None:
        super().__init__(session, Table(file.stem))
        self._file, self._partial = file, file.exists() and not whole
        self._rows = f"FROM read_parquet({listed([file], session)}, hive_partitioning = false)"
        if file.exists():
            create = f"CREATE TABLE IF NOT EXISTS {session.name(self.table)}"
            session.execute(f"{create} AS {self._rows}{'' if whole else ' LIMIT 1'}")

    def create(self, table: Table, columns: Sequence[Column], plan: Plan) -> None:
        # The plan decides, and not the strategy: a replay adds to what a full refresh wrote.
        if self._partial and plan.action != "replace":
            name = self.session.name(self.table)
            self.session.execute(f"CREATE OR REPLACE TABLE {name} AS {self._rows}")
            self._partial = False
        super().create(table, columns, plan)

    def native(self, type_: DataType) -> str | None:
        # Parquet's interval has no sign, and nothing finer than a millisecond.
        return None if type_ == INTERVAL else super().native(type_)

    def beside(self, table: Table, *, lasting: bool = True) -> DuckDbTarget:
        if not lasting:
            return DuckDbTarget(self.session, table)
        name = Path(relative(table)).name.removesuffix(".parquet")
        return ParquetTarget(self.session, self._file.with_name(f"{name}.parquet"), whole=True)

    def shortcut_columns(self, rows: Rows) -> Sequence[Column] | None:
        columns = super().shortcut_columns(rows)
        # A type that Parquet lacks, such as HUGEINT, would be written as a float.
        plain = all((c.type.item or c.type).kind != "other" for c in columns or ())
        return columns if plain else None

    def bookmark(self) -> str | None:
        found = self.session.value(
            f"SELECT decode(value) FROM parquet_kv_metadata({listed([self._file], self.session)}) "
            f"WHERE key = '{_KEY}'"
        )
        return None if found is None else str(found)

    def publish(self, plan: Plan, changes: Changes, bookmark: str | None) -> tuple[int, int]:
        counts, text = self.apply(plan, changes), self.session.text
        draft = Path(f"{self.session.path}.draft")
        metadata = f", KV_METADATA {{'{_KEY}': {text(bookmark)}}}" if bookmark else ""
        self.session.execute(
            f"COPY {self.session.name(self.table)} TO {text(str(draft))} "
            f"(FORMAT parquet, COMPRESSION zstd{metadata})"
        )
        with translated(LoadCode.SINK_FAILED):
            if self._file.exists():
                shutil.copymode(self._file, draft)
            _flush(draft)
            draft.replace(self._file)
            _flush(self._file.parent)
        return counts


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@attrs.frozen
class ParquetSink:
    endpoint: Endpoint[FileConnection]

    @contextmanager
    def open(self, sink: process.Sink) -> Iterator[ParquetTarget]:
        file, settings = self._file(sink.table), self.endpoint.settings
        scratch = file.with_name(f".dpone-{file.name}")
        with folder_held(file.parent, settings.lock_timeout_seconds, settings.path):
            shutil.rmtree(scratch, ignore_errors=True)
            try:
                with writing(
                    Endpoint("scratch", DuckDbConnection("work.duckdb"), scratch)
                ) as session:
                    yield ParquetTarget(session, file, whole=sink.strategy.mode != "full_refresh")
            finally:
                shutil.rmtree(scratch, ignore_errors=True)

    def inspect(self, sink: process.Sink) -> TargetState:
        file = self._file(sink.table)
        require_writable(file.parent, self.endpoint.settings.path)
        with in_memory(LoadCode.SINK_FAILED) as session:
            return ParquetTarget(session, file, whole=False).state()

    def _file(self, table: Table) -> Path:
        name = relative(table)
        if Path(name).suffix not in ("", ".parquet") or "*" in name:
            raise LoadCode.UNSUPPORTED.error(
                f"The file sink writes one Parquet file, and `{name}` is not the name of one.",
                fix="End the name in `.parquet`.",
            )
        return self.endpoint.root / self.endpoint.settings.path / Path(name).with_suffix(".parquet")
