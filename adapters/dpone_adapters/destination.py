"""Joins an engine's target to the shared staging and quarantine."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from dpone_adapters.sql.staging import SqlStaging
from dpone_adapters.sql.target import SqlTarget
from dpone_ports.sink import Destination

if TYPE_CHECKING:
    from dpone_adapters.audit.flavour import Flavour
    from dpone_ports.audit import Quarantine


@contextmanager
def sql_destination(
    target: SqlTarget[Any], flavour: "Callable[[Any], Flavour[Any]]"
) -> Iterator[Destination]:
    """For a target that is locked. `flavour` takes its session, and only a contract calls it."""
    staging = SqlStaging(target.scratch)

    @cache
    def quarantine() -> "Quarantine":
        from dpone_adapters.audit.quarantine import SqlQuarantine

        return SqlQuarantine(staging, flavour(target.tables.session))

    with target.tidy():
        yield Destination(target, staging, quarantine)
