"""What a worker does: it loads a process of its deployment, or audits a table."""

from typing import TYPE_CHECKING, TypedDict

import attrs

from dpone.app.airflow.deployed import Deployed
from dpone.app.airflow.unpacking import read_back, read_shipped
from dpone.app.loads.runs import Recorder, Runner
from dpone.domain.authoring.process import Process
from dpone.domain.dags.packs import PackDocument
from dpone.domain.dags.specs import TaskDocument
from dpone.domain.errors import Location, Problem, Problems
from dpone.domain.loads.results import LoadResult
from dpone.domain.quality.moment import Interval
from dpone.domain.quality.report import QualityReport, Status
from dpone_ports.compiler import Compiler

if TYPE_CHECKING:
    from dpone.domain.quality.contract import Contract


@attrs.frozen
class Attempt:
    """One try of a task. Every try has the same `run_id`; `link` leads to its log."""

    run_id: str
    interval: Interval = Interval()
    link: str | None = None


class Verdict(TypedDict):
    """What other tasks may know of one check. `stopped` says that it failed its own task."""

    status: Status
    rows_checked: int | None
    rows_failed: int | None
    stopped: bool


@attrs.frozen
class Outcome:
    """A task that failed may still have a report, so its errors are here and not raised."""

    load: LoadResult | None = None
    report: QualityReport | None = None
    errors: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()

    def verdicts(self) -> dict[str, Verdict] | None:
        """By check. There are none if the task failed for a reason that is no check's.

        Airflow judges a run by its last tasks, so green reports would hide that failure.
        """
        if self.report is None:
            return None
        blamed = {problem.context.get("check") for problem in self.errors}
        found = {
            result.check.id: Verdict(
                status=result.status,
                rows_checked=result.rows_checked,
                rows_failed=result.rows_failed,
                stopped=result.check.id in blamed or (None in blamed and result.blocks),
            )
            for result in self.report.results
        }
        return found if not self.errors or any(each["stopped"] for each in found.values()) else None


@attrs.frozen
class Worker:
    deployed: Deployed
    attempt: Attempt
    compiler: Compiler
    runner: Runner
    record: Recorder

    def unpacked(self, task: TaskDocument) -> "tuple[Process, dict[str, Contract], Location]":
        listed = self.deployed.listed("workload_packs", task["workload"])
        pack = self.deployed.document(listed, PackDocument)
        written = next(each for each in pack["processes"] if each["name"] == task["process"])
        process = read_back(written, Process, pack["source"], self.compiler)
        contracts = {
            ref: read_shipped(each, self.compiler)
            for ref, each in pack["contracts"].items()
            if process.quality and process.quality.contract == ref
        }
        return process, contracts, Location(pack["source"])

    def run(self, task: TaskDocument) -> Outcome:
        process, contracts, at = self.unpacked(task)
        outcome = self.load(process, contracts, task["workload"])
        placed = (attrs.evolve(problem, at=problem.at or at) for problem in outcome.errors)
        return attrs.evolve(outcome, errors=tuple(placed))

    def load(self, process: Process, contracts: "dict[str, Contract]", job: str) -> Outcome:
        """The one load path. A gate's report is recorded whether or not the load goes on."""
        reports, errors, loaded = list[QualityReport](), Problems(), None
        runner = attrs.evolve(
            self.runner, contracts=contracts, interval=self.attempt.interval, audited=reports.append
        )
        with errors.gathered():
            loaded = runner.run(process, self.attempt.run_id, name=job)
        warnings = [*(loaded.warnings if loaded else ())]
        warnings += self.record(reports[-1:], job)
        return Outcome(loaded, reports[-1] if reports else None, tuple(errors), tuple(warnings))
