"""Named baselines, as rows of one table."""

from contextlib import closing
from sqlite3 import Connection

import attrs

from dpone_ports.plugin import Endpoint, digest
from dpone_sqlite import SqliteConnection
from dpone_sqlite.session import connected, path_of

_TABLE = "_dpone_baselines_v1"


@attrs.frozen
class Baseline:
    endpoint: Endpoint[SqliteConnection]

    @property
    def name(self) -> str:
        return self.endpoint.name

    def read(self) -> bytes | None:
        if not path_of(self.endpoint).exists():
            return None
        with connected(self.endpoint, write=False) as session, session.translated():
            there = session.rows(f"SELECT 1 FROM sqlite_master WHERE name = '{_TABLE}'")
            return self._stored(session.connection) if there else None

    def swap(self, new: bytes, *, expected: str | None) -> bool:
        with connected(self.endpoint, write=True) as session, session.translated():
            session.execute("BEGIN IMMEDIATE")
            session.execute(
                f"CREATE TABLE IF NOT EXISTS {_TABLE} (name TEXT PRIMARY KEY, data BLOB)"
            )
            old = self._stored(session.connection)
            if (None if old is None else digest(old)) != expected:
                return False
            session.connection.execute(f"REPLACE INTO {_TABLE} VALUES (?, ?)", (self.name, new))
            session.execute("COMMIT")
            return True

    def _stored(self, connection: Connection) -> bytes | None:
        select = f"SELECT data FROM {_TABLE} WHERE name = ?"
        with closing(connection.execute(select, (self.name,))) as cursor:
            return next((bytes(data) for (data,) in cursor), None)
