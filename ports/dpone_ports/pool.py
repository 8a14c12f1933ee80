"""Connections that outlive a load, so that a run opens each engine once."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


class Pool:
    """Inside `kept_open`, a connection that was given back is lent again. Outside, it is closed."""

    def __init__(self) -> None:
        self._idle = defaultdict[Hashable, list[tuple[ExitStack, Any]]](list)
        self._keepers = 0
        self._lock = threading.Lock()

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        with self._lock:
            self._keepers += 1
        try:
            yield
        finally:
            with self._lock:
                self._keepers -= 1
                is_last = not self._keepers
            if is_last:
                self.close_idle()

    @contextmanager
    def borrow(
        self, key: Hashable, connect: Callable[[], AbstractContextManager[T]]
    ) -> Iterator[T]:
        """Connections with equal keys are interchangeable. Leave one as it was when it was lent.

        If the block fails the connection is closed, since it may be what failed.
        """
        with self._lock:
            idle = self._idle[key].pop() if self._idle[key] else None
        with idle[0] if idle else ExitStack() as stack:
            connection: T = idle[1] if idle else stack.enter_context(connect())
            yield connection
            with self._lock:
                if self._keepers:
                    self._idle[key].append((stack.pop_all(), connection))

    def close_idle(self) -> None:
        """Call this before waiting for a lock: an idle connection may hold it, or another one."""
        with ExitStack() as closing, self._lock:
            for connections in self._idle.values():
                for stack, _ in connections:
                    closing.push(stack)
            self._idle.clear()
