"""The stored format of a file source's checkpoint."""

from typing import Literal, TypedDict

# How to read a column's values: the order of a date, a decimal mark, or the unit of a duration.
Notation = Literal[
    "day_first", "month_first", "decimal_point", "decimal_comma", "s", "ms", "us", "ns"
]


class FileGroupDocument(TypedDict):
    """`files` has, by path, a file's SHA-256 and its `size:mtime:ctime:inode`."""

    columns: list[str]
    files: dict[str, list[str]]


class FileLedgerDocument(TypedDict):
    """Stored in the sink with each incremental load of files, in the same step as its rows."""

    schema: Literal["dpone.file-ledger.v1"]
    groups: list[FileGroupDocument]
    types: dict[str, str]
    notations: dict[str, Notation]
