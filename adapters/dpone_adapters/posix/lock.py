"""An advisory lock on a directory. Whatever locks one does it through `locked`."""

import fcntl
import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Literal

import attrs

from dpone.domain.codes import ProjectCode
from dpone_adapters.posix.root import PosixRoot, unavailable

# By process, thread, device and inode. To `flock`, two descriptors of one thread are rivals too.
_HELD: set[tuple[int, int, int, int]] = set()


@contextmanager
def locked(
    descriptor: int, seconds: float, what: str = ""
) -> Iterator[Literal["taken", "own", "busy"]]:
    """Lock an open directory until the block ends or the process dies, and then close it.

    It is `busy` if a rival has kept it for `seconds`, and `own` if this thread holds it already:
    a thread never waits for itself.
    """
    with ExitStack() as stack:
        stack.callback(os.close, descriptor)
        status = os.fstat(descriptor)
        key = (os.getpid(), threading.get_ident(), status.st_dev, status.st_ino)
        if key in _HELD:
            yield "own"
        elif _acquired(descriptor, seconds, what):
            stack.callback(_HELD.discard, key)
            _HELD.add(key)
            yield "taken"
        else:
            yield "busy"


def _acquired(descriptor: int, seconds: float, what: str) -> bool:
    deadline = time.monotonic() + seconds
    while True:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.01)
        except OSError as error:
            raise unavailable(what, error) from None
        else:
            return True


@attrs.frozen
class PosixLock:
    """Locks the root itself: there is no lock file to leave behind, and every user shares it."""

    root: PosixRoot
    wait_seconds: float = 60

    @contextmanager
    def held(self) -> Iterator[None]:
        descriptor = self.root.directory()
        if descriptor is None:
            raise unavailable("", OSError(0, "The folder was removed"))
        with locked(descriptor, self.wait_seconds) as outcome:
            if outcome != "taken":
                raise ProjectCode.LOCKED.error(
                    "This command holds the lock already."
                    if outcome == "own"
                    else f"Another dpone command has held the lock for {self.wait_seconds:g} s.",
                    fix="Wait for it to end, then try again.",
                )
            yield
