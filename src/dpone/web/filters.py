"""Values as people read them."""

import math
import re
from datetime import UTC, datetime

from markupsafe import Markup, escape

NOTHING = "\N{EN DASH}"
_SPANS = ((86_400, "d"), (3_600, "h"), (60, "min"))


def figure(value: float | None) -> str:
    if value is None:
        return NOTHING
    return f"{value:,.0f}" if abs(value) >= 1_000 or value % 1 == 0 else f"{value:.4g}"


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
