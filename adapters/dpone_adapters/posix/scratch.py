"""Temporary folders, which may hold rows, and so must not outlive a killed command for long."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from dpone.domain.errors import DponeError
from dpone_adapters.posix.lock import locked

_PREFIX = "dpone-scratch-"


@contextmanager
def scratch_folder() -> Iterator[str]:
    """An empty folder. Those of this user that no living command has are removed first."""
    for other in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError, DponeError), _tried(other) as outcome:
            if outcome == "taken" and other.stat().st_uid == os.geteuid():
                shutil.rmtree(other)
    with ExitStack() as stack:
        while True:
            # The lock is on the folder around it, so any thread may lock the one that is given.
            around = Path(tempfile.mkdtemp(prefix=_PREFIX))
            stack.callback(shutil.rmtree, around, ignore_errors=True)
            with suppress(FileNotFoundError):  # Another command may remove it before it is locked.
                if stack.enter_context(_tried(around)) == "taken":
                    (folder := around / "work").mkdir()
                    break
        yield str(folder)


def _tried(folder: Path) -> AbstractContextManager[str]:
    return locked(os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW), 0, str(folder))
