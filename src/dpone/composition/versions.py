"""Versions of contracts, from Python and from the command line."""

from collections.abc import Sequence
from pathlib import Path

import attrs

from dpone.app.inputs import Inputs
from dpone.app.project import no_project
from dpone.app.versions.comparing import compared, predecessor
from dpone.app.versions.publishing import PublishRequest, publish
from dpone.composition.authoring import scaffold_ports
from dpone.composition.plugins import load_plugins
from dpone.composition.project import StrPath, wired
from dpone.domain.project.config import CONFIG
from dpone.domain.quality.contract import Contract
from dpone.domain.versions.report import Comparison, Publication
from dpone_adapters.posix.clock import SystemClock
from dpone_adapters.posix.root import PosixRoot
from dpone_adapters.yaml.contract_files import contract_named


@attrs.frozen
class ProjectVersionService:
    """The contracts under `root`. Each is named by its ref or its file, or is given as it is."""

    root: Path = attrs.field(converter=Path)
    plugins: Sequence[object] = ()

    def diff(self, new: StrPath | Contract, *, old: StrPath | Contract | None = None) -> Comparison:
        """Without `old`, a draft is compared with the latest version, and a version with the last
        before it. `root` need not be a project.
        """
        after = self._contract(new)
        with PosixRoot.open(self.root) as directory:
            ports = wired(directory, load_plugins(self.plugins))
            inputs = Inputs(ports.files)
            before = predecessor(after, inputs, ports) if old is None else self._contract(old)
            return compared(before, after, inputs, ports)

    def publish(
        self,
        draft: StrPath | Contract,
        *,
        name: str | None = None,
        allow_breaking: bool = False,
        dry_run: bool = False,
        base: int | None = None,
        by: str | None = None,
    ) -> Publication:
        """Write a draft as the next version. One that is refused as breaking is not raised."""
        if not (self.root / CONFIG).exists():
            raise no_project(str(self.root))
        contract = self._contract(draft)
        request = PublishRequest(name, allow_breaking, dry_run, base, by)
        with scaffold_ports(self.root, load_plugins(self.plugins)) as ports:
            return publish(contract, request, ports=ports, clock=SystemClock())

    def _contract(self, given: StrPath | Contract) -> Contract:
        return given if isinstance(given, Contract) else contract_named(self.root, given)
