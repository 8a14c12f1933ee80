"""The results of loads and samples as lines of text."""

from collections.abc import Iterator

from dpone.cli import selections
from dpone.domain import wording
from dpone.domain.loads.results import LoadResult, RunReport
from dpone.domain.loads.sample_report import AS_THEY_STAND, SampleReport
from dpone.domain.loads.samples import LIFETIME

_ACTIONS = {"replace": "replaced", "append": "appended to", "merge": "merged into"}
_TRANSACTIONS = {
    "none": "",
    "waited_for": ", as it waits for open transactions in the source",
    "unseen": "; the source's open transactions cannot be seen, and must end within the lookback",
}


def run_lines(report: RunReport) -> Iterator[str]:
    for load in report.loads:
        yield (
            f"{load.process}: {_ACTIONS[load.action]} {load.table}; read {load.read:,}, "
            f"inserted {load.inserted:,}, updated {load.updated:,} in {load.seconds:.2f} s"
        )
        yield from _details(load)
    yield from (f"{audit.contract}: {audit.tally}" for audit in report.quality)
    if report.failed:
        yield f"{report.failed}: failed"
    if report.unscheduled:
        yield f"unscheduled: {wording.listed(report.unscheduled, most=10)}"
    yield f"environment: {report.environment}"


def sample_lines(report: SampleReport) -> Iterator[str]:
    yield f"selected: {report.selection.count}"
    for result in report.results:
        if load := result.load:
            rows = wording.counted(load.inserted, "row")
            yield f"{result.workload}: {rows} in {load.table} of {result.site.database}"
        else:
            yield f"{result.workload}: failed"
        if audit := result.quality:
            held = f"; {audit.quarantined:,} would be quarantined" if audit.quarantined else ""
            yield f"{result.workload}: {audit.contract}: {audit.tally}{held}"
    if report.unscheduled:
        yield f"unscheduled: {wording.listed(report.unscheduled, most=10)}"
    if report.results:
        yield AS_THEY_STAND
        yield f"no sink was opened; samples expire after {LIFETIME.total_seconds() / 3600:g} hours"
    yield from selections.notes(report.selection)


def _details(load: LoadResult) -> Iterator[str]:
    if load.quarantined:
        yield f"{load.process}: quarantined {wording.counted(load.quarantined, 'row')}"
    if load.outdated:
        older = wording.counted(load.outdated, "row that is", "rows that are")
        yield f"{load.process}: left out {older} older than the target's"
    for change in ("added", "altered", "dropped"):
        if names := getattr(load, change):
            yield f"{load.process}: columns {change}: {wording.listed(names, most=10)}"
    if cursor := load.cursor:
        start = cursor["next_read_from"] or "the start"
        yield (
            f"{load.process}: cursor {cursor['column']} = {cursor['value']}, with a lookback of "
            f"{cursor['lookback']}; the next load reads from {start}"
            f"{_TRANSACTIONS[cursor['open_transactions']]}"
        )
