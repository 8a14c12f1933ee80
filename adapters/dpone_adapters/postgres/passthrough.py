"""Passes a COPY stream through from one server to another."""

import re
import select as polling
from collections.abc import Iterator
from itertools import repeat, takewhile
from operator import itemgetter

import attrs
from psycopg import errors, pq

from dpone.domain.loads.columns import Column
from dpone_adapters.postgres.faults import translated
from dpone_adapters.postgres.session import PostgresSession

_CHUNK = 2**18


@attrs.frozen
class Passthrough:
    """A SELECT whose rows another PostgreSQL can take undecoded.

    Only built-in types have a binary form that is the same on every server. The SELECT
    `may_write` if it holds a user's SQL or reads a view, either of which can call any function.
    """

    session: PostgresSession
    sql: str
    columns: tuple[Column, ...]
    binary: bool
    may_write: bool

    @property
    def format(self) -> str:
        return "binary" if self.binary else "text"

    def can_run_in(self, session: PostgresSession) -> bool:
        """That session may write, and a change to a sequence could not be rolled back."""
        changes_sequence = re.search(r"(?i)\b(next|set)val\b", self.sql)
        return session.identity == self.session.identity and not changes_sequence

    def chunks(self) -> Iterator[tuple[bytes, int]]:
        """The stream, with about how many rows each piece holds."""
        with self.session.step(), translated(self.session.failure, reading=True):
            yield from self._chunks(self.session.connection.pgconn)

    def _chunks(self, connection: pq.abc.PGconn) -> Iterator[tuple[bytes, int]]:
        connection.send_query(f"COPY ({self.sql}) TO STDOUT (FORMAT {self.format})".encode())
        while connection.flush():
            polling.select([], [connection.socket], [], 1)
        while connection.is_busy():
            _receive(connection, wait=True)
        pieces: list[bytes] = []
        size = rows = 0
        while (result := connection.get_result()) and result.status == pq.ExecStatus.COPY_OUT:
            # libpq gives one row for each call. Built-in iterators keep that loop out of Python.
            received = map(itemgetter(1), map(connection.get_copy_data, repeat(1)))
            if some := list(takewhile(len, received)):
                pieces.append(b"".join(some))
                size, rows = size + len(pieces[-1]), rows + len(some)
            if size >= _CHUNK:
                yield b"".join(pieces), rows
                pieces, size, rows = [], 0, 0
            _receive(connection, wait=not some)
        if result and result.status != pq.ExecStatus.COMMAND_OK:
            raise errors.error_from_result(result)
        connection.get_result()
        yield b"".join(pieces), rows


def _receive(connection: pq.abc.PGconn, *, wait: bool) -> None:
    if wait:
        # Briefly, because the stream may have ended, or TLS may hold bytes that it has read.
        polling.select([connection.socket], [], [], 0.01)
    connection.consume_input()
