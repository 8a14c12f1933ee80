"""The results store in a SQLite file."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import attrs

from dpone.domain.results.codes import ResultsCode
from dpone_adapters.posix.cache import IGNORE, hide
from dpone_adapters.results.database import WAIT_SECONDS
from dpone_adapters.results.store import SqlResultStore


@attrs.frozen
class Sqlite:
    connection: sqlite3.Connection
    name: str

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        with _translated(self.name):
            return self.connection.execute(sql, values).fetchall()

    def many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        with _translated(self.name):
            self.connection.executemany(sql, rows)

    @contextmanager
    def writing(self) -> Iterator[None]:
        self.rows("BEGIN IMMEDIATE")
        with _translated(self.name), self.connection:
            yield

    def has(self, table: str) -> bool:
        return bool(self.rows("SELECT 1 FROM sqlite_master WHERE name = ?", [table]))

    def prepare(self) -> None:
        pass


@contextmanager
def sqlite_store(file: Path, *, create: bool) -> Iterator[SqlResultStore]:
    """Without `create`, a file that is not there is an empty store, and stays absent.

    It keeps SQLite's default journal: a write-ahead log is unsafe on a volume that hosts share.
    """
    with _translated(str(file)):
        if create and not file.exists():
            private_folder(file.parent)
            file.touch(0o600)
        place = file if file.exists() else ":memory:"
        connection = sqlite3.connect(place, timeout=WAIT_SECONDS, isolation_level=None)
    with closing(connection):
        yield SqlResultStore.open(Sqlite(connection, str(file)))


def private_folder(folder: Path) -> None:
    """Results may hold samples of rows, so a folder of ours is kept from git and other users."""
    with _translated(str(folder)):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        # One that is private and holds nothing is new, or a kill or a full disk cut this short.
        unused = all(file.name == IGNORE and not file.lstat().st_size for file in folder.iterdir())
        if unused and not folder.stat().st_mode & 0o077:
            hide(folder)


@contextmanager
def _translated(name: str) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise ResultsCode.UNAVAILABLE.error(
            f"{name} cannot be used: {cause}.",
            fix="Check the file and its folder, or set `results.path` in dpone.yaml.",
        ) from None
