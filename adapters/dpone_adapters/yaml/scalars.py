"""Text into the value that a model's annotation asks for."""

import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, get_args

from dpone.domain import wording
from dpone.domain.fields import NUMBER, Between, Format, InvalidValueError, Matches

Check = Callable[[Any], Any]

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_PRESETS = {"@once", "@continuous", "@quarterly"}


def misshapen(value: object, expected: str) -> InvalidValueError:
    if value is None:
        return InvalidValueError("has no value", fix=f"Give {expected}.")
    found = (
        "a mapping" if isinstance(value, dict) else "a list" if isinstance(value, list) else "text"
    )
    return InvalidValueError(f"is {found}", fix=f"Give {expected}.")


def text(value: object, _: object = None) -> str:
    if type(value) is str and value:
        return value
    raise misshapen(value or None if isinstance(value, str) else value, "one piece of text")


def verbatim(value: object, _: object = None) -> str:
    return "" if value == "" else text(value)


def boolean(value: object, _: object = None) -> bool:
    if not isinstance(value, str) or value.lower() not in _BOOLEANS:
        raise InvalidValueError("is not true or false", fix="Write `true` or `false`.")
    return _BOOLEANS[value.lower()]


def integer(value: object, _: object = None) -> int:
    if not isinstance(value, str) or not re.fullmatch(r"[-+]?[0-9](_?[0-9]){0,29}", value):
        raise InvalidValueError("is not a whole number", fix="Write digits only, such as `1000`.")
    return int(value)


def decimal(value: object, model: type) -> object:
    if not isinstance(value, str) or not re.fullmatch(NUMBER, value):
        raise InvalidValueError("is not a number", fix="Write one such as `1000` or `0.5`.")
    return model(value)


def one_of(literal: object) -> Callable[[object, object], str]:
    choices = get_args(literal)

    def structure(value: object, _: object) -> str:
        if (typed := text(value)) not in choices:
            raise InvalidValueError(
                f"is {wording.shown(typed)}, which is not supported",
                fix=f"Write `{choices[0]}`."
                if len(choices) == 1
                else wording.choose(typed, choices),
            )
        return typed

    return structure


def check_for(marker: Matches | Between | Format) -> Check:
    """A function that returns a value in its normal form, or refuses it."""
    if isinstance(marker, Format):
        checks = {"cron": _cron, "date": _date, "encoding": _encoding, "timezone": _timezone}
        return checks[marker.name]
    if isinstance(marker, Between):
        least, most = marker.least, marker.most
        rule = f"{least} or more" if most is None else f"{least} to {most}"
        return _checking(
            lambda n: n >= least and (most is None or n <= most), "is out of range", rule
        )
    return _checking(re.compile(marker.pattern).fullmatch, "is not valid", marker.rule)


def _checking(passes: Check, cause: str, rule: str) -> Check:
    def check(value: Any) -> Any:
        if not passes(value):
            raise InvalidValueError(cause, fix=f"Write {rule}.")
        return value

    return check


def _cron(line: str) -> str:
    from croniter import croniter  # the library that Airflow reads schedules with

    normal = " ".join(line.split())
    if normal.count(" ") > 4:
        # Quartz and Spring put seconds first and Airflow last, so the line would be misread.
        raise InvalidValueError(
            "has more than the five fields of a cron line",
            fix="Write minute, hour, day, month and weekday, such as `0 3 * * *`.",
        )
    if normal not in _PRESETS and (len(normal) > 200 or not croniter.is_valid(normal, strict=True)):
        raise InvalidValueError(
            f"is {wording.shown(line)}, which is not a cron line that can ever be due",
            fix="Write five fields such as `0 3 * * *`, a preset such as `@daily`, or `null`.",
        )
    return normal


def _date(value: str) -> str:
    try:
        moment = datetime.fromisoformat(value)
    except ValueError:
        raise InvalidValueError(
            f"is {wording.shown(value)}, which is not an ISO date",
            fix="Write the year first: `2026-01-31`.",
        ) from None
    return moment.isoformat().removesuffix("T00:00:00")


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise InvalidValueError(
            f"is {wording.shown(name)}, which is not an encoding",
            fix="Write one such as `utf-8`, `utf-16` or `cp1252`.",
        ) from None
    return name


def _timezone(name: str) -> str:
    import zoneinfo

    try:
        zoneinfo.ZoneInfo(name)
    except (ValueError, OSError, zoneinfo.ZoneInfoNotFoundError):
        raise InvalidValueError(
            f"is {wording.shown(name)}, which is not a time zone",
            fix=wording.choose(name, zoneinfo.available_timezones()),
        ) from None
    return name
