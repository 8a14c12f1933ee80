"""Values as people read them."""

import math
import re
from datetime import UTC, datetime

from markupsafe import Markup, escape

NOTHING = "\N{EN DASH}"
_SPANS = ((86_400, "d"), (3_600, "h"), (60, "min"))


def figure(value: float | None) -> str:
    """A fraction is never rounded to a whole number, which may be the very limit that it broke."""
    if value is None:
        return NOTHING
    if value % 1 == 0:
        return f"{value:,.0f}"
    short = round(value, 2) if abs(value) >= 100 else float(f"{value:.4g}")
    return f"{short if short % 1 else value:,}"


def percent(share: float | None) -> str:
    """Rounded down, so that only a clean run shows 100%."""
    return NOTHING if share is None else f"{math.floor(round(share * 100, 6))}%"


def stamp(moment: str) -> str:
    return f"{datetime.fromisoformat(moment).astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def ago(moment: str) -> Markup:
    seconds = (datetime.now(UTC) - datetime.fromisoformat(moment)).total_seconds()
    spans = (f"{seconds // size:,.0f} {unit} ago" for size, unit in _SPANS if seconds >= size)
    words = next(spans, "just now") if seconds > -60 else stamp(moment)
    return Markup('<time datetime="{}" title="{}">{}</time>').format(moment, stamp(moment), words)


def prose(text: str) -> Markup:
    """Messages put names between backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def is_web_address(link: str | None) -> bool:
    return bool(link and re.match(r"https?://|/(?![/\\])", link))
