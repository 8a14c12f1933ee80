"""CSV files as a typed SELECT."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import attrs

from dpone.domain.errors import DponeError, Location
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import TEXT, require_columns
from dpone_adapters.duckdb.session import DuckDbSession
from dpone_adapters.file import FileOptions
from dpone_adapters.file import spellings as spelt
from dpone_adapters.file.csv_layout import LONGEST_ROW, CsvFile, Layout
from dpone_adapters.file.files import DataFile, listed
from dpone_adapters.file.inference import Fit, Inference, nothing_of, preferring
from dpone_adapters.file.spellings import Spelling
from dpone_ports.source import Read

_UNNAMED = "_dpone_unnamed_"
_NUMBER = "Set `decimal_separator` to `.` or `,`"
_DATE = "Set `date_format`, such as `'%d/%m/%Y'` or `'%m/%d/%y %H:%M'`"


def csv_select(
    files: Sequence[DataFile], request: Read, session: DuckDbSession, scratch: Path
) -> str:
    options = request.source.options
    assert isinstance(options, FileOptions)
    layouts = {file: file.layout() for file in (CsvFile(each, options) for each in files)}
    reader = _Reader(layouts, options, request, session)
    if all(file.is_utf8 for file in layouts):
        try:
            return reader.typed({file: file.file.path for file in layouts})
        except DponeError as error:
            if error.code is not session.failure:
                raise
    # DuckDB's reader is the fast one. Python's names the line at fault, or shows that there is
    # none: mixed line ends, say, or a line of spaces.
    copies = {file: scratch / f"{index}.csv" for index, file in enumerate(layouts)}
    for file, copy in copies.items():
        file.rewrite(layouts[file], copy)
    return reader.typed(copies)


@attrs.frozen
class _Reader:
    layouts: dict[CsvFile, Layout]
    options: FileOptions
    request: Read
    session: DuckDbSession

    def typed(self, paths: dict[CsvFile, Path]) -> str:
        options, name = self.options, self.session.name
        spelling = {n.casefold(): n for each in reversed(self.layouts.values()) for n in each.names}
        order = (n.casefold() for each in self.layouts.values() for n in each.names if n)
        names = [spelling[folded] for folded in dict.fromkeys(order)]
        require_columns(options.text_columns, names, "text_columns")
        relation = self._text(paths)
        # Quotes around nothing are an empty text, but in a column of numbers they are no number.
        values = {each: f"nullif({name(each)}, '')" for each in names}
        inference = Inference(self.session, relation, values, padding=" *")
        likely = inference.likely({each: self._spellings(each) for each in names})
        # The first that is likely nearly always holds, so the others wait for a second scan.
        fits = inference.fits({n: [*some[:1], *self._rivals(some)] for n, some in likely.items()})
        for column, some in likely.items():
            if (found := fits[column]) and found[0].spelling != some[0]:
                fits[column] = []
        if again := {n: some[1:] for n, some in likely.items() if some[1:] and fits[n] == []}:
            fits |= inference.fits(again)
        columns = (f"{self._value(n, values[n], fits[n])} AS {name(n)}" for n in names)
        return f"SELECT {', '.join(columns)} FROM {relation}"

    def _text(self, paths: dict[CsvFile, Path]) -> str:
        groups = defaultdict(list)
        for file, path in paths.items():
            layout = self.layouts[file]
            groups[layout if path == file.file.path else attrs.evolve(layout, skip=0)].append(path)
        union = " UNION ALL BY NAME ".join(self._scan(*group) for group in groups.items())
        # A sample reads no further than its rows, unless it must search for them.
        limit = None if self.options.custom_predicate else self.request.limit
        return f"({union})" if limit is None else f"(SELECT * FROM ({union}) LIMIT {limit})"

    def _scan(self, layout: Layout, paths: list[Path]) -> str:
        name, text = self.session.name, self.session.text
        names = [each or f"{_UNNAMED}{index}" for index, each in enumerate(layout.names)]
        columns = ", ".join(f"{text(each)}: 'VARCHAR'" for each in names)
        nulls = ", ".join(map(text, ("", *self.options.null_values)))
        filled = f"concat({', '.join(map(name, names))})"
        # A spreadsheet saves an empty row as a line of delimiters.
        condition = f"trim({filled}) <> ''" if len(names) > 1 else f"{name(names[0])} IS NOT NULL"
        if unnamed := [name(each) for each in names if each.startswith(_UNNAMED)]:
            stray = f"concat({', '.join(unnamed)}) <> ''"
            condition = f"CASE WHEN {stray} THEN error('unnamed') ELSE {condition} END"
        return (
            f"SELECT {', '.join(name(each) for each in layout.names if each)} "
            f"FROM read_csv({listed(paths, self.session)}, auto_detect = false, header = true, "
            f"delim = {text(layout.delimiter)}, quote = '\"', escape = '\"', skip = {layout.skip}, "
            f"columns = {{{columns}}}, nullstr = [{nulls}], allow_quoted_nulls = false, "
            f"max_line_size = {LONGEST_ROW}, buffer_size = {2 * LONGEST_ROW}, "
            f"hive_partitioning = false) WHERE {condition}"
        )

    def _spellings(self, column: str) -> list[Spelling]:
        options = self.options
        left_out = column in options.exclude_columns or column not in (options.columns or [column])
        is_text = column in options.text_columns or self.request.stated(column) == TEXT
        if is_text or (left_out and not options.custom_predicate):
            return []
        numbers = {
            None: (spelt.DECIMAL, spelt.FLOAT, spelt.GROUPED, spelt.COMMA),
            ".": (spelt.DECIMAL, spelt.FLOAT, spelt.GROUPED),
            ",": (spelt.COMMA,),
        }[options.decimal_separator]
        spellings = (
            *spelt.declared(options.date_format, self.session),
            *(spelt.BOOLEAN, spelt.INTEGER, *numbers, *spelt.ISO, *spelt.OTHER_DATES),
            *(*spelt.DAY_FIRST, *spelt.MONTH_FIRST, *spelt.SHORT_YEAR),
        )
        return preferring(spellings, self.request.expected.get(column))

    def _rivals(self, likely: Sequence[Spelling]) -> list[Spelling]:
        """Those that read the same text as the first does, as another value."""
        rivals = dict(zip(spelt.DAY_FIRST, spelt.MONTH_FIRST, strict=True))
        rivals[spelt.GROUPED] = spelt.COMMA
        if any(layout.delimiter == ";" for layout in self.layouts.values()):
            rivals |= dict.fromkeys((spelt.DECIMAL, spelt.FLOAT), spelt.COMMA)
        rival = rivals.get(likely[0]) if likely else None
        return [rival] if rival and rival in likely else []

    def _value(self, column: str, text: str, fits: list[Fit] | None) -> str:
        expected, as_it_is = self.request.expected.get(column), self.session.name(column)
        if fits is None:
            stated = self.request.stated(column)
            return nothing_of(stated) if stated and stated.kind != "text" else as_it_is
        if not fits:
            self._refuse_stray(column)
            return as_it_is
        best, separator = fits[0], self.options.decimal_separator
        rivals = self._rivals([fit.spelling for fit in fits])
        if best.spelling in spelt.SHORT_YEAR:
            raise self._ambiguous(column, "dates with two digits for the year", _DATE, r"\d")
        if best.spelling.kind in ("date", "timestamp") and rivals:
            raise self._ambiguous(column, "dates with the day or the month first", _DATE, r"\d")
        if best.spelling.kind in ("decimal", "float") and not separator:
            commas = any(layout.delimiter == "," for layout in self.layouts.values())
            doubtful = rivals or (best.spelling is spelt.COMMA and best.scale and commas)
            if doubtful and (found := self._line(column, "[.,]")):
                raise self._refusal(column, "numbers that read in two ways", _NUMBER, found)
        asked = separator or (expected and expected.kind == "decimal")
        # Without a fraction, these are as likely a long id, an address or a telephone number.
        if best.spelling.kind == "decimal" and not best.scale and not asked:
            return as_it_is
        return best.of(text, expected)

    def _refuse_stray(self, column: str) -> None:
        """The target would refuse the column as text, but could not say which line made it so."""
        expected = self.request.expected.get(column)
        own = [s.pattern for s in self._spellings(column) if expected and s.kind == expected.kind]
        allowed = "|".join((*own, *map(re.escape, self.options.null_values)))
        if expected and own and (found := self._line(column, rf"^(?! *({allowed}) *$).")):
            raise LoadCode.SCHEMA_CHANGE.error(
                f"`{column}` is {expected.kind} in the target, and this line's value is not.",
                fix="Correct it, or list it under `null_values`. If the column is now text, run "
                "once with `--full-refresh`.",
                at=Location(found[0].file.shown, found[1]),
            )

    def _ambiguous(self, column: str, what: str, fix: str, pattern: str) -> DponeError:
        found = self._line(column, pattern) or (next(iter(self.layouts)), 1)
        return self._refusal(column, what, fix, found)

    def _refusal(self, column: str, what: str, fix: str, at: tuple[CsvFile, int]) -> DponeError:
        return at[0].file.invalid(
            f"`{column}` may hold {what}.",
            fix=f"{fix}, or list the column under `text_columns`.",
            line=at[1],
        )

    def _line(self, column: str, pattern: str) -> tuple[CsvFile, int] | None:
        for file, layout in self.layouts.items():
            if column in layout.names:
                index = layout.names.index(column)
                for line, fields in file.records(layout):
                    if re.search(pattern, fields[index]):
                        return file, line
        return None
