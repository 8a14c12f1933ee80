"""What the web UI's use cases are given."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

import attrs

from dpone.app.airflow.unpacking import Settings
from dpone.app.console.sites import Site
from dpone.app.loads.executor import Executor
from dpone.app.loads.runs import Recorder
from dpone.app.versions.publishing import PublishRequest
from dpone.app.versions.repairing import Repair
from dpone.domain.quality.contract import Contract
from dpone.domain.results.queries import Scope
from dpone.domain.versions.report import Publication
from dpone_ports.clock import Clock
from dpone_ports.compiler import Compiler
from dpone_ports.deadline import Within
from dpone_ports.editor import Editor
from dpone_ports.results import ResultStore


class Systems(Protocol):
    """The databases that some settings name."""

    def executor(self, settings: Settings, seconds: int | None = None) -> Executor:
        """With `seconds`, a server gives up on a statement after so long."""

    def store(self, settings: Settings, *, create: bool) -> AbstractContextManager[ResultStore]: ...

    def recorder(self, settings: Settings) -> Recorder: ...


@attrs.frozen
class Console:
    """`site` is what runs, and `shelf` is where contracts are written: often the same.

    Without `publish` and `repair`, no file can be written. A compiler remembers all that it reads,
    so each draft gets a new one.
    """

    site: Site
    shelf: Site
    systems: Systems
    compiler: Callable[[], Compiler]
    editor: Editor
    clock: Clock
    within: Within
    publish: Callable[[Contract, PublishRequest], Publication] | None
    repair: Callable[[Repair], None] | None

    @contextmanager
    def results(self, *, create: bool = False) -> Iterator[tuple[ResultStore, Scope]]:
        """The store, and the scope of this environment in it."""
        settings = self.site.settings()
        with self.systems.store(settings, create=create) as store:
            yield store, Scope(environment=settings.environment.name)
