"""Files in a folder: CSV, Parquet and JSON Lines."""

from collections.abc import Iterable
from typing import Annotated, Literal

import attrs

from dpone.domain.authoring.process import SinkOptions, SourceOptions
from dpone.domain.connectors import Connector
from dpone.domain.fields import Columns, Count, Matches
from dpone_adapters.servers import LOCK_SECONDS, Seconds
from dpone_ports.connectors import ConnectorSpec, lazily
from dpone_ports.hooks import hookimpl


@attrs.frozen
class FileConnection:
    path: str = attrs.field(metadata={"help": "The folder, from the project's root."})
    lock_timeout_seconds: Seconds = attrs.field(default=LOCK_SECONDS, eq=False)


@attrs.frozen(kw_only=True)
class FileOptions(SourceOptions):
    """`format` follows from a file's extension. What comes after `text_columns` is for CSV."""

    keeps_cursor = (
        *("format", "text_columns", "encoding", "delimiter", "skip_rows", "null_values"),
        *("decimal_separator", "date_format"),
    )

    format: Literal["csv", "parquet", "jsonl"] | None = None
    text_columns: Columns = ()
    encoding: str = "utf-8"
    delimiter: Annotated[str, Matches(r'[^"\r\n]|\\t', "one character, or `\\t`")] | None = None
    skip_rows: Count = 0
    null_values: Columns = ()
    decimal_separator: Literal[".", ","] | None = None
    date_format: Columns = ()


@hookimpl
def dpone_connectors() -> Iterable[ConnectorSpec]:
    yield ConnectorSpec(
        Connector(
            name="file",
            connection=FileConnection,
            source=FileOptions,
            sink=SinkOptions,
            verified=True,
            example_connection={"type": "file", "connection": {"path": "data"}},
        ),
        source=lazily(f"{__name__}.source:FileSource"),
        sink=lazily(f"{__name__}.sink:ParquetSink"),
    )
