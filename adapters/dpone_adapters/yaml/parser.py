"""Bounded YAML: bytes into a tree of text that knows its lines.

A loop over the C parser's events is several times faster than a loader, and can stop at a limit
before the rest of the file is read.
"""

import re
from collections.abc import Iterator
from typing import Any

from _ruamel_yaml import CParser
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.events import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)
from ruamel.yaml.reader import ReaderError

from dpone.domain import wording
from dpone.domain.errors import Code, DponeError, Location
from dpone.domain.selection.codes import SelectionCode
from dpone.domain.tree import Map, Seq, Tree

MAX_DEPTH = 32
MAX_SCALAR = 256 * 1024

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})


def parse(data: bytes, path: str, code: Code) -> Map:
    """Parse a file that holds one mapping."""
    try:
        try:
            documents = _build(iter(CParser(data).get_event, None), path, code)
        except MarkedYAMLError:
            # The C parser refuses some valid YAML, such as `[tag:finance+]`.
            documents = _build(_pure_events(data), path, code)
    except MarkedYAMLError as error:
        raise _no_break_space(data, path, code) or _syntax(error, path, code) from None
    except ReaderError as error:
        raise code.error(
            "This is not UTF-8 text, or it holds a control character.",
            fix="Save the file as UTF-8.",
            at=Location(path, data.count(b"\n", 0, error.position) + 1),
        ) from None
    filled = [(tree, line) for tree, line in zip(documents, documents.lines, strict=True) if tree]
    if len(filled) > 1:
        at = Location(path, filled[1][1])
        raise code.error("A second document starts here.", fix="Keep one per file.", at=at)
    if not filled or not isinstance(filled[0][0], Map):
        cause = "The file is not a mapping of keys to values." if filled else "The file is empty."
        raise code.error(cause, fix="Write `key: value` lines.", at=Location(path, 1))
    return filled[0][0]


def _pure_events(data: bytes) -> Iterator[Any]:
    """Python's parser, which lets a few faults through as other errors, or as broken text."""
    mark = None
    try:
        for event in YAML(typ="safe", pure=True).parse(data):
            if type(event) is ScalarEvent and event.style == '"':
                # JSON spells some characters as two escapes, and one alone is no character.
                event.value = event.value.encode("utf-16", "surrogatepass").decode("utf-16")
            mark = event.end_mark
            yield event
    except (ValueError, OverflowError, AssertionError):
        problem = "an escape that is no character, or an unknown version"
        raise MarkedYAMLError(problem=problem, problem_mark=mark) from None


def _build(events: Iterator[Any], path: str, code: Code) -> Seq:
    documents = Seq(path, 1)
    parent: Map | Seq = documents
    stack: list[Map | Seq] = []
    key: str | None = None
    value: Tree
    for event in events:
        kind = type(event)
        if kind is ScalarEvent:
            value = event.value
            if len(event.value) > MAX_SCALAR:
                raise _too_much(f"A value is longer than {MAX_SCALAR:,} characters.", path, event)
            if "\0" in event.value:
                raise code.error(
                    "This value holds a NUL, which no name, path or query can.",
                    fix="A backslash is an escape in double quotes, so use single ones.",
                    at=_at(path, event),
                )
        elif kind is MappingStartEvent:
            value = Map(path, event.start_mark.line + 1)
        elif kind is SequenceStartEvent:
            value = Seq(path, event.start_mark.line + 1)
        elif kind is MappingEndEvent or kind is SequenceEndEvent:
            parent = stack.pop()
            continue
        elif kind is not AliasEvent:
            continue
        if event.anchor is not None or event.ctag is not None:
            raise code.error(
                "YAML anchors, aliases and tags are not read.",
                fix="Write the value out. Quote one that starts with `*`, `&` or `!`.",
                at=_at(path, event),
            )

        if key is None and type(parent) is Map:
            if type(value) is not str or value in parent:
                raise _bad_key(value, parent, _at(path, event), code)
            key = value
            parent.lines[key] = event.start_mark.line + 1
            continue
        if kind is ScalarEvent and value in _NULLS and not event.style:
            value = None
        if isinstance(parent, Seq):
            parent.append(value)
            parent.lines.append(event.start_mark.line + 1)
        elif key is not None:
            parent[key], key = value, None
        if kind is not ScalarEvent:
            if len(stack) == MAX_DEPTH:
                raise _too_much(f"The file is nested more than {MAX_DEPTH} deep.", path, event)
            stack.append(parent)
            parent = value  # type: ignore[assignment]
    return documents


def _at(path: str, event: Any) -> Location:
    return Location(path, event.start_mark.line + 1)


def _too_much(cause: str, path: str, event: Any) -> DponeError:
    return SelectionCode.LIMIT_EXCEEDED.error(
        cause, fix="Simplify it; long SQL belongs in a `sql_file`.", at=_at(path, event)
    )


def _bad_key(key: Tree, parent: Map, at: Location, code: Code) -> DponeError:
    if isinstance(key, str):
        name = wording.shown(wording.key(key))
        cause = f"The key {name} is already on line {parent.lines[key]}."
        return code.error(cause, fix="Keep one of them.", at=at)
    return code.error(
        "A key must be plain text; templates such as `{{ name }}` are not expanded.",
        fix="Write the value out, or quote it.",
        at=at,
    )


def _no_break_space(data: bytes, path: str, code: Code) -> DponeError | None:
    """One that stands where YAML needs a space, as in text that was copied from a web page."""
    if found := re.search(rb"(?m)^[ -]*+(?:[\w$.-]++:)?\xc2\xa0", data):
        return code.error(
            "This line has a no-break space where YAML needs an ordinary one.",
            fix="Type its spaces again.",
            at=Location(path, data.count(b"\n", 0, found.start()) + 1),
        )
    return None


def _syntax(error: MarkedYAMLError, path: str, code: Code) -> DponeError:
    """Only the parser's own words are used: its excerpt of the file could hold a secret."""
    context, problem = error.context or "", error.problem or ""
    mark = error.problem_mark
    cause = f"This is not valid YAML: {problem}."
    fix = "Check the indentation, and quote a value that holds `: ` or starts with a symbol."
    for construct, opener in (
        ("flow sequence", "`[`"),
        ("flow mapping", "`{`"),
        ("quoted", "quote"),
    ):
        if construct in context:
            cause = f"The {opener} that opens here is not closed properly: {problem}."
            mark, fix = error.context_mark, "Close it, and put commas between items."
    if "simple key" in context:
        mark, fix = error.context_mark, "Write `key: value`, with a space after the colon."
    if "'\\t'" in problem:
        cause, fix = "YAML does not allow a tab here.", "Indent with spaces."
    return code.error(cause, fix=fix, at=Location(path, mark.line + 1 if mark else None))
