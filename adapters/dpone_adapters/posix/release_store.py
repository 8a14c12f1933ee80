"""Releases as folders that are renamed into place, and pointers as relative links."""

import errno
import os
import posixpath
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import attrs

from dpone.domain.paths import CACHE, folders_of, relative
from dpone_adapters.posix.cache import make_cache_folder, opened_folder
from dpone_adapters.posix.filesystem import PosixFileSystem, write_new
from dpone_adapters.posix.lock import PosixLock
from dpone_adapters.posix.root import PosixRoot, unavailable, unsafe

# What is on its way in or out. No reader looks here.
_SCRATCH = ".dpone-scratch"
_WRITERS = 16


@attrs.frozen
class PosixReleaseStore:
    """The store is the folder `home` of `root`: a project's cache, or `root` itself if empty."""

    root: PosixRoot
    home: str
    name: str

    def read(self, path: str, limit: int) -> bytes | None:
        return PosixFileSystem(self.root).read(self._full(path), limit)

    def folders(self, path: str) -> list[str]:
        entries = PosixFileSystem(self.root).entries(self._full(path)) or {}
        names = [name for name, kind in entries.items() if kind == "directory"]
        if names:
            with self._opened(path) as parent:
                names.sort(key=lambda name: -os.lstat(name, dir_fd=parent).st_mtime_ns)
        return [f"{path}/{name}" for name in names]

    def target(self, pointer: str) -> str | None:
        above, name = posixpath.split(pointer)
        parent = self.root.directory(self._full(above))
        if parent is None:
            return None
        try:
            return posixpath.normpath(posixpath.join(above, os.readlink(name, dir_fd=parent)))
        except FileNotFoundError:
            return None
        except OSError as error:
            if error.errno == errno.EINVAL:
                cause = "This is not a link. A store must be copied with its links, as by `cp -a`."
                raise unsafe(self._full(pointer), cause) from None
            raise unavailable(self._full(pointer), error) from None
        finally:
            os.close(parent)

    @contextmanager
    def held(self) -> Iterator[None]:
        if self.home == CACHE:
            make_cache_folder(self.root)
        with ExitStack() as stack:
            home = stack.enter_context(opened_folder(self.root, self.home))
            stack.enter_context(PosixLock(PosixRoot(home)).held())
            shutil.rmtree(_SCRATCH, ignore_errors=True, dir_fd=home)
            stack.callback(shutil.rmtree, _SCRATCH, ignore_errors=True, dir_fd=home)
            yield

    def put(self, folder: str, files: Mapping[str, bytes]) -> None:
        if any(self.read(f"{folder}/{path}", len(data)) != data for path, data in files.items()):
            draft = self._scratch_name()
            by_folder: dict[str, dict[str, bytes]] = {draft: {}}
            for path, data in files.items():
                above, name = posixpath.split(f"{draft}/{path}")
                by_folder.setdefault(above, {})[name] = data
            for above in by_folder:
                self._make(above)
            for above, contents in by_folder.items():
                with self._opened(above) as parent:
                    _write_all(contents, parent)
                    os.fsync(parent)
            self.remove(folder)
            self._move(draft, folder)
        # The file system's own clock is too coarse to order folders by. Another user may own it.
        with self._opened(folder) as made, suppress(PermissionError):
            os.utime(made, ns=(time.time_ns(),) * 2)

    def remove(self, folder: str) -> None:
        if PosixFileSystem(self.root).entries(self._full(folder)) is not None:
            self._move(folder, self._scratch_name())

    def point(self, pointer: str, folder: str, *, expected: str | None) -> bool:
        if self.target(pointer) != expected:
            return False
        draft = self._scratch_name()
        self._make(_SCRATCH)
        with self._opened(_SCRATCH) as scratch:
            os.symlink(relative(folder, to_file=pointer), posixpath.basename(draft), dir_fd=scratch)
        self._move(draft, pointer)
        return True

    def _move(self, old: str, new: str) -> None:
        (old_above, old_name), (new_above, new_name) = posixpath.split(old), posixpath.split(new)
        self._make(new_above)
        with self._opened(old_above) as source, self._opened(new_above) as destination:
            os.rename(old_name, new_name, src_dir_fd=source, dst_dir_fd=destination)
            os.fsync(destination)

    def _make(self, folder: str) -> None:
        for path in folders_of(f"{folder}/") if folder else ():
            if PosixFileSystem(self.root).make_folder(self._full(path)) is not None:
                with self._opened(posixpath.dirname(path)) as parent:
                    os.fsync(parent)

    @contextmanager
    def _opened(self, folder: str) -> Iterator[int]:
        try:
            with opened_folder(self.root, self._full(folder)) as descriptor:
                yield descriptor
        except OSError as error:
            raise unavailable(self._full(folder), error) from None

    def _scratch_name(self) -> str:
        return f"{_SCRATCH}/{os.urandom(8).hex()}"

    def _full(self, path: str) -> str:
        return "/".join(filter(None, (self.home, path)))


def _write_all(contents: Mapping[str, bytes], parent: int) -> None:
    """A file system commits the syncs that wait together in one go."""
    from concurrent.futures import ThreadPoolExecutor  # The scheduler's loader only reads.

    with ThreadPoolExecutor(_WRITERS) as writers:
        list(writers.map(partial(write_new, parent=parent), contents, contents.values()))
