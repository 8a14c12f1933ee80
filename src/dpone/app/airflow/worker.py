"""What a worker does: it loads a process of its deployment, or audits a table."""

from typing import TYPE_CHECKING, TypedDict

import attrs

from dpone.app.airflow.deployed import Deployed
from dpone.app.airflow.unpacking import read_back, read_shipped
from dpone.app.loads.executor import Executor
from dpone.app.loads.runs import Recorder
from dpone.domain.authoring.process import Process
from dpone.domain.dags.packs import PackDocument
from dpone.domain.dags.specs import TaskDocument
from dpone.domain.errors import Location
from dpone.domain.loads.job import Job
from dpone.domain.loads.results import Outcome
from dpone.domain.quality.moment import Interval
from dpone.domain.quality.report import Status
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


def verdicts_of(outcome: Outcome) -> dict[str, Verdict] | None:
    """By check. There are none if the task failed for a reason that is no check's.

    Airflow judges a run by its last tasks, so green reports would hide that failure.
    """
    if outcome.report is None:
        return None
    blamed = {problem.context.get("check") for problem in outcome.errors}
    found = {
        result.check.id: Verdict(
            status=result.status,
            rows_checked=result.rows_checked,
            rows_failed=result.rows_failed,
            stopped=result.check.id in blamed or (None in blamed and result.blocks),
        )
        for result in outcome.report.results
    }
    explained = not outcome.errors or any(each["stopped"] for each in found.values())
    return found if explained else None


@attrs.frozen
class Worker:
    deployed: Deployed
    attempt: Attempt
    compiler: Compiler
    executor: Executor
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
        """A gate's report is recorded whether or not the load goes on."""
        attempt = self.attempt
        outcome = self.executor.execute(
            Job(process, attempt.run_id, job, job, contracts, attempt.interval)
        )
        unrecorded = self.record([outcome.report] if outcome.report else [], job)
        return attrs.evolve(outcome, warnings=(*outcome.warnings, *unrecorded))
