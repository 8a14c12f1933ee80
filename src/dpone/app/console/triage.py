"""Quarantines, for people who may only look and for people who may act."""

from collections.abc import Sequence

import attrs

from dpone.app.console.dashboard import latest_audits
from dpone.app.console.journal import WARNING, recorded
from dpone.app.console.ports import Console
from dpone.app.quality.quarantines import Place
from dpone.domain import wording
from dpone.domain.errors import Problem
from dpone.domain.quality.quarantine import Pick, QuarantineRowsDocument
from dpone.domain.results.actions import Action
from dpone.domain.results.codes import ResultsCode
from dpone.domain.results.queries import StoredAudit
from dpone.domain.selection.graph import no_such_workload

MOST_EXPORTED = 100_000


@attrs.frozen
class Gate:
    """A process that is held to a contract, and its last audit."""

    workload: str
    process: str
    table: str
    contract: str | None
    on_fail: str
    last: StoredAudit | None


def gates(words: str = "", *, ports: Console) -> tuple[list[Gate], Sequence[Problem]]:
    """Those that held rows back last time come first. No warehouse is asked.

    With them come the project's problems, since a pipeline that has one is missing here.
    """
    project = ports.site.project()
    with ports.results() as (store, here):
        audits = latest_audits(store, attrs.evolve(here, origin="gate"))
    last = {
        (audit["job"], audit["connection"], table): audit
        for audit in reversed(audits)
        for table in audit["tables"].values()
    }
    found = [
        Gate(
            pipeline.id,
            process.name,
            table := str(process.sink.table),
            process.quality.contract,
            process.quality.on_fail or "fail",
            last.get((pipeline.id, process.sink.connection_ref, table)),
        )
        for pipeline in project.pipelines.values()
        for process in pipeline.processes
        if process.quality
    ]
    wanted = words.casefold().split()
    found = [g for g in found if all(w in f"{g.workload} {g.table}".casefold() for w in wanted)]
    found.sort(
        key=lambda g: (-g.last["rows_quarantined"] if g.last else 0, g.on_fail != "quarantine")
    )
    return found, project.problems


def place(workload: str, process: str, *, ports: Console) -> Place:
    project = ports.site.project()
    project.require_sound(workload)
    if workload not in project.pipelines:
        raise no_such_workload(workload, project.pipelines)
    pipeline, settings = project.pipelines[workload], ports.site.settings()
    executor = ports.systems.executor(settings)
    return Place(pipeline, pipeline.process(process), executor, ports.systems.recorder(settings))


def replay(held: Place, pick: Pick, who: str, *, ports: Console) -> Action:
    def work() -> str:
        done = held.replay(pick)
        counts = {
            "published": done["published"],
            "still failing": done["still_failing"],
            "left, as the target has them or newer ones": done["superseded"],
        }
        told = ", ".join(f"{n:,} {what}" for what, n in counts.items() if n or what == "published")
        warnings = (f"{each['message']} {each['fix']}" for each in done["warnings"])
        return WARNING.join(part.removesuffix(".") for part in (told, *warnings))

    return recorded(who, "replay", _subject(held), described(pick), work, ports=ports)


def purge(held: Place, pick: Pick, who: str, *, ports: Console) -> Action:
    def work() -> str:
        return f"{held.purge(pick)['purged']:,} deleted"

    return recorded(who, "purge", _subject(held), described(pick), work, ports=ports)


def export(
    held: Place, pick: Pick, who: str, *, trusted: bool, ports: Console
) -> QuarantineRowsDocument:
    found = []

    def work() -> str:
        found.append(held.show(pick, 0, MOST_EXPORTED, trusted=trusted, all_or_none=True))
        if (count := found[0]["rows"]) > MOST_EXPORTED:
            raise ResultsCode.TOO_MANY_ROWS.error(
                f"These are {count:,} rows, and an export holds at most {MOST_EXPORTED:,}.",
                fix="Choose one rule or one run, or read the quarantine's table with SQL.",
            )
        return f"{len(found[0]['page']):,} exported"

    recorded(who, "export", _subject(held), described(pick), work, ports=ports)
    return found[0]


def described(pick: Pick) -> str:
    parts: Sequence[str | None] = (
        wording.counted(len(pick.ids), "chosen row") if pick.ids else "all rows",
        pick.rule and f"that broke {pick.rule}",
        pick.run_id and f"of run {pick.run_id}",
    )
    return " ".join(filter(None, parts))


def _subject(held: Place) -> str:
    return f"{held.pipeline.id}/{held.process.name}"
