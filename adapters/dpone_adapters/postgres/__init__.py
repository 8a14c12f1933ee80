"""PostgreSQL."""

from collections.abc import Iterable

from dpone.domain.authoring.process import SinkOptions, SourceOptions
from dpone.domain.connectors import Connector
from dpone_adapters.servers import ServerConnection
from dpone_ports.connectors import ConnectorSpec, lazily
from dpone_ports.hooks import hookimpl

PORT = 5432


@hookimpl
def dpone_connectors() -> Iterable[ConnectorSpec]:
    yield ConnectorSpec(
        Connector(
            name="postgres",
            connection=ServerConnection,
            source=SourceOptions,
            sink=SinkOptions,
            dialect="postgres",
            default_port=PORT,
            default_schema="public",
            extra="postgres",
            example_connection={
                "type": "postgres",
                "connection": {"host": "127.0.0.1", "port": PORT, "database": "app"},
            },
            needs_credentials=True,
            verified=True,
        ),
        source=lazily(f"{__name__}.source:PostgresSource"),
        sink=lazily(f"{__name__}.sink:PostgresSink"),
        auditor=lazily(f"{__name__}.auditing:auditing"),
    )
