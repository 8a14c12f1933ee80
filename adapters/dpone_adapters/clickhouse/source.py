"""Reads a table or a query of ClickHouse."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import attrs
import pyarrow as pa
from sqlglot import exp

from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import DataType
from dpone_adapters.clickhouse import ClickHouseConnection, types
from dpone_adapters.clickhouse.session import ClickHouseSession, connected, problem, translated
from dpone_adapters.posix.scratch import scratch_folder
from dpone_adapters.sql import reads
from dpone_ports import arrow
from dpone_ports.batches import inexact
from dpone_ports.endpoint import Endpoint
from dpone_ports.source import Read, Rows


@attrs.frozen
class InServer:
    """A SELECT that a session of the same `identity` can run where the rows are."""

    identity: object
    sql: str
    settings: dict[str, int]
    database: str | None


@attrs.frozen
class ClickHouseSource:
    endpoint: Endpoint[ClickHouseConnection]

    @contextmanager
    def read(self, request: Read) -> Iterator[Rows]:
        with connected(self.endpoint, LoadCode.SOURCE_FAILED, read_only=True) as session:
            if request.source.query or request.source.options.custom_predicate:
                # Only a user's SQL names a table without its database, which may not exist yet.
                session.client.database = session.database
            origin = reads.relation(request.source, session)
            described = session.rows(f"DESCRIBE ({session.sql(reads.everything(origin))})")
            natives = {name: native for name, native, *_ in described}
            names = reads.wanted(request, [row[0] for row in described])
            stored = {name: types.stored(natives[name]) for name in names}
            values = {name: _value(reads.column(name), type_) for name, type_ in stored.items()}
            select = reads.converted(reads.narrowed(origin, names, request, session), values)
            session.rows(f"DESCRIBE ({session.sql(select)})")
            schema = pa.schema(arrow.field(n, types.leaving(t)) for n, t in stored.items())
            # Without quotes, NaN and infinity inside a tuple or a map would be written as null.
            nested = any(types.leaving(each).kind == "json" for each in stored.values())
            settings = {"output_format_json_quote_denormals": 1} if nested else {}
            with closing(_batches(session, session.sql(select), settings)) as batches:
                shortcut = InServer(
                    session.identity, session.sql(select), settings, session.client.database
                )
                yield Rows(schema, batches, narrowed=True, shortcut=shortcut)


def _value(value: exp.Expr, stored: DataType) -> exp.Expr:
    """Arrow would get a DateTime or an enum as a bare number."""
    type_ = types.leaving(stored)
    if type_.kind == "json":
        return exp.Anonymous(this="toJSONString", expressions=[value])
    return value if type_.kind == "null" else reads.cast(value, _on_the_wire(type_))


def _on_the_wire(type_: DataType) -> str:
    if type_.item:
        return f"Array({_on_the_wire(type_.item)})"
    return "Nullable(String)" if type_.kind == "uuid" else types.nullable(type_) or ""


def _batches(
    session: ClickHouseSession, sql: str, settings: dict[str, int]
) -> Generator[pa.RecordBatch, None, None]:
    try:
        with translated(session.failure), _stream(session, sql, settings) as stream:
            for batch in pa.ipc.open_stream(stream):
                for name, array in zip(batch.schema.names, batch.columns, strict=True):
                    try:
                        array.validate(full=True)
                    except pa.ArrowInvalid:
                        raise inexact(name, "bytes that are not UTF-8 text") from None
                yield batch
    except (OSError, pa.ArrowInvalid) as error:
        raise problem(f"The stream broke off: {error}", session.failure) from None


@contextmanager
def _stream(session: ClickHouseSession, sql: str, settings: dict[str, int]) -> Iterator[Any]:
    if not session.embedded:
        response: Any = session.client.raw_stream(sql, settings=settings, fmt="ArrowStream")
        with closing(response):
            yield response
            # A failure in mid-stream is appended as text, and must not pass for the end.
            if rest := response.read():
                raise problem(rest.decode(errors="replace"), session.failure)
        return
    # The embedded client would hold all of an Arrow result in memory.
    with scratch_folder() as folder:
        file = Path(folder, "rows")
        into_file = f"{sql} INTO OUTFILE {session.text(str(file))}"
        session.client.raw_query(into_file, settings=settings, fmt="ArrowStream")
        with pa.OSFile(str(file)) as stream:
            yield stream
