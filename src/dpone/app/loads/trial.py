"""One pipeline test: its fixtures go through the load path, into a sandbox."""

import attrs
import pyarrow as pa

from dpone.app.loads.executor import Executor
from dpone.app.loads.reading import as_requested
from dpone.domain import paths, wording
from dpone.domain.authoring import process as model
from dpone.domain.authoring.pipeline import Pipeline
from dpone.domain.authoring.process import Process, SourceOptions, Table
from dpone.domain.connectors import Connectors
from dpone.domain.errors import DponeError, Problem, Problems
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.job import Job, SourceFacts
from dpone.domain.loads.results import LoadResult
from dpone.domain.testing.cases import CaseFile, Fixture
from dpone.domain.testing.codes import PipelineTestCode
from dpone.domain.testing.comparison import Outcome, expected_rows, mismatches, row_diff
from dpone.domain.testing.report import CaseResult
from dpone.domain.tree import Placed
from dpone_ports.arrow import columns_of
from dpone_ports.deadline import Within
from dpone_ports.filesystem import FileSystem
from dpone_ports.sandbox import Sandbox
from dpone_ports.source import Read, Source

_FIX = "Correct the pipeline, or what the test expects."


@attrs.frozen
class Trial:
    file: Placed[CaseFile]
    pipeline: Pipeline
    files: FileSystem
    connectors: Connectors
    sandbox: Sandbox
    executor: Executor
    within: Within
    _fixtures: list[str] = attrs.field(factory=list, init=False)

    def run(self, result: CaseResult) -> CaseResult:
        began, errors, diff, case = self.executor.clock.now(), Problems(), [], self.file.value
        result = attrs.evolve(result, pipeline=self.pipeline.id)
        with errors.gathered(self.pipeline.id):
            process = self._process()
            query_run = bool(case.input.tables) if process.source.query else None
            result = attrs.evolve(result, process=process.name, query_run=query_run)
            limit = case.limits.timeout_seconds
            if (outcome := self.within(limit, lambda: self._outcome(process))) is None:
                raise self._exceeded(f"The test was stopped after {limit} s.", "timeout_seconds")
            for key, cause in mismatches(case.expect, outcome):
                errors.append(self._mismatch(cause, key))
            if name := case.expect.output_fixture:
                path, data = self._read(name)
                diff = row_diff(
                    expected_rows(data, path), outcome, process.sink.strategy.unique_key
                )
                if diff:
                    errors.append(self._mismatch(f"The rows differ from {path}.", "output_fixture"))
        seconds = (self.executor.clock.now() - began).total_seconds()
        placed = (attrs.evolve(each, at=each.at or self.file.at()) for each in errors)
        return attrs.evolve(
            result,
            fixtures=tuple(self._fixtures),
            errors=tuple(placed),
            diff=tuple(diff),
            seconds=seconds,
        )

    def _process(self) -> Process:
        name, processes = self.file.value.process, self.pipeline.processes
        if name is None and len(processes) > 1:
            raise PipelineTestCode.INVALID.error(
                f"`{self.pipeline.id}` has several processes.",
                fix=f"Add `process`: {wording.listed([each.name for each in processes])}.",
            )
        process = self.pipeline.process(name or processes[0].name)
        dialect = self.connectors[process.source.type].dialect
        if self.file.value.input.tables and dialect != self.sandbox.dialect:
            raise PipelineTestCode.UNSUPPORTED.error(
                f"`tables` needs a source that speaks {self.sandbox.dialect} SQL.",
                fix="Give the rows that the source returns as `input.fixture`.",
                at=self.file.at("input", "tables"),
            )
        return process

    def _outcome(self, process: Process) -> Outcome:
        given, sink = self.file.value.input, process.sink
        for name, fixture in given.tables.items():
            schema, _, table = name.rpartition(".")
            self._seed(fixture, Table(table, schema or None), process)
        if given.initial_target:
            self._seed(given.initial_target, sink.table, process)
        source, side = self.sandbox.source, process.source
        if given.fixture:
            path, data = self._read(given.fixture)
            rows_given = Fixture(given.fixture, given.format, given.options)
            source, side = self.sandbox.fixture(path, data, rows_given, side.options)
        # The initial rows stand for earlier loads, though they come with no cursor.
        sink = attrs.evolve(sink, options=attrs.evolve(sink.options, allow_non_empty=True))
        tracks_position = self.connectors[process.source.type].tracks_position
        tested = attrs.evolve(process, source=side, sink=sink)
        loaded = self._load(source, tested, tracks_position=tracks_position)

        most = self.file.value.limits.max_rows
        request = Read(model.Source(sink.type, sink.connection_ref, sink.table), limit=most + 1)
        with self.sandbox.source.read(request) as stored:
            rows = as_requested(stored, request)
            found = pa.Table.from_batches(rows.batches, rows.schema)
        if found.num_rows > most:
            raise self._exceeded(f"The target has more than {most:,} rows.", "max_rows")
        as_text = (
            f.with_type(pa.string()) if pa.types.is_temporal(f.type) else f for f in rows.schema
        )
        kinds = {column.name: column.type.kind for column in columns_of(rows.schema)}
        return Outcome(kinds, found.cast(pa.schema(as_text)).to_pylist(), loaded.quarantined)

    def _seed(self, fixture: Fixture, table: Table, tested: Process) -> None:
        path, data = self._read(fixture.fixture)
        if data.strip() or table != tested.sink.table:
            source, side = self.sandbox.fixture(path, data, fixture, SourceOptions())
            sink = attrs.evolve(tested.sink, table=table, strategy=model.Strategy("full_refresh"))
            self._load(source, Process("fixture", side, sink))

    def _load(
        self, source: Source, process: Process, *, tracks_position: bool = False
    ) -> LoadResult:
        # A fixture is a file, but it stands for whatever the process really reads.
        facts = SourceFacts(tracks_position=tracks_position)
        job = Job(process, "test", contracts=self.pipeline.contracts, partial=True, source=facts)
        try:
            return self.executor.execute(job, source=source, sink=self.sandbox.sink).require_load()
        except DponeError as error:
            if error.code is not LoadCode.FILE_INVALID:
                raise
            fix = f"{error.fix} In a test, `options` go beside the `fixture`."
            raise DponeError(attrs.evolve(error.problems[0], fix=fix)) from None

    def _read(self, relative: str) -> tuple[str, bytes]:
        path, limits = paths.beside(self.file.at().path, relative), self.file.value.limits
        self._fixtures.append(path)
        data = self.files.read(path, limits.max_bytes)
        if data is None:
            raise PipelineTestCode.INVALID.error(
                f"{path} does not exist.", fix="Write a path from this file's folder."
            )
        if len(data) > limits.max_bytes:
            raise self._exceeded(f"{path} has more than {limits.max_bytes:,} bytes.", "max_bytes")
        lines = [line for line in data.splitlines() if line]
        if len(lines) > limits.max_rows:
            raise self._exceeded(f"{path} has more than {limits.max_rows:,} lines.", "max_rows")
        if max(map(len, lines), default=0) > limits.max_line_bytes:
            raise self._exceeded(f"A line of {path} is too long.", "max_line_bytes")
        return path, data

    def _mismatch(self, cause: str, key: str) -> Problem:
        problem = PipelineTestCode.MISMATCH.problem(cause, fix=_FIX, at=self.file.at("expect", key))
        return attrs.evolve(problem, workload=self.pipeline.id)

    def _exceeded(self, cause: str, limit: str) -> DponeError:
        return PipelineTestCode.LIMIT_EXCEEDED.error(
            cause,
            fix=f"Make it smaller, or raise `limits.{limit}`.",
            at=self.file.at("limits", limit),
        )
