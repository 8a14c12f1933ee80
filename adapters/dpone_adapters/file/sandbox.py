"""A temporary folder with a test's fixtures and a DuckDB file."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import attrs

from dpone.domain.authoring import process
from dpone.domain.loads.codes import LoadCode
from dpone.domain.testing.cases import Fixture
from dpone_adapters.duckdb import DuckDbConnection
from dpone_adapters.duckdb.session import DuckDbSession, writing
from dpone_adapters.duckdb.sink import DuckDbSink
from dpone_adapters.duckdb.source import DuckDbSource
from dpone_adapters.file import FileConnection, FileOptions
from dpone_adapters.file.source import FORMATS, FileSource
from dpone_adapters.posix.scratch import scratch_folder
from dpone_ports.endpoint import Endpoint


class FolderSandbox:
    dialect = "duckdb"

    def __init__(self, folder: Path) -> None:
        self._files = folder / "fixtures"
        database = Endpoint("sandbox", DuckDbConnection("_sandbox.duckdb"), folder)
        self.sink, self.source = DuckDbSink(database), DuckDbSource(database)

    def fixture(
        self, path: str, data: bytes, given: Fixture, options: process.SourceOptions
    ) -> tuple[FileSource, process.Source]:
        (self._files / path).parent.mkdir(parents=True, exist_ok=True)
        (self._files / path).write_bytes(data)
        own = attrs.fields_dict(FileOptions)
        kept = attrs.asdict(options, recurse=False, filter=lambda field, _: field.name in own)
        kept |= attrs.asdict(given.options, recurse=False) if given.options else {}
        kept["format"] = given.format or FORMATS.get(Path(path).suffix.lower(), "jsonl")
        side = process.Source("file", "fixtures", process.Table(path), options=FileOptions(**kept))
        fixtures = Endpoint("fixtures", FileConnection("."), self._files)
        return FileSource(fixtures, self._session), side

    def clear(self) -> None:
        shutil.rmtree(self._files, ignore_errors=True)
        with self._session(LoadCode.SINK_FAILED) as session:
            own = "WHERE database_name = current_database()"
            schemas = session.rows(
                f"SELECT schema_name FROM duckdb_schemas() {own} AND NOT internal"
            )
            for (schema,) in schemas:
                session.execute(
                    f"DROP SCHEMA {session.name(session.catalog)}.{session.name(schema)} CASCADE"
                )
            for (name,) in session.rows(f"SELECT table_name FROM duckdb_tables() {own}"):
                session.execute(f"DROP TABLE {session.name(process.Table(name))}")

    @contextmanager
    def _session(self, failure: LoadCode) -> Iterator[DuckDbSession]:
        """Another connection to this DuckDB costs far less than starting a second one."""
        with writing(self.sink.endpoint) as session:
            session.failure = failure
            yield session


@contextmanager
def sandbox() -> Iterator[FolderSandbox]:
    with scratch_folder() as folder:
        made = FolderSandbox(Path(folder))
        with writing(made.sink.endpoint):  # Held open, or each step would start DuckDB anew.
            yield made
