"""Mutual exclusion between dpone processes."""

from contextlib import AbstractContextManager, nullcontext
from typing import Protocol


class Lock(Protocol):
    def held(self) -> AbstractContextManager[None]:
        """Wait for the lock for a bounded time, or raise `DPONE_PROJECT_LOCKED`.

        It is released when the block ends, or when its holder dies.
        """


class NoLock:
    """For a store that settles rival writers itself."""

    def held(self) -> AbstractContextManager[None]:
        return nullcontext()
