"""What a scheduler's worker runs. It needs a store and credentials, and no project."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dpone.app.airflow.deployed import Deployed
from dpone.app.airflow.unpacking import Settings
from dpone.app.airflow.worker import Attempt, Worker
from dpone.composition.deployments import folder_store
from dpone.composition.loads import executor, recorder
from dpone.composition.plugins import load_plugins
from dpone_adapters.yaml.compiler import YamlCompiler
from dpone_ports.progress import Progress


@contextmanager
def worker(
    store: Path, folder: str, attempt: Attempt, progress: Progress | None = None
) -> Iterator[Worker]:
    """For one try of a task of the deployment in `folder` of `store`."""
    plugins = load_plugins()
    compiler = YamlCompiler(plugins.connectors)
    with folder_store(store) as opened:
        deployed = Deployed.at(opened, folder)
        settings = Settings.of(deployed, compiler)
        environment, root = settings.environment, (store / settings.data_root).resolve()
        record = recorder(
            settings.records, environment, root=root, plugins=plugins, link=attempt.link
        )
        own = executor(environment, root=root, plugins=plugins, progress=progress)
        yield Worker(deployed, attempt, compiler, own, record)
