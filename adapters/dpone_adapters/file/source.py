"""Reads files through DuckDB."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

import attrs
from sqlglot import exp

from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import LoadCode
from dpone_adapters.duckdb.session import DuckDbSession, in_memory, translated
from dpone_adapters.duckdb.source import closing_batches, rows_of
from dpone_adapters.file import FileConnection, FileOptions
from dpone_adapters.file.columns import KnownColumns
from dpone_adapters.file.csv_rows import csv_select
from dpone_adapters.file.files import DataFile, matching, unchanging
from dpone_adapters.file.incremental import NO_FILES, new_rows
from dpone_adapters.file.jsonl_rows import jsonl_select
from dpone_adapters.file.ledger import FileLedger
from dpone_adapters.file.parquet_rows import parquet_select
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
        scan, known = None, KnownColumns()
        if request.incremental:
            text = request.checkpoint
            scan = (FileLedger() if text is None else FileLedger.from_text(text)).compare(files)
            files, known = list(scan.new), scan.known_columns()
        # A row that is filtered out would go untested.
        whole = request.since is None and request.limit is None and not options.custom_predicate
        # Where rows must be sent to the sink, to begin again would cost more than a scan.
        cheap = request.may_restart and request.sink_engine == DuckDbSession.dialect
        guessing = cheap and whole and format_ != "parquet" and tuple(files) not in self._misjudged
        self._misjudged.discard(tuple(files))
        workbench = partial(self.workbench, LoadCode.SOURCE_FAILED)
        with (
            unchanging(files),
            scratch_folder() as scratch,
            self.endpoint.pool.borrow(self.workbench, workbench) as session,
        ):
            with translated(session.failure):
                match format_:
                    case _ if not files:
                        query = NO_FILES
                    case "csv":
                        query = csv_select(files, request, known, session, Path(scratch), guessing)
                    case "jsonl":
                        query = jsonl_select(files, request, known, session, guessing)
                    case _:
                        query = parquet_select(files, request, known, session)
            try:
                if scan:
                    rows = new_rows(scan, query, request, session)
                else:
                    origin = aliased(exp.Var(this=query.sql), "source")
                    rows = rows_of(session, origin, request, anywhere=True)
                with closing_batches(rows):
                    yield rows
            except DponeError:
                # Whatever failed, the right types may cure it or name its line.
                if guessing and files:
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
