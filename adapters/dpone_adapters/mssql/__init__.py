"""SQL Server."""

from collections.abc import Iterable

import attrs

from dpone.domain.authoring.process import SourceOptions
from dpone.domain.connectors import Connector
from dpone.domain.environments import Host, Port
from dpone_adapters.servers import ServerConnection
from dpone_ports.connectors import ConnectorSpec, lazily
from dpone_ports.hooks import hookimpl

PORT = 1433


@attrs.frozen
class AssetAuthority:
    host: Host
    port: Port | None = None


@attrs.frozen(kw_only=True)
class MssqlConnection(ServerConnection):
    asset_authority: AssetAuthority | None = None


@hookimpl
def dpone_connectors() -> Iterable[ConnectorSpec]:
    yield ConnectorSpec(
        Connector(
            name="mssql",
            connection=MssqlConnection,
            source=SourceOptions,
            dialect="tsql",
            default_port=PORT,
            default_schema="dbo",
            case_sensitive=False,
            extra="mssql",
            example_connection={
                "type": "mssql",
                "connection": {"host": "127.0.0.1", "port": PORT, "database": "app"},
            },
            needs_credentials=True,
        ),
        source=lazily(f"{__name__}.source:MssqlSource"),
    )
