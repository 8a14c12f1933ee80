"""How one CSV file is laid out, and at which line it stops making sense."""

import codecs
import csv
from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice, tee
from pathlib import Path
from typing import TextIO

import attrs

from dpone.domain import wording
from dpone.domain.errors import DponeError
from dpone_adapters.file import FileOptions
from dpone_adapters.file.csv_header import (
    DELIMITERS,
    TITLE,
    Record,
    filled,
    is_blank,
    names_of,
    require_header,
)
from dpone_adapters.file.csv_screening import has_plain_rows, has_plain_top
from dpone_adapters.file.files import BLOCK_BYTES, LONGEST_ROW, DataFile

TOTALS = ("Total", "TOTAL", "Totals", "Total:", "Grand Total", "Grand total", "Sum", "Summe")
_HEAD = 50
_SAMPLE_BYTES = 64 << 20


@attrs.frozen
class Layout:
    """The header is the record that starts after `skip` lines. A column may have no name."""

    delimiter: str
    skip: int
    names: tuple[str, ...]

    def is_header(self, fields: list[str]) -> bool:
        """It comes again where files were joined. One column could hold its own name as a value."""
        if len(fields) == 1 or fields[-1].strip() != self.names[-1]:
            return False
        # After a BOM, quotes are not read as such.
        return names_of([fields[0].lstrip("\ufeff").strip('"'), *fields[1:]]) == self.names


def _only_delimiter(line: str) -> str | None:
    """That of a plain header, which saves trying each on the rows."""
    marks = [mark for mark in DELIMITERS if mark in line]
    plain = len(marks) == 1 and '"' not in line and filled(line.split(marks[0]))
    return marks[0] if plain else None


def _create(path: Path) -> TextIO:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("w", encoding="utf-8", newline="")


@attrs.frozen
class CsvFile:
    file: DataFile
    options: FileOptions

    @property
    def is_utf8(self) -> bool:
        return codecs.lookup(self.options.encoding).name in ("utf-8", "utf-8-sig")

    def layout(self) -> Layout:
        skip, declared = self.options.skip_rows, self.options.delimiter
        top = next(islice(self._lines(), skip, None), "")
        first = top.rstrip("\r\n").strip('"')
        if len(first) == 5 and first.startswith("sep="):  # Excel's way to name the delimiter.
            skip, declared = skip + 1, declared or first[-1]
        declared = declared or _only_delimiter(top)
        delimiter = declared.replace("\\t", "\t") if declared else self._delimiter(skip)
        head = list(islice(self._records(delimiter, skip, strict=False), _HEAD))
        require_header(self.file, head, delimiter, self.options)
        line, header = head[0]
        return Layout(delimiter, line - 1, names_of(header))

    def records(self, layout: Layout) -> Iterator[Record]:
        """Each row with its line, or an error at the first line that is no row."""
        width = len(layout.names)
        unnamed = [index for index, name in enumerate(layout.names) if not name]
        rows, behind = tee(islice(self._records(layout.delimiter, layout.skip), 1, None))
        ahead = islice(rows, self.options.skip_footer or 0, None)
        for _, (line, fields) in zip(ahead, behind, strict=False):
            if layout.is_header(fields):
                continue
            if len(fields) < width or any(fields[width:]):
                raise self.file.invalid(
                    f"This row has {wording.counted(len(fields), 'field')}, and the header in "
                    f"line {layout.skip + 1} has {width}.",
                    fix=f"Put quotes around values that hold `{layout.delimiter}`, or correct or "
                    f"remove the row. {TITLE.format('N')} For notes below the rows, set "
                    "`skip_footer: N`.",
                    line=line,
                )
            if stray := [index + 1 for index in unnamed if fields[index]]:
                raise self.file.invalid(
                    f"Column {stray[0]} has no name, and has a value in line {line}.",
                    fix=f"Name it in the header. {TITLE.format('N')}",
                    line=layout.skip + 1,
                )
            yield line, fields[:width]

    def is_plain(self, layout: Layout, path: Path, *, sampling: bool) -> bool:
        """Whether DuckDB either reads it right or fails. `path` is the result of `in_utf8`."""
        if not has_plain_top(list(islice(self._lines(), layout.skip + 1)), layout.delimiter):
            return False
        blocks = self.file.blocks(None if self.is_utf8 else path)
        screened = islice(blocks, _SAMPLE_BYTES // BLOCK_BYTES if sampling else None)
        return has_plain_rows(screened, layout.delimiter)

    def in_utf8(self, copy: Path) -> Path:
        """Itself or else `copy`, with nothing but the encoding changed."""
        if self.is_utf8:
            return self.file.path
        with _create(copy) as out:
            out.writelines(self._lines())
        return copy

    def rewrite(self, layout: Layout, copy: Path) -> None:
        """Save it as UTF-8, with a header of no names, one kind of line end and no blank rows."""
        last = self._last_line(layout)
        # Lines are copied, not fields, because only quotes tell an empty text from NULL.
        pending: list[str] = []
        wanted = islice(self._lines(), layout.skip, last)
        lines = (pending.append(line) or line for line in wanted)  # type: ignore[func-returns-value]
        with _create(copy) as out:
            out.write(f"_{layout.delimiter * (len(layout.names) - 1)}\n")
            for number, fields in enumerate(csv.reader(lines, delimiter=layout.delimiter)):
                is_row = not is_blank(fields) or (fields == [""] and len(layout.names) == 1)
                if number and is_row and not layout.is_header(fields):
                    out.write("".join(pending).rstrip("\r\n") + "\n")
                pending.clear()

    def _last_line(self, layout: Layout) -> int | None:
        """The one before the footer, if there is one. On the way, every row is checked."""
        line = 0
        totals: list[int] = []
        for line, fields in self.records(layout):
            totals = [*totals[-1:], line] if fields[0] in TOTALS else totals
        if self.options.skip_footer is None and totals == [line]:
            raise self.file.invalid(
                "The last row looks like a total of the others.",
                fix="Set `skip_footer: 1` to leave it out, or `skip_footer: 0` to load it.",
                line=line,
            )
        if not self.options.skip_footer:
            return None
        rows = islice(self._records(layout.delimiter, layout.skip), 1, None)
        footer = deque(rows, self.options.skip_footer)
        return footer[0][0] - 1 if footer else None

    def _delimiter(self, skip: int) -> str:
        """The one that splits the header, and the most rows after it into as many fields."""
        scores = {}
        for delimiter in DELIMITERS:
            head = islice(self._records(delimiter, skip, strict=False), _HEAD)
            widths = [len(fields) for _, fields in head] or [1]
            usual, times = Counter(widths).most_common(1)[0]
            if widths[0] > 1:
                scores[delimiter] = (2, widths.count(widths[0]), widths[0])
            elif usual > 1:
                scores[delimiter] = (1, times, usual)  # There may be a title above the header.
        best = [each for each, score in scores.items() if score == max(scores.values())]
        if len(best) > 1:
            raise self.file.invalid(
                f"Both {best[0]!r} and {best[1]!r} split these rows evenly.",
                fix="Say which is meant with `delimiter`.",
                line=skip + 1,
            )
        return best[0] if best else ","

    def _records(self, delimiter: str, skip: int, *, strict: bool = True) -> Iterator[Record]:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
        reader = csv.reader(islice(self._lines(), skip, None), delimiter=delimiter, strict=strict)
        line = skip + 1
        try:
            for fields in reader:
                if not is_blank(fields):
                    yield line, fields
                line = skip + reader.line_num + 1
        except csv.Error as error:
            raise self.file.invalid(
                f"This row is not valid CSV: {error}.",
                fix='Close each quote, and write a quote inside a quoted value twice ("").',
                line=line,
            ) from None

    def _lines(self) -> Iterator[str]:
        encoding = "utf-8-sig" if self.is_utf8 else self.options.encoding
        try:
            yield from self.file.lines(encoding)
        except UnicodeError:
            raise self._undecodable(encoding) from None

    def _undecodable(self, encoding: str) -> DponeError:
        try:
            lines = enumerate(self.file.lines(encoding, "replace"), 1)
            line = next((number for number, text in lines if "\ufffd" in text), 1)
        except UnicodeError:
            line = 1
        return self.file.undecodable(self.options.encoding, line)
