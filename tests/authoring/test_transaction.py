"""A scaffold under failures, outside editors and rivals."""

import copy
import os
import shutil
import subprocess

import attrs
import pytest

from dpone import DponeError
from dpone.app.scaffolds.pipeline import init_pipeline
from dpone.composition.authoring import scaffold_ports
from dpone.composition.plugins import load_plugins
from dpone.domain.codes import ProjectCode
from dpone.domain.scaffolds.request import PipelineRequest
from tests.authoring.platform import REF, Platform, tree
from tests.support import DPONE

REQUEST = PipelineRequest(id="new", domain="sales", mode="folder")
COMMAND = ("init", "pipeline", "new", "--domain", "sales", "--authoring", "folder")


@attrs.define
class Meddled:
    """The real file system, with something done just before or after its nth write."""

    files: object
    nth: int
    deed: object
    after: bool = False
    writes: int = 0

    def __getattr__(self, name):
        real = getattr(self.files, name)
        if name not in ("swap", "make_folder"):
            return real

        def write(path, *args, **options):
            self.writes += 1
            if self.writes == self.nth and not self.after:
                self.deed(path)
            result = real(path, *args, **options)
            if self.writes == self.nth and self.after and name == "swap":
                self.deed(path)
            return result

        return write


def scaffold(project, nth, deed, after=False, request=REQUEST):
    plugins = load_plugins()
    with scaffold_ports(project.root, plugins) as ports:
        files = Meddled(ports.project.files, nth, deed, after)
        ports = attrs.evolve(ports, project=attrs.evolve(ports.project, files=files))
        init_pipeline(request, ports=ports, built_in=plugins.recipes)
    return files.writes


@pytest.fixture
def used(project):
    project.add("old")
    project.write(".gitignore", "build\n")
    return project


def copy_of(project, name):
    twin = copy.copy(project)
    twin.root = shutil.copytree(project.root, project.root.with_name(name))
    return twin


@pytest.mark.parametrize("after", [False, True], ids=["before", "after"])
@pytest.mark.parametrize(
    "fault",
    [ProjectCode.FILE_UNAVAILABLE.error("Full.", fix="."), KeyboardInterrupt()],
    ids=["full disk", "Ctrl-C"],
)
def test_a_failure_at_each_write_leaves_the_tree_as_it_was(used, fault, after):
    def fail(_):
        raise fault

    before, failures = tree(used.root), 0
    for nth in range(1, scaffold(copy_of(used, "count"), 0, None) + 1):
        attempt = copy_of(used, f"attempt{nth}")
        try:
            scaffold(attempt, nth, fail, after)
        except type(fault):
            failures += 1
            assert tree(attempt.root) == before, nth
    assert failures >= 10


@pytest.mark.parametrize(
    "victim", ["dpone.yaml", ".gitignore", "pipeline", "a rival", "the answers", "the recipe"]
)
def test_an_outside_edit_at_any_moment_wins_and_the_scaffold_steps_back(used, victim):
    platform = Platform(used)
    used.write("answers.yaml", "source_table: a\n")
    request = PipelineRequest(id="new", domain="sales", recipe=REF, answers="answers.yaml")
    paths = {
        "pipeline": used.path("old"),
        "the answers": "answers.yaml",
        "the recipe": platform.path("component"),
    }

    def edit(project):
        if victim == "a rival":
            project.add("rival", domain="other")
        else:
            project.append(paths.get(victim, victim), "# Theirs.\n")

    expected = copy_of(used, "expected")
    edit(expected)
    last = scaffold(copy_of(used, "count"), 0, None, request=request)
    # Later on, .gitignore would hold our line too, and be left as it is.
    for nth in (1, last // 2) if victim == ".gitignore" else (1, last // 2, last):
        attempt = copy_of(used, f"attempt{nth}")
        with pytest.raises(DponeError, match="DPONE_SELECTION_STATE_CHANGED"):
            scaffold(attempt, nth, lambda _, attempt=attempt: edit(attempt), request=request)
        assert tree(attempt.root) == tree(expected.root)


def test_rollback_keeps_what_someone_else_put_in_our_files_and_folders(used):
    fragment = used.path("new").replace("pipeline.yaml", "steps/load.yaml")
    theirs = "data/notes.txt"

    def meddle(_):
        used.append(fragment, "# Theirs.\n")
        used.write(theirs, "notes")

    last = scaffold(copy_of(used, "count"), 0, None)
    with pytest.raises(DponeError) as caught:
        scaffold(used, last, meddle)
    left = {
        p.at.path for p in caught.value.problems if p.code == "DPONE_SCAFFOLD_ROLLBACK_INCOMPLETE"
    }
    assert {fragment, "data"} <= left
    assert used.read(fragment).endswith("# Theirs.\n")
    assert os.listdir((used.root / theirs).parent) == ["notes.txt"]
    assert not (used.root / "platform").exists()


def test_replacing_the_project_folder_redirects_no_write(used):
    expected, moved = copy_of(used, "expected"), used.root.with_name("moved")
    scaffold(expected, 0, None)

    def replace(_):
        used.root.rename(moved)
        used.root.mkdir()

    scaffold(used, 3, replace)
    assert (tree(used.root), tree(moved)) == ({}, tree(expected.root))


@pytest.mark.parametrize("folder_name", ["tests", "platform", ".dpone", "data"])
def test_no_write_goes_through_a_link(flat, folder_name, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (flat.root / folder_name).symlink_to(tmp_path / "elsewhere")
    before = tree(tmp_path)
    assert flat.json(*COMMAND).exit == 4
    assert tree(tmp_path) == before


def test_twenty_at_once_in_one_domain_all_land(used):
    names = [f"p{n:02}" for n in range(20)]
    processes = [
        subprocess.Popen(
            [*DPONE, "init", "pipeline", name, "--domain", "sales"],
            cwd=used.root,
            stdout=subprocess.DEVNULL,
        )
        for name in names
    ]
    assert [process.wait() for process in processes] == [0] * 20
    assert used.json("check", ".").selected == ["old", *names]
