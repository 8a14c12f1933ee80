"""A contract's values as constants of a column's own type."""

import re
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from sqlglot import exp

from dpone.domain.fields import NUMBER
from dpone.domain.loads.columns import Column
from dpone.domain.quality.moment import aware
from dpone_adapters.audit.flavour import Flavour
from dpone_adapters.sql.expressions import as_text

NUMBERS = ("integer", "float", "decimal")
TIMES = ("date", "timestamp", "timestamptz")


def compared(value: exp.Expr, column: Column) -> exp.Expr:
    """What a constant is compared with. A type that we know nothing of is compared as text."""
    native = column.type.kind in (*NUMBERS, *TIMES, "time", "boolean", "text")
    return value if native else as_text(value)


def constant(text: str, column: Column, zone: str | None, flavour: Flavour[Any]) -> exp.Expr | None:
    """None if no value of the column can be that."""
    kind = column.type.kind
    if kind in NUMBERS:
        return flavour.number(Decimal(text), column) if re.fullmatch(NUMBER, text) else None
    if kind == "boolean":
        return {"true": exp.true(), "false": exp.false()}.get(text.lower())
    try:
        if kind == "time":
            return exp.Literal.string(time.fromisoformat(text).isoformat())
        if kind in TIMES:
            moment = datetime.fromisoformat(text)
            if kind == "date":
                return instant(moment.date(), flavour) if moment.time() == time() else None
            return instant(as_stored(aware(moment, zone), column, zone), flavour)
    except (ValueError, OverflowError):
        return None
    return exp.Literal.string(text.lower() if kind == "uuid" else text)


def as_stored(moment: datetime, column: Column, zone: str | None) -> date:
    """An instant as the column would hold it."""
    if column.type.kind == "timestamptz":
        return moment
    local = moment.astimezone(ZoneInfo(zone or "UTC")).replace(tzinfo=None)
    return local.date() if column.type.kind == "date" else local


def instant(value: date, flavour: Flavour[Any]) -> exp.Expr:
    literal: exp.Expr = flavour.session.literal(value)
    return literal
