"""Waiting for a target that another process holds."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import LoadCode
from dpone_adapters.posix.lock import locked
from dpone_adapters.posix.root import unavailable

T = TypeVar("T")


def waited_for(attempt: Callable[[], T | None], seconds: int, what: str) -> T:
    """Repeat `attempt` until it gives something true."""
    if not (result := tried_for(attempt, seconds)):
        raise busy(what, seconds)
    return result


def tried_for(attempt: Callable[[], T | None], seconds: float, pause: float = 0.05) -> T | None:
    """Repeat `attempt` until it gives something true, or else for so long."""
    deadline = time.monotonic() + seconds
    while not (result := attempt()) and time.monotonic() < deadline:
        time.sleep(pause)
    return result


@contextmanager
def folder_held(folder: Path, seconds: int, what: str) -> Iterator[None]:
    """Create a folder if need be, and lock it until the block ends or the process dies.

    It keeps other processes and threads out. A thread that holds it may take it again.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise unavailable(what, error) from None
    with locked(descriptor, seconds, what) as outcome:
        if outcome == "busy":
            raise busy(what, seconds)
        yield


def busy(what: str, seconds: int) -> DponeError:
    return LoadCode.BUSY.error(
        f"Another process has held {what} for {seconds} s.",
        fix="Close it or let it end, or raise the connection's `lock_timeout_seconds`.",
    )
