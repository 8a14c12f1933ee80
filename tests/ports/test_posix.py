"""The POSIX adapters: their ports' contracts, and what only a real file system can do to them."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dpone import DponeError
from dpone_adapters.posix.baseline_store import PosixBaselineStore
from dpone_adapters.posix.filesystem import PosixFileSystem
from dpone_adapters.posix.lock import PosixLock
from dpone_adapters.posix.release_store import PosixReleaseStore
from dpone_adapters.posix.root import PosixRoot
from dpone_adapters.posix.scratch import scratch_folder
from dpone_adapters.waiting import folder_held
from dpone_ports.conformance.baseline_store import BaselineStoreContract
from dpone_ports.conformance.filesystem import FileSystemContract
from dpone_ports.conformance.lock import LockContract
from dpone_ports.conformance.release_store import ReleaseStoreContract


@pytest.fixture
def root(folder):
    (folder.root / "box").mkdir()
    with PosixRoot.open(folder.root) as opened:
        yield opened


class TestFileSystem(FileSystemContract):
    @pytest.fixture
    def files(self, root):
        return PosixFileSystem(root)

    @pytest.mark.parametrize("path", ["link/real", "box/link"])
    def test_a_link_is_not_followed_even_inside_the_project(self, files, folder, path):
        folder.write("box/real", "text")
        (folder.root / "link").symlink_to("box")
        (folder.root / "box/link").symlink_to("real")
        with pytest.raises(DponeError, match="`link` is a symbolic link"):
            files.read(path, 10)
        with pytest.raises(DponeError, match="`link` is a symbolic link"):
            files.swap(path, b"new", expected=b"text")
        assert folder.read("box/real") == "text"

    def test_a_named_pipe_is_refused_without_waiting(self, files, folder):
        os.mkfifo(folder.root / "pipe")
        with pytest.raises(DponeError, match="not a regular file"):
            files.read("pipe", 10)

    def test_replacing_the_root_redirects_nothing(self, files, folder):
        moved = folder.root.rename(folder.root.with_name("moved"))
        folder.write("box/a", "impostor")
        assert files.swap("box/a", b"ours", expected=None)
        assert (moved / "box/a").read_text() == "ours"
        assert folder.read("box/a") == "impostor"

    def test_a_swap_keeps_the_mode_and_leaves_no_draft(self, files, folder):
        folder.write("box/a", "old").chmod(0o640)
        files.swap("box/a", b"new", expected=b"old")
        files.swap("box/a", b"refused", expected=b"old")
        assert (folder.root / "box/a").stat().st_mode & 0o777 == 0o640
        assert os.listdir(folder.root / "box") == ["a"]

    def test_no_descriptor_leaks(self, files, folder):
        folder.write("box/deep/a", "text")
        before = os.listdir("/dev/fd")
        files.read("box/deep/a", 10)
        files.read("box/absent/a", 10)
        files.entries("box/deep")
        with pytest.raises(DponeError):
            files.read("box/deep/a/b", 10)
        assert os.listdir("/dev/fd") == before


class TestBaselineStore(BaselineStoreContract):
    @pytest.fixture
    def store(self, root):
        return PosixBaselineStore(root, "box/state.json")


class TestLock(LockContract):
    @pytest.fixture
    def new_lock(self, root):
        return lambda: PosixLock(root, wait_seconds=0.05)

    def test_a_killed_holder_releases_it(self, new_lock, folder):
        holder = (
            "import sys\n"
            "from dpone_adapters.posix.lock import PosixLock, PosixRoot\n"
            "with PosixRoot.open('.') as root, PosixLock(root).held():\n"
            "    print(flush=True)\n"
            "    sys.stdin.read()\n"
        )
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", holder], cwd=folder.root, **pipes) as process:
            process.stdout.readline()
            with pytest.raises(DponeError, match="DPONE_PROJECT_LOCKED"), new_lock().held():
                pass
            process.kill()
        with new_lock().held():
            assert process.returncode == -signal.SIGKILL


class TestReleaseStore(ReleaseStoreContract):
    @pytest.fixture(params=["", ".dpone-cache"])
    def store(self, root, request):
        return PosixReleaseStore(root, request.param, "the store")


def test_a_scratch_folder_removes_the_abandoned_ones_and_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (tmp_path / "dpone-scratch-killed" / "rows").mkdir(parents=True)
    (theirs := tmp_path / "theirs").mkdir()
    with scratch_folder() as first, scratch_folder() as second:
        assert set(tmp_path.iterdir()) == {Path(first).parent, Path(second).parent, theirs}
    assert list(tmp_path.iterdir()) == [theirs]


def hold_in_another_thread(folder):
    def hold():
        with folder_held(folder, 0, "it"):
            return "held"

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(hold).result()


def test_any_thread_may_lock_a_scratch_folder():
    with scratch_folder() as folder:
        assert hold_in_another_thread(Path(folder)) == "held"


def test_a_thread_takes_again_a_folder_that_it_holds_and_keeps_it(root):
    with PosixLock(root).held():
        with folder_held(root.path, 0, "it"), folder_held(root.path / ".", 0, "it"):
            pass
        with pytest.raises(DponeError, match="Another process has held it"):
            hold_in_another_thread(root.path)
    assert hold_in_another_thread(root.path) == "held"
