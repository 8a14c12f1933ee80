"""A bound on work that may not keep one itself."""

from collections.abc import Callable
from typing import Protocol, TypeVar

T = TypeVar("T")


class Within(Protocol):
    def __call__(self, seconds: float, work: Callable[[], T], /) -> T | None:
        """What `work` returns or raises, or None once the time is up.

        It may be left running, so it must write nothing that lasts.
        """
