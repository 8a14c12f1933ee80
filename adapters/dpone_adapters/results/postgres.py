"""The results store in a schema of PostgreSQL."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import attrs

from dpone.domain.loads.codes import LoadCode
from dpone_adapters.postgres.connecting import connected
from dpone_adapters.postgres.session import PostgresSession
from dpone_adapters.results.database import WAIT_SECONDS
from dpone_adapters.results.store import SqlResultStore
from dpone_adapters.servers import ServerConnection
from dpone_ports.endpoint import Endpoint


@attrs.frozen
class Postgres:
    session: PostgresSession
    schema: str

    def rows(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        with self.session.step():
            cursor = self.session.connection.execute(sql.replace("?", "%s"), values)
            return cursor.fetchall() if cursor.description else []

    def many(self, sql: str, rows: Sequence[Sequence[object]]) -> None:
        with self.session.step(), self.session.connection.cursor() as cursor:
            cursor.executemany(sql.replace("?", "%s"), rows)

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self.session.step(), self.session.connection.transaction():
            self.rows("SELECT pg_advisory_xact_lock(hashtext('dpone results'), 0)")
            yield

    def has(self, table: str) -> bool:
        query = "SELECT 1 FROM pg_tables WHERE schemaname = ? AND tablename = ?"
        return bool(self.rows(query, [self.schema, table]))

    def prepare(self) -> None:
        # `IF NOT EXISTS` would need the right to create schemas even where this one exists.
        if not self.rows("SELECT 1 FROM pg_namespace WHERE nspname = ?", [self.schema]):
            self.rows(f'CREATE SCHEMA "{self.schema}"')


@contextmanager
def postgres_store(endpoint: Endpoint[ServerConnection], schema: str) -> Iterator[SqlResultStore]:
    """A store that hangs must not hold a load up, so every wait has an end."""
    settings = attrs.evolve(
        endpoint.settings,
        lock_timeout_seconds=min(endpoint.settings.lock_timeout_seconds, WAIT_SECONDS),
        statement_timeout_seconds=endpoint.settings.statement_timeout_seconds or 6 * WAIT_SECONDS,
    )
    endpoint, path = attrs.evolve(endpoint, settings=settings), f'"{schema}"'
    with connected(endpoint, LoadCode.SINK_FAILED, read_only=False, search_path=path) as session:
        yield SqlResultStore.open(Postgres(session, schema))
