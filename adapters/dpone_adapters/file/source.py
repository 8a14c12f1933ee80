"""Reads files through DuckDB."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import attrs
from sqlglot import exp

from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import LoadCode
from dpone_adapters.duckdb.session import DuckDbSession, in_memory, translated
from dpone_adapters.duckdb.source import rows_of
from dpone_adapters.file import FileConnection, FileOptions
from dpone_adapters.file.csv_rows import csv_select
from dpone_adapters.file.files import DataFile, listed, matching, unchanging
from dpone_adapters.file.jsonl_rows import jsonl_select
from dpone_adapters.posix.scratch import scratch_folder
from dpone_adapters.sql.reads import aliased
from dpone_ports.endpoint import Endpoint
from dpone_ports.source import Read, RestartError, Rows

FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), "csv"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    ".parquet": "parquet",
}


@attrs.frozen
class FileSource:
    endpoint: Endpoint[FileConnection]
    workbench: Callable[[LoadCode], AbstractContextManager[DuckDbSession]] = in_memory
    _misjudged: set[tuple[DataFile, ...]] = attrs.field(factory=set, init=False)

    @contextmanager
    def read(self, request: Read) -> Iterator[Rows]:
        table, options = request.source.table, request.source.options
        assert table
        assert isinstance(options, FileOptions)
        files = matching(self.endpoint, table)
        format_ = options.format or _format(files)
        # A row that is filtered out would go untested.
        whole = request.since is None and request.limit is None and not options.custom_predicate
        # Where rows must be sent to the sink, to begin again would cost more than a scan.
        cheap = request.may_restart and request.sink_engine == DuckDbSession.dialect
        guessing = cheap and whole and format_ != "parquet" and tuple(files) not in self._misjudged
        self._misjudged.discard(tuple(files))
        with (
            unchanging(files),
            scratch_folder() as scratch,
            self.workbench(LoadCode.SOURCE_FAILED) as session,
        ):
            with translated(session.failure):
                match format_:
                    case "csv":
                        select = csv_select(files, request, session, Path(scratch), guessing)
                    case "jsonl":
                        select = jsonl_select(files, request, session, guessing)
                    case _:
                        select = _parquet_select(files, session)
            try:
                origin = aliased(exp.Var(this=select), "source")
                yield rows_of(session, origin, request, anywhere=True)
            except DponeError:
                if guessing:  # Whatever failed, the right types may cure it or name its line.
                    self._misjudged.add(tuple(files))
                    raise RestartError from None
                raise


def _format(files: Sequence[DataFile]) -> str:
    first = FORMATS.get(files[0].extension)
    for file in files:
        if first is None or FORMATS.get(file.extension) != first:
            raise file.invalid(
                "Its extension names no format, or another one than the files before it.",
                fix="Narrow the pattern, or set `format` to `csv`, `parquet` or `jsonl`.",
            )
    return first or ""


def _parquet_select(files: Sequence[DataFile], session: DuckDbSession) -> str:
    try:
        return _united(files, session)
    except DponeError:
        for file in files:
            with file.path.open("rb") as opened:
                opened.seek(max(0, file.path.stat().st_size - 4))
                if opened.read() != b"PAR1":
                    raise file.invalid(
                        "This is not Parquet, or it is cut short.",
                        fix="Replace it, or set `format`.",
                    ) from None
        raise


def _united(files: Sequence[DataFile], session: DuckDbSession) -> str:
    paths = listed([file.path for file in files], session)
    # To unite these, DuckDB would turn exact numbers into floats, or guess a zone.
    columns = session.rows(
        "SELECT name, (bool_or(type IN ('FLOAT', 'DOUBLE')) "
        "AND bool_or(type = 'INT64' OR scale IS NOT NULL) "
        "OR count(DISTINCT duckdb_type LIKE '%WITH TIME ZONE') > 1) "
        "AND count(*) = count(DISTINCT file_name), "
        f"count(*) = {len(files)} AND count(DISTINCT (column_id, duckdb_type, num_children)) = 1 "
        f"FROM parquet_schema({paths}) GROUP BY name"
    )
    if column := next((name for name, clashes, _ in columns if clashes), None):
        raise files[0].invalid(
            f"The files disagree on the type of `{column}`.", fix="Load them by separate patterns."
        )
    # To unite by name, DuckDB reads every footer again whenever it binds the query.
    by_name = not all(same for *_, same in columns)
    by_folder = any("=" in file.inside.rpartition("/")[0] for file in files)
    return (
        f"FROM read_parquet({paths}, union_by_name = {by_name}, hive_partitioning = {by_folder}, "
        "hive_types_autocast = false)"
    )
