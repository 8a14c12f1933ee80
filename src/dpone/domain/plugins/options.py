"""The attrs classes that plugins declare their options in: what they may hold, and their manual."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypedDict, Union, get_args, get_origin

import attrs

from dpone.domain.fields import Between, Format, Matches, OneOrMany, Refused, Verbatim, key_of

_SCALARS: Mapping[object, str] = {
    str: "text",
    Verbatim: "text",
    int: "integer",
    Decimal: "number",
    bool: "true or false",
    NoneType: "null",
}
_SECRET = r"(?i)(.*_)?(password|passwd|pwd|secret|token|(api|access|private|secret)_?key)"
_READABLE = (
    "str, int, Decimal, bool, a Literal of text, tuple[X, ...], Mapping[str, X], X | None or "
    "another attrs class"
)


class OptionDocument(TypedDict):
    """The name of a nested option has dots in it."""

    name: str
    type: str
    required: bool
    default: object
    help: str | None


def options_of(
    model: type, prefix: str = "", within: tuple[type, ...] = ()
) -> list[OptionDocument]:
    """Every key of a model. One that project files could not be read into raises `TypeError`."""
    if not isinstance(model, type) or not attrs.has(model):
        raise TypeError(f"{model!r} is not an attrs class")
    if model in within:
        raise TypeError(f"{model.__name__} holds itself")
    if any(isinstance(field.type, str) for field in attrs.fields(model)):
        attrs.resolve_types(model)  # As under `from __future__ import annotations`.
    return [
        option
        for field in attrs.fields(model)
        for option in _described(field, prefix, (*within, model))
    ]


def _described(
    field: "attrs.Attribute[Any]", prefix: str, within: tuple[type, ...]
) -> Iterator[OptionDocument]:
    name, place = prefix + key_of(field), f"{within[-1].__name__}.{field.name}"
    if re.fullmatch(_SECRET, key_of(field)):
        raise TypeError(f"{place} would keep a secret in the project; read `Endpoint.secrets`")
    if any(isinstance(marker, Refused) for marker in get_args(field.type)):
        return
    nested: list[type] = []
    try:
        kind = _kind(field.type, nested)
    except LookupError:
        raise TypeError(f"{place} is {field.type}, and an option is {_READABLE}") from None
    default = str(field.default) if isinstance(field.default, Decimal) else field.default
    yield OptionDocument(
        name=name,
        type=kind,
        required=default is attrs.NOTHING,
        default=default if isinstance(default, str | int) else None,
        help=field.metadata.get("help"),
    )
    for inner in nested:
        yield from options_of(inner, f"{name}.", within)


def _kind(hint: Any, nested: list[type]) -> str:
    origin, args = get_origin(hint), get_args(hint)
    if origin is None and attrs.has(hint):
        nested.append(hint)
        return "mapping"
    if origin is Annotated and len(args) == 2:
        kind = _kind(args[0], nested)
        match args[1]:
            case Between(least, most):
                return f"{kind}, {least} or more" if most is None else f"{kind}, {least} to {most}"
            case Matches(_, rule):
                return rule
            case Format(name):
                return name
            case OneOrMany():
                return f"{kind}, or one"
    if origin is Literal and all(isinstance(choice, str) for choice in args):
        return " or ".join(f"`{choice}`" for choice in args)
    if origin in (Union, UnionType):
        return " or ".join(_kind(option, nested) for option in args if option is not NoneType)
    if origin is tuple and args[1:] == (...,):
        return f"list of {_kind(args[0], nested)}"
    if origin is Mapping and args[0] is str:
        return f"mapping to {_kind(args[1], nested)}"
    return _SCALARS[hint]
