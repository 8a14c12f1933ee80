"""The vocabulary that file models are declared in.

A model is a frozen attrs class. Its annotations drive both strict reading and the JSON Schemas.
"""

from typing import Annotated, Any, Literal, NewType

import attrs

from dpone.domain.errors import Code
from dpone.domain.tree import Key


class InvalidValueError(Exception):
    """A model refuses a value. `keys` lead from the model to it; the reader adds file and line."""

    def __init__(self, cause: str, *keys: Key, fix: str, code: Code | None = None) -> None:
        super().__init__(cause)
        self.cause, self.keys, self.fix, self.code = cause, keys, fix, code


@attrs.frozen
class Matches:
    """Text that must match `pattern` whole. The text is never echoed: it may be a secret."""

    pattern: str
    rule: str


@attrs.frozen
class Format:
    name: Literal["cron", "date", "encoding", "timezone"]


@attrs.frozen
class Between:
    least: int
    most: int | None = None


@attrs.frozen
class OneOrMany:
    """A list that may be written as its only item."""


@attrs.frozen
class Refused:
    """A key that would change behaviour and is not implemented: it is refused, never ignored."""

    fix: str


class Open:
    """A model of a standard that is larger than our part of it: other keys are let pass.

    One that is nearly a key of the model is still refused, as a typo.
    """

    __slots__ = ()


def camel_case(_: type, fields: "list[attrs.Attribute[Any]]") -> "list[attrs.Attribute[Any]]":
    """A `field_transformer` for a model whose keys are written `likeThis`."""

    def key(name: str) -> str:
        first, *rest = name.split("_")
        return first + "".join(map(str.title, rest))

    return [field.evolve(metadata={"key": key(field.name), **field.metadata}) for field in fields]


def spelt(key: str, default: object = None) -> Any:
    """A field whose key in the file cannot be its name in Python."""
    return attrs.field(default=default, metadata={"key": key})


def key_of(field: "attrs.Attribute[Any]") -> str:
    return str(field.metadata.get("key", field.name))


ID = Matches(
    r"[a-z0-9][a-z0-9_-]{0,127}",
    "up to 128 lower-case letters, digits, `_` or `-`, starting with a letter or digit",
)
NAME = Matches(
    r"[A-Za-z0-9][A-Za-z0-9_.@/-]{0,127}",
    "up to 128 letters, digits or `_.@/-`, starting with a letter or digit",
)
NUMBER = r"[-+]?([0-9]{1,40}(\.[0-9]{0,40})?|\.[0-9]{1,40})([eE][-+]?[0-9]{1,2})?"

Verbatim = NewType("Verbatim", str)
"""Text that may be empty."""
Id = Annotated[str, ID]
Name = Annotated[str, NAME]
Sha256 = Annotated[str, Matches(r"sha256:[0-9a-f]{64}", "`sha256:` and 64 hex digits")]
Positive = Annotated[int, Between(1)]
Count = Annotated[int, Between(0)]
Columns = Annotated[tuple[str, ...], OneOrMany()]
