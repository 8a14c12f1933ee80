"""Compiles YAML pipelines of every authoring mode."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import attrs

from dpone.domain import paths, wording
from dpone.domain.authoring import classic
from dpone.domain.authoring.pipeline import Pipeline, QueryFacts, SourceFile, SourceKind, arrange
from dpone.domain.authoring.process import Process, Query
from dpone.domain.authoring.sources import FragmentFile, PipelineFile
from dpone.domain.codes import PipelineCode
from dpone.domain.connectors import Connectors, check_process
from dpone.domain.digest import digest
from dpone.domain.errors import Code, Location, Problem, Problems
from dpone.domain.recipes.pins import Artifact, CatalogEntry, Pin
from dpone.domain.tree import Map, Placed
from dpone_adapters.sql.memo import QueryMemo
from dpone_adapters.yaml.parser import parse
from dpone_adapters.yaml.structure import Structurer
from dpone_ports.filesystem import Reader

if TYPE_CHECKING:
    from dpone.domain.quality.contract import Contract
    from dpone.domain.recipes.recipe import Recipe
    from dpone_adapters.yaml.contracts import ContractLoader
    from dpone_adapters.yaml.recipes import RecipeLoader

T = TypeVar("T")


class YamlCompiler:
    def __init__(self, connectors: Connectors, queries: QueryMemo | None = None) -> None:
        self._connectors, self._queries = connectors, queries or QueryMemo()
        self._structurer = Structurer(connectors)

    @cached_property
    def _recipes(self) -> "RecipeLoader":
        from dpone_adapters.yaml.recipes import RecipeLoader  # most projects pin no recipe

        return RecipeLoader(self._structurer)

    @cached_property
    def _contracts(self) -> "ContractLoader":
        from dpone_adapters.yaml.contracts import ContractLoader

        return ContractLoader()

    def contract(self, data: bytes, path: str, seals: bytes | None = None) -> "Contract":
        return self._contracts.contract(data, path, seals)

    def lint(self, contract: "Contract") -> list[Problem]:
        from dpone_adapters.yaml.contract_lint import lint

        return lint(contract)

    def document(self, files: Reader, path: str, model: type[T], code: Code) -> Placed[T] | None:
        data = files.read(path)
        return None if data is None else self._structurer.read(parse(data, path, code), model, code)

    def tree(self, data: bytes, path: str, code: Code) -> Map:
        return parse(data, path, code)

    def structure(self, tree: Map, model: type[T], code: Code) -> Placed[T]:
        return self._structurer.read(tree, model, code)

    def artifact(self, files: Reader, pin: CatalogEntry, at: Location) -> Artifact:
        return self._recipes.artifact(files, pin.kind, pin, at)[1]

    def recipe(self, files: Reader, pin: Pin, at: Location) -> "Recipe":
        return self._recipes.load(files, pin, at)

    def pipeline(self, files: Reader, path: str, domain: str | None = None) -> Pipeline | None:
        data = files.read(path)
        if data is None:
            return None
        compilation = _Compilation(
            self._structurer, lambda: self._recipes, self._connectors, self._queries, files
        )
        pipeline = compilation.run(path, data, domain)
        if any(process.quality for process in pipeline.processes):
            return self._contracts.attach(files, pipeline)
        return pipeline


@attrs.define
class _Compilation:
    """One pipeline on its way, with the files that it has read so far."""

    structurer: Structurer
    recipes: Callable[[], "RecipeLoader"]
    connectors: Connectors
    memo: QueryMemo
    files: Reader
    sources: dict[str, SourceFile] = attrs.field(factory=dict)
    queries: dict[str, QueryFacts] = attrs.field(factory=dict)

    def run(self, path: str, data: bytes, domain: str | None) -> Pipeline:
        self.sources[path] = SourceFile("primary_source", path, digest(data))
        file = self._structured(parse(data, path, PipelineCode.YAML_INVALID), PipelineFile)
        source, problems = file.value, Problems()
        if source.authoring.source not in (None, path):
            problems.append(
                PipelineCode.INVALID.problem(
                    "`authoring.source` is not the path of this file.",
                    fix=f"Write `source: {path}`, or leave it out.",
                    at=file.at("authoring", "source"),
                )
            )
        written = file.items("processes", source.processes)
        for index, fragment in enumerate(source.fragments):
            with problems.gathered():
                written += self._fragment(fragment, file.at("fragments", index))
        trees, resolution = classic.expand(file) if source.schemas else [], None
        if source.recipe:
            lock, metadata = file.part("recipe", source.recipe), source.metadata
            trees, resolution = self.recipes().expand(
                self.files, lock, metadata.id, metadata.domain or domain
            )
            self.sources |= {
                a.path: SourceFile(a.kind, a.path, a.sha256) for a in resolution.closure
            }
        for tree in trees:
            with problems.gathered():
                written.append(self._structured(tree, Process))
        doubts = Problems()
        for index, process in enumerate(written):
            for problem in check_process(process, self.connectors):
                (problems if problem.severity == "error" else doubts).append(problem)
            if query := process.value.source.query:
                with problems.gathered():
                    written[index] = self._with_sql(process, query)
        if not written and not problems:
            raise PipelineCode.INVALID.error("There is no process.", fix="Add one.", at=file.at())
        # A fault in `defaults` is found once for every table.
        Problems(dict.fromkeys(problems)).raise_any()
        return Pipeline(
            file.part("metadata", source.metadata),
            source.mode,
            arrange(written, source.quality),
            self.queries,
            {process.value.name: process.at() for process in written},
            tuple(self.sources.values()),
            resolution,
            doubts=tuple(doubts),
        )

    def _structured(self, tree: Map, model: type[T]) -> Placed[T]:
        return self.structurer.read(tree, model, PipelineCode.INVALID)

    def _fragment(self, relative: str, at: Location) -> list[Placed[Process]]:
        if not paths.is_confined(relative.removeprefix("./")):
            raise PipelineCode.FRAGMENT_PATH_INVALID.error(
                f"The fragment {wording.shown(relative)} is not inside the pipeline's folder.",
                fix="Write a path relative to this file, with `/` and without `..`.",
                at=at,
            )
        path, data = self._dependency("authoring_fragment", relative, at)
        file = self._structured(parse(data, path, PipelineCode.YAML_INVALID), FragmentFile)
        return file.items("processes", file.value.processes)

    def _with_sql(self, process: Placed[Process], query: Query) -> Placed[Process]:
        source = process.value.source
        dialect = self.connectors[source.type].dialect
        if dialect is None:
            return process
        at = process.at("source", "query", "sql_file" if query.sql_file else "sql")
        sql = query.sql or ""
        if query.sql_file:
            path, data = self._dependency("sql_file", query.sql_file, at)
            sql, at = _text(data, path), Location(path)
        self.queries[process.value.name] = self.memo.analyse(sql, dialect, at, query.reads)
        inline = attrs.evolve(source, query=Query(sql=sql, reads=query.reads))
        return Placed(attrs.evolve(process.value, source=inline), process.tree)

    def _dependency(self, kind: SourceKind, relative: str, at: Location) -> tuple[str, bytes]:
        path = paths.beside(at.path, relative)
        if not paths.is_confined(path):
            raise PipelineCode.PATH_INVALID.error(
                f"{wording.shown(relative)} is not a path inside the project.",
                fix="Write a path relative to this file, with `/`.",
                at=at,
            )
        data = self.files.read(path)
        if data is None:
            raise PipelineCode.DEPENDENCY_MISSING.error(
                f"{path} does not exist.", fix="Write a path relative to this file.", at=at
            )
        self.sources[path] = SourceFile(kind, path, digest(data))
        return path, data


def _text(data: bytes, path: str) -> str:
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise PipelineCode.DEPENDENCY_MISSING.error(
            "This is not UTF-8 text.",
            fix="Save the file as UTF-8.",
            at=Location(path, data.count(b"\n", 0, error.start) + 1),
        ) from None
