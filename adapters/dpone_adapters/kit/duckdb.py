"""DuckDB as a workbench, for a system that has no SQL of its own. The `file` connector uses it."""

from dpone_adapters.duckdb import DuckDbConnection, types
from dpone_adapters.duckdb.session import DuckDbSession, in_memory, translated, writing
from dpone_adapters.duckdb.sink import DuckDbTarget
from dpone_adapters.duckdb.source import rows_of

__all__ = [
    "DuckDbConnection",
    "DuckDbSession",
    "DuckDbTarget",
    "in_memory",
    "rows_of",
    "translated",
    "types",
    "writing",
]
