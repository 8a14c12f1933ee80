"""Reads JSON that dpone wrote earlier, against the TypedDict that it was written from."""

import json
from collections.abc import Callable, Hashable
from functools import cache
from types import UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

from dpone.domain.errors import Code, Location

T = TypeVar("T")


def to_bytes(document: object) -> bytes:
    return json.dumps(document, indent=2).encode() + b"\n"


def from_bytes(data: bytes, model: type[T], code: Code, name: str, remake: str) -> T:
    """The document is closed: a key that is missing, extra or of another type is refused."""
    try:
        document = json.loads(data)
    except (ValueError, RecursionError) as error:
        at = Location(name, getattr(error, "lineno", None))
        raise code.error("This is not JSON.", fix=remake, at=at) from None
    stamps = {
        key: get_args(hint)[0]
        for key, hint in get_type_hints(model).items()
        if key in ("schema", "fingerprint_algorithm")
    }
    if not isinstance(document, dict) or document.get("schema") != stamps["schema"]:
        cause = f"This is not a `{stamps['schema']}` file."
    elif document.get("fingerprint_algorithm") != stamps.get("fingerprint_algorithm"):
        cause = "This was made by another tool, whose fingerprints cannot be compared with ours."
    elif not fits(document, model):
        cause = "A key is missing, unknown, or has the wrong type: the file was edited."
    else:
        return cast(T, document)
    raise code.error(cause, fix=remake, at=Location(name))


def fits(document: object, model: type) -> bool:
    return _checker(cast(Hashable, model))(document)


@cache
def _checker(hint: Any) -> Callable[[Any], bool]:
    origin, args = get_origin(hint), get_args(hint)
    if origin is Literal:
        return lambda value: value in args
    inner = [_checker(arg) for arg in args]
    if origin in (Union, UnionType):
        return lambda value: any(check(value) for check in inner)
    if origin is list:
        return lambda value: type(value) is list and all(map(inner[0], value))
    if origin is dict:
        return lambda value: type(value) is dict and all(map(inner[1], value.values()))
    if hint in (int, float):  # JSON does not tell 1.0 from 1, and no store holds a larger integer.
        return lambda value: abs(value) < 2**63 if type(value) is int else type(value) is hint
    if not issubclass(hint, dict):
        return lambda value: type(value) is hint
    fields = {key: _checker(field) for key, field in get_type_hints(hint).items()}
    required: frozenset[str] = cast(Any, hint).__required_keys__
    return lambda value: (
        type(value) is dict
        and required <= value.keys() <= fields.keys()
        and all(fields[key](item) for key, item in value.items())
    )
