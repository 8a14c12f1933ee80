"""The gate: between staging and publishing, the rows of a load are held to its contract."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Self

import attrs

from dpone.app.loads.connections import Connections
from dpone.app.quality.audit import Audit
from dpone.domain import wording
from dpone.domain.errors import Problem, Problems
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.plan import Job, Plan
from dpone.domain.quality import verdicts
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.contract import Check, Contract
from dpone.domain.quality.gates import Terms, terms_of
from dpone.domain.quality.moment import Interval, Moment
from dpone.domain.quality.quarantine import Stamp, by_rule
from dpone.domain.quality.report import Origin, QualityReport, Result
from dpone.domain.quality.rules import blames_rows
from dpone.domain.quality.setting import TIMEOUT_SECONDS, Setting
from dpone_ports.audit import Gate, Gated
from dpone_ports.sink import Target
from dpone_ports.source import Read

# Holding a row back can orphan another, and so on down a chain that may be as long as the table.
_MOST_ROUNDS = 20
# So many versions of a key are tried one by one. Those that are older still are held back too.
_MOST_VERSIONS = 10


@attrs.frozen
class Admission:
    quarantined: int = 0
    warnings: tuple[Problem, ...] = ()


def gated(target: Target) -> Gated:
    if not isinstance(target, Gated):
        raise LoadCode.UNSUPPORTED.error(
            "This sink cannot audit staged rows, so it cannot enforce a `quality` block.",
            fix="Load into another sink.",
        )
    return target


@attrs.frozen
class Gatekeeper:
    """`audited` is given the report, whether or not the load goes on."""

    terms: Terms
    audit: Audit
    run_id: str
    now: datetime
    audited: Callable[[QualityReport], None]
    origin: Origin = "gate"

    @classmethod
    def of(
        cls,
        job: Job,
        contracts: Mapping[str, Contract],
        connections: Connections,
        now: datetime,
        interval: Interval,
        audited: Callable[[QualityReport], None],
        *,
        partial: bool,
    ) -> Self:
        process = job.process
        terms, sink = terms_of(process, contracts), process.sink
        assert terms
        setting = Setting.of(
            terms.contract,
            terms.dataset,
            connections.specs[sink.type].connector,
            sink.table.schema,
            Moment.of(now, interval),
            TIMEOUT_SECONDS,
        )
        setting = attrs.evolve(setting, tables={**setting.tables, terms.dataset.name: sink.table})

        def source_rows() -> int:
            request = Read(process.source)
            with connections.source(process.source).read(request) as rows:
                return sum(batch.num_rows for batch in rows.batches)

        audit = Audit(
            setting, connections, sink.connection_ref, sink.table.schema, partial, source_rows
        )
        return cls(terms, audit, job.run_id, now, audited)

    def admit(
        self,
        target: Target,
        plan: Plan,
        changes: Changes,
        require_ready: Callable[[], None],
        *,
        store: bool = True,
    ) -> Admission:
        """Settle the staged rows and leave those that may be published, or raise and store nothing.

        `require_ready` judges those rows for the load itself, before the others are stored.
        """
        terms, checks = self.terms, self.terms.contract.checks
        sifting, held = terms.on_fail == "quarantine", 0
        with gated(target).gate(plan, changes, self.audit.setting) as gate:
            early: dict[str, Result] = {}
            reserved = False
            if sifting and plan.newest_wins and plan.cursor and target.key_faults(plan).shared:
                early, held = self._sifted_versions(gate)
                if reserved := any(blames_rows(c.test) for c in checks if c.id not in early):
                    gate.reserve_older()
            target.settle(plan, changes)
            rest = _by_id(self.audit.of(gate, [c for c in checks if c.id not in early]))
            results = _by_id(early.get(c.id) or rest[c.id] for c in checks)
            standing = {
                id_: r for id_, r in results.items() if id_ in rest or not verdicts.curable(r)
            }
            if sifting:
                held += self._sift(gate, plan, results, standing, reserved=reserved)
            blocking = [result for result in standing.values() if result.blocks]
            kept = 0
            try:
                if terms.on_fail != "warn":
                    Problems(result.problem(fatal=True) for result in blocking).raise_any()
                require_ready()
                # Stored first: a row may be held and the load fail, but never the other way round.
                if sifting and store:
                    gate.keep_held(Stamp(self.run_id, self.now, terms.contract.ref))
                kept = held
            finally:
                self.audited(self._report(results.values(), kept))
        warnings = [r.problem(fatal=False) for r in results.values() if r.needs_attention]
        if held and store and not self.audit.partial:
            warnings.append(
                QualityCode.QUARANTINED.warning(
                    f"{wording.counted(held, 'row was', 'rows were')} held back from the target.",
                    fix="See them with `dpone quarantine list`.",
                )
            )
        return Admission(held, tuple(warnings))

    def _sifted_versions(self, gate: Gate) -> tuple[dict[str, Result], int]:
        """Judge every version of a key, so that a bad one cannot take a good one down with it."""
        own = [check for check in self.terms.contract.checks if verdicts.judges_one_row(check)]
        results = self.audit.of(gate, own)
        cures = [result.check for result in results if verdicts.curable(result)]
        if held := gate.hold_back(cures) if cures else 0:
            gate.drop_overtaken()
        return _by_id(results), held

    def _sift(
        self,
        gate: Gate,
        plan: Plan,
        results: dict[str, Result],
        standing: dict[str, Result],
        *,
        reserved: bool,
    ) -> int:
        """Hold rows back for as long as that helps, and count them.

        It updates `results`, which are reported, and `standing`, which are about the rows left.
        If older versions are `reserved`, the next one of a key takes the place of a held one.
        """
        merging, held = reserved or plan.action == "merge", 0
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
