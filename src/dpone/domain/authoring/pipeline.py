"""The canonical pipeline: the same value whichever way it was written."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, TypedDict

import attrs

from dpone.domain import wording
from dpone.domain.authoring.process import Process, Table
from dpone.domain.authoring.quality import Quality, effective
from dpone.domain.authoring.sources import Metadata, Mode
from dpone.domain.codes import PipelineCode
from dpone.domain.errors import Location, Problem, Problems
from dpone.domain.ordering import CycleError, upstream_first
from dpone.domain.recipes.pins import ArtifactKind
from dpone.domain.recipes.resolution import Resolution
from dpone.domain.tree import Placed

if TYPE_CHECKING:
    from dpone.domain.quality.contract import Contract

SourceKind = Literal["primary_source", "authoring_fragment", "sql_file", "contract", ArtifactKind]


class SourceFileDocument(TypedDict):
    kind: SourceKind
    path: str
    sha256: str


@attrs.frozen
class SourceFile:
    """A file that a pipeline was compiled from."""

    kind: SourceKind
    path: str
    sha256: str


@attrs.frozen
class QueryFacts:
    """What a source query says.

    `normal` is its text without comments or layout. `reads` lists its tables, and is None if it
    could not be parsed; `doubt` then says why.
    """

    normal: str
    reads: tuple[Table, ...] | None
    at: Location
    doubt: Problem | None = None


@attrs.frozen
class Pipeline:
    """`processes` are in dependency order, with their SQL inline and their quality resolved.

    `doubts` are its strategies' warnings.
    """

    metadata: Placed[Metadata]
    mode: Mode
    processes: tuple[Process, ...]
    queries: Mapping[str, QueryFacts]
    places: Mapping[str, Location]
    files: tuple[SourceFile, ...]
    recipe: Resolution | None = None
    contracts: Mapping[str, "Contract"] = attrs.field(factory=dict)
    doubts: tuple[Problem, ...] = ()

    @property
    def id(self) -> str:
        return self.metadata.value.id

    @property
    def path(self) -> str:
        return self.files[0].path

    def process(self, name: str) -> Process:
        by_name = {process.name: process for process in self.processes}
        if name not in by_name:
            raise PipelineCode.PROCESS_NOT_FOUND.error(
                f"`{self.id}` has no process {wording.shown(name)}.",
                fix=wording.choose(name, by_name),
                at=Location(self.path),
            )
        return by_name[name]

    def label(self, process: str) -> str:
        """What a process is called outside its pipeline: in a log, and as an Airflow task."""
        return f"{self.id}.{process}" if len(self.processes) > 1 else self.id

    def file_documents(self) -> list[SourceFileDocument]:
        return [SourceFileDocument(kind=f.kind, path=f.path, sha256=f.sha256) for f in self.files]

    def warnings(self) -> list[Problem]:
        found = [query.doubt.as_warning() for query in self.queries.values() if query.doubt]
        found += self.recipe.warnings() if self.recipe else ()
        return [*found, *self.doubts]


def arrange(written: Sequence[Placed[Process]], quality: Quality | None) -> tuple[Process, ...]:
    """Check how processes refer to each other, and return them canonical and in order."""
    problems = Problems()
    by_name: dict[str, Placed[Process]] = {}
    for process in written:
        first = by_name.setdefault(process.value.name, process)
        if first is not process:
            problems.append(
                PipelineCode.INVALID.problem(
                    f"The process name `{process.value.name}` is taken at {first.at('name')}.",
                    fix="Rename one of them.",
                    at=process.at("name"),
                )
            )
    problems.extend(
        PipelineCode.INVALID.problem(
            f"`depends_on` names {wording.shown(name)}, which is no process of this pipeline.",
            fix=wording.choose(name, by_name.keys() - {process.value.name})
            + " To depend on another workload, use `metadata.depends_on`.",
            at=process.at("depends_on", index),
        )
        for process in written
        for index, name in enumerate(process.value.after)
        if name not in by_name
    )
    problems.raise_any()
    return tuple(_canonical(by_name[name].value, quality) for name in _order(by_name))


def _order(processes: Mapping[str, Placed[Process]]) -> Sequence[str]:
    upstream = {name: process.value.after for name, process in processes.items()}
    try:
        return upstream_first(upstream) if any(upstream.values()) else list(upstream)
    except CycleError as cycle:
        raise PipelineCode.INVALID.error(
            f"Processes depend on each other: {wording.chain(cycle.path)}.",
            fix="Remove one of these dependencies.",
            at=processes[cycle.path[0]].at("depends_on"),
        ) from None


def _canonical(process: Process, quality: Quality | None) -> Process:
    if not (process.depends_on or process.quality or quality):
        return process
    return attrs.evolve(
        process,
        depends_on=tuple(sorted(set(process.after))),
        quality=effective(quality, process.quality),
    )
