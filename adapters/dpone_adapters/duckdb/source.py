"""Reads a table or a query of a DuckDB file."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress

import attrs
import pyarrow as pa
from sqlglot import exp

from dpone.domain.loads.columns import Column
from dpone_adapters.duckdb import DuckDbConnection, types
from dpone_adapters.duckdb.session import DuckDbSession, reading, translated
from dpone_adapters.sql import reads
from dpone_adapters.streams import BATCH_ROWS
from dpone_ports import arrow
from dpone_ports.endpoint import Endpoint
from dpone_ports.source import Read, Rows


@attrs.frozen
class InEngine:
    """A SELECT that DuckDB can run where the rows are going. `path` is the file that it needs."""

    sql: str
    columns: tuple[Column, ...]
    path: str | None


@attrs.frozen
class DuckDbSource:
    endpoint: Endpoint[DuckDbConnection]

    @contextmanager
    def read(self, request: Read) -> Iterator[Rows]:
        source = request.source
        with reading(self.endpoint, may_restart=request.may_restart) as session:
            rows = rows_of(session, reads.relation(source, session), request)
            if source.table and not source.query:
                keys = session.unique_keys(source.table)
                primary = next((key for key, is_primary in keys.items() if is_primary), ())
                rows = attrs.evolve(rows, key=request.best_key(list(keys), primary))
            with closing_batches(rows):
                yield rows


@contextmanager
def closing_batches(rows: Rows) -> Iterator[None]:
    """A reader that is left half-way would keep its file locked, and its connection busy."""
    try:
        yield
    finally:
        if isinstance(rows.batches, Generator):
            with suppress(ValueError):  # A sink's thread is still in it.
                rows.batches.close()


def rows_of(
    session: DuckDbSession, origin: exp.Expr, request: Read, *, anywhere: bool = False
) -> Rows:
    """The rows of `origin`, narrowed as `request` asks.

    `anywhere` says that it needs nothing of `session`, as when it only reads files by their paths.
    Another DuckDB may then run it, in which a table of the same name would be another table.
    """
    with translated(session.failure):
        bound = session.result_columns(reads.everything(origin))
        present, names = dict(bound), [name for name, _ in bound]
        natives = {name: present[name] for name in reads.wanted(request, names)}
        select = reads.narrowed(origin, list(natives), request, session)
        if select.args.get("where"):  # Only a filter can still be at fault.
            session.connection.sql(session.sql(select))
    leaving = {name: types.leaving(native) for name, native in natives.items()}
    values: dict[str, exp.Expr] = {}
    for name, type_ in leaving.items():
        value, spelt = reads.column(name), types.spelt(type_) or "VARCHAR"
        as_it_is = spelt == str(natives[name]) or type_.kind == "null"
        values[name] = value if as_it_is else reads.cast(value, spelt)

    def batches() -> Iterator[pa.RecordBatch]:
        size = request.source.options.batch_size or BATCH_ROWS
        # Around all of it, because any other statement would end the stream.
        with translated(session.failure), session.planning(len(values)):
            result = session.connection.sql(session.sql(reads.converted(select, values)))
            reader = session.watching(lambda: result.to_arrow_reader(size))
            while (batch := session.watching(lambda: next(reader, None))) is not None:
                yield batch

    columns = (
        Column(name, leaving[name] if native.id == "null" else types.stored(native), str(native))
        for name, native in natives.items()
    )
    shortcut = InEngine(session.sql(select), tuple(columns), session.path)
    return Rows(
        pa.schema(
            arrow.field(n, types.announced(t, request.stated(n))) for n, t in natives.items()
        ),
        batches(),
        narrowed=True,
        shortcut=shortcut if anywhere or session.path else None,
    )
