"""Parquet stores an Arrow duration as a plain integer. Only the file's metadata has the unit."""

import base64
from collections.abc import Iterator, Mapping, Sequence

import pyarrow as pa

from dpone.domain.loads.columns import folded
from dpone.domain.loads.file_ledger import Notation
from dpone_adapters.duckdb.session import DuckDbSession
from dpone_adapters.file import FileOptions
from dpone_adapters.file.columns import KnownColumns, is_left_out
from dpone_adapters.file.files import DataFile, listed


def duration_units(
    files: Sequence[DataFile],
    names: Mapping[str, str],
    options: FileOptions,
    known: KnownColumns,
    session: DuckDbSession,
) -> dict[str, Notation]:
    """The unit of each duration, which no file may change. `names` maps their names to columns."""
    units = dict(known.notations)
    for file, schema in _arrow_schemas(files, session):
        for field in schema:
            column = names.get(field.name)
            if column is None or (is_left_out(column, options) and not options.custom_predicate):
                continue
            for path, unit in _durations(field.type, column):
                if (earlier := units.setdefault(path, unit)) != unit:
                    raise file.invalid(
                        f"The files disagree on the unit of the duration `{path}`: it is `{unit}` "
                        f"here and `{earlier}` before, and a duration loads as a plain number.",
                        fix="Write the files with one unit, load them into separate tables, or "
                        "list the column under `exclude_columns`.",
                    )
    return units


def _arrow_schemas(
    files: Sequence[DataFile], session: DuckDbSession
) -> Iterator[tuple[DataFile, pa.Schema]]:
    """Each distinct schema, with the first file that has it."""
    paths = listed([file.path for file in files], session)
    stored = dict(
        session.rows(
            f"SELECT file_name, value FROM parquet_kv_metadata({paths}) WHERE key = 'ARROW:schema'"
        )
    )
    seen = set()
    for file in files:
        if (encoded := stored.get(str(file.path))) and encoded not in seen:
            seen.add(encoded)
            try:
                schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(encoded)))
            except (ValueError, OSError, pa.ArrowException):
                raise file.invalid(
                    "Its `ARROW:schema` metadata is damaged.", fix="Write the file again."
                ) from None
            yield file, schema


def _durations(type_: pa.DataType, path: str) -> Iterator[tuple[str, Notation]]:
    """The path and unit of each duration in a type, at any depth."""
    if pa.types.is_duration(type_):
        yield path, type_.unit
    elif pa.types.is_struct(type_):
        for field in type_:
            yield from _durations(field.type, f"{path}.{folded(field.name)}")
    elif pa.types.is_map(type_):
        yield from _durations(type_.key_type, f"{path}.key")
        yield from _durations(type_.item_type, f"{path}.value")
    elif inner := getattr(type_, "value_type", None):  # A list of any kind, or a dictionary.
        yield from _durations(inner, path)
