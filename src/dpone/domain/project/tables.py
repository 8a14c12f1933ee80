"""Which table a process means, and who writes each one."""

from collections.abc import Iterable, Iterator, Set
from typing import NamedTuple

from dpone.domain import wording
from dpone.domain.authoring.pipeline import Pipeline
from dpone.domain.authoring.process import Process, Sink, Source, Table
from dpone.domain.codes import ProjectCode
from dpone.domain.connectors import Connectors
from dpone.domain.errors import Problem
from dpone.domain.loads.strategies import strategy_of


class TableName(NamedTuple):
    """Tables are compared within one `connection_ref`, so the answer is the same everywhere."""

    connection_ref: str
    name: str


class Writer(NamedTuple):
    pipeline: Pipeline
    process: Process


def identity(end: Source | Sink, table: Table, known: Connectors) -> tuple[TableName, str | None]:
    """The name and schema as the engine compares them. None is the connection's own default."""
    connector = known[end.type]
    name, schema = table.name, table.schema or connector.default_schema
    if not connector.case_sensitive:
        name, schema = name.casefold(), schema and schema.casefold()
    return TableName(end.connection_ref, name), schema


def writers(
    pipelines: Iterable[Pipeline], connectors: Connectors
) -> dict[TableName, dict[str | None, list[Writer]]]:
    """By name, then by schema."""
    found: dict[TableName, dict[str | None, list[Writer]]] = {}
    for pipeline in pipelines:
        for process in pipeline.processes:
            name, schema = identity(process.sink, process.sink.table, connectors)
            found.setdefault(name, {}).setdefault(schema, []).append(Writer(pipeline, process))
    return found


def overwritten(
    pipelines: Iterable[Pipeline], connectors: Connectors, concerning: Set[str]
) -> Iterator[Problem]:
    """A warning for each table in which a full refresh would remove another writer's rows.

    One workload may refresh a table and then add to it, and its processes come in that order.
    """
    for by_schema in writers(pipelines, connectors).values():
        for shared in (own for own in by_schema.values() if len(own) > 1):
            ids = {writer.pipeline.id for writer in shared}
            refreshing = [w for w in shared if strategy_of(w.process).replaces_target]
            harmful = refreshing if len(ids) > 1 else [w for w in refreshing if w is not shared[0]]
            if harmful and ids & concerning:
                yield _overwrites(harmful[0], shared)


def _overwrites(refresh: Writer, shared: list[Writer]) -> Problem:
    pipeline, process = refresh
    others = [f"`{w.pipeline.id}`" for w in shared if w.pipeline is not pipeline] or [
        f"its process `{w.process.name}`" for w in shared if w is not refresh
    ]
    return ProjectCode.TABLE_OVERWRITTEN.warning(
        f"`{pipeline.id}` replaces all of {process.sink.table} in `{process.sink.connection_ref}`, "
        f"and so removes the rows of {wording.listed(list(dict.fromkeys(others)))}.",
        fix="Give each its own table, or let all of them append or merge.",
        at=pipeline.places[process.name],
    )
