"""One input of a form: what it shows of the file, and what typing in it puts there."""

import re
from typing import Literal

import attrs

from dpone.domain.edits import found
from dpone.domain.tree import Key, Map, Seq

Keys = tuple[Key, ...]
# `lines` and `numbers` are lists with an item on each line, and `columns` is one with commas.
Kind = Literal["text", "number", "flag", "choice", "sql", "lines", "numbers", "column", "columns"]


@attrs.frozen
class Ask:
    """What to ask for under `key`. One that is not `main` is folded away while it is empty."""

    key: str
    label: str
    kind: Kind = "text"
    main: bool = False
    choices: tuple[str, ...] = ()
    hint: str = ""

    def at(self, tree: Map, parent: Keys) -> "Input":
        keys = (*parent, self.key)
        value, gap = found(tree, keys), ", " if self.kind == "columns" else "\n"
        if isinstance(value, Seq) and self.kind in ("lines", "numbers", "columns"):
            items = [item for item in value if isinstance(item, str) and item]
            text = gap.join(items)
            return Input(self, keys, text, locked=_items(self.kind, text) != value)
        if isinstance(value, Map | Seq):
            return Input(self, keys, "", locked=True)
        one_line = self.kind in ("text", "number", "column")
        return Input(self, keys, value or "", locked=one_line and "\n" in (value or ""))


@attrs.frozen
class Input:
    """It is `locked` if its text could not stand for all that the file says there."""

    ask: Ask
    keys: Keys
    text: str
    locked: bool = False

    @property
    def shown(self) -> bool:
        return self.ask.main or self.locked or bool(self.text)


def value_of(kind: Kind, text: str) -> object:
    """What the file should say. None is nothing."""
    text = text.replace("\r\n", "\n")
    if not text.strip():
        return None
    match kind:
        case "flag":
            return text == "true" or None
        case "number":
            return _number(text.strip())
        case "numbers":
            return [_number(item.strip()) for item in _items(kind, text)]
        case "lines":
            return _items(kind, text)
        case "columns":
            names = _items(kind, text)
            return names[0] if len(names) == 1 else names or None
        case _:
            return text


def _items(kind: Kind, text: str) -> list[str]:
    items = map(str.strip, text.split(",")) if kind == "columns" else text.split("\n")
    return [item for item in items if item.strip()]


def _number(text: str) -> object:
    """Only if it would be written as it was typed. A date, or a long decimal, stays text."""
    if re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]{1,18})?", text):
        number = float(text) if "." in text else int(text)
        if str(number) == text:
            return number
    return text
