"""Which dialects sqlglot has."""

import os
from functools import cache
from importlib.util import find_spec


def require_dialect(name: str) -> None:
    """Raise `ValueError` unless sqlglot knows it. One of its own is known without its import."""
    if name not in _bundled():
        from sqlglot import Dialect

        Dialect.get_or_raise(name)


@cache
def _bundled() -> frozenset[str]:
    """A module for each. Importing sqlglot to ask would slow every `check` down."""
    spec = find_spec("sqlglot")
    assert spec
    assert spec.origin
    files = os.listdir(os.path.join(os.path.dirname(spec.origin), "dialects"))
    return frozenset(file.partition(".")[0] for file in files if file[0] != "_") - {"dialect"}
