"""A baseline kept as one file."""

import os
import posixpath

import attrs

from dpone.domain.digest import digest
from dpone.domain.errors import Location
from dpone.domain.limits import MIB
from dpone.domain.paths import CACHE, folders_of
from dpone.domain.selection.codes import SelectionCode
from dpone.domain.state.baseline import MAX_BASELINE_BYTES
from dpone_adapters.posix.filesystem import PosixFileSystem
from dpone_adapters.posix.root import PosixRoot, unsafe

_CURRENT = f"{CACHE}/current"


@attrs.frozen
class PosixBaselineStore:
    root: PosixRoot
    name: str

    def read(self) -> bytes | None:
        data = PosixFileSystem(self.root).read(self._path(), MAX_BASELINE_BYTES)
        if data and len(data) > MAX_BASELINE_BYTES:
            raise SelectionCode.LIMIT_EXCEEDED.error(
                f"A baseline may have up to {MAX_BASELINE_BYTES // MIB} MiB.",
                fix="Check that this is the right file.",
                at=Location(self.name),
            )
        return data

    def swap(self, new: bytes, *, expected: str | None) -> bool:
        current = self.read()
        if (None if current is None else digest(current)) != expected:
            return False
        files, path = PosixFileSystem(self.root), self._path()
        for folder in folders_of(path):
            files.make_folder(folder)
        files.tidy(posixpath.dirname(path))
        return files.swap(path, new, expected=current)

    def _path(self) -> str:
        """The cache's `current` is the one link that is read, and it must stay in the cache."""
        rest = self.name.removeprefix(_CURRENT + "/")
        cache = self.root.directory(CACHE) if rest != self.name else None
        if cache is None:
            return self.name
        try:
            target = posixpath.normpath(posixpath.join(CACHE, os.readlink("current", dir_fd=cache)))
        except OSError:
            return self.name
        finally:
            os.close(cache)
        if not target.startswith(CACHE + "/"):
            raise unsafe(_CURRENT, "This link leads out of the cache.")
        return f"{target}/{rest}"
