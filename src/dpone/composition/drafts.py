"""Drafts of contracts, from a table or from dbt."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dpone.app.environments import read_settings
from dpone.composition.plugins import load_plugins
from dpone.composition.project import project_ports
from dpone_adapters.posix.filesystem import PosixFileSystem
from dpone_adapters.posix.lock import PosixLock
from dpone_adapters.posix.root import PosixRoot
from dpone_adapters.yaml.compiler import YamlCompiler
from dpone_adapters.yaml.editor import YamlEditor

if TYPE_CHECKING:
    from dpone.app.drafts.dbt import Imported
    from dpone.app.drafts.profiling import Profiled, ProfileRequest


def profile(
    root: Path,
    request: "ProfileRequest",
    environment: str | None = None,
    plugins: Sequence[object] = (),
) -> "Profiled":
    """Draft a contract for a table of the project in `root`. Nothing is written."""
    from dpone.app.drafts.profiling import ProfilePorts, profile_table
    from dpone.composition.loads import executor
    from dpone_adapters.posix.deadline import within

    loaded = load_plugins(plugins)
    with project_ports(root, loaded) as ports:
        _, found = read_settings(ports, environment)
    own = executor(found, root=root, plugins=loaded, seconds=request.seconds)
    wired = ProfilePorts(own.connections, ports.compiler, YamlEditor({}), own.clock, within)
    return profile_table(request, ports=wired)


def import_dbt(files: Sequence[str]) -> "Imported":
    """Convert the tests in schema.yml and manifest.json files. Nothing is written."""
    from dpone.app.drafts import dbt
    from dpone_adapters.dbt.files import read_dbt

    projects = [read_dbt(Path(file), file) for file in dict.fromkeys(files)]
    return dbt.import_dbt(projects, compiler=YamlCompiler({}), editor=YamlEditor({}))


def save_drafts(folder: Path, drafts: Mapping[str, bytes]) -> None:
    from dpone.app.drafts import saving

    with PosixRoot.open(folder, create=True) as directory:
        files, lock = PosixFileSystem(directory), PosixLock(directory)
        saving.save_drafts(drafts, lambda name: str(folder / name), files=files, lock=lock)
