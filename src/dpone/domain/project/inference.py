"""Edges that nobody declared: one workload reads a table that another writes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from dpone.domain.authoring.pipeline import Pipeline
from dpone.domain.authoring.process import Process
from dpone.domain.connectors import Connectors
from dpone.domain.errors import Location
from dpone.domain.project.tables import TableName, Writer, identity, writers
from dpone.domain.selection.graph import Edge


def inferred_edges(pipelines: Sequence[Pipeline], connectors: Connectors) -> Iterator[Edge]:
    """Where a schema is left out and only the connection knows the default, any schema matches:
    an edge too many costs a check, and one too few hides a change.
    """
    written = writers(pipelines, connectors)
    for pipeline in pipelines:
        for process in pipeline.processes:
            source, query = process.source, pipeline.queries.get(process.name)
            tables = (query.reads or ()) if query else (source.table,)
            at = query.at if query else pipeline.places[process.name]
            for table in filter(None, tables):
                yield from _from_writers(
                    written, *identity(source, table, connectors), pipeline, at
                )


def contract_edges(
    pipelines: Sequence[Pipeline], connectors: Connectors, others: Iterable[Edge]
) -> Iterator[Edge]:
    """A load follows those that write the tables which its rules read.

    Rules may well point both ways, so such an edge is left out where it would close a cycle.
    """
    gated = sorted((each for each in pipelines if each.contracts), key=lambda each: each.id)
    if not gated:
        return
    written = writers(pipelines, connectors)
    wanted = [
        edge
        for pipeline in gated
        for process in pipeline.processes
        for name, schema in _consulted(pipeline, process, connectors)
        for edge in _from_writers(written, name, schema, pipeline, pipeline.places[process.name])
    ]
    below: defaultdict[str, set[str]] = defaultdict(set)
    for edge in others:
        below[edge.upstream].add(edge.downstream)
    for edge in wanted:
        if not _reaches(below, edge.downstream, edge.upstream):
            below[edge.upstream].add(edge.downstream)
            yield edge


def _consulted(
    pipeline: Pipeline, process: Process, connectors: Connectors
) -> Iterator[tuple[TableName, str | None]]:
    # A project without contracts has no use for these two.
    from dpone.domain.quality.gates import terms_of
    from dpone.domain.quality.setting import table_of

    sink, terms = process.sink, terms_of(process, pipeline.contracts)
    for dataset in terms.consulted() if terms else ():
        table = table_of(dataset.physical, connectors[sink.type], sink.table.schema)
        yield identity(sink, table, connectors)


def _reaches(below: Mapping[str, set[str]], start: str, goal: str) -> bool:
    seen, waiting = {start}, [start]
    while waiting and goal not in seen:
        fresh = below.get(waiting.pop(), set()) - seen
        seen |= fresh
        waiting += fresh
    return goal in seen


def _from_writers(
    written: Mapping[TableName, Mapping[str | None, Sequence[Writer]]],
    name: TableName,
    schema: str | None,
    reader: Pipeline,
    at: Location,
) -> Iterator[Edge]:
    by_schema = written.get(name, {})
    for candidate in (schema, None) if schema else by_schema:
        for writer, load in by_schema.get(candidate, ()):
            if writer is not reader:
                yield Edge(writer.id, reader.id, str(load.sink.table), at)
