"""The project's cache: private to its owner, and unseen by Git."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import attrs

from dpone.domain.errors import DponeError
from dpone.domain.paths import CACHE
from dpone_adapters.posix.filesystem import PosixFileSystem
from dpone_adapters.posix.root import PosixRoot, unavailable

IGNORE = ".gitignore"
_LARGEST = 1024**3


@contextmanager
def opened_folder(root: PosixRoot, path: str) -> Iterator[int]:
    descriptor = root.directory(path)
    if descriptor is None:
        raise unavailable(path, OSError(0, "The folder was removed"))
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def make_cache_folder(root: PosixRoot, path: str = CACHE) -> None:
    """Create `path`, which is the cache or lies in it, without following a link."""
    above, _, name = path.rpartition("/")
    if above:
        make_cache_folder(root, above)
    try:
        with opened_folder(root, above) as parent, suppress(FileExistsError):
            os.mkdir(name, 0o700, dir_fd=parent)
        with opened_folder(root, path) as folder:
            os.fchmod(folder, 0o700)
            if not above and not PosixFileSystem(root).read(f"{CACHE}/{IGNORE}", 0):
                hide(folder)
    except OSError as error:
        raise unavailable(path, error) from None


def hide(folder: int | Path) -> None:
    """Keep a private folder, open or named, from Git.

    Written in place: no lock is held that would let anyone remove a killed command's draft.
    """
    path, opened = (IGNORE, folder) if isinstance(folder, int) else (folder / IGNORE, None)
    flags = os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW | os.O_CLOEXEC
    with open(os.open(path, flags, 0o666, dir_fd=opened), "wb") as file:
        file.write(b"*\n")


@attrs.frozen
class CacheFile:
    """A file that only saves work. One that cannot be read or written is done without."""

    root: PosixRoot
    name: str

    def read(self) -> bytes | None:
        with suppress(DponeError):
            return PosixFileSystem(self.root).read(f"{CACHE}/{self.name}", _LARGEST)
        return None

    def write(self, data: bytes) -> None:
        """Whole, and with no lock: of two writers, either will do."""
        with suppress(DponeError), opened_folder(self.root, "") as project:
            if os.fstat(project).st_uid != os.geteuid():
                return  # A private folder that another user made would lock the owner out.
            make_cache_folder(self.root)
            PosixFileSystem(self.root).swap(f"{CACHE}/{self.name}", data, expected=self.read())
