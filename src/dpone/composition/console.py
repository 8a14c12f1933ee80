"""The web UI's ports, for a project's folder or for a store of deployments."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path

import attrs

from dpone.app.airflow.deployed import Deployed
from dpone.app.airflow.unpacking import Settings
from dpone.app.console.ports import Console
from dpone.app.console.sites import Checkout, Deployment, Site
from dpone.app.loads.executor import Executor
from dpone.app.loads.runs import Recorder
from dpone.app.versions.publishing import PublishRequest, publish
from dpone.app.versions.repairing import Repair, repair
from dpone.composition.authoring import scaffold_ports
from dpone.composition.deployments import folder_store
from dpone.composition.loads import executor, recorder
from dpone.composition.plugins import Plugins, load_plugins
from dpone.composition.project import project_ports
from dpone.composition.recording import opened_store
from dpone.domain.quality.contract import Contract
from dpone.domain.versions.report import Publication
from dpone_adapters.posix.clock import SystemClock
from dpone_adapters.posix.deadline import within
from dpone_adapters.yaml.compiler import YamlCompiler
from dpone_adapters.yaml.editor import YamlEditor
from dpone_ports.results import ResultStore


def project_console(
    root: Path, environment: str | None = None, plugins: Sequence[object] = ()
) -> Console:
    loaded = load_plugins(plugins)
    checkout = _checkout(root, environment, loaded)
    return _console(checkout, lambda: root, loaded, (checkout, root))


def deployment_console(find: Callable[[], tuple[Path, str]], project: Path | None) -> Console:
    """`find` gives a store and an environment. It is asked each time: a store may come later.

    Contracts are read from, and published in, `project`. Without one, no file is written.
    """

    @contextmanager
    def current() -> Iterator[Deployed]:
        store, environment = find()
        with folder_store(store) as opened:
            yield Deployed.current(opened, environment)

    loaded = load_plugins()
    deployment = Deployment(current, partial(YamlCompiler, loaded.connectors))
    shelf = (_checkout(project, None, loaded), project) if project else None
    return _console(deployment, lambda: find()[0], loaded, shelf)


def _checkout(root: Path, environment: str | None, plugins: Plugins) -> Checkout:
    compiler = partial(YamlCompiler, plugins.connectors)
    return Checkout(partial(project_ports, root, plugins), compiler, environment)


def _console(
    site: Site, home: Callable[[], Path], plugins: Plugins, shelf: tuple[Site, Path] | None
) -> Console:
    return Console(
        site,
        shelf[0] if shelf else site,
        _Systems(home, plugins),
        partial(YamlCompiler, plugins.connectors),
        YamlEditor({}),
        SystemClock(),
        within,
        partial(_publish, shelf[1], plugins) if shelf else None,
        partial(_repair, shelf[1], plugins) if shelf else None,
    )


def _publish(
    root: Path, plugins: Plugins, contract: Contract, request: PublishRequest
) -> Publication:
    with scaffold_ports(root, plugins) as ports:
        return publish(contract, request, ports=ports, clock=SystemClock())


def _repair(root: Path, plugins: Plugins, request: Repair) -> None:
    with scaffold_ports(root, plugins) as ports:
        repair(request, ports=ports)


@attrs.frozen
class _Systems:
    """A data root counts from `home`."""

    home: Callable[[], Path]
    plugins: Plugins

    def executor(self, settings: Settings, seconds: int | None = None) -> Executor:
        root = self._root(settings)
        return executor(settings.environment, root=root, plugins=self.plugins, seconds=seconds)

    def store(self, settings: Settings, *, create: bool) -> AbstractContextManager[ResultStore]:
        connections = self.executor(settings).connections
        return opened_store(settings.records.results, connections, create=create)

    def recorder(self, settings: Settings) -> Recorder:
        root = self._root(settings)
        return recorder(settings.records, settings.environment, root=root, plugins=self.plugins)

    def _root(self, settings: Settings) -> Path:
        return (self.home() / settings.data_root).resolve()
