"""The single values that rules are written with: numbers, ranges, units, patterns, severities."""

import re
from decimal import Decimal

from dpone.domain import wording
from dpone.domain.errors import DponeError, Location
from dpone.domain.fields import NUMBER
from dpone.domain.quality import rules
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.patterns import UnportableError, portable
from dpone.domain.quality.rules import Limit, Test

_UNITS = {
    "seconds": (1, "s sec second"),
    "minutes": (60, "m min minute"),
    "hours": (3_600, "h hr hour"),
    "days": (86_400, "d day"),
    "weeks": (604_800, "w week"),
    "months": (2_592_000, "mo month"),
    "years": (31_536_000, "y yr year"),
}


def invalid(cause: str, fix: str, at: Location | None) -> DponeError:
    return QualityCode.INVALID.error(cause, fix=fix, at=at)


def blocks(severity: str | None) -> bool:
    return (severity or "").lower() not in ("warning", "warn")


def time_unit(unit: str, at: Location | None) -> tuple[int, str]:
    for name, (seconds, spellings) in _UNITS.items():
        if unit.lower() in (name, *spellings.split(), *(f"{s}s" for s in spellings.split()[1:])):
            return seconds, name
    raise invalid(f"{wording.shown(unit)} is no unit of time.", wording.choose(unit, _UNITS), at)


def number(text: str, at: Location | None) -> Decimal:
    text = {"true": "1", "false": "0"}.get(text.lower(), text.replace("_", ""))
    if not re.fullmatch(NUMBER, text):
        raise invalid(f"{wording.shown(text)} is not a number.", "Write one such as `0.5`.", at)
    return Decimal(text)


def value_range(least: Limit | None, most: Limit | None, at: Location | None) -> Test:
    texts = [limit.value for limit in (least, most) if limit]
    numbers = [Decimal(text) for text in texts if re.fullmatch(NUMBER, text)]
    for text in texts:
        if not re.fullmatch(rf"{NUMBER}|(\d{{4}}-\d\d-\d\d|\d\d:\d\d).*", text):
            cause = f"{wording.shown(text)} is neither a number nor a time."
            raise invalid(cause, "Write it as `1000.5`, `2024-01-31` or `2024-01-31 18:00`.", at)
    if numbers != sorted(numbers):
        raise invalid("The range ends before it starts.", "Swap its ends.", at)
    return rules.OutOfRange(least, most)


def pattern(text: str, at: Location | None) -> str:
    try:
        return portable(text)
    except UnportableError as error:
        raise invalid(
            f"The pattern has {error}, so it would not mean the same on every engine.",
            "Write it without that, or use a SQL rule in one engine's own dialect.",
            at,
        ) from None
