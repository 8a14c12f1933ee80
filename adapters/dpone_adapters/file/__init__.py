"""Files in a folder: CSV, Parquet and JSON Lines."""

from collections.abc import Iterable
from typing import Literal

import attrs

from dpone.domain.authoring.csv_options import CsvOptions
from dpone.domain.authoring.process import SinkOptions, SourceOptions
from dpone.domain.connectors import Connector
from dpone_adapters.servers import LOCK_SECONDS, Seconds
from dpone_ports.connectors import ConnectorSpec, lazily
from dpone_ports.hooks import hookimpl


@attrs.frozen
class FileConnection:
    path: str = attrs.field(metadata={"help": "The folder, from the project's root."})
    lock_timeout_seconds: Seconds = attrs.field(default=LOCK_SECONDS, eq=False)


@attrs.frozen(kw_only=True)
class FileOptions(SourceOptions, CsvOptions):
    """`format` follows from a file's extension."""

    keeps_cursor = ("format", *attrs.fields_dict(CsvOptions))

    format: Literal["csv", "parquet", "jsonl"] | None = None


@hookimpl
def dpone_connectors() -> Iterable[ConnectorSpec]:
    yield ConnectorSpec(
        Connector(
            name="file",
            connection=FileConnection,
            source=FileOptions,
            sink=SinkOptions,
            tracks_position=True,
            verified=True,
            example_connection={"type": "file", "connection": {"path": "data"}},
        ),
        source=lazily(f"{__name__}.source:FileSource"),
        sink=lazily(f"{__name__}.sink:ParquetSink"),
    )
