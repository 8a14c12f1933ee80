"""One open directory, beneath which no link is ever followed."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from dpone.domain import paths, wording
from dpone.domain.codes import ProjectCode
from dpone.domain.errors import DponeError, Location

_DIRECTORY = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW | os.O_CLOEXEC


class PosixRoot:
    """Every path is walked from this descriptor, so renaming the folder cannot redirect one."""

    def __init__(self, descriptor: int, path: Path = Path()) -> None:
        self._descriptor, self.path = descriptor, path

    @classmethod
    @contextmanager
    def open(cls, folder: str | os.PathLike[str], *, create: bool = False) -> Iterator[Self]:
        try:
            if create:
                os.makedirs(folder, exist_ok=True)
            descriptor = os.open(os.path.realpath(folder), _DIRECTORY)
        except OSError as error:
            raise unavailable(os.fspath(folder), error) from None
        try:
            yield cls(descriptor, Path(folder).absolute())
        finally:
            os.close(descriptor)

    def directory(self, path: str = "") -> int | None:
        """A new descriptor of a folder, or of the root, or None if it is absent."""
        return self.descriptor(path, _DIRECTORY) if path else self._step(".", "", _DIRECTORY)

    def descriptor(self, path: str, flags: int) -> int | None:
        """Open `path`, or return None if it is absent. The caller closes it."""
        require_confined(path)
        *folders, name = path.split("/")
        parent: int | None = None
        try:
            for folder in folders:
                child = self._step(folder, path, _DIRECTORY, parent)
                if parent is not None:
                    os.close(parent)
                parent = child
                if parent is None:
                    return None
            return self._step(name, path, flags | os.O_NOFOLLOW | os.O_CLOEXEC, parent)
        finally:
            if parent is not None:
                os.close(parent)

    def _step(self, name: str, path: str, flags: int, parent: int | None = None) -> int | None:
        parent = self._descriptor if parent is None else parent
        try:
            return os.open(name, flags, dir_fd=parent)
        except FileNotFoundError:
            return None
        except OSError as error:
            if error.errno not in (errno.ELOOP, errno.ENOTDIR, errno.ENXIO):
                raise unavailable(path, error) from None
        if stat.S_ISLNK(os.lstat(name, dir_fd=parent).st_mode):
            raise unsafe(path, f"`{name}` is a symbolic link, and links are never followed.")
        expected = "a folder" if flags & os.O_DIRECTORY else "a regular file"
        raise unsafe(path, f"`{name}` is not {expected}.")


def require_confined(path: str) -> None:
    if not paths.is_confined(path):
        raise ProjectCode.PATH_UNSAFE.error(
            f"{wording.shown(path)} is not a path inside the project.",
            fix=f"Write up to {paths.MAX_LENGTH} characters, relative, with `/` and without `..`.",
        )


def unsafe(path: str, cause: str) -> DponeError:
    return ProjectCode.PATH_UNSAFE.error(
        cause, fix="Put the real file or folder there.", at=Location(path)
    )


def unavailable(path: str, error: OSError) -> DponeError:
    return ProjectCode.FILE_UNAVAILABLE.error(
        f"{error.strerror}.",
        fix="Check that it exists, its permissions, and the free space.",
        at=Location(path or "."),
    )
