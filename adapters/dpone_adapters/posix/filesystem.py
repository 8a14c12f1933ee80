"""Confined reads and atomic writes."""

import os
import re
import stat
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress

import attrs

from dpone.domain.errors import Location
from dpone_adapters.posix.root import PosixRoot, require_confined, unavailable, unsafe
from dpone_ports.filesystem import Kind

_DRAFT = re.compile(r"\.dpone-[0-9a-f]{16}\.tmp")


@attrs.frozen
class PosixFileSystem:
    root: PosixRoot

    def read(self, path: str, limit: int) -> bytes | None:
        # Without O_NONBLOCK, opening a named pipe would wait for ever.
        descriptor = self.root.descriptor(path, os.O_RDONLY | os.O_NONBLOCK)
        if descriptor is None:
            return None
        with _using(descriptor, path):
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise unsafe(path, "This is not a regular file.")
            data = b""
            while chunk := os.read(descriptor, min(status.st_size + 4096, limit + 1 - len(data))):
                data += chunk
            return data

    def entries(self, path: str, *, dotfiles: bool = False) -> Mapping[str, Kind] | None:
        descriptor = self.root.directory(path)
        if descriptor is None:
            return None
        with _using(descriptor, path), os.scandir(descriptor) as found:
            shown = (entry for entry in found if dotfiles or not entry.name.startswith("."))
            return dict(sorted((entry.name, _kind(entry)) for entry in shown))

    def swap(self, path: str, new: bytes | None, *, expected: bytes | None) -> bool:
        draft = f".dpone-{os.urandom(8).hex()}.tmp"
        with self._parent(path) as (parent, name):
            try:
                if new is not None:
                    write_new(draft, new, parent)
                # Compared last, to leave an editor that takes no lock the least time to slip in.
                if self.read(path, len(expected or b"")) != expected:
                    return False
                if new is None:
                    with suppress(FileNotFoundError):
                        os.unlink(name, dir_fd=parent)
                elif expected is None:
                    # Unlike a rename, a link refuses to replace what has appeared since.
                    os.link(draft, name, src_dir_fd=parent, dst_dir_fd=parent)
                else:
                    mode = stat.S_IMODE(os.lstat(name, dir_fd=parent).st_mode)
                    os.chmod(draft, mode, dir_fd=parent)
                    os.rename(draft, name, src_dir_fd=parent, dst_dir_fd=parent)
                os.fsync(parent)
            except FileExistsError:
                return False
            finally:
                with suppress(OSError):
                    os.unlink(draft, dir_fd=parent)
        return True

    def make_folder(self, path: str) -> Hashable | None:
        with self._parent(path) as (parent, name):
            try:
                os.mkdir(name, dir_fd=parent)
            except FileExistsError:
                return None
            return _identity(name, parent)

    def remove_folder(self, path: str, identity: Hashable) -> bool:
        with self._parent(path) as (parent, name), suppress(OSError):
            if _identity(name, parent) == identity:
                os.rmdir(name, dir_fd=parent)
                return True
        return False

    def tidy(self, folder: str) -> None:
        if (descriptor := self.root.directory(folder)) is not None:
            with suppress(OSError):
                for name in filter(_DRAFT.fullmatch, os.listdir(descriptor)):
                    os.unlink(name, dir_fd=descriptor)
            os.close(descriptor)

    @contextmanager
    def _parent(self, path: str) -> Iterator[tuple[int, str]]:
        """The open folder that holds `path`, and its name there."""
        require_confined(path)
        folder, _, name = path.rpartition("/")
        parent = self.root.directory(folder)
        if parent is None:
            raise unavailable(path, OSError(0, "Its folder does not exist"))
        with _using(parent, path):
            yield parent, name


@contextmanager
def _using(descriptor: int, path: str) -> Iterator[None]:
    """Close it afterwards, and blame `path` for what the system refuses meanwhile."""
    try:
        yield
    except OSError as error:
        raise unavailable(path, error) from None
    finally:
        os.close(descriptor)


def read_named(file: os.PathLike[str]) -> bytes:
    """A small file outside any project. It may be a link or a pipe, as a secret in CI often is."""
    # Airflow's loader reads through this module, and imports nothing of selection.
    from dpone.domain.limits import MIB
    from dpone.domain.selection.codes import SelectionCode

    try:
        with open(file, "rb") as stream:
            data = stream.read(MIB + 1)
    except OSError as error:
        raise unavailable(os.fspath(file), error) from None
    if len(data) > MIB:
        raise SelectionCode.LIMIT_EXCEEDED.error(
            "The file is larger than 1 MiB.",
            fix="Check that this is the right file.",
            at=Location(os.fspath(file)),
        )
    return data


def _identity(name: str, parent: int) -> Hashable:
    status = os.lstat(name, dir_fd=parent)
    return (status.st_dev, status.st_ino)


def write_new(name: str, data: bytes, parent: int) -> None:
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_CLOEXEC
    with open(os.open(name, flags, 0o666, dir_fd=parent), "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def _kind(entry: os.DirEntry[str]) -> Kind:
    if entry.is_symlink():
        return "link"
    return "directory" if entry.is_dir() else "file" if entry.is_file() else "other"
