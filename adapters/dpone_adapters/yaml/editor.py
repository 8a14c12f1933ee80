"""Writes YAML that people will go on to edit, and adds to YAML that they have edited."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import attrs
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.util import load_yaml_guess_indent

from dpone.domain import stored
from dpone.domain.codes import ProjectCode
from dpone.domain.connectors import Connectors
from dpone.domain.edits import Step, steps
from dpone.domain.errors import DponeError, Location
from dpone.domain.tree import Key, Map, planted
from dpone_adapters.json_schema import schema_of
from dpone_adapters.yaml import splices
from dpone_adapters.yaml.parser import parse
from dpone_adapters.yaml.writing import dump, styled


@attrs.frozen
class YamlEditor:
    connectors: Connectors

    def render(self, document: Mapping[str, object], schema: str | None = None) -> bytes:
        hint = f"# yaml-language-server: $schema={schema}\n" if schema else ""
        return (hint + dump(styled(document))).encode()

    def put(self, data: bytes, section: str, key: str, value: object) -> bytes:
        before = _tree(data)
        old = before.get(section)
        entry = {key: planted(value, Location(""))}
        wanted = {**before, section: {**(old if isinstance(old, Map) else {}), **entry}}
        # Inserting lines touches no other byte, and is far quicker than a round trip.
        inserted = _inserted(data, before, section, {key: value})
        with suppress(DponeError):
            if _tree(inserted) == wanted:
                return inserted
        rewritten = _rewritten(data, section, key, value)
        if _tree(rewritten) != wanted:
            raise ProjectCode.FILE_EXISTS.error(
                f"`{key}` cannot be added under `{section}` without altering something else.",
                fix=f"Write `{section}:` as an indented block, then try again.",
            )
        return rewritten

    def replace(self, data: bytes, keys: Sequence[Key], text: str) -> bytes:
        whole, encoded = _decoded(data)
        node = splices.node_at(whole, keys)
        start, quote = node.start_mark.index, node.style if node.style in ("'", '"') else ""
        # A block scalar ends after its line.
        end = start + len(whole[start : node.end_mark.index].rstrip())
        return encoded(f"{whole[:start]}{quote}{text}{quote}{whole[end:]}")

    def edit(self, data: bytes, keys: Sequence[Key], value: object) -> bytes:
        for step in steps(_tree(data), keys, value):
            data = _taken(data, step)
        return data

    def json_schema(self, model: type) -> bytes:
        return stored.to_bytes(schema_of(model, self.connectors))


def _taken(data: bytes, step: Step) -> bytes:
    text, encoded = _decoded(data)
    if step.action == "remove":
        offers = splices.removed(text, step.keys)
    else:
        splice = splices.added if step.action == "add" else splices.replaced
        offers = splice(text, step.keys, step.value)
    wanted = step.applied_to(_tree(data))
    for offer in map(encoded, offers):
        with suppress(DponeError):
            if _tree(offer) == wanted:
                return offer
    raise ProjectCode.USAGE.error(
        "This cannot be changed without altering something else.", fix="Change it in the YAML."
    )


def _tree(data: bytes) -> Map:
    return parse(data, "", ProjectCode.FILE_EXISTS)


def _decoded(data: bytes) -> tuple[str, Callable[[str], bytes]]:
    """The text, and how to write another in the same encoding."""
    encoding = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(data[:2], "utf-8")
    whole = data.decode(encoding)
    text = whole.removeprefix("\ufeff")
    return text, lambda new: (whole[: len(whole) - len(text)] + new).encode(encoding)


def _inserted(data: bytes, tree: Map, section: str, entry: Mapping[str, object]) -> bytes:
    """The file with `entry` after the last line of `section`. The caller checks the result."""
    newline = b"\r\n" if b"\r\n" in data else b"\n"
    lines = data.splitlines(keepends=True)
    lines[-1] = lines[-1].rstrip(b"\r\n") + newline
    if section not in tree:
        lines.append(section.encode() + b":" + newline)
    start = tree.lines.get(section, len(lines))
    end = min((line - 1 for line in tree.lines.values() if line > start), default=len(lines))
    # Blank lines and unindented comments belong to what follows.
    while end > start and (not lines[end - 1].strip() or lines[end - 1].startswith((b"#", b"..."))):
        end -= 1
    siblings = tree.get(section)
    first = lines[siblings.line - 1] if isinstance(siblings, Map) else b""
    indent = len(first) - len(first.lstrip(b" ")) or 2
    text = dump(styled(entry), indent, indent + 2, indent)
    lines[end:end] = (b" " * indent + line.encode() + newline for line in text.splitlines())
    return b"".join(lines)


def _rewritten(data: bytes, section: str, key: str, value: object) -> bytes:
    """For a section in flow style, or a key that is already there."""
    text = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    yaml = YAML()
    yaml.preserve_quotes = True
    document = yaml.load(text)
    if not document.get(section):
        document[section] = CommentedMap()
    document[section][key] = styled(value)
    _, sequence, offset = load_yaml_guess_indent(text)
    written = dump(document, 2, sequence or 2, offset or 0)
    return written.replace("\n", "\r\n" if b"\r\n" in data else "\n").encode()
