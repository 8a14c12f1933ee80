"""Where the results of audits are kept."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Protocol

from dpone.domain.results.actions import Action
from dpone.domain.results.audits import Audit
from dpone.domain.results.queries import Filter, Order, Page, Scope, StoredAudit, StoredResult
from dpone.domain.results.unsent import Unsent


class ResultStore(Protocol):
    """Many processes may use one store at once. Every fault is raised as a `DponeError`."""

    def save(self, audit: Audit) -> None:
        """Keep all of it or none. Of two with one id, the one that was checked last stands."""

    def audits(self, scope: Scope, *, limit: int, after: str | None = None) -> Page[StoredAudit]:
        """Newest first. With `scope.latest`, only the last of each series, and no replay."""

    def results(
        self,
        scope: Scope,
        only: Filter,
        *,
        limit: int,
        order: Order = "newest",
        after: str | None = None,
    ) -> Page[StoredResult]:
        """Audits that are saved between two pages make neither repeat or skip a result."""

    def past(self, audit: Audit, since: datetime, limit: int) -> list[StoredResult]:
        """Results of the audits before it in its series, newest first: of the last `limit`, and of
        the last `limit` that had no anomaly.
        """

    def defer(self, unsent: Unsent) -> None:
        """Keep it for `claim`, in place of any with its id."""

    def claim(self, environment: str, due: datetime, until: datetime, limit: int) -> list[Unsent]:
        """Those that are due by then, longest due first. Each is next due at `until`."""

    def settle(self, unsent: Unsent) -> None:
        """Forget any with its id."""

    def told(self, marks: Collection[str]) -> Mapping[str, datetime]:
        """When each of these marks of an alert was last kept, if ever."""

    def mark(self, environment: str, told: Mapping[str, datetime]) -> None: ...

    def note(self, action: Action) -> None:
        """Keep it in place of any with its id. Pruning leaves actions alone."""

    def actions(
        self, environment: str, *, limit: int, after: str | None = None, only: str | None = None
    ) -> Page[Action]:
        """Newest first. `only` is the id of one."""

    def prune(self, environment: str, before: datetime, *, dry_run: bool = False) -> int:
        """Remove an environment's older audits and marks, and count the audits."""
