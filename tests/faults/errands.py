"""The commands that write a project's files, each with a project that is ready for it."""

import re
import shutil
from dataclasses import dataclass, field

from dpone.app.airflow.deployed import Deployed
from dpone.composition.deployments import cache_store
from dpone.domain.dags.layout import pointer
from tests.dags.shipping import CACHE, Shop, contents
from tests.dags.test_preview import touch
from tests.governance.test_workload_index import promotion
from tests.support import DomainFirst, Flat, Folder
from tests.versions.test_diff import text

OWNERS = ("--owner-team", "a", "--owner-contact", "b", "--approver-team", "c")


def files(root):
    timeless = re.compile(rb'"published_at": ?"[^"]*"')
    found = contents(root).items()
    return {
        path: timeless.sub(b"", data) if isinstance(data, bytes) else data for path, data in found
    }


def folders(root):
    return {str(path.relative_to(root)) for path in root.rglob("*") if path.is_dir()}


@dataclass
class Errand:
    """`environment` is the one whose deployment the command replaces.

    `then` is what to run if the command took effect, and refuses to do so twice.
    """

    project: Folder
    argv: tuple
    environment: str | None = None
    then: tuple = ()
    old: dict = field(init=False)

    def __post_init__(self):
        self.old, self._old_deployment = (
            files(self.project.root),
            self._deployment(self.project.root),
        )
        done = Folder(self.copy("expected"))
        assert done.run(*self.argv).exit == 0
        self.new, self._new_deployment = files(done.root), self._deployment(done.root)
        assert self.new != self.old
        assert not self.then or done.run(*self.then).exit == 0
        self._end = files(done.root), folders(done.root)

    def copy(self, name="attempt"):
        place = self.project.root.with_name(name)
        shutil.rmtree(place, ignore_errors=True)
        return shutil.copytree(self.project.root, place, symlinks=True)

    def require_whole(self, root):
        """Each file that anything reads is the old one or the new, and so is the deployment."""
        found = files(root)
        for path in {*found, *self.old}:
            if "/.dpone-" not in f"/{path.removeprefix(CACHE)}" and path != f"{CACHE}/.gitignore":
                assert found.get(path) in (self.old.get(path), self.new.get(path)), path
        assert self._deployment(root) in (self._old_deployment, self._new_deployment)

    def require_undone(self, root):
        """A command that fails takes its writes back. Only the cache may keep what nothing names."""
        changed = {path for path, _ in files(root).items() ^ self.old.items()}
        assert all(path.startswith(CACHE) for path in changed), changed
        assert self._deployment(root) == self._old_deployment

    def require_recovery(self, root):
        took_effect = self.new.items() <= files(root).items()
        for argv in filter(None, [() if self.then and took_effect else self.argv, self.then]):
            result = Folder(root).run(*argv)
            assert result.exit == 0, result.stderr
        assert (files(root), folders(root)) == self._end

    def _deployment(self, root):
        if not self.environment or not (root / CACHE / pointer(self.environment)).is_symlink():
            return None
        with cache_store(root) as store:
            deployed = Deployed.current(store, self.environment)
            deployed.verify()
            return deployed.id


def _used(project):
    project.add("old")
    project.write(".gitignore", "build\n")
    return project


def _shop(root):
    shop = Shop(root)
    shop.chain("a")
    return shop


def _pipeline(project):
    argv = ("init", "pipeline", "new", "--domain", "sales", "--authoring", "folder")
    return Errand(_used(project), argv)


def _preview(root, earlier):
    shop = _shop(root)
    for _ in range(earlier):
        shop.preview()
        touch(shop, "a")
    return Errand(shop, ("airflow", "preview"), "local-preview")


def _release(root, *, promoted):
    shop = _shop(root)
    shop.deploy()
    touch(shop, "a")
    argv = ("promote", shop.build()) if promoted else ("build", "--environment", "prod")
    return Errand(shop, ("airflow", *argv), "prod")


def _index(root):
    shop = _shop(root)
    for name in ("first", "second"):
        shop.write(f"{name}.json", shop.run("workload", "index").stdout)
        touch(shop, "a")
    then = promotion(shop, "second.json", "first.json")
    return Errand(shop, tuple(promotion(shop, "first.json")), then=tuple(then))


def _contract(root, earlier):
    project, argv = Flat(root), ("contract", "publish", "draft.yaml")
    project.write("draft.yaml", text())
    if earlier:
        assert project.run(*argv).exit == 0
        project.write("draft.yaml", text(top="owner: a"))
    return Errand(project, argv)


ERRANDS = {
    "init project": lambda root: Errand(Folder(root), ("init", "project", "--airflow")),
    "init domain": lambda root: Errand(DomainFirst(root), ("init", "domain", "sales", *OWNERS)),
    "init dag": lambda root: Errand(_used(Flat(root)), ("init", "dag", "d", "--domain", "sales")),
    "init flat pipeline": lambda root: _pipeline(Flat(root)),
    "init pipeline": lambda root: _pipeline(DomainFirst(root)),
    "first preview": lambda root: _preview(root, 0),
    "preview": lambda root: _preview(root, 3),
    "build": lambda root: _release(root, promoted=False),
    "promote": lambda root: _release(root, promoted=True),
    "promote an index": _index,
    "first publication": lambda root: _contract(root, earlier=False),
    "publication": lambda root: _contract(root, earlier=True),
}
