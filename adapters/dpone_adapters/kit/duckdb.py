"""DuckDB as a workbench, for a system that has no SQL of its own. The `file` connector uses it."""

from dpone_adapters.duckdb import DuckDbConnection, types
from dpone_adapters.duckdb.folder_sink import TableFormat, inspect_file, open_file
from dpone_adapters.duckdb.session import DuckDbSession, in_memory, translated, writing
from dpone_adapters.duckdb.source import closing_batches, rows_of

__all__ = [
    "DuckDbConnection",
    "DuckDbSession",
    "TableFormat",
    "closing_batches",
    "in_memory",
    "inspect_file",
    "open_file",
    "rows_of",
    "translated",
    "types",
    "writing",
]
