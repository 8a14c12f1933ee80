"""Plain data as the YAML that a person would write."""

import io
import re
from collections.abc import Mapping

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, LiteralScalarString

# Text in YAML 1.2, which a reader of 1.1 would take for a boolean or a number.
_AMBIGUOUS = re.compile(r"(?i)yes|no|on|off|\d+(:\d\d)+")


def styled(value: object, *, inline: bool = False) -> object:
    """Lists of scalars go on one line, and with `inline` everything does."""
    if isinstance(value, Mapping):
        return CommentedMap((key, styled(item, inline=inline)) for key, item in value.items())
    if isinstance(value, list | tuple):
        flow = inline or not any(isinstance(item, Mapping) for item in value)
        items = CommentedSeq(styled(item, inline=flow) for item in value)
        if flow:
            items.fa.set_flow_style()
        return items
    if isinstance(value, str) and ("\n" in value or _AMBIGUOUS.fullmatch(value)):
        block = "\n" in value and not inline and value.replace("\n", "").isprintable()
        return (LiteralScalarString if block else DoubleQuotedScalarString)(value)
    return value


def dump(document: object, indent: int = 2, sequence: int = 4, offset: int = 2) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.indent(mapping=indent, sequence=sequence, offset=offset)
    yaml.width, yaml.brace_single_entry_mapping_in_flow_sequence = 2**20, True
    yaml.dump(document, text)
    return text.getvalue()


def inline(value: object) -> str:
    """On one line, and safe between brackets."""
    return dump(styled([value], inline=True)).strip()[1:-1]
