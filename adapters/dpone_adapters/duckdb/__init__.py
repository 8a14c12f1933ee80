"""DuckDB, embedded."""

from collections.abc import Iterable

import attrs

from dpone.domain.authoring.process import SinkOptions, SourceOptions
from dpone.domain.connectors import Connector
from dpone_adapters.servers import LOCK_SECONDS, Seconds
from dpone_ports.connectors import ConnectorSpec, lazily
from dpone_ports.hooks import hookimpl


@attrs.frozen
class DuckDbConnection:
    path: str = attrs.field(metadata={"help": "The file, from the project's root."})
    lock_timeout_seconds: Seconds = attrs.field(default=LOCK_SECONDS, eq=False)


@hookimpl
def dpone_connectors() -> Iterable[ConnectorSpec]:
    yield ConnectorSpec(
        Connector(
            name="duckdb",
            connection=DuckDbConnection,
            source=SourceOptions,
            sink=SinkOptions,
            dialect="duckdb",
            default_schema="main",
            case_sensitive=False,
            verified=True,
            example_connection={"type": "duckdb", "connection": {"path": "warehouse.duckdb"}},
        ),
        source=lazily(f"{__name__}.source:DuckDbSource"),
        sink=lazily(f"{__name__}.sink:DuckDbSink"),
        auditor=lazily(f"{__name__}.auditing:auditing"),
    )
