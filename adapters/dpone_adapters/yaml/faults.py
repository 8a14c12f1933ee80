"""The faults that structuring found, as problems with a file, a line and a fix."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import get_args

import attrs
from cattrs import ClassValidationError, ForbiddenExtraKeysError, IterableValidationError

from dpone.domain import wording
from dpone.domain.codes import ProjectCode
from dpone.domain.errors import Code, Problem
from dpone.domain.fields import InvalidValueError, Refused, key_of
from dpone.domain.tree import Key, Map, locate

MAX_PER_FILE = 50


def problems_in(error: Exception, tree: Map, code: Code) -> list[Problem]:
    problems = []
    for keys, fault in islice(_faults(error, ()), MAX_PER_FILE):
        keys = (*keys, *fault.keys)
        name = "".join(
            f"[{key}]" if isinstance(key, int) else f".{wording.key(key)}" for key in keys
        )
        subject = wording.shown(name.removeprefix(".")) if name else "The file"
        problem = (fault.code or code).problem
        problems.append(problem(f"{subject} {fault.cause}.", fix=fault.fix, at=locate(tree, *keys)))
    return sorted(problems, key=lambda problem: (problem.at and problem.at.line) or 0)


def _faults(
    error: Exception, keys: tuple[Key, ...]
) -> Iterator[tuple[tuple[Key, ...], InvalidValueError]]:
    if isinstance(error, InvalidValueError):
        yield keys, error
    elif isinstance(error, IterableValidationError):
        for inner, item in error.group_exceptions()[0]:
            yield from _faults(inner, (*keys, item.index))
    elif isinstance(error, ClassValidationError):
        by_field, others = error.group_exceptions()
        mistyped = set()
        for inner in others:
            if isinstance(inner, ForbiddenExtraKeysError):
                known = _keys_of(inner.cl)
                for key in sorted(inner.extra_fields):
                    mistyped.add(wording.nearest(key, known))
                    yield keys, _unknown(key, known)
            elif isinstance(inner, ValueError):
                # From a validator of attrs on a plugin's model. It ends by quoting the value.
                cause = re.split(r" \(got |: ", str(next(iter(inner.args), "")))[0].rstrip(".")
                yield keys, InvalidValueError(f"is not valid: {cause}", fix="Correct it.")
            else:
                yield from _faults(inner, keys)
        for inner, note in by_field:
            key = key_of(attrs.fields_dict(error.cl)[note.name])
            if not isinstance(inner, KeyError):
                yield from _faults(inner, (*keys, key))
            elif key not in mistyped:
                yield keys, InvalidValueError(f"lacks `{key}`", fix="Add it.")
    else:
        raise error


def _keys_of(model: type) -> list[str]:
    return [
        key_of(field)
        for field in attrs.fields(model)
        if not any(isinstance(marker, Refused) for marker in get_args(field.type))
    ]


def _unknown(key: str, known: list[str]) -> InvalidValueError:
    if re.search(wording.SECRET_KEY, key):
        return InvalidValueError(
            "would keep a secret in the project",
            key,
            fix="Remove it and change the secret. Name a variable under `credentials.fields` "
            "in the connection registry instead.",
            code=ProjectCode.INLINE_SECRET,
        )
    if "\N{NO-BREAK SPACE}" in key:
        return InvalidValueError("holds a no-break space", key, fix="Type an ordinary space.")
    if key[:1].isdecimal():
        fix = "A comma ends a value here. Write a number as `1000.5`, or quote the text."
        return InvalidValueError("is not a known key", key, fix=fix)
    fix = "Put a space after the colon." if ":" in key else wording.choose(key, known)
    return InvalidValueError("is not a known key", key, fix=fix)
