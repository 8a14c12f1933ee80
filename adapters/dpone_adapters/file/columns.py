"""The names of the files' columns, and what earlier loads have learnt about those columns."""

from collections.abc import Callable, Iterable, Mapping

import attrs

from dpone.domain.loads.columns import ORIGIN, require_columns
from dpone.domain.loads.file_ledger import Notation
from dpone_adapters.file import FileOptions
from dpone_adapters.file.files import DataFile
from dpone_ports.source import Read


@attrs.frozen
class FileQuery:
    """A SELECT over files. In an incremental read, its last column is `ORIGIN`."""

    sql: str
    notations: Mapping[str, Notation] = attrs.field(factory=dict)


@attrs.frozen
class KnownColumns:
    """`names` are the columns of all files loaded so far.

    `unread` are those of the files that still match, and that this load does not read.
    """

    names: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()
    notations: Mapping[str, Notation] = attrs.field(factory=dict)


def unite_names(
    headers: Iterable[tuple[DataFile, Iterable[str]]],
    request: Read,
    known: KnownColumns,
    fold: Callable[[str], str] = str.lower,
) -> dict[str, str]:
    """Map each name in the files to its column. Names that differ only in case share a column."""
    options = request.source.options
    assert isinstance(options, FileOptions)
    earlier = {fold(name): name for name in known.names}
    target = {fold(name): name for name in request.expected if request.incremental}
    # The process's settings must go on finding the columns that they name.
    settings = (*request.key, *options.columns, *options.exclude_columns, *options.text_columns)
    fixed = {*settings, options.incremental_column, *request.expected}
    columns = {}
    for file, names in headers:
        for name in names:
            if (lower := fold(name)) == ORIGIN:
                raise file.invalid(
                    f"A column is named `{ORIGIN}`, which dpone keeps for itself.", fix="Rename it."
                )
            spelling = name if name in fixed else target.get(lower, name)
            columns[name] = earlier.setdefault(lower, spelling)
    return columns


def require_text_columns(names: Iterable[str], options: FileOptions, known: KnownColumns) -> None:
    require_columns(options.text_columns, [*names, *known.unread], "text_columns")


def is_left_out(column: str, options: FileOptions) -> bool:
    return column in options.exclude_columns or column not in (options.columns or [column])
