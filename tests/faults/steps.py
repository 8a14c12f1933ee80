"""The steps of a command, seen in the drivers and in `os`, so that no refactoring can hide one.

A step is a statement that is not a plain read, or a call that changes the disk.
"""

import os
import re
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from unittest.mock import patch

_READ = re.compile(r"[\s(]*(SELECT|WITH|FROM|SET|SHOW|DESCRIBE|EXISTS|CHECK)\b", re.IGNORECASE)
_DISK = ("mkdir", "rmdir", "link", "symlink", "rename", "replace", "unlink", "fsync", "chmod")


@contextmanager
def _routed(places, through):
    with ExitStack() as stack:
        for owner, name, *details in places:
            real = getattr(owner, name)

            def call(*args, real=real, details=details, **options):
                return through(partial(real, *args, **options), args, *details)

            stack.enter_context(patch.object(owner, name, call))
        yield


def disk_calls(through):
    """Each becomes `through(call)`."""
    return _routed([(os, name) for name in (*_DISK, "utime")], lambda call, _: through(call))


def statements(through):
    """Each becomes `through(call, text, error)`. `error` is its driver's, when all is lost."""
    import duckdb
    import psycopg
    from clickhouse_connect.driver._backendclient import SyncBackendClient
    from clickhouse_connect.driver.exceptions import OperationalError

    def spelt(call, args, error, verb=""):
        text = args[1].decode() if isinstance(args[1], bytes) else str(args[1])
        return through(call, verb + text, error)

    places = [
        (duckdb.DuckDBPyConnection, "execute", duckdb.IOException),
        (psycopg.Cursor, "execute", psycopg.OperationalError),
        (psycopg.Cursor, "copy", psycopg.OperationalError),
        (SyncBackendClient, "command", OperationalError),
        (SyncBackendClient, "raw_query", OperationalError),
        (SyncBackendClient, "raw_insert", OperationalError, "INSERT INTO "),
    ]
    return _routed(places, spelt)


def is_step(text):
    return not _READ.match(text)


@dataclass
class Fault:
    """Fails the `nth` step, or its reply if `after`. If it is `lasting`, no clean-up works either."""

    nth: int = 0
    after: bool = False
    lasting: bool = False
    steps: int = field(default=0, repr=False)
    struck: str = ""

    def __call__(self, call, text, error):
        if self.struck and self.lasting:
            raise error("The line is still dead")
        self.steps += is_step(text)
        if self.struck or not is_step(text) or self.steps != self.nth:
            return call()
        self.struck = text[:60]
        if self.after:
            call()
        raise error("The line went dead")
