"""Where the web UI finds a project: in its folder, or in a deployment that was built from it.

A server lives long, so what is slow to read is kept, and used only while its bytes are the same.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Protocol

from dpone.app.airflow.deployed import Deployed
from dpone.app.airflow.unpacking import Settings, read_back, read_shipped
from dpone.app.environments import has_environments, read_settings
from dpone.app.inputs import Inputs
from dpone.app.ports import ProjectPorts
from dpone.app.project import OpenProject, load, read_config
from dpone.app.selection import ProjectQuery, engine_for
from dpone.app.versions.filed import filed
from dpone.domain.authoring.pipeline import Pipeline, SourceFile
from dpone.domain.authoring.process import Process
from dpone.domain.authoring.quality import contract_id, version_number
from dpone.domain.authoring.sources import Metadata
from dpone.domain.dags import layout
from dpone.domain.dags.checks import ShippedContractDocument
from dpone.domain.dags.codes import AirflowCode
from dpone.domain.dags.graph import DeployedGraphDocument, read_graph
from dpone.domain.dags.packs import PackDocument, contract_bytes
from dpone.domain.environments import DEFAULT_ENVIRONMENT
from dpone.domain.errors import Location
from dpone.domain.loads.environment import Environment
from dpone.domain.project.config import ProjectFile
from dpone.domain.project.snapshot import Project
from dpone.domain.quality.contract import Contract, version_path
from dpone.domain.selection.codes import SelectionCode
from dpone.domain.selection.engine import SelectionEngine
from dpone.domain.selection.evaluation import needs_baseline
from dpone.domain.tree import Map, Placed
from dpone_ports.compiler import Compiler

_KEPT_CONTRACTS = 2_048


class Site(Protocol):
    def settings(self) -> Settings: ...

    def project(self) -> Project: ...

    def engine(self, project: Project, query: ProjectQuery) -> SelectionEngine: ...

    def versions(self, name: str | None = None) -> Mapping[str, Sequence[int]]:
        """Of every contract, or of one. The numbers are in order."""

    def contract(self, name: str, number: int) -> Contract:
        """One that `versions` has listed."""

    def file(self, name: str, number: int) -> tuple[bytes, str]:
        """The bytes and the path of such a version, whether or not they make a contract."""


class Checkout:
    def __init__(
        self,
        ports: Callable[[], AbstractContextManager[ProjectPorts]],
        compiler: Callable[[], Compiler],
        environment: str | None,
    ) -> None:
        self._ports, self._environment, self._compiled = ports, environment, _kept(compiler)
        self._last: tuple[Project, Inputs] | None = None

    def settings(self) -> Settings:
        with self._ports() as ports:
            if self._environment or has_environments(ports):
                config, environment = read_settings(ports, self._environment)
            else:  # A project that connects to nothing yet still has a graph and contracts.
                config = read_config(Inputs(ports.files), ports.compiler).value
                environment = Environment(DEFAULT_ENVIRONMENT, {})
        return Settings(environment, config.records, "")

    def project(self) -> Project:
        with self._ports() as ports:
            if (last := self._last) and last[1].still_in(ports.files):
                return last[0]
            inputs = Inputs(ports.files)
            project = load(inputs, ports)
            inputs.verify()
        # A file that could not be read is not among the inputs, so its repair would go unseen.
        self._last = None if project.problems else (project, inputs)
        return project

    def engine(self, project: Project, query: ProjectQuery) -> SelectionEngine:
        with self._ports() as ports:
            return engine_for(OpenProject(project, Inputs(ports.files), ports), query)

    def versions(self, name: str | None = None) -> Mapping[str, Sequence[int]]:
        with self._ports() as ports:
            return filed(Inputs(ports.files), name)

    def contract(self, name: str, number: int) -> Contract:
        return self._compiled(*self.file(name, number))

    def file(self, name: str, number: int) -> tuple[bytes, str]:
        path = version_path(name, number)
        with self._ports() as ports:
            return Inputs(ports.files).read(path) or b"", path


class Deployment:
    """Whichever is current at the time of each call."""

    def __init__(
        self,
        current: Callable[[], AbstractContextManager[Deployed]],
        compiler: Callable[[], Compiler],
    ) -> None:
        self._current, self._compiler, self._compiled = current, compiler, _kept(compiler)
        self._last: tuple[str, Project] | None = None

    def settings(self) -> Settings:
        with self._current() as deployed:
            return Settings.of(deployed, self._compiler())

    def project(self) -> Project:
        with self._current() as deployed:
            if not (last := self._last) or last[0] != deployed.id:
                self._last = last = deployed.id, self._unpacked(deployed)
        return last[1]

    def engine(self, project: Project, query: ProjectQuery) -> SelectionEngine:
        if needs_baseline(query.request, project.selectors):
            raise SelectionCode.STATE_REQUIRED.error(
                "`state:` compares a project's files with a baseline, and a deployment has none.",
                fix="Ask in the project's folder, with `dpone ui` or `dpone ls`.",
            )
        return SelectionEngine(project.selectors)

    def versions(self, name: str | None = None) -> Mapping[str, Sequence[int]]:
        found: dict[str, list[int]] = {}
        with self._current() as deployed:
            for ref in (artifact["id"] for artifact in deployed.index["contracts"]):
                if name in (None, contract_id(ref)):
                    found.setdefault(contract_id(ref), []).append(version_number(ref))
        return {each: sorted(numbers) for each, numbers in found.items()}

    def contract(self, name: str, number: int) -> Contract:
        return self._compiled(*self.file(name, number))

    def file(self, name: str, number: int) -> tuple[bytes, str]:
        with self._current() as deployed:
            listed = deployed.contract(f"{name}@v{number}")
            shipped = deployed.document(listed, ShippedContractDocument)
        return contract_bytes(shipped), shipped["path"]

    def _unpacked(self, deployed: Deployed) -> Project:
        if not any(each["id"] == layout.GRAPH for each in deployed.index["files"]):
            raise AirflowCode.NOT_FOUND.error(
                "The current deployment holds no graph.", fix="Build it again, and promote it."
            )
        said = deployed.document(deployed.listed("files", layout.GRAPH), DeployedGraphDocument)
        packs = (deployed.document(each, PackDocument) for each in deployed.index["workload_packs"])
        compiler, (graph, selectors) = self._compiler(), read_graph(said)
        pipelines = {pack["workload_id"]: _pipeline(pack, compiler) for pack in packs}
        return Project(ProjectFile("dpone.project.v1"), graph, pipelines, {}, selectors, ())


def _pipeline(pack: PackDocument, compiler: Compiler) -> Pipeline:
    source = pack["source"]
    processes = tuple(read_back(each, Process, source, compiler) for each in pack["processes"])
    return Pipeline(
        Placed(Metadata(pack["workload_id"]), Map(source, 1)),
        "flow",
        processes,
        queries={},
        places={process.name: Location(source) for process in processes},
        files=(SourceFile("primary_source", source, ""),),
        contracts={ref: read_shipped(each, compiler) for ref, each in pack["contracts"].items()},
    )


def _kept(compiler: Callable[[], Compiler]) -> Callable[[bytes, str], Contract]:
    return lru_cache(_KEPT_CONTRACTS)(lambda data, path: compiler().contract(data, path))
