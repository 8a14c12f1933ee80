"""Loads into one Parquet file, which is written anew and renamed, with its checkpoints inside."""

from contextlib import AbstractContextManager
from pathlib import Path

import attrs

from dpone.domain.authoring import process
from dpone.domain.authoring.process import Table
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.plan import TargetState
from dpone_adapters.duckdb.folder_sink import inspect_file, open_file
from dpone_adapters.duckdb.session import DuckDbSession
from dpone_adapters.file import FileConnection
from dpone_adapters.file.files import listed, relative
from dpone_adapters.posix.access import require_writable
from dpone_ports.endpoint import Endpoint
from dpone_ports.sink import Destination

_KEY = "dpone.bookmark"


class Parquet:
    def select(self, session: DuckDbSession, file: Path) -> str:
        return f"FROM read_parquet({listed([file], session)}, hive_partitioning = false)"

    def read_checkpoints(self, session: DuckDbSession, file: Path) -> str | None:
        found = session.value(
            f"SELECT decode(value) FROM parquet_kv_metadata({listed([file], session)}) "
            f"WHERE key = '{_KEY}'"
        )
        return None if found is None else str(found)

    def write(
        self, session: DuckDbSession, select: str, file: Path, checkpoints: str | None
    ) -> None:
        text = session.text
        metadata = f", KV_METADATA {{'{_KEY}': {text(checkpoints)}}}" if checkpoints else ""
        options = f"FORMAT parquet, COMPRESSION zstd{metadata}"
        session.execute(f"COPY ({select}) TO {text(str(file))} ({options})")


@attrs.frozen
class ParquetSink:
    endpoint: Endpoint[FileConnection]
    concurrent_loads = 1

    def open(self, sink: process.Sink) -> AbstractContextManager[Destination]:
        file, settings = self._file(sink.table), self.endpoint.settings
        return open_file(file, Parquet(), settings.lock_timeout_seconds, settings.path)

    def inspect(self, sink: process.Sink) -> TargetState:
        file = self._file(sink.table)
        require_writable(file.parent, self.endpoint.settings.path)
        return inspect_file(file, Parquet())

    def _file(self, table: Table) -> Path:
        name = relative(table)
        if Path(name).suffix not in ("", ".parquet") or "*" in name:
            raise LoadCode.UNSUPPORTED.error(
                f"The file sink writes one Parquet file, and `{name}` is not the name of one.",
                fix="End the name in `.parquet`.",
            )
        return self.endpoint.root / self.endpoint.settings.path / Path(name).with_suffix(".parquet")
