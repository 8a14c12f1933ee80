"""Whether the first record of a CSV file is its header. A wrong one would load without a fault."""

import re
from collections import Counter
from collections.abc import Sequence

from dpone.domain import wording
from dpone.domain.authoring.csv_options import CsvOptions
from dpone_adapters.file.files import DataFile
from dpone_adapters.file.spellings import GAPS

Record = tuple[int, list[str]]

SPACES = " \t\N{NO-BREAK SPACE}"
DELIMITERS = ",;\t|"
TITLE = "If lines above the header are a title, set `skip_rows: {}`."
_TRUST = "If this line is the header and a row follows, set `trust_header: true`."
_VALUE = re.compile(r"-?\d[-\d.,/: TZ+]*")
_YEAR = re.compile(r"(19|20)\d\d")


def filled(fields: Sequence[str]) -> int:
    return sum(map(bool, map(str.strip, fields)))


def is_blank(fields: Sequence[str]) -> bool:
    return not "".join(fields).strip(SPACES)


def names_of(header: Sequence[str]) -> tuple[str, ...]:
    """A BOM is left where files were joined, or saved again by a program that kept the first."""
    return tuple(name.strip().lstrip("\ufeff") for name in header)


def require_header(
    file: DataFile, head: Sequence[Record], delimiter: str, options: CsvOptions
) -> None:
    """`head` is the first records that are not blank."""
    if not head:
        raise file.invalid("The file has no header.", fix="Name the columns in line 1.")
    line, names = head[0][0], names_of(head[0][1])
    if any("\0" in name or name.startswith("ï»¿") for name in names):
        raise file.undecodable(options.encoding, line)
    widest = max(head, key=lambda record: filled(record[1]))
    if filled(names) < filled(widest[1]) and filled(names) <= 1:
        raise file.invalid(
            f"This line names {wording.counted(filled(names), 'column')}, and line "
            f"{widest[0]} has {filled(widest[1])} fields.",
            fix=f"Put quotes around values that hold `{delimiter}`, or set `delimiter`. "
            + TITLE.format(widest[0] - 1),
            line=line,
        )
    if not options.trust_header and (doubt := _doubt(head, options)):
        raise file.invalid(doubt[0], fix=f"{doubt[1]} {_TRUST}", line=line)
    folded = Counter(name.casefold() for name in names if name)
    if twice := next((name for name in names if folded[name.casefold()] > 1), None):
        raise file.invalid(
            f"Two columns are named {wording.shown(twice)}.",
            fix="Rename one. The first line must be a header.",
            line=line,
        )


def _doubt(head: Sequence[Record], options: CsvOptions) -> tuple[str, str] | None:
    """A cause and a fix. Neither repeats a field, which may be a row's value."""
    line, names = head[0][0], names_of(head[0][1])
    if _has_two_headers(head, options):
        return (
            f"Line {head[1][0]} has words where the rows below it have numbers or dates.",
            f"{TITLE.format(head[1][0] - 1)} If it holds units, remove it.",
        )
    for place, name in enumerate(names, 1):
        if _VALUE.fullmatch(name) and not _YEAR.fullmatch(name):
            return (
                f"Column {place} is named by a number or a date, so this line looks like a row.",
                f"Add a header above it. {TITLE.format(line)}",
            )
    for mark in DELIMITERS if len(names) == 1 else ():
        if all(mark in fields[0] for _, fields in head):
            return (
                f"Each line is one field that holds {mark!r}.",
                "Correct `delimiter`, or remove the quotes around whole lines.",
            )
    return None


def _has_two_headers(head: Sequence[Record], options: CsvOptions) -> bool:
    """A title that is as wide as the table, or a line of units."""
    if len(head) < 3:
        return False
    (line, first), (next_line, second), *rows = head
    if any(_VALUE.fullmatch(word.strip()) for word in second):
        return False
    columns = zip(*(fields for _, fields in rows), strict=False)
    words = [word.strip() not in ("", *GAPS, *options.null_values) for word in second]
    signs = sum(
        is_word
        and name not in options.text_columns
        and all(_VALUE.fullmatch(value.strip()) for value in column)
        for name, is_word, column in zip(names_of(first), words, columns, strict=False)
    )
    is_prose = re.search(r"[ :#]", first[0].strip()) or next_line > line + 1
    return signs >= (1 if is_prose or (sum(words) == 1 and len(words) > 2) else 2)
