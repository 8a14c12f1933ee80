"""The ways in which text may spell a number, a date or a truth value."""

import re
from collections.abc import Sequence
from sys import float_info

import attrs

from dpone.domain.loads.columns import Kind
from dpone_adapters.sql.session import Session


@attrs.frozen
class Spelling:
    """Text that matches `pattern` becomes a value through the SQL in `read`, at its `{}`.

    That gives NULL for what is no value after all, such as the 30th of February. A decimal's `read`
    only tidies the text, because its type depends on the whole column.
    """

    kind: Kind
    pattern: str
    read: str

    def of(self, value: str) -> str:
        return self.read.replace("{}", value)


_WHOLE = r"(0|[1-9]\d*)"
_DAY = r"\d{4}-\d\d-\d\d"
_CLOCK = r"([01]\d|2[0-3]):\d\d(:\d\d(\.\d{1,6}0*)?)?"
_GROUPING = " \u00a0\u202f\u2019"
_MINUS = "\N{MINUS SIGN}"

BOOLEAN = Spelling("boolean", "(?i:true|false)", "TRY_CAST(trim({}) AS BOOLEAN)")
INTEGER = Spelling("integer", r"0|-?[1-9]\d*", "TRY_CAST({} AS BIGINT)")
# By DuckDB's name, for a target that has one of them.
INTEGERS = {
    sign + name: attrs.evolve(INTEGER, read=f"TRY_CAST({{}} AS {sign}{name})")
    for name in ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")
    for sign in ("", "U")
}
DECIMAL = Spelling("decimal", rf"-?{_WHOLE}(\.\d+)?", "trim({})")


def decimal_up_to(scale: int) -> Spelling:
    return attrs.evolve(DECIMAL, pattern=rf"-?{_WHOLE}(\.\d{{1,{scale}}})?")


def _grouped(point: str, other: str) -> Spelling:
    """Thousands may be set apart, and a fraction may lack its zero."""
    whole = rf"({_WHOLE}|[1-9]\d{{0,2}}([{other}{_GROUPING}']\d{{3}})+)"
    return Spelling(
        "decimal",
        rf"[-{_MINUS}]?({whole}([{point}]\d+)?|[{point}]\d+)",
        f"translate({{}}, '{point}{_MINUS}{other}{_GROUPING}''', '.-')",
    )


GROUPED, COMMA = _grouped(".", ","), _grouped(",", ".")
# A double has room for 17 digits, and for whole numbers up to 15 digits.
_DIGITS = r"length(trim(regexp_replace({}, '[eE].*|\D', '', 'g'), '0'))"
FLOAT = Spelling(
    "float",
    r"-?((0|[1-9]\d{0,14})|\d+\.\d+|\d(\.\d+)?[eE][-+]\d{1,3})",
    f"CASE WHEN {_DIGITS} > 17 THEN NULL "
    f"WHEN abs(TRY_CAST({{}} AS DOUBLE)) BETWEEN {float_info.min} AND {float_info.max} "
    # Closer to zero, a double has fewer digits, and at last none: `1e-400` would be 0.
    f"OR {_DIGITS} = 0 OR CAST(TRY_CAST({{}} AS DOUBLE) AS VARCHAR) = {{}} "
    "THEN TRY_CAST({} AS DOUBLE) END",
)
COMMA_FLOAT = Spelling(
    "float", FLOAT.pattern.replace(r"\.", ","), FLOAT.of("replace({}, ',', '.')")
)
JSON_FLOAT = Spelling(
    "float", r"-?(\d{1,15}|\d.*[.eE].*|(?i:nan|inf|infinity))", "TRY_CAST({} AS DOUBLE)"
)
ISO = (
    Spelling("date", _DAY, "TRY_CAST({} AS DATE)"),
    Spelling("timestamp", f"{_DAY}([T ]{_CLOCK})?", "TRY_CAST({} AS TIMESTAMP)"),
    Spelling(
        "timestamp", rf"{_DAY}[T ]\d\d:\d\d:\d\d(\.\d{{1,9}})?", "TRY_CAST({} AS TIMESTAMP_NS)"
    ),
    Spelling(
        "timestamptz", rf"{_DAY}[T ]{_CLOCK}(Z|[-+]\d\d(:?\d\d)?)", "TRY_CAST({} AS TIMESTAMPTZ)"
    ),
)
# As BigQuery and Ruby write a zone.
SPACED_ZONE = Spelling(
    "timestamptz",
    rf"{_DAY}[T ]{_CLOCK} (UTC|[-+]\d\d:?\d\d)",
    "TRY_CAST(replace(replace(replace({}, ' UTC', 'Z'), ' +', '+'), ' -', '-') AS TIMESTAMPTZ)",
)
# Only a target that has such a column asks for these.
ON_REQUEST = (
    Spelling("uuid", r"(?i:[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})", "TRY_CAST({} AS UUID)"),
    Spelling("time", _CLOCK, "TRY_CAST({} AS TIME)"),
    Spelling("json", r"(?s:.*)", "TRY_CAST({} AS JSON)"),
)
# A column in one of these is never refused, unless a rival reads it too.
PLAIN = frozenset((BOOLEAN, *INTEGERS.values(), DECIMAL, FLOAT, JSON_FLOAT, *ISO, *ON_REQUEST))


def _dates(pattern: str, *formats: str) -> tuple[Spelling, Spelling]:
    """A way to write a day, alone and with a time."""
    times = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
    clock = r"( \d\d?:\d\d(:\d\d(\.\d{1,6})?)?( [AaPp][Mm])?)?"
    timed = [day + time for day in formats for time in times]
    return (
        Spelling("date", pattern, f"try_strptime({{}}, {list(formats)})::DATE"),
        Spelling("timestamp", pattern + clock, f"try_strptime({{}}, {timed})"),
    )


_SLASHED = r"\d\d?[/-]\d\d?[/-]\d{4}"
DAY_FIRST = _dates(_SLASHED, "%d/%m/%Y", "%d-%m-%Y")
MONTH_FIRST = _dates(_SLASHED, "%m/%d/%Y", "%m-%d-%Y")
SHORT_YEAR = _dates(
    r"(\d\d?/\d\d?/|\d\d?[ -][A-Za-z]{3}[ -]|\d\d\.\d\d\.|\d\d-\d\d-)\d\d",
    *("%d/%m/%y", "%m/%d/%y", "%d-%b-%y", "%d %b %y", "%d.%m.%y", "%d-%m-%y", "%m-%d-%y"),
)
OTHER_DATES = (
    *_dates(r"\d{4}[/-]\d\d?[/-]\d\d?", "%Y/%m/%d", "%Y-%m-%d"),
    *_dates(r"\d\d?\.\d\d?\.\d{4}", "%d.%m.%Y"),
    *_dates(r"\d\d?[ -][A-Za-z]{3,9}[ -]\d{4}", "%d %b %Y", "%d-%b-%Y", "%d %B %Y"),
    *_dates(r"[A-Za-z]{3,9} \d\d?,? \d{4}", "%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y"),
    *_dates(r"[A-Za-z]{6,9}, [A-Za-z]{3,9} \d\d?, \d{4}", "%A, %B %d, %Y"),
)
DATES = (*OTHER_DATES, *DAY_FIRST, *MONTH_FIRST, *SHORT_YEAR)
# What a column fits last, if each value is a date or a number but no one spelling has them all.
MIXED_DATES = Spelling(
    "timestamp",
    "|".join(each.pattern for each in (ISO[1], *DATES[1::2])),
    f"coalesce({', '.join(each.read for each in (ISO[1], *DATES[1::2]))})",
)
MIXED_NUMBERS = Spelling(
    "float", r"-?(0|[1-9]\d{0,17})([.,]\d{1,18})?|\([\d.,]+[.,]\d+\)|[\d.,]+[.,]\d+-", "{}"
)
# What programs and people write for a missing value.
GAPS = (
    *("NULL", "null", "None", "\\N", "NA", "N/A", "n/a", "NaN", "nan", "-"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!"),
)


def declared(formats: Sequence[str], session: Session) -> list[Spelling]:
    """The spellings of `date_format`: each on its own, then those that one column may mix."""
    local = [written for written in formats if "%z" not in written]
    groups = [*([written] for written in formats), *([local] if len(local) > 1 else [])]
    return [_declared(group, session) for group in groups]


def outlines(formats: Sequence[str]) -> list[Spelling]:
    """Text that is shaped like these dates. Digits alone are left out: they may be a code."""

    def loosely(part: re.Match[str]) -> str:
        if not (code := part["code"]):
            return re.escape(part[0])
        return r"\d{4}" if code == "Y" else r"\d\d?" if code in "dmyHIMS" else r"\S{1,12}"

    spaced = (each for each in formats if re.sub("%-?.", "", each))
    return [Spelling("text", re.sub("%-?(?P<code>.)|.", loosely, each), "{}") for each in spaced]


def _declared(formats: Sequence[str], session: Session) -> Spelling:
    def read(written: str) -> str:
        value = f"try_strptime({{}}, {session.text(written)})"
        # `%Y` would take `26` for the year 26.
        four_digits = f"CASE WHEN regexp_matches({{}}, '[0-9]{{4}}') THEN {value} END"
        return four_digits if "%Y" in written else value

    first, codes = f"coalesce({', '.join(map(read, formats))})", "".join(formats)
    if not re.search("%-?[HIcXT]", codes):
        return Spelling("date", ".+", f"{first}::DATE")
    return Spelling("timestamptz" if "%z" in codes else "timestamp", ".+", first)
