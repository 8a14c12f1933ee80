"""Gives the columns of CSV files their types, and refuses what could be read in two ways."""

import re
from collections.abc import Mapping, Sequence

import attrs

from dpone.domain.errors import DponeError, Location
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import ORIGIN, TEXT
from dpone.domain.loads.file_ledger import Notation
from dpone_adapters.duckdb.session import DuckDbSession
from dpone_adapters.file import FileOptions
from dpone_adapters.file import spellings as spelt
from dpone_adapters.file.columns import (
    FileQuery,
    KnownColumns,
    is_left_out,
    require_text_columns,
)
from dpone_adapters.file.csv_layout import CsvFile, Layout
from dpone_adapters.file.inference import Fit, Inference, nothing_of, preferring
from dpone_adapters.file.spellings import Spelling
from dpone_ports.source import Read

_MIXED = (spelt.MIXED_NUMBERS, spelt.MIXED_DATES)
_DATES = "List each spelling under `date_format`"
_NUMBER = "Set `decimal_separator` to `.` or `,`"
_DATE = "Set `date_format`, such as `'%d/%m/%Y'` or `'%m/%d/%y %H:%M'`"
_POINTS = (spelt.DECIMAL, spelt.FLOAT, spelt.GROUPED)
_COMMAS = (spelt.COMMA, spelt.COMMA_FLOAT)
_NOTATIONS: dict[Spelling, Notation] = {
    **dict.fromkeys(spelt.DAY_FIRST, "day_first"),
    **dict.fromkeys(spelt.MONTH_FIRST, "month_first"),
    **dict.fromkeys(_POINTS, "decimal_point"),
    **dict.fromkeys(_COMMAS, "decimal_comma"),
}
_RULED_OUT: dict[Notation | None, Sequence[Spelling]] = {
    "day_first": spelt.MONTH_FIRST,
    "month_first": spelt.DAY_FIRST,
    "decimal_point": _COMMAS,
    "decimal_comma": _POINTS,
}


@attrs.frozen
class _Cell:
    file: CsvFile
    line: int
    value: str


def _shows_notation(fit: Fit, first_values: set[str]) -> bool:
    """Whole numbers fit either decimal mark."""
    if fit.spelling not in _NOTATIONS:
        return False
    if fit.spelling.kind == "float":
        return any("." in value or "," in value for value in first_values)
    return fit.spelling.kind != "decimal" or fit.scale > 0


@attrs.define
class Typing:
    """`columns` has the column for each name in a header."""

    layouts: dict[CsvFile, Layout]
    columns: Mapping[str, str]
    known: KnownColumns
    options: FileOptions
    request: Read
    session: DuckDbSession
    guessing: bool
    # Beside a column of `0,5`, one of `1.234` may be thousands.
    commas_likely: bool = False

    def select(self, relation: str) -> FileQuery:
        """`relation` is the files' rows as text."""
        options, name = self.options, self.session.name
        names = list(dict.fromkeys(self.columns.values()))
        require_text_columns(names, options, self.known)
        values = {each: self._present(each, options.null_values) for each in names}
        inference = Inference(self.session, relation, values, self.guessing, " *")
        likely = inference.likely({each: self._spellings(each) for each in names}, spelt.GAPS)
        commas_before = "decimal_comma" in self.known.notations.values()
        if commas_before or any(some[:1] == [spelt.COMMA] for some in likely.values()):
            self.commas_likely = True
        fits = inference.best(likely, self._rivals)
        if unfit := {n: some for n, some in likely.items() if some and fits[n] == []}:
            self._require_no_gaps(inference, unfit)
        columns = [f"{self._value(n, inference, fits[n])} AS {name(n)}" for n in names]
        columns += [ORIGIN] if self.request.incremental else []
        notations = {
            column: _NOTATIONS[some[0].spelling]
            for column, some in fits.items()
            if some and _shows_notation(some[0], inference.head[column])
        }
        return FileQuery(f"SELECT {', '.join(columns)} FROM {relation}", notations)

    def _present(self, column: str, absent: Sequence[str]) -> str:
        """Nothing, spaces or a word for NULL in quotes are text, but they are no number."""
        value = self.session.name(column)
        tests = [f"{value} < '!' AND trim({value}) = ''"]
        tests += (f"{value} = {self.session.text(word)}" for word in absent)
        return f"CASE WHEN {' OR '.join(tests)} THEN NULL ELSE {value} END"

    def _require_no_gaps(self, inference: Inference, unfit: dict[str, list[Spelling]]) -> None:
        """Refuse a column that only a word such as `n/a` keeps from being numbers or dates."""
        known = self.options.null_values
        values = {column: self._present(column, (*known, *spelt.GAPS)) for column in unfit}
        words = "|".join(re.escape(word) for word in spelt.GAPS if word not in known)
        for column, fits in inference.without(spelt.GAPS, values).best(unfit).items():
            best = fits[0] if fits else None
            if (
                best
                and not self._is_code(column, best)
                and (at := self._line(column, f"^({words})$"))
            ):
                fix = f"Set `null_values: ['{at.value}']`"
                raise self._refusal(column, f"`{at.value}` for a missing value", fix, at)

    def _spellings(self, column: str) -> list[Spelling]:
        options = self.options
        is_text = column in options.text_columns or self.request.stated(column) == TEXT
        if is_text or (is_left_out(column, options) and not options.custom_predicate):
            return []
        numbers = {None: (*_POINTS, *_COMMAS), ".": _POINTS, ",": _COMMAS}
        spellings = (
            *spelt.declared(options.date_format, self.session),
            *(spelt.BOOLEAN, spelt.INTEGER, *numbers[options.decimal_separator]),
            *(*spelt.ISO, spelt.SPACED_ZONE, *spelt.DATES, *_MIXED),
        )
        # The files of earlier loads count as much as they would if they were read again.
        ruled_out = set(_RULED_OUT.get(self.known.notations.get(column), ()))
        if options.decimal_separator:
            ruled_out -= {*_POINTS, *_COMMAS}
        allowed = [each for each in spellings if each not in ruled_out]
        preferred = preferring(allowed, self.request.expected.get(column))
        return sorted(preferred, key=_MIXED.__contains__)

    def _rivals(self, likely: Sequence[Spelling]) -> list[Spelling]:
        """Those that read the same text as the first does, as another value."""
        rivals = dict(zip(spelt.DAY_FIRST, spelt.MONTH_FIRST, strict=True))
        rivals[spelt.GROUPED] = spelt.COMMA
        if self.commas_likely or any(layout.delimiter == ";" for layout in self.layouts.values()):
            rivals |= dict.fromkeys((spelt.DECIMAL, spelt.FLOAT), spelt.COMMA)
        rival = rivals.get(likely[0]) if likely else None
        return [rival] if rival and rival in likely else []

    def _value(self, column: str, inference: Inference, fits: list[Fit] | None) -> str:
        expected, as_it_is = self.request.expected.get(column), self.session.name(column)
        if fits is None:
            stated = self.request.stated(column)
            if stated:
                return as_it_is if stated.kind == "text" else nothing_of(stated)
            is_untyped = column in inference.all_null and column not in self.options.text_columns
            return nothing_of(None) if is_untyped else as_it_is
        if not fits:
            self._refuse_stray(column, inference)
            self._refuse_unread_dates(column, inference)
            return as_it_is
        self._require_one_reading(column, fits)
        return (
            as_it_is
            if self._is_code(column, fits[0])
            else inference.read(column, fits[0], expected)
        )

    def _is_code(self, column: str, fit: Fit) -> bool:
        """Without a fraction, digits are as likely a long id, an address or a telephone number."""
        expected = self.request.expected.get(column)
        asked = self.options.decimal_separator or (expected and expected.kind == "decimal")
        return fit.spelling.kind == "decimal" and not fit.scale and not asked

    def _require_one_reading(self, column: str, fits: list[Fit]) -> None:
        best, rivals = fits[0].spelling, self._rivals([fit.spelling for fit in fits])
        formats = "".join(self.options.date_format)
        other_order = spelt.MONTH_FIRST if re.search("%-?d.%-?m", formats) else ()
        other_order = spelt.DAY_FIRST if re.search("(?<!%[Yy].)%-?m.%-?d", formats) else other_order
        if best in spelt.SHORT_YEAR:
            raise self._ambiguous(column, "dates with two digits for the year", _DATE)
        if best is spelt.MIXED_DATES:
            raise self._ambiguous(column, "dates in several spellings", _DATES)
        if best in other_order:
            raise self._ambiguous(column, "dates in another order than `date_format` has", _DATES)
        if best.kind in ("date", "timestamp") and rivals:
            raise self._ambiguous(column, "dates with the day or the month first", _DATE)
        if best is spelt.MIXED_NUMBERS:
            what = "numbers with another decimal mark, or with their sign in another place"
            odd = "." if self.known.notations.get(column) == "decimal_comma" else ","
            raise self._ambiguous(column, what, "Write them all in one way", f"[{odd}(]|-$")
        if best.kind in ("decimal", "float") and not self.options.decimal_separator:
            commas = any(layout.delimiter == "," for layout in self.layouts.values())
            semicolons = any(layout.delimiter == ";" for layout in self.layouts.values())
            whole = not fits[0].scale  # `100,200,300` may be a list, and with points an address.
            doubtful = (
                rivals
                or (best is spelt.GROUPED and whole)
                or (best is spelt.COMMA and (semicolons if whole else commas))
            )
            if doubtful and (found := self._line(column, "[.,\u00a0\u202f]")):
                raise self._refusal(column, "numbers that read in two ways", _NUMBER, found)

    def _refuse_stray(self, column: str, inference: Inference) -> None:
        """The target would refuse the column as text, but could not say which line made it so."""
        expected = self.request.expected.get(column)
        spellings = (each for each in self._spellings(column) if each not in _MIXED)
        own = [each for each in spellings if expected and each.kind == expected.kind]
        if expected and (found := self._stray(column, own, inference)):
            raise LoadCode.SCHEMA_CHANGE.error(
                f"`{column}` is {expected.kind} in the target, and this line's value is not.",
                fix="Correct it, or list it under `null_values`. If the column is now text, run "
                "once with `--full-refresh`, or let a refresh follow it with "
                "`sink.options.allow_column_changes`.",
                at=Location(found.file.file.shown, found.line),
            )

    def _refuse_unread_dates(self, column: str, inference: Inference) -> None:
        """`date_format` was surely meant for a column whose first rows all have its shape."""
        formats = self.options.date_format
        if not (formats and self._spellings(column) and inference.head[column]):
            return
        alike = inference.likely({column: spelt.outlines(formats)})[column]
        declared = spelt.declared(formats, self.session) if alike else []
        if found := self._stray(column, declared, inference):
            what = "dates, and `date_format` does not read this line's"
            raise self._refusal(column, what, "Correct it (months are read in English)", found)

    def _stray(self, column: str, own: Sequence[Spelling], inference: Inference) -> _Cell | None:
        value = inference.stray(column, own) if own else None
        return None if value is None else self._line(column, f"^{re.escape(value)}$")

    def _ambiguous(self, column: str, what: str, fix: str, pattern: str = r"\d") -> DponeError:
        found = self._line(column, pattern) or _Cell(next(iter(self.layouts)), 1, "")
        return self._refusal(column, what, fix, found)

    def _refusal(self, column: str, what: str, fix: str, at: _Cell) -> DponeError:
        return at.file.file.invalid(
            f"`{column}` may hold {what}.",
            fix=f"{fix}, or list the column under `text_columns`.",
            line=at.line,
        )

    def _line(self, column: str, pattern: str) -> _Cell | None:
        for file, layout in self.layouts.items():
            names = [self.columns.get(name) for name in layout.names]
            if column in names:
                index = names.index(column)
                for line, fields in file.records(layout):
                    if re.search(pattern, fields[index]):
                        return _Cell(file, line, fields[index])
        return None
