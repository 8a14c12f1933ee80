"""Wires the ports of a project that lies on a POSIX file system."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dpone.app.discovery import PIPELINE
from dpone.app.ports import Offered, ProjectPorts
from dpone.app.project import no_project
from dpone.app.selection import ProjectQuery
from dpone.composition.plugins import Plugins
from dpone.domain.codes import PipelineCode
from dpone.domain.project.config import CONFIG, NAMED, is_named
from dpone.domain.project.snapshot import WHOLE
from dpone.domain.selection.request import SelectionRequest
from dpone_adapters.posix.baseline_store import PosixBaselineStore
from dpone_adapters.posix.cache import CacheFile
from dpone_adapters.posix.filesystem import PosixFileSystem
from dpone_adapters.posix.locations import inside, root_above
from dpone_adapters.posix.root import PosixRoot
from dpone_adapters.sql.memo import QueryMemo
from dpone_adapters.yaml.compiler import YamlCompiler
from dpone_ports.baseline_store import BaselineStore

StrPath = str | os.PathLike[str]

_QUERIES = "queries"


@contextmanager
def project_ports(root: Path, plugins: Plugins) -> Iterator[ProjectPorts]:
    if not os.path.lexists(root / CONFIG):
        raise no_project(str(root))
    with PosixRoot.open(root) as directory:
        file = CacheFile(directory, _QUERIES)
        queries = QueryMemo(file.read)
        try:
            yield wired(directory, plugins, queries)
        finally:
            if learnt := queries.to_keep():
                file.write(learnt)


def wired(directory: PosixRoot, plugins: Plugins, queries: QueryMemo | None = None) -> ProjectPorts:
    """All adapters share one open directory, so renaming its path cannot split them."""

    def baseline(name: str) -> BaselineStore:
        if not name.startswith(NAMED):
            return PosixBaselineStore(directory, name.removeprefix("./"))
        from dpone.app.baselines import named_baseline

        return named_baseline(name, directory.path, plugins.registry.blame, ports)

    connectors = plugins.connectors
    offers = Offered(
        plugins.baseline_stores, plugins.resolvers, plugins.notifiers, plugins.recipe_digests
    )
    files, compiler = PosixFileSystem(directory), YamlCompiler(connectors, queries)
    ports = ProjectPorts(files, compiler, connectors, baseline, offers)
    return ports


def baseline_at(root: Path, start: Path, typed: StrPath) -> str:
    """What `ProjectPorts.baselines` takes, for `@NAME` or a path that was typed in `start`."""
    if is_named(typed):
        return str(typed)
    path = inside(root, start / typed)
    return f"./{path}" if path.startswith(NAMED) else path


def project_query(
    root: Path,
    request: SelectionRequest | None,
    state: StrPath | None = None,
    selectors: StrPath | None = None,
) -> ProjectQuery:
    """A relative path counts from the root. Neither may lead out of the project."""
    return ProjectQuery(
        request or SelectionRequest(),
        None if state is None else baseline_at(root, root, state),
        None if selectors is None else inside(root, root / selectors),
    )


def locate(start: Path, target: str = WHOLE) -> tuple[Path, str]:
    """The root that a command typed in `start` means, and its target as the project spells it.

    `.` is the whole project from anywhere in it. A path may lead to another project.
    """
    path = start / target
    is_path = (
        target != WHOLE
        and os.path.lexists(path)
        and (
            "/" in target
            or target == ".."
            or os.path.isfile(path)
            or any(os.path.lexists(path / name) for name in (CONFIG, PIPELINE))
        )
    )
    root = (root_above(path) if is_path else None) or root_above(start)
    if root is None:
        raise no_project("this folder or any above it")
    if is_path or target.startswith(("/", "../")):
        return root, inside(root, path, PipelineCode.PATH_INVALID)
    return root, target


def within(root: Path, start: Path, typed: str) -> str:
    """A path that was typed in `start`, as the project spells it. It may not lead outside."""
    return inside(root, start / typed)


def project_or_here(start: Path) -> Path:
    """For a command that can do without a project."""
    return root_above(start) or start
