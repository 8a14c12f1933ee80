"""Contracts and quarantines, from Python and from the command line."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from dpone.app.environments import read_settings
from dpone.composition.plugins import load_plugins
from dpone.composition.project import StrPath, project_ports
from dpone.domain.errors import Problem
from dpone.domain.quality.contract import Contract
from dpone.domain.quality.moment import Interval
from dpone.domain.quality.quarantine import QuarantineListDocument
from dpone.domain.quality.report import QualityReport
from dpone.domain.quality.setting import TIMEOUT_SECONDS
from dpone_adapters.yaml.compiler import YamlCompiler
from dpone_adapters.yaml.contract_files import contract_files, contract_named
from dpone_ports.clock import Clock

if TYPE_CHECKING:
    from dpone.app.quality.quarantines import Place
    from dpone.domain.quality.lint_report import LintReport


def lint_contracts(root: Path, names: Sequence[StrPath]) -> "LintReport":
    """Without `names`, all of the project's."""
    from dpone.app.quality.linting import lint_all

    readers = (partial(contract_named, root, name) for name in names or contract_files(root))
    return lint_all(readers, compiler=YamlCompiler({}))


@attrs.frozen
class ProjectQualityService:
    """The contracts of the project whose dpone.yaml is in `root`.

    A contract is named by its ref, such as `orders@v3`, or by a file, which may lie anywhere.
    """

    root: Path = attrs.field(converter=Path)
    plugins: Sequence[object] = ()
    clock: Clock | None = None

    def files(self) -> list[Path]:
        """Every contract file of the project."""
        return contract_files(self.root)

    def contract(self, name: StrPath) -> Contract:
        return contract_named(self.root, name)

    def lint(self, name: StrPath) -> tuple[Contract, list[Problem]]:
        """The contract, with its errors and warnings. One that cannot be read at all is raised."""
        contract = self.contract(name)
        return contract, YamlCompiler({}).lint(contract)

    def test(
        self,
        contract: StrPath,
        connection: str,
        *,
        schema: str | None = None,
        dataset: str | None = None,
        environment: str | None = None,
        interval: Interval | None = None,
        timeout_seconds: int = TIMEOUT_SECONDS,
        run_id: str | None = None,
        record: bool = True,
    ) -> QualityReport:
        """Audit the contract's tables as they stand in `connection`.

        With `record`, the report is stored and its owner is alerted.
        """
        from dpone.app.quality.monitor import AuditRequest, audit_contract
        from dpone.composition.loads import executor, recorder

        read, plugins = self.contract(contract), load_plugins(self.plugins)
        with project_ports(self.root, plugins) as ports:
            config, found = read_settings(ports, environment)
        own = executor(found, root=self.root, plugins=plugins, clock=self.clock)
        request = AuditRequest(connection, schema, dataset, interval or Interval(), timeout_seconds)
        report = audit_contract(
            read, request, run_id or own.new_run_id(), connections=own.connections, clock=own.clock
        )
        if not record:
            return report
        keep = recorder(config.records, found, root=self.root, plugins=plugins)
        warnings = keep([report], read.id)
        return attrs.evolve(report, warnings=tuple(warnings))

    def quarantines(
        self, target: str = ".", *, environment: str | None = None
    ) -> QuarantineListDocument:
        """Each quarantine that holds rows, in the project or in one pipeline."""
        from dpone.app.quality.quarantines import list_quarantines

        return list_quarantines(self._places(target, None, environment))

    def quarantine(
        self, pipeline: str, *, process: str | None = None, environment: str | None = None
    ) -> "Place":
        """One process's quarantine, to `show`, `replay` or `purge`."""
        from dpone.app.quality.quarantines import only

        return only(self._places(pipeline, process, environment))

    def _places(self, target: str, process: str | None, environment: str | None) -> "list[Place]":
        from dpone.app.quality.quarantines import find_places
        from dpone.composition.loads import executor, recorder

        plugins = load_plugins(self.plugins)
        executors = partial(executor, root=self.root, plugins=plugins)
        recorders = partial(recorder, root=self.root, plugins=plugins)
        with project_ports(self.root, plugins) as ports:
            return find_places(
                target, process, environment, ports=ports, executors=executors, recorders=recorders
            )
