"""The results store, and the outboxes that stand in for it while it is out of reach."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime

import attrs

from dpone.app.results.outbox import Outbox
from dpone.domain.errors import DponeError, Problem
from dpone.domain.results import anomalies
from dpone.domain.results.audits import Audit
from dpone.domain.results.codes import ResultsCode
from dpone.domain.results.parcels import Parcel
from dpone.domain.results.unsent import Unsent
from dpone_ports.results import ResultStore


def keep(store: ResultStore, parcels: Sequence[Parcel]) -> list[Audit]:
    """Save audits with their anomaly flags, oldest first, since each is judged by those before."""
    kept = []
    for audit in sorted((a for p in parcels for a in p.audits), key=lambda a: a.checked_at):
        past = store.past(audit, audit.checked_at - anomalies.WINDOW, anomalies.BASELINE)
        # Which rows a replay tries is someone's choice, so its share of failures means nothing.
        judged = [] if audit.report["origin"] == "replay" else audit.report["checks"]
        flags = anomalies.anomalies(judged, past)
        kept.append(attrs.evolve(audit, anomalies=flags))
        store.save(kept[-1])
    for parcel in parcels:
        if parcel.told:
            store.mark(parcel.environment, parcel.told)
        for unsent in parcel.unsent:
            store.defer(unsent)
    return kept


def drain(outbox: Outbox, store: ResultStore, environment: str) -> int:
    """A drain that is cut short is simply repeated: saving an audit twice keeps it once."""
    return outbox.drain(environment, lambda parcels: len({a.id for a in keep(store, parcels)}))


def _occupied(outboxes: Iterable[Outbox]) -> Iterator[Outbox]:
    for outbox in outboxes:
        # One that we may not write to has nothing of ours; one that is down keeps what it has.
        with suppress(DponeError):
            if outbox.has_any():
                yield outbox


@attrs.define
class Ledger:
    """Raises nothing. `store` is the fault itself once it has failed; `outboxes` are best first."""

    store: ResultStore | Problem
    outboxes: Sequence[Outbox]
    environment: str
    warnings: list[Problem] = attrs.field(factory=list)

    def catch_up(self) -> None:
        if isinstance(self.store, Problem):
            return
        # Nearly always there is nothing to find, so it is not worth a wait.
        for outbox in _occupied(map(Outbox.with_short_timeout, self.outboxes)):
            try:
                drain(outbox, self.store, self.environment)
            except DponeError as error:
                self.warnings.append(
                    ResultsCode.DEFERRED.warning(
                        f"Earlier results still wait in {outbox}: {error.problems[0].message}",
                        fix=error.fix,
                    )
                )

    def keep(self, audits: Sequence[Audit]) -> Sequence[Audit]:
        """They come back with their anomaly flags, if the store could say."""
        return self._kept(Parcel(self.environment, tuple(audits)))

    def mark(self, told: Mapping[str, datetime]) -> None:
        self._kept(Parcel(self.environment, told=told))

    def defer(self, unsent: Unsent) -> None:
        self._kept(Parcel(self.environment, unsent=(unsent,)))

    def claim(self, due: datetime, until: datetime, most: int) -> Sequence[Unsent]:
        if not isinstance(self.store, Problem):
            with suppress(DponeError):  # They are still there for the next run.
                return self.store.claim(self.environment, due, until, most)
        return []

    def settle(self, unsent: Unsent) -> None:
        if not isinstance(self.store, Problem):
            with suppress(DponeError):  # Marks keep an alert from being sent again.
                self.store.settle(unsent)

    def told(self, marks: Collection[str]) -> Mapping[str, datetime]:
        """If in doubt, they were not told: an alert too many is better than one too few."""
        if not isinstance(self.store, Problem):
            with suppress(DponeError):
                return self.store.told(marks)
        found: list[tuple[str, datetime]] = []
        for outbox in _occupied(self.outboxes):
            with suppress(DponeError):
                found += (item for parcel in outbox.parcels() for item in parcel.told.items())
        return dict(sorted(found))

    def prune(self, before: datetime) -> None:
        if not isinstance(self.store, Problem):
            try:
                self.store.prune(self.environment, before)
            except DponeError as error:
                self.warnings += (problem.as_warning() for problem in error.problems)

    def _kept(self, parcel: Parcel) -> list[Audit]:
        if not isinstance(self.store, Problem):
            try:
                return keep(self.store, [parcel])
            except DponeError as error:
                self.store = error.problems[0]
        faults = [self.store.message]
        for outbox in self.outboxes:
            try:
                outbox.put(parcel)
            except DponeError as error:
                faults.append(f"Nor did {outbox}: {error.problems[0].message}")
                continue
            if parcel.audits:
                self.warnings.append(
                    ResultsCode.DEFERRED.warning(
                        f"The results wait in {outbox}, because the store did not take them: "
                        + " ".join(faults),
                        fix=f"{self.store.fix} The next run delivers them after that.",
                    )
                )
            return list(parcel.audits)
        lost = "the results" if parcel.audits else "the note that an alert was sent"
        lost = f"the unsent {parcel.unsent[0].channel}" if parcel.unsent else lost
        self.warnings.append(
            ResultsCode.NOT_KEPT.warning(
                f"The store did not take {lost}: {' '.join(faults)}", fix=self.store.fix
            )
        )
        return list(parcel.audits)
