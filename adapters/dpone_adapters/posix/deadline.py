"""Gives up on work that takes too long."""

import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

# Work that swallows the first interruption gets another after so many seconds.
_AGAIN = 2
# Work that was interrupted in another thread has so long to tidy up before we go on without it.
_TIDYING = 0.5
_due = ContextVar[float | None]("due", default=None)


def within(seconds: float, work: Callable[[], T]) -> T | None:
    if seconds <= 0:
        return None
    on_main = threading.current_thread() is threading.main_thread()
    alarm_is_free = on_main and not signal.getitimer(signal.ITIMER_REAL)[0]
    return (_interrupted if alarm_is_free else _watched)(seconds, work)


def awaited(query: Future[T]) -> T:
    """Its result or, once a test or a profile is out of time, `KeyboardInterrupt` as for Ctrl-C.

    The caller then cancels the query. No signal would tell it to, off the main thread.
    """
    if (due := _due.get()) and not wait([query], max(due - time.monotonic(), 0)).done:
        _due.set(time.monotonic() + _AGAIN)
        raise KeyboardInterrupt
    return query.result()


def _interrupted(seconds: float, work: Callable[[], T]) -> T | None:
    """Drivers take this for Ctrl-C: they cancel their query, and raise an error of their own."""
    rung = threading.Event()

    def ring(*_: object) -> None:
        rung.set()
        raise KeyboardInterrupt

    previous = signal.signal(signal.SIGALRM, ring)
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, seconds, _AGAIN)
            return work()
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except BaseException:
        if not rung.is_set():
            raise
        return None
    finally:
        signal.signal(signal.SIGALRM, previous)


def _watched(seconds: float, work: Callable[[], T]) -> T | None:
    """Work is interrupted where it calls `awaited`. Any other is left to end by itself."""
    outcome, due = Future[T](), time.monotonic() + seconds

    def attempt() -> None:
        _due.set(due)
        try:
            outcome.set_result(work())
        except BaseException as error:  # noqa: BLE001
            outcome.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    if wait([outcome], seconds).done and time.monotonic() < due:
        return outcome.result()
    wait([outcome], _TIDYING)
    return None
