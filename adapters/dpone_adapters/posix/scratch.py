"""Temporary folders, which may hold rows, and so must not outlive a killed command for long."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

_PREFIX = "dpone-scratch-"


@contextmanager
def scratch_folder() -> Iterator[str]:
    """It is locked while in use. Those of this user that nobody has locked are removed."""
    for other in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError), _locked(other, fcntl.LOCK_NB):
            if other.stat().st_uid == os.geteuid():
                shutil.rmtree(other)
    with ExitStack() as stack:
        folder = ""
        while not os.path.isdir(folder):  # Another command may remove it before it is locked.
            folder = tempfile.mkdtemp(prefix=_PREFIX)
            stack.callback(shutil.rmtree, folder, ignore_errors=True)
            with suppress(FileNotFoundError):
                stack.enter_context(_locked(Path(folder)))
        yield folder


@contextmanager
def _locked(folder: Path, flags: int = 0) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield
    finally:
        os.close(descriptor)
