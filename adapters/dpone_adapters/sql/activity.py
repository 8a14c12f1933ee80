"""Tells a source's long transactions from those that are open only for a moment."""

import time
from collections.abc import Callable, Iterable

import attrs

from dpone.domain.loads.cursors import Activity


def without_brief_transactions(
    first: Activity, look: Callable[[], Activity | None], pauses: Iterable[float]
) -> Activity:
    """`look` again after each of `pauses`, until the `undated` transactions of `first` have ended.

    A busy database always has some open. To wait for those would make every load read twice.
    """
    latest = first
    for pause in pauses:
        if not first.undated & latest.undated:
            break
        time.sleep(pause)
        latest = look() or latest
    # If the cursor must wait in any case, it may as well wait for those that began meanwhile.
    return latest if first.undated & latest.undated else attrs.evolve(latest, undated=frozenset())
