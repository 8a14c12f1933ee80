"""Routes run on threads of their own, so none can use up those of a server that mounts the app."""

import inspect
from collections.abc import Awaitable, Callable
from functools import partial, update_wrapper
from typing import Any, TypeVar

import anyio

from dpone.domain.access import AccessCode

T = TypeVar("T")


class Lane:
    """So many run at once, and so many more may wait. The rest are told to come back."""

    def __init__(self, running: int, waiting: int) -> None:
        self._running, self._waiting = running, waiting
        self._limiter = anyio.lowlevel.RunVar[anyio.CapacityLimiter]("lane")

    def __call__(self, route: Callable[..., T]) -> Callable[..., Awaitable[T]]:
        async def offloaded(**arguments: Any) -> T:
            return await self.run(partial(route, **arguments))

        # FastAPI would look through `__wrapped__`, and take this for a plain function.
        update_wrapper(offloaded, route)
        vars(offloaded).pop("__wrapped__")
        vars(offloaded)["__signature__"] = inspect.signature(route)
        return offloaded

    async def run(self, work: Callable[[], T]) -> T:
        if (limiter := self._limiter.get(None)) is None:
            self._limiter.set(limiter := anyio.CapacityLimiter(self._running))
        if limiter.statistics().tasks_waiting >= self._waiting:
            raise AccessCode.BUSY.error(
                "Too many requests like this one are waiting.", fix="Try again in a moment."
            )
        return await anyio.to_thread.run_sync(work, limiter=limiter)


# Pages read only files and the results store, so a slow warehouse holds none of them up.
pages, warehouse, trials = Lane(4, 200), Lane(4, 40), Lane(2, 4)
