"""Changes one value in YAML text by cutting and pasting, so that every other byte stays.

A round trip through a loader would restyle the file, and lose the comments after a removed item.
Each function offers texts, best first, and the caller takes the first that reads as it should.
"""

import re
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from _ruamel_yaml import CParser
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode
from ruamel.yaml.resolver import BaseResolver

from dpone.domain.tree import Key
from dpone_adapters.yaml.writing import dump, inline, styled


class _Composer(CParser, BaseResolver):  # type: ignore[misc]
    """Nodes without types: finding each scalar's would take longer than parsing."""

    def __init__(self, text: str) -> None:
        CParser.__init__(self, text)
        BaseResolver.__init__(self)

    def documents(self) -> Iterator[Any]:
        while self.check_node():
            yield self.get_node()


def node_at(text: str, keys: Sequence[Key]) -> Any:
    """Its marks count characters."""
    try:
        node = next(n for n in _Composer(text).documents() if n.value)
    except YAMLError:  # The C parser refuses some valid YAML.
        node = next(n for n in YAML(typ="safe", pure=True).compose_all(text) if n.value)
    for key in keys:
        entry = node.value[_position(node, key)]
        node = entry[1] if isinstance(node, MappingNode) else entry
    return node


def replaced(text: str, keys: Sequence[Key], value: object) -> Iterator[str]:
    """`keys` lead to a value that is there."""
    parent = node_at(text, keys[:-1])
    start, end = _spans(text, parent)[_position(parent, keys[-1])]
    for entry in _entries(parent, keys[-1], value):
        yield text[:start] + _indented(entry, text, start).lstrip(" ") + text[end:]


def added(text: str, keys: Sequence[Key], value: object) -> Iterator[str]:
    """The last of `keys` is new in a mapping or list that has entries."""
    parent = node_at(text, keys[:-1])
    start, end = _spans(text, parent)[-1]
    for entry in _entries(parent, keys[-1], value):
        if parent.flow_style:
            yield f"{text[:end]}, {entry}{text[end:]}"
        else:
            after = _line_end(text, end)
            yield text[:after] + _newline(text) + _indented(entry, text, start) + text[after:]


def removed(text: str, keys: Sequence[Key]) -> Iterator[str]:
    """`keys` lead to a value that has siblings. A comment on its own lines goes with it."""
    parent = node_at(text, keys[:-1])
    spans, position = _spans(text, parent), _position(parent, keys[-1])
    start, end = spans[position]
    line = _line_start(text, start)
    if not parent.flow_style and not text[line:start].strip():
        yield text[:line] + text[_line_end(text, end) :].removeprefix(_newline(text))
    elif position + 1 < len(spans):
        yield text[:start] + text[spans[position + 1][0] :]
    else:
        yield text[: spans[position - 1][1]] + text[end:]


def _position(parent: Any, key: Key) -> int:
    return key if isinstance(key, int) else [name.value for name, _ in parent.value].index(key)


def _entries(parent: Any, key: Key, value: object) -> Iterator[str]:
    listed = isinstance(key, int)
    if not parent.flow_style and (isinstance(value, dict) or not listed):
        yield textwrap.dedent(dump(styled([value] if listed else {key: value}))).removesuffix("\n")
    dash = "" if parent.flow_style else "- "
    yield (dash if listed else f"{inline(key)}: ") + inline(value)


def _spans(text: str, parent: Any) -> list[tuple[int, int]]:
    """Of each entry: from its key or dash to the end of its value."""
    if isinstance(parent, MappingNode):
        return [(key.start_mark.index, _pair_end(text, key, value)) for key, value in parent.value]
    return [
        (item.start_mark.index if parent.flow_style else _dash(text, item), _end(text, item))
        for item in parent.value
    ]


def _dash(text: str, item: Any) -> int:
    """A comment may stand between a dash and its item."""
    end = item.start_mark.index
    while not (found := re.match(r"[ -]*-(?=\s|$)", text[(line := _line_start(text, end)) : end])):
        if not line:
            return int(item.start_mark.index)
        end = line - 1
    return line + found.end() - 1


def _pair_end(text: str, key: Any, value: Any) -> int:
    """An absent value may have the marks of whatever follows it."""
    if isinstance(value, ScalarNode) and not value.value and not value.style:
        colon = re.compile(r"[ \t]*:?").match(text, key.end_mark.index)
        return colon.end() if colon else int(key.end_mark.index)
    return _end(text, value)


def _end(text: str, node: Any) -> int:
    """The marks of a block take in the comments and blank lines after it."""
    if isinstance(node, ScalarNode) or node.flow_style:
        start = int(node.start_mark.index)
        return start + len(text[start : node.end_mark.index].rstrip())
    last = node.value[-1]
    return _pair_end(text, *last) if isinstance(node, MappingNode) else _end(text, last)


def _line_start(text: str, index: int) -> int:
    return text.rfind("\n", 0, index) + 1


def _line_end(text: str, index: int) -> int:
    found = re.compile(r"\r?\n").search(text, index)
    return found.start() if found else len(text)


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _indented(entry: str, text: str, like: int) -> str:
    margin = " " * (like - _line_start(text, like))
    return _newline(text).join(line and margin + line for line in entry.split("\n"))
