"""Listing, showing, replaying and purging what loads have held back."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import attrs

from dpone.app.environments import read_environment
from dpone.app.loads.executor import Executor, Executors
from dpone.app.loads.runs import Recorder, Recorders, blamed_on, job_of
from dpone.app.ports import ProjectPorts
from dpone.app.project import opened
from dpone.app.quality.gatekeeper import require_quarantine
from dpone.domain.authoring.pipeline import Pipeline
from dpone.domain.authoring.process import Process
from dpone.domain.codes import PipelineCode
from dpone.domain.envelope import envelope
from dpone.domain.errors import DponeError
from dpone.domain.quality import quarantine
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.gates import terms_of
from dpone.domain.quality.moment import Interval
from dpone.domain.quality.quarantine import (
    EVERYTHING,
    HeldDocument,
    Pick,
    PurgeDocument,
    QuarantineListDocument,
    QuarantineRowsDocument,
    ReplayDocument,
    quarantine_of,
)
from dpone_ports.audit import Auditor


@attrs.frozen
class Place:
    """The quarantine of one process. `record` is given the report of a replay."""

    pipeline: Pipeline
    process: Process
    executor: Executor
    record: Recorder

    def show(
        self,
        pick: Pick = EVERYTHING,
        offset: int = 0,
        limit: int | None = 20,
        *,
        trusted: bool = True,
        all_or_none: bool = False,
    ) -> QuarantineRowsDocument:
        """Someone who is not `trusted` sees values only if the contract opts in to samples.

        With `all_or_none`, rows that would not fit on the page are counted and none is read.
        """
        terms = terms_of(self.process, self.pipeline.contracts)

        def shown(column: str) -> bool:
            # With its contract gone, nothing says any more which columns were classified.
            return terms is not None and terms.shows(column, trusted=trusted)

        with self._auditor() as auditor:
            held, table = self._tally(auditor, pick), quarantine_of(self.process.sink.table)
            refused = all_or_none and limit is not None and held["rows"] > limit
            wanted = held["rows"] and not refused
            rows = auditor.page(table, pick, shown, offset, limit) if auditor and wanted else []
        page = list(map(quarantine.row_document, rows))
        return {
            "schema": "dpone.quarantine-rows.v1",
            **held,  # type: ignore[typeddict-item]  # It has no frame yet.
            "offset": offset,
            "page": page,
        }

    def replay(self, pick: Pick = EVERYTHING) -> ReplayDocument:
        """Publish the picked rows that now pass. The cursor does not move."""
        job = job_of(self.pipeline, self.process, self.executor.new_run_id(), Interval())
        outcome = self.executor.execute(attrs.evolve(job, replay=pick))
        warnings = self.record([outcome.report] if outcome.report else [], self.pipeline.id)
        with blamed_on(self.pipeline, self.process):
            done = outcome.require_load()
        failing = QualityCode.VIOLATED.problem(
            f"Rows that still break a rule stay in the quarantine: {done.quarantined:,}.",
            fix="Correct them or the contract and replay again, or purge them.",
        )
        return {
            "schema": "dpone.quarantine-replay.v1",
            **envelope([failing] if done.quarantined else [], warnings),
            "table": str(self.process.sink.table),
            "published": done.inserted,
            "still_failing": done.quarantined,
            "superseded": done.read - done.inserted - done.quarantined,
            "quality": outcome.report.to_document() if outcome.report else None,
        }

    def purge(self, pick: Pick) -> PurgeDocument:
        sink, connections = self.process.sink, self.executor.connections
        with connections.discreet(), connections.sink(sink).open(sink) as destination:
            checkpoints = destination.target.state().checkpoints
            purged, writes = require_quarantine(destination).purge(pick)
            if purged:
                destination.target.commit((), writes, checkpoints)
        table = str(quarantine_of(sink.table))
        return PurgeDocument(schema="dpone.quarantine-purge.v1", table=table, purged=purged)

    def summary(self, pick: Pick = EVERYTHING) -> HeldDocument:
        with self._auditor() as auditor:
            return self._tally(auditor, pick)

    @contextmanager
    def _auditor(self) -> Iterator[Auditor | None]:
        """None if nothing has been loaded through its connection yet."""
        connections, auditor = self.executor.connections, None
        with blamed_on(self.pipeline, self.process), connections.discreet(), ExitStack() as stack:
            with self._unless_absent():
                auditor = stack.enter_context(connections.auditor(self.process.sink.connection_ref))
            yield auditor

    def _tally(self, auditor: Auditor | None, pick: Pick) -> HeldDocument:
        table, counts = quarantine_of(self.process.sink.table), {}
        with blamed_on(self.pipeline, self.process), self._unless_absent():
            counts = dict(auditor.tally(table, pick)) if auditor else {}
        return HeldDocument(
            workload_id=self.pipeline.id,
            process=self.process.name,
            table=str(table),
            rows=sum(counts.values()),
            rules=quarantine.by_rule(counts),
        )

    @contextmanager
    def _unless_absent(self) -> Iterator[None]:
        """Without an auditor it is read by a source, which may only fail. The sink knows why."""
        connections, sink = self.executor.connections, self.process.sink
        try:
            yield
        except DponeError as error:
            if error.problems[0].context.get("absent"):
                return
            held = attrs.evolve(sink, table=quarantine_of(sink.table))
            if connections.specs[sink.type].auditor or connections.sink(held).inspect(held).columns:
                raise


def find_places(
    target: str,
    process: str | None,
    environment: str | None,
    *,
    ports: ProjectPorts,
    executors: Executors,
    recorders: Recorders,
) -> list[Place]:
    """In the whole project, each process with a `quality` block; in one pipeline, each process.

    So rows that were held back stay within reach after the block is removed.
    """
    with opened(ports) as current:
        workload = current.project.find(target)
        current.project.require_sound(workload)
        found = read_environment(current, environment)
        executor, record = executors(found), recorders(current.project.config.records, found)
        pipelines = current.project.pipelines
    return [
        Place(pipeline, each, executor, record)
        for pipeline in ([pipelines[workload]] if workload else pipelines.values())
        for each in ([pipeline.process(process)] if process and workload else pipeline.processes)
        if workload or each.quality
    ]


def only(places: Sequence[Place]) -> Place:
    gated_ones = [place for place in places if place.process.quality] or places
    if len(gated_ones) != 1:
        raise PipelineCode.PROCESS_AMBIGUOUS.error(
            "This needs the quarantine of exactly one process.",
            fix="Name a pipeline and, if it has several processes, one with `--selector`.",
        )
    return gated_ones[0]


def list_quarantines(places: Sequence[Place]) -> QuarantineListDocument:
    """Connecting costs more than counting, so those of one connection share it."""
    by_connection = defaultdict[str, list[Place]](list)
    for place in places:
        by_connection[place.process.sink.connection_ref].append(place)
    found: list[HeldDocument] = []
    for own in by_connection.values():
        with own[0]._auditor() as auditor:
            found += (held for place in own if (held := place._tally(auditor, EVERYTHING))["rows"])
    found.sort(key=lambda held: held["workload_id"])
    return QuarantineListDocument(schema="dpone.quarantine-list.v1", quarantines=found)
