"""Finds a project's pipeline tests, and runs them."""

import posixpath
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing

import attrs

from dpone.app.inputs import Inputs
from dpone.app.loads.executor import Executor
from dpone.app.loads.trial import Trial
from dpone.app.ports import ProjectPorts
from dpone.app.project import OpenProject, opened
from dpone.domain import paths, wording
from dpone.domain.errors import DponeError
from dpone.domain.testing.cases import SUFFIX, CaseFile
from dpone.domain.testing.codes import PipelineTestCode
from dpone.domain.testing.report import CaseResult, SuiteReport
from dpone.domain.tree import Placed
from dpone_ports.deadline import Within
from dpone_ports.sandbox import Sandbox

Sandboxes = Callable[[], AbstractContextManager[Sandbox]]


def run_tests(
    target: str, *, ports: ProjectPorts, sandboxes: Sandboxes, executor: Executor, within: Within
) -> SuiteReport:
    """`target` is the project, a pipeline or a test file. A test that fails is in the report."""
    with opened(ports) as current, closing(_Bench(sandboxes)) as bench:
        project = current.project
        is_test = target.endswith(SUFFIX)
        workload = None if is_test else project.find(target)
        warnings = [] if is_test else project.require_sound(workload)
        results = []
        for path in [target] if is_test else _test_files(current, workload):
            result = CaseResult(posixpath.basename(path).removesuffix(SUFFIX), path)
            try:
                file = _read(current, path)
                result = attrs.evolve(result, name=file.value.name or result.name)
                tested = _workload(current, file, path)
                if workload not in (None, tested):
                    continue
                project.require_sound(tested)
                pipeline, sandbox = project.pipelines[tested], bench.emptied()
                trial = Trial(
                    file, pipeline, ports.files, ports.connectors, sandbox, executor, within
                )
                result = trial.run(result)
            except DponeError as error:
                result = attrs.evolve(result, errors=error.problems)
            results.append(result)
            if any(each.code is not PipelineTestCode.MISMATCH for each in result.errors):
                bench.close()  # Work that was given up on may still be running in it.
    if not results:
        raise PipelineTestCode.NOT_FOUND.error(
            f"`{workload}` has no test." if workload else "The project has no test.",
            fix=f"Add a file NAME{SUFFIX} to `tests`, in the project's root or beside a pipeline.",
        )
    return SuiteReport(tuple(results), tuple(warnings))


@attrs.define
class _Bench:
    """Starting an engine takes about as long as a test, so a sandbox serves until it is closed."""

    _sandboxes: Sandboxes
    _stack: ExitStack = attrs.field(factory=ExitStack)
    _open: Sandbox | None = None

    def emptied(self) -> Sandbox:
        if self._open is None:
            self._open = self._stack.enter_context(self._sandboxes())
        else:
            self._open.clear()
        return self._open

    def close(self) -> None:
        self._open = None
        self._stack.close()


def _test_files(current: OpenProject, workload: str | None) -> list[str]:
    pipelines = current.project.pipelines
    beside = (
        paths.beside(each.path, "tests") for n, each in pipelines.items() if workload in (None, n)
    )
    return sorted(
        {path for folder in ("tests", *beside) for path in _under(current.inputs, folder)}
    )


def _under(inputs: Inputs, folder: str) -> Iterator[str]:
    for name, kind in inputs.entries(folder).items():
        if name.endswith(SUFFIX):
            yield f"{folder}/{name}"
        elif kind == "directory":
            yield from _under(inputs, f"{folder}/{name}")


def _read(current: OpenProject, path: str) -> Placed[CaseFile]:
    file = current.ports.compiler.document(current.inputs, path, CaseFile, PipelineTestCode.INVALID)
    if file is None:
        raise PipelineTestCode.NOT_FOUND.error(f"{path} does not exist.", fix="Correct the path.")
    return file


def _workload(current: OpenProject, file: Placed[CaseFile], path: str) -> str:
    source = paths.beside(path, file.value.pipeline)
    for node in current.project.graph.nodes.values():
        if node.source == source:
            return node.id
    raise PipelineTestCode.INVALID.error(
        f"{wording.shown(source)} is not the file of a workload.",
        fix="Write the path of a pipeline.yaml, from this file's folder.",
        at=file.at("pipeline"),
    )
