"""A small disk that fills up: a tmpfs in a mount namespace, which only a nursery's commands see."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.faults.nursery import Nursery, forking
from tests.support import missing, program

PAGE = os.sysconf("SC_PAGE_SIZE")
_MOUNT = 'mount -t tmpfs -o size=96m,nr_inodes=2000 small "$0" && exec "$@"'


@dataclass
class Disk:
    """To the test, `path` is an ordinary folder: `pull` makes it a copy of what commands see there.

    So looking at a database repairs nothing in it.
    """

    path: Path
    nursery: Nursery

    @property
    def inside(self):
        return Path(f"/proc/{self.nursery.process.pid}/root{self.path}")

    @property
    def entry(self):
        """Goes before a program that is to see the disk. A database refuses to run as root."""
        target = f"--target={self.nursery.process.pid}"
        inside = [program("nsenter"), target, "--user", "--mount", "--preserve-credentials"]
        return [*inside, "--wd=.", "unshare", "--map-user=1", "--map-group=1"]

    def push(self):
        _mirror(self.path, self.inside)

    def pull(self):
        _mirror(self.inside, self.path)

    def wipe(self):
        _empty(self.path)
        _empty(self.inside)

    @contextmanager
    def leaving(self, *, pages=None, files=None):
        """Take all the space but so many pages, or all the names but so many files."""
        (ballast := self.inside / "ballast").mkdir()
        if pages is not None:
            with (ballast / "pages").open("wb") as file:
                if (size := os.statvfs(ballast).f_bavail - pages) > 0:
                    os.posix_fallocate(file.fileno(), 0, size * PAGE)
        else:
            for number in range(os.statvfs(ballast).f_favail - files):
                (ballast / str(number)).touch()
        try:
            yield
        finally:
            shutil.rmtree(ballast)


def _empty(folder):
    for entry in folder.iterdir():
        (shutil.rmtree if entry.is_dir() else os.unlink)(entry)


def _mirror(source, copy):
    _empty(copy)
    shutil.copytree(source, copy, symlinks=True, dirs_exist_ok=True)


@contextmanager
def small_disk(path):
    wrapper = [program("unshare"), "--map-root-user", "--mount", "sh", "-c", _MOUNT, path]
    if subprocess.run([*wrapper, "true"], capture_output=True).returncode:
        missing("support for unprivileged namespaces")
    with forking(*wrapper) as nursery:
        assert nursery.run(path, "--version").exit == 0  # By now it is mounted.
        yield Disk(path, nursery)
