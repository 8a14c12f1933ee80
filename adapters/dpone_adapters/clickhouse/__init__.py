"""ClickHouse, as a server or embedded."""

from collections.abc import Iterable

import attrs

from dpone.domain.authoring.process import SinkOptions, SourceOptions
from dpone.domain.connectors import Connector
from dpone.domain.environments import Host
from dpone.domain.fields import InvalidValueError
from dpone_adapters.servers import ServerSettings
from dpone_ports.connectors import ConnectorSpec, lazily
from dpone_ports.hooks import hookimpl

PORT, TLS_PORT = 8123, 8443


@attrs.frozen(kw_only=True)
class ClickHouseConnection(ServerSettings):
    """The embedded engine's folder in `path`, or a server's `host` and HTTP `port`."""

    path: str | None = None
    host: Host | None = None

    def __attrs_post_init__(self) -> None:
        if (self.path is None) == (self.host is None):
            raise InvalidValueError("needs either `path` or `host`", fix="Give one of them.")

    @property
    def default_port(self) -> int:
        return PORT if self.tls_for(self.host or "") == "disable" else TLS_PORT


@hookimpl
def dpone_connectors() -> Iterable[ConnectorSpec]:
    yield ConnectorSpec(
        Connector(
            name="clickhouse",
            connection=ClickHouseConnection,
            source=SourceOptions,
            sink=SinkOptions,
            dialect="clickhouse",
            default_port=PORT,
            extra="clickhouse",
            example_connection={
                "type": "clickhouse",
                "connection": {"host": "127.0.0.1", "port": PORT, "database": "default"},
            },
            needs_credentials=True,
        ),
        source=lazily(f"{__name__}.source:ClickHouseSource"),
        sink=lazily(f"{__name__}.sink:ClickHouseSink"),
        auditor=lazily(f"{__name__}.auditing:auditing"),
    )
