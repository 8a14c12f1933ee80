"""The gate: between staging and publishing, the rows of a load are held to its contract."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Self

import attrs

from dpone.app.loads.connections import Connections
from dpone.app.quality.audit import Audit
from dpone.domain import wording
from dpone.domain.errors import Problem, Problems
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.deduplication import DropRepeats
from dpone.domain.loads.job import Job
from dpone.domain.loads.plan import WritePlan
from dpone.domain.loads.writes import Upsert
from dpone.domain.quality import verdicts
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.contract import Check
from dpone.domain.quality.gates import Terms, terms_of
from dpone.domain.quality.moment import Moment
from dpone.domain.quality.quarantine import Stamp, by_rule
from dpone.domain.quality.report import Origin, QualityReport, Result
from dpone.domain.quality.rules import blames_rows
from dpone.domain.quality.setting import TIMEOUT_SECONDS, Setting
from dpone_ports.audit import Gate, Quarantine
from dpone_ports.sink import Destination, PendingWrites
from dpone_ports.source import Read

# Holding a row back can orphan another, and so on down a chain that may be as long as the table.
_MOST_ROUNDS = 20
# So many versions of a key are tried one by one. Those that are older still are held back too.
_MOST_VERSIONS = 10


@attrs.frozen
class Admission:
    """The gate's decision. With `errors`, nothing may be published. `held` goes into the commit."""

    report: QualityReport
    errors: Problems
    quarantined: int = 0
    held: Sequence[PendingWrites] = ()
    warnings: tuple[Problem, ...] = ()


def require_quarantine(destination: Destination) -> Quarantine:
    if destination.quarantine is None:
        raise LoadCode.UNSUPPORTED.error(
            "This sink cannot audit staged rows, so it cannot enforce a `quality` block.",
            fix="Load into another sink.",
        )
    return destination.quarantine()


@attrs.frozen
class Gatekeeper:
    terms: Terms
    audit: Audit
    run_id: str
    now: datetime
    origin: Origin = "gate"

    @classmethod
    def of(cls, job: Job, connections: Connections, now: datetime) -> Self:
        process = job.process
        terms, sink = terms_of(process, job.contracts), process.sink
        assert terms
        setting = Setting.of(
            terms.contract,
            terms.dataset,
            connections.specs[sink.type].connector,
            sink.table.schema,
            Moment.of(now, job.interval),
            TIMEOUT_SECONDS,
        )
        setting = attrs.evolve(setting, tables={**setting.tables, terms.dataset.name: sink.table})

        def source_rows() -> int:
            request = Read(process.source)
            with connections.source(process.source).read(request) as rows:
                return sum(batch.num_rows for batch in rows.batches)

        audit = Audit(
            setting, connections, sink.connection_ref, sink.table.schema, job.partial, source_rows
        )
        if job.replay is not None:
            return cls(terms.for_replay(), audit, job.run_id, now, "replay")
        return cls(terms, audit, job.run_id, now)

    def admit(
        self, destination: Destination, plan: WritePlan, apply_filters: Callable[[], None]
    ) -> Admission:
        """De-duplicate and audit the staged rows, and leave those that may be published.

        The gate chooses when to `apply_filters`, the plan's, because it judges older versions too.
        """
        terms, checks, staging = self.terms, self.terms.contract.checks, destination.staging
        gate = require_quarantine(destination).gate(self.audit.setting)
        sifting, held = terms.on_fail == "quarantine", 0
        ordered = sifting and plan.versions is not None and bool(plan.versions.order)
        has_versions = ordered and bool(staging.key_faults().shared)
        early: dict[str, Result] = {}
        if has_versions:
            staging.filter(DropRepeats())  # A row that came twice is one version, and is held once.
        if has_versions or (ordered and plan.filters):
            early, held = self._sift_versions(gate)
        apply_filters()
        reserved = has_versions and any(blames_rows(c.test) for c in checks if c.id not in early)
        if reserved:
            gate.reserve_older()
        staging.keep_newest()

        rest = _by_id(self.audit.of(gate, [c for c in checks if c.id not in early]))
        results = _by_id(early.get(c.id) or rest[c.id] for c in checks)
        standing = {id_: r for id_, r in results.items() if id_ in rest or not verdicts.curable(r)}
        if sifting:
            held += self._sift(gate, plan, results, standing, reserved=reserved)
        report = self._report(results.values(), held)
        blocking = [result for result in standing.values() if result.blocks]
        if blocking and terms.on_fail != "warn":
            return Admission(report, Problems(result.problem(fatal=True) for result in blocking))

        warnings = [r.problem(fatal=False) for r in results.values() if r.needs_attention]
        if not sifting or self.origin == "replay":
            return Admission(report, Problems(), held, warnings=tuple(warnings))
        if held and not self.audit.partial:
            warnings.append(
                QualityCode.QUARANTINED.warning(
                    f"{wording.counted(held, 'row was', 'rows were')} held back from the target.",
                    fix="See them with `dpone quarantine list`.",
                )
            )
        writes = gate.held_writes(Stamp(self.run_id, self.now, terms.contract.ref))
        return Admission(report, Problems(), held, writes, tuple(warnings))

    def _sift_versions(self, gate: Gate) -> tuple[dict[str, Result], int]:
        """Judge every version of a key, so that a bad one cannot take a good one down with it."""
        own = [check for check in self.terms.contract.checks if verdicts.judges_one_row(check)]
        results = self.audit.of(gate, own)
        cures = [result.check for result in results if verdicts.curable(result)]
        return _by_id(results), gate.hold_back(cures) if cures else 0

    def _sift(
        self,
        gate: Gate,
        plan: WritePlan,
        results: dict[str, Result],
        standing: dict[str, Result],
        *,
        reserved: bool,
    ) -> int:
        """Hold rows back for as long as that helps, and count them.

        It updates `results`, which are reported, and `standing`, which are about the rows left.
        If older versions are `reserved`, the next one of a key takes the place of a held one.
        """
        merging, held = reserved or any(isinstance(write, Upsert) for write in plan.writes), 0
        again = [r.check for r in results.values() if verdicts.may_change(r.check, merging=merging)]
        for nth in range(1, _MOST_ROUNDS + 1):
            blocking = [result for result in standing.values() if result.blocks]
            cures = [result.check for result in blocking if verdicts.curable(result)]
            hopeless = any(not verdicts.curable(r) and r.check not in again for r in blocking)
            if hopeless or not cures or not (count := gate.hold_back(cures)):
                break
            held += count
            if reserved:
                held += _fallen_back(gate, cures if nth < _MOST_VERSIONS else [], results)
            for check in cures:
                del standing[check.id]
            for result in self.audit.of(gate, again):
                standing[result.check.id] = result
                results[result.check.id] = verdicts.combined(results[result.check.id], result)
        return held

    def _report(self, results: Iterable[Result], quarantined: int) -> QualityReport:
        contract, setting = self.terms.contract, self.audit.setting
        return QualityReport(
            contract=contract.ref,
            owner=contract.owner,
            origin=self.origin,
            connection=self.audit.connection,
            tables={setting.dataset.name: str(setting.table)},
            run_id=self.run_id,
            checked_at=self.now,
            results=tuple(results),
            on_fail=self.terms.on_fail,
            quarantined=quarantined,
        )


def _fallen_back(gate: Gate, broken: Sequence[Check], results: dict[str, Result]) -> int:
    """Count the older versions that go with the held ones: those that `broken` sees as equal."""
    alike = [c.name for c in gate.columns if any(verdicts.looks_at(b, c.name) for b in broken)]
    older = gate.fall_back(alike)
    held, failed = sum(older.held.values()), by_rule(older.held)
    for id_, result in results.items():
        if verdicts.curable(result) and not verdicts.judges_one_row(result.check):
            results[id_] = verdicts.widened(result, older.staged + held, failed.get(id_, 0))
    return held


def _by_id(results: Iterable[Result]) -> dict[str, Result]:
    return {result.check.id: result for result in results}
