"""CSV files as a typed SELECT."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from itertools import islice
from pathlib import Path

import attrs

from dpone.domain.errors import DponeError
from dpone.domain.loads.columns import ORIGIN
from dpone_adapters.duckdb.session import DuckDbSession
from dpone_adapters.file import FileOptions
from dpone_adapters.file.columns import FileQuery, KnownColumns, unite_names
from dpone_adapters.file.csv_header import SPACES
from dpone_adapters.file.csv_layout import TOTALS, CsvFile, Layout
from dpone_adapters.file.csv_types import Typing
from dpone_adapters.file.files import LONGEST_ROW, DataFile, listed, path_inside
from dpone_ports.source import Read

_UNNAMED = "_dpone_unnamed_"
_TELLING_NAMES = 4
_AROUND = SPACES + '"\ufeff'


def csv_select(
    files: Sequence[DataFile],
    request: Read,
    known: KnownColumns,
    session: DuckDbSession,
    scratch: Path,
    guessing: bool,
) -> FileQuery:
    options = request.source.options
    assert isinstance(options, FileOptions)
    layouts = {file: file.layout() for file in (CsvFile(each, options) for each in files)}
    headers = ((each.file, filter(None, layout.names)) for each, layout in layouts.items())
    columns = unite_names(headers, request, known)
    typing = Typing(layouts, columns, known, options, request, session, guessing)
    reader = _Reader(layouts, columns, options, request, session)
    copies = {each: scratch / each.file.inside for each in layouts}
    # DuckDB's reader is the fast one. Python's names the line at fault, or shows that there is
    # none: mixed line ends, say, or a line of spaces.
    rewritten = set()
    if not options.skip_footer:
        paths = {file: file.in_utf8(copy) for file, copy in copies.items()}
        for file, layout in layouts.items():
            if not file.is_plain(layout, paths[file], sampling=reader.limit is not None):
                file.rewrite(layout, copies[file])
                paths[file] = copies[file]
                rewritten.add(file)
        try:
            return typing.select(reader.text(paths, rewritten))
        except DponeError as error:
            if error.code is not session.failure:
                raise
    for file, layout in layouts.items():
        if file not in rewritten:
            file.rewrite(layout, copies[file])
    return typing.select(reader.text(copies, copies.keys()))


@attrs.frozen
class _Reader:
    layouts: dict[CsvFile, Layout]
    columns: Mapping[str, str]
    options: FileOptions
    request: Read
    session: DuckDbSession

    @property
    def limit(self) -> int | None:
        """A sample reads no further than its rows, unless it must search for them."""
        return None if self.options.custom_predicate else self.request.limit

    def text(self, paths: dict[CsvFile, Path], rewritten: Set[CsvFile]) -> str:
        groups: defaultdict[tuple[Layout, bool], dict[DataFile, Path]] = defaultdict(dict)
        for each, path in paths.items():
            groups[self.layouts[each], each in rewritten][each.file] = path
        union = " UNION ALL BY NAME ".join(
            self._scan(layout, some, is_rewritten)
            for (layout, is_rewritten), some in groups.items()
        )
        return f"({union})" if self.limit is None else f"(FROM ({union}) LIMIT {self.limit})"

    def _scan(self, layout: Layout, paths: dict[DataFile, Path], rewritten: bool) -> str:
        name, text = self.session.name, self.session.text
        names = [each or f"{_UNNAMED}{index}" for index, each in enumerate(layout.names)]
        columns = ", ".join(f"{text(each)}: 'VARCHAR'" for each in names)
        nulls = ", ".join(map(text, ("", *self.options.null_values)))
        skip, condition = (0, "true") if rewritten else (layout.skip, self._is_row(layout, names))
        values = [f"{name(each)} AS {name(self.columns[each])}" for each in layout.names if each]
        file, path = next(iter(paths.items()))
        more = "" if path == file.path else ", compression = 'none'"  # A copy keeps its name.
        # Threads guess where their rows start, and may start inside quotes. DuckDB notices that
        # only at the end of a file, which a sample does not reach.
        if rewritten or self.limit is not None:
            more += ", parallel = false"
        if self.request.incremental:
            values.append(f"{path_inside(path, file)} AS {ORIGIN}")
            more += f", filename = '{ORIGIN}'"
        return (
            f"SELECT {', '.join(values)} FROM read_csv({listed([*paths.values()], self.session)}, "
            "auto_detect = false, header = true, "
            f"delim = {text(layout.delimiter)}, quote = '\"', escape = '\"', skip = {skip}, "
            f"columns = {{{columns}}}, nullstr = [{nulls}], allow_quoted_nulls = false, "
            f"max_line_size = {LONGEST_ROW}, buffer_size = {2 * LONGEST_ROW}, "
            f"hive_partitioning = false{more}) WHERE {condition}"
        )

    def _is_row(self, layout: Layout, names: Sequence[str]) -> str:
        """SQL that leaves out blank rows, and fails where only the slower reader can tell."""
        text, columns = self.session.text, [self.session.name(each) for each in names]
        # A spreadsheet saves an empty row as a line of delimiters.
        filled = f"trim(concat({', '.join(columns)}), {text(SPACES)}) <> ''"
        doubts = [f"{columns[i]} <> ''" for i, each in enumerate(layout.names) if not each]
        if len(columns) == 1:
            filled = f"({filled} OR {columns[0]} = '')"
        else:
            # `contains` is the cheap test, which nearly every row fails.
            again = (
                f"contains({each}, {text(name)}) AND trim({each}, {text(_AROUND)}) = {text(name)}"
                for each, name in zip(columns, layout.names, strict=True)
                if name
            )
            doubts.append(" AND ".join(islice(again, _TELLING_NAMES)))
        if self.options.skip_footer is None:
            totals = ", ".join(map(text, TOTALS))
            doubts.append(f"{columns[0]} >= {text(min(TOTALS))} AND {columns[0]} IN ({totals})")
        if self.options.null_values:  # A row of these alone is not blank.
            doubts.append(" AND ".join(f"{column} IS NULL" for column in columns))
        return (
            f"CASE WHEN {' OR '.join(doubts) or 'false'} THEN error('doubt') "
            f"WHEN {columns[0]} BETWEEN '!' AND '~' THEN true ELSE {filled} END"
        )
