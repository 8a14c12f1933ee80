"""Delivers alerts and lineage events, now or in a later run."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

import attrs

from dpone.app.results.ledger import Ledger
from dpone.domain import wording
from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import extra_missing
from dpone.domain.results.alerts import Delivery, deliveries
from dpone.domain.results.audits import Audit
from dpone.domain.results.codes import ResultsCode
from dpone.domain.results.settings import LineageSettings, RecordSettings
from dpone.domain.results.unsent import LEASE, PATIENCE, Channel, Unsent

_CODES = {"alerts": ResultsCode.ALERT_FAILED, "lineage": ResultsCode.LINEAGE_FAILED}
# A run has other work than to empty the queue. `results drain` has not.
_MOST_IN_PASSING, _MOST_AT_ONCE = 20, 10_000


@attrs.frozen
class Courier:
    """Raises nothing. A destination that has failed once is not waited for again."""

    ledger: Ledger
    settings: RecordSettings
    send: Callable[[Delivery], None]
    announce: Callable[[Audit, LineageSettings], None]
    now: datetime
    _down: set[str] = attrs.field(factory=set, init=False)

    def tell(self, audits: Sequence[Audit]) -> None:
        """Of this run first, and then of the earlier ones that nobody has heard of."""
        own = [Unsent(channel, tuple(audits)) for channel in self._channels()]
        for each in own:
            self.ledger.settle(each)  # What an earlier attempt left is out of date.
        failed = [each for each in own if not self._delivered(each, late=False)]
        if own:
            self._catch_up(self.now, _MOST_IN_PASSING)
        # Last, or they would be claimed above, and the very next run would not try them.
        for each in failed:
            self.ledger.defer(each)

    def flush(self) -> None:
        """All that waits, even what has only just failed."""
        self._catch_up(self.now + LEASE, _MOST_AT_ONCE)

    def _channels(self) -> list[Channel]:
        settings, here = self.settings, self.ledger.environment
        wanted: dict[Channel, bool] = {
            "alerts": any(route.applies_in(here) for route in settings.alerts),
            "lineage": bool(settings.lineage and settings.lineage.applies_in(here)),
        }
        return [channel for channel, on in wanted.items() if on]

    def _catch_up(self, due: datetime, most: int) -> None:
        expired = dict.fromkeys(_CODES, 0)
        for each in self.ledger.claim(due, self.now + LEASE, most):
            if self.now - each.since > PATIENCE:
                expired[each.channel] += 1
            elif each.channel not in self._channels() or not self._delivered(each, late=True):
                continue
            self.ledger.settle(each)
        self.ledger.warnings.extend(
            _CODES[channel].warning(
                f"The {channel} of {wording.counted(count, 'run')} could not be delivered "
                f"within {PATIENCE.days} days, and will not be tried again.",
                fix="See what was found with `dpone results list`.",
            )
            for channel, count in expired.items()
            if count
        )

    def _delivered(self, unsent: Unsent, *, late: bool) -> bool:
        which = "An earlier run's" if late else "The"
        if unsent.channel == "lineage":
            assert self.settings.lineage
            return all(
                self._tried(
                    partial(self.announce, audit, self.settings.lineage),
                    "lineage",
                    f"{which} lineage was not sent.",
                )
                for audit in unsent.audits
            )
        failures = 0
        for delivery in deliveries(unsent.audits, self.settings.alerts):
            if not delivery.is_news(self.ledger.told(delivery.doubts), self.now):
                continue
            owners = wording.listed(delivery.route.owners) or "any owner"
            send = partial(self.send, attrs.evolve(delivery, late=late))
            subject = f"{which} alert for {owners} was not sent."
            if self._tried(send, "alerts", subject, delivery.destination):
                self.ledger.mark(dict.fromkeys(delivery.marks, self.now))
            else:
                failures += 1
        return not failures

    def _tried(
        self, send: Callable[[], None], channel: Channel, subject: str, destination: str = ""
    ) -> bool:
        if destination in self._down:
            return False
        try:
            try:
                send()
            except ImportError as error:
                raise extra_missing(channel, error) from None
        except DponeError as error:
            cause, fix = error.problems[0].message, error.fix
        except Exception as error:  # noqa: BLE001
            # A library's own words often quote the URL, which is a secret.
            cause = f"Sending raised {type(error).__name__}."
            fix = "Check the address, and that the service is up."
        else:
            return True
        self._down.add(destination)
        later = "A later run tries again, as does `dpone results drain`."
        self.ledger.warnings.append(
            _CODES[channel].warning(f"{subject} {cause}", fix=f"{fix} {later}")
        )
        return False
