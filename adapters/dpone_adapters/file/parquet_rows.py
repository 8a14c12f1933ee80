"""Parquet files as one SELECT, in which every value is what its file holds."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs
from duckdb.sqltypes import SQLNULL, VARCHAR, DuckDBPyType

from dpone.domain import wording
from dpone.domain.errors import DponeError, Location
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import ORIGIN, DataType, folded
from dpone_adapters.duckdb.session import DuckDbSession
from dpone_adapters.file import FileOptions
from dpone_adapters.file.columns import (
    FileQuery,
    KnownColumns,
    is_left_out,
    require_text_columns,
    unite_names,
)
from dpone_adapters.file.files import DataFile, listed, path_inside
from dpone_adapters.file.parquet_durations import duration_units
from dpone_adapters.file.parquet_types import in_microseconds, keeps_nanoseconds, unite_types
from dpone_ports.source import Read

_DECIMAL_DIGITS = 38
_EXCLUDE = "list the column under `exclude_columns`"


class _Field(NamedTuple):
    """A node of a file's schema. A footer lists them depth first."""

    name: str
    physical_type: str | None
    precision: int | None
    children: int | None


@attrs.frozen
class _Column:
    """`value` is its SQL, and `fields` are its nodes in the footer."""

    value: str
    type: DuckDBPyType
    fields: Sequence[_Field] = ()


@attrs.frozen
class _Group:
    """Files that have one schema, so DuckDB converts nothing to read them together."""

    files: Sequence[DataFile]
    columns: Mapping[str, _Column]


def parquet_select(
    files: Sequence[DataFile], request: Read, known: KnownColumns, session: DuckDbSession
) -> FileQuery:
    options = request.source.options
    assert isinstance(options, FileOptions)
    groups = _group_by_schema(files, session)
    names = unite_names(
        ((group.files[0], group.columns) for group in groups), request, known, folded
    )
    require_text_columns(names.values(), options, known)
    # Finding the units takes another pass over the footers, and only a BIGINT can be a duration.
    has_bigint = any("BIGINT" in str(c.type) for g in groups for c in g.columns.values())
    units = duration_units(files, names, options, known, session) if has_bigint else {}
    groups = [_Group(g.files, {names[n]: each for n, each in g.columns.items()}) for g in groups]
    types = {
        name: _column_type(name, groups, options, request.expected.get(name))
        for name in dict.fromkeys(names.values())
    }
    selects = []
    for group in groups:
        values = []
        for name, type_ in types.items():
            value = "NULL"
            if (column := group.columns.get(name)) and type_.id != "null":
                _require_exact(name, group, type_, session)
                same = str(column.type) == str(type_)
                value = column.value if same else f"CAST({column.value} AS {type_})"
            values.append(f"{value} AS {session.name(name)}")
        if request.incremental:
            values.append(f"{path_inside(files[0].path, files[0])} AS {ORIGIN}")
        selects.append(f"SELECT {', '.join(values)} FROM {_reader(group.files, session)}")
    return FileQuery(" UNION ALL ".join(selects), units)


def _reader(files: Sequence[DataFile], session: DuckDbSession, int96_as: str = "timestamp") -> str:
    return (
        f"read_parquet({listed([file.path for file in files], session)}, filename = '{ORIGIN}', "
        f"hive_partitioning = false, int96_as = '{int96_as}')"
    )


def _group_by_schema(files: Sequence[DataFile], session: DuckDbSession) -> list[_Group]:
    try:
        schemas = session.rows(
            "SELECT list(file_name), fields FROM (SELECT file_name, list_sort(list("
            "(column_id, name, type, precision, num_children, duckdb_type))) AS fields "
            f"FROM parquet_schema({listed([file.path for file in files], session)}) "
            "GROUP BY file_name) GROUP BY fields"
        )
    except DponeError:
        for file in files:
            _require_footer(file, session)
        raise
    numbers = {path: number for number, (paths, _) in enumerate(schemas) for path in paths}
    alike = defaultdict(list)
    for file in files:
        alike[numbers[str(file.path)], _partition_keys(file)].append(file)
    groups = []
    for (number, keys), some in alike.items():
        fields = (_Field(*row[1:5]) for row in schemas[number][1])
        stored = _children(next(fields), fields, some[0])
        path = listed([some[0].path], session)
        bound = session.connection.sql(f"FROM read_parquet({path}, hive_partitioning = false)")
        columns = {
            name: _Column(session.name(name), type_, own)
            for name, type_, own in zip(bound.columns, bound.types, stored, strict=True)
        }
        for key, depth in keys:
            # A folder's name never replaces a value that the file stores.
            if folded(key) not in map(folded, columns):
                columns[key] = _Column(_partition_value(some[0], key, depth), VARCHAR)
        groups.append(_Group(some, columns))
    return groups


def _children(parent: _Field, rest: Iterator[_Field], file: DataFile) -> list[list[_Field]]:
    """Take from `rest` each child of `parent`, followed by that child's descendants."""
    children: dict[str, list[_Field]] = {}
    for _ in range(parent.children or 0):
        child = next(rest)
        if folded(child.name) in children:  # DuckDB would rename the second.
            raise file.invalid(
                f"Two columns or fields are named {wording.shown(child.name)}.",
                fix="Rename one. Names that differ only in case count as the same.",
            )
        below = _children(child, rest, file)
        children[folded(child.name)] = [child, *(field for each in below for field in each)]
    return list(children.values())


def _partition_keys(file: DataFile) -> tuple[tuple[str, int], ...]:
    """The name and depth of each folder such as `year=2026`, within the connection's folder."""
    folders = (folder.split("=") for folder in file.inside.split("/")[:-1])
    keys = ((p[0], depth) for depth, p in enumerate(folders, 1) if len(p) == 2 and p[0])
    return tuple(sorted(keys))


def _partition_value(file: DataFile, key: str, depth: int) -> str:
    value = f"substr(split_part({path_inside(file.path, file)}, '/', {depth}), {len(key) + 2})"
    return f"url_decode(nullif({value}, '__HIVE_DEFAULT_PARTITION__'))"


def _column_type(
    name: str, groups: Sequence[_Group], options: FileOptions, expected: DataType | None
) -> DuckDBPyType:
    if is_left_out(name, options) and not options.custom_predicate:
        return SQLNULL
    if name in options.text_columns:
        return VARCHAR
    united = SQLNULL
    for group in groups:
        if column := group.columns.get(name):
            own = column.type if keeps_nanoseconds(expected) else in_microseconds(column.type)
            if (wider := unite_types(united, own)) is None:
                raise group.files[0].invalid(
                    f"The files disagree on the type of `{name}`: it is {column.type} here and "
                    f"{united} before, and no type holds both exactly.",
                    fix="Load them by separate patterns, or list the column under `text_columns`.",
                )
            united = wider
    return united


def _require_exact(name: str, group: _Group, type_: DuckDBPyType, session: DuckDbSession) -> None:
    """Refuse a column if its values would change on their way into `type_`."""
    column = group.columns[name]
    digits = max((field.precision or 0 for field in column.fields), default=0)
    if digits > _DECIMAL_DIGITS:  # DuckDB reads these as doubles.
        raise LoadCode.VALUE_INEXACT.error(
            f"`{name}` is a decimal of {digits} digits, and at most {_DECIMAL_DIGITS} can be read.",
            fix=f"Write it as text or with fewer digits, or {_EXCLUDE}.",
            at=Location(group.files[0].shown),
        )
    if any(field.physical_type == "INT96" for field in column.fields):
        # This older kind of timestamp has nanoseconds, which DuckDB drops by default.
        reader = _reader(group.files, session, int96_as="timestamp_ns")
        (exact,) = session.connection.sql(f"SELECT {column.value} FROM {reader}").types
        rounded = in_microseconds(exact, zoneless=True)
        if file := _find_changed(column.value, exact, rounded, reader, group, session):
            raise LoadCode.VALUE_INEXACT.error(
                f"`{name}` has an INT96 timestamp with digits below a microsecond.",
                fix=f"Write it as a timestamp of 64 bits, or {_EXCLUDE}.",
                at=Location(file.shown),
            )
    if "TIMESTAMP" in str(type_) and str(type_) != str(column.type):
        reader = _reader(group.files, session)
        if file := _find_changed(column.value, column.type, type_, reader, group, session):
            raise LoadCode.VALUE_INEXACT.error(
                f"`{name}` has a value that {type_} cannot hold: it has digits below a "
                "microsecond, or is out of range.",
                fix="Correct it where the file is written, or list the column under "
                "`text_columns`.",
                at=Location(file.shown),
            )


def _find_changed(
    value: str,
    old: DuckDBPyType,
    new: DuckDBPyType,
    reader: str,
    group: _Group,
    session: DuckDbSession,
) -> DataFile | None:
    """A file with a value that does not come back from a cast to the `new` type."""
    path = session.value(
        f"SELECT {ORIGIN} FROM {reader} "
        f"WHERE TRY_CAST(TRY_CAST({value} AS {new}) AS {old}) IS DISTINCT FROM {value} LIMIT 1"
    )
    return next((file for file in group.files if str(file.path) == path), None)


def _require_footer(file: DataFile, session: DuckDbSession) -> None:
    if not os.access(file.path, os.R_OK):  # DuckDB's own error says so.
        return
    try:
        session.rows(f"FROM parquet_schema({listed([file.path], session)})")
    except DponeError:
        raise file.invalid(
            "This is not Parquet, or it is cut short.", fix="Replace it, or set `format`."
        ) from None
