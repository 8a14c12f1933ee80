"""The rows of the new and changed files, with the columns that all matching files have."""

import attrs
import duckdb
from sqlglot import exp

from dpone.domain import wording
from dpone.domain.errors import Location, Problem
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import ORIGIN, chosen
from dpone_adapters.duckdb.session import DuckDbSession, translated
from dpone_adapters.duckdb.source import rows_of
from dpone_adapters.file.columns import FileQuery
from dpone_adapters.file.files import require_unchanged
from dpone_adapters.file.ledger import FileScan, damaged_ledger
from dpone_adapters.sql.reads import aliased, as_written
from dpone_ports.source import Read, Rows

NO_FILES = FileQuery(f"SELECT '' AS {ORIGIN} LIMIT 0")


def new_rows(scan: FileScan, query: FileQuery, request: Read, session: DuckDbSession) -> Rows:
    """`query` reads the new files of `scan`."""
    options, name = request.source.options, session.name
    with translated(session.failure):
        bound = session.connection.sql(query.sql)
    read = tuple(bound.columns[:-1])
    types = {n: str(t) for n, t in zip(read, bound.types, strict=False) if t.id != "null"}
    columns = scan.all_columns(read)
    relation = f"({query.sql})"
    if options.custom_predicate and scan.new:
        # A function such as `year()` needs a type, even of a column that has no value.
        empty = {each: scan.ledger.types.get(each) for each in columns if each not in types}
        typed = (_null(empty[n], n, session) if n in empty else name(n) for n in columns)
        predicate = as_written(options.custom_predicate, session.dialect, "custom_predicate")
        relation = (
            f"(FROM (SELECT {', '.join(typed)}, {ORIGIN} FROM {relation}) AS source "
            f"WHERE ({session.sql(predicate)}))"
        )
    wanted = chosen(columns, options.columns, options.exclude_columns)
    values = (name(each) if each in types else _null(None, each, session) for each in wanted)
    select = exp.Var(this=f"SELECT {', '.join(values)}, {ORIGIN} FROM {relation}")
    applied = attrs.evolve(options, columns=(), exclude_columns=(), custom_predicate=None)
    rest = attrs.evolve(request, source=attrs.evolve(request.source, options=applied))

    def checkpoint() -> str:
        is_sample = request.limit is not None  # It leaves rows unread.
        ledger = scan.ledger if is_sample else scan.loaded(read, types, query.notations)
        require_unchanged(scan.new)
        return ledger.to_text()

    return attrs.evolve(
        rows_of(session, aliased(select, "source"), rest, anywhere=True),
        checkpoint=checkpoint,
        warnings=_warn_of_repeats(scan, query, session),
    )


def _null(type_: str | None, column: str, session: DuckDbSession) -> str:
    try:  # The type is stored text, so it is parsed before it becomes SQL.
        value = f"CAST(NULL AS {session.connection.sqltype(type_)})" if type_ else "NULL"
    except (duckdb.Error, TypeError):  # The latter is for text that is not Unicode.
        raise damaged_ledger() from None
    return f"{value} AS {session.name(column)}"


def _warn_of_repeats(
    scan: FileScan, query: FileQuery, session: DuckDbSession
) -> tuple[Problem, ...]:
    if not (repeats := scan.repeats()):
        return ()
    names = ", ".join(session.text(file.inside) for file in repeats)
    select = f"SELECT DISTINCT {ORIGIN} FROM ({query.sql}) WHERE {ORIGIN} IN ({names})"
    with_rows = {name for (name,) in session.rows(select)}
    if not (files := [file for file in repeats if file.inside in with_rows]):
        return ()
    more = (
        f" The same goes for {wording.counted(len(files) - 1, 'more file')}." if files[1:] else ""
    )
    warning = LoadCode.FILE_REPEATED.warning(
        f"This file has the same bytes as {wording.shown(repeats[files[0]])}, and its rows were "
        f"read again.{more}",
        fix="If it is a copy and its rows are now doubled, remove it and run once with "
        "`--full-refresh`.",
        at=Location(files[0].shown),
    )
    return (warning,)
