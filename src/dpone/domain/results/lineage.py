"""The names that OpenLineage gives to tables, so that other tools' events meet ours."""

import posixpath

import attrs

from dpone.domain.connectors import Connector


@attrs.frozen
class DatasetName:
    namespace: str
    name: str


def dataset_name(connector: Connector, settings: object, table: str, root: str) -> DatasetName:
    """`settings` is the connector's own model of a connection. Its paths count from `root`."""
    host, port, database, path = (
        getattr(settings, key, None) for key in ("host", "port", "database", "path")
    )
    place = posixpath.normpath(posixpath.join(root, path or ""))
    if not host and not connector.dialect:
        return DatasetName("file", posixpath.join(place, table))

    parts = table.split(".")
    if connector.default_schema:
        catalog = database or (None if host else posixpath.basename(place).partition(".")[0])
        above = [catalog, connector.default_schema]
    else:
        above = [database or "default"]
    name = ".".join(filter(None, [*above[: max(len(above) + 1 - len(parts), 0)], *parts]))
    if not host:
        return DatasetName(f"{connector.name}://{place}", name)
    host = f"[{host}]" if ":" in host else host.lower()
    port = port or getattr(settings, "default_port", connector.default_port)
    return DatasetName(f"{connector.name}://{host}" + (f":{port}" if port else ""), name)
