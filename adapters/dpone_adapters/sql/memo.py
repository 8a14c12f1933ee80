"""Remembers what queries say, so that a command need not parse those that have not changed.

An entry is found by the query's own text. The whole is dropped if the code that made it is not
this code, or if a byte of it is damaged, so it can make a command quicker and never different.
"""

import json
from collections.abc import Callable
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from dpone.domain.authoring.pipeline import QueryFacts
from dpone.domain.authoring.process import Table
from dpone.domain.digest import digest
from dpone.domain.errors import Location


class QueryMemo:
    """`read` gives what `to_keep` gave an earlier command. Only a query has it called."""

    def __init__(self, read: Callable[[], bytes | None] = lambda: None) -> None:
        self._read = read
        self._used: dict[str, Any] = {}

    def analyse(
        self, sql: str, dialect: str, at: Location, declared: tuple[Table, ...] | None
    ) -> QueryFacts:
        key = digest(f"{dialect} {declared} {sql}".encode(errors="surrogatepass"))
        if entry := self._used.get(key) or self._kept.get(key):
            normal, reads = self._used[key] = entry
            return QueryFacts(normal, tuple(Table(*table) for table in reads), at)
        from dpone_adapters.sql.analysis import analyse  # sqlglot is slow to import

        facts = analyse(sql, dialect, at, declared)
        if facts.reads is not None:
            self._used[key] = facts.normal, [(table.name, table.schema) for table in facts.reads]
        return facts

    def to_keep(self) -> bytes | None:
        """None if nothing was learnt. Some unused entries stay, for another branch."""
        if not self._used or self._used.keys() <= self._kept.keys():
            return None
        older = [each for each in self._kept.items() if each[0] not in self._used]
        body = json.dumps(self._used | dict(older[: len(self._used)])).encode()
        return _seal(body) + b"\n" + body

    @cached_property
    def _kept(self) -> dict[str, Any]:
        seal, _, body = (self._read() or b"").partition(b"\n")
        return json.loads(body) if seal and seal == _seal(body) else {}


def _seal(body: bytes) -> bytes:
    # The whole package, so that moving a step of the analysis cannot leave it out.
    code = (file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    return digest(b"\0".join((version("sqlglot").encode(), *code, body))).encode()
