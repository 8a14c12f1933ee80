"""What an empty list of results may mean."""

import attrs

from dpone.domain.errors import Problem
from dpone.domain.results.audits import never_audited
from dpone.domain.results.queries import MAX_PAGE, Scope
from dpone_ports.results import ResultStore


def doubts_about(contract: str, within: Scope, *, store: ResultStore) -> list[Problem]:
    """A warning if it has no audit at all, since a typo would look like a clean record."""
    if store.audits(attrs.evolve(within, contract=contract), limit=1).items:
        return []
    latest = store.audits(attrs.evolve(within, latest=True), limit=MAX_PAGE).items
    return [never_audited(contract, (audit["contract"] for audit in latest))]
