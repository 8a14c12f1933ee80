"""MySQL and MariaDB."""

from collections.abc import Iterable

from dpone.domain.authoring.process import SourceOptions
from dpone.domain.connectors import Connector
from dpone_adapters.servers import ServerConnection
from dpone_ports.connectors import ConnectorSpec, lazily
from dpone_ports.hooks import hookimpl

PORT = 3306


@hookimpl
def dpone_connectors() -> Iterable[ConnectorSpec]:
    yield ConnectorSpec(
        Connector(
            name="mysql",
            connection=ServerConnection,
            source=SourceOptions,
            dialect="mysql",
            default_port=PORT,
            extra="mysql",
            example_connection={
                "type": "mysql",
                "connection": {"host": "127.0.0.1", "port": PORT, "database": "app"},
            },
            needs_credentials=True,
            verified=True,
        ),
        source=lazily(f"{__name__}.source:MySqlSource"),
    )
