"""Reads the files that say which systems an environment has."""

from typing import TYPE_CHECKING, TypeVar

import attrs

from dpone.app.inputs import Inputs
from dpone.app.ports import ProjectPorts
from dpone.app.project import OpenProject, read_config
from dpone.domain import wording
from dpone.domain.codes import ProjectCode
from dpone.domain.environments import (
    DEFAULT_ENVIRONMENT,
    REGISTRIES,
    BindingRuntime,
    BindingSetFile,
    Connection,
    CredentialRuntimeFile,
    RegistryFile,
)
from dpone.domain.errors import Problem, Problems
from dpone.domain.plugins.offers import Unusable
from dpone.domain.project.config import ProjectFile
from dpone.domain.tree import Placed

if TYPE_CHECKING:
    from dpone.domain.loads.environment import Environment

T = TypeVar("T")
_INVALID = ProjectCode.ENVIRONMENT_INVALID


@attrs.frozen
class _Files:
    inputs: Inputs
    ports: ProjectPorts


OpenFiles = OpenProject | _Files


def check_environment_files(current: OpenProject) -> list[Problem]:
    """Raise every fault in every environment's files, an inline password above all.

    A connection of a faulty plugin cannot be judged, and gives a warning.
    """
    problems, warnings = Problems(), []
    files: dict[str, type] = dict.fromkeys(map(_registry, _registries(current)), RegistryFile)
    for name in _folders(current):
        files |= {_bindings(name): BindingSetFile, _runtime(name): CredentialRuntimeFile}
    for path, model in files.items():
        with problems.gathered():
            file: Placed[object] | None = _read(current, path, model)
            if file and isinstance(file.value, RegistryFile):
                warnings += [
                    attrs.evolve(
                        entry.connection.problem, severity="warning", at=file.at("connections", ref)
                    )
                    for ref, entry in file.value.connections.items()
                    if isinstance(entry.connection, Unusable)
                ]
    problems.raise_any()
    return warnings


def read_settings(ports: ProjectPorts, name: str | None) -> tuple[ProjectFile, "Environment"]:
    """dpone.yaml and one environment, for a command that needs no workload."""
    files = _Files(Inputs(ports.files), ports)
    return read_config(files.inputs, ports.compiler).value, read_environment(files, name)


def has_environments(ports: ProjectPorts) -> bool:
    files = _Files(Inputs(ports.files), ports)
    return bool(_registries(files) or _folders(files))


def read_environment(current: OpenFiles, name: str | None = None) -> "Environment":
    """Without a binding set, a `connection_ref` names an entry of the registry itself."""
    # A static check has no use for these two.
    from dpone.domain.loads.codes import ConnectionCode
    from dpone.domain.loads.environment import Environment

    known = {*_registries(current), *_folders(current)}
    if name is None or (name == "development" and name not in known):
        name = DEFAULT_ENVIRONMENT
    if name not in known:
        raise ConnectionCode.ENVIRONMENT_NOT_FOUND.error(
            f"The project has no environment {wording.shown(name)}.",
            fix=wording.choose(name, known, f"List its connections in {_registry(name)}."),
        )
    bindings = _read(current, _bindings(name), BindingSetFile)
    path = (bindings and bindings.value.connection_registry_ref) or _registry(name)
    registry = _read(current, path, RegistryFile)
    if registry is None:
        raise ConnectionCode.ENVIRONMENT_NOT_FOUND.error(
            f"{path} does not exist.",
            fix=f"List the connections of `{name}` in it.",
            at=bindings.at("connection_registry_ref") if bindings else None,
        )
    runtime = _read(current, _runtime(name), CredentialRuntimeFile)
    for file in (bindings, registry, runtime):
        # A file copied from another environment would otherwise lead a load to the wrong systems.
        if file and file.value.environment != name:
            raise _INVALID.error(
                f"This file is for `{file.value.environment}`, and is read for `{name}`.",
                fix=f"Check that its contents are right, then write `environment: {name}`.",
                at=file.at("environment"),
            )
    connections = registry.value.connections
    if bindings:
        path, connections = _bindings(name), _bound(bindings, registry.value)
    return Environment(name, connections, path, runtime.value.vault if runtime else None)


def read_runtime(current: OpenProject, name: str) -> Placed[BindingRuntime] | None:
    """Where the tasks of an environment run, if its binding set says."""
    file = _read(current, _bindings(name), BindingSetFile)
    return file.part("runtime", file.value.runtime) if file and file.value.runtime else None


def _bound(bindings: Placed[BindingSetFile], registry: RegistryFile) -> dict[str, Connection]:
    names = {ref: binding.connection_ref for ref, binding in bindings.value.bindings.items()}
    Problems(
        _INVALID.problem(
            f"`{ref}` is bound to `{entry}`, which the registry does not have.",
            fix=wording.choose(entry, registry.connections),
            at=bindings.at("bindings", ref),
        )
        for ref, entry in names.items()
        if entry not in registry.connections
    ).raise_any()
    return {ref: registry.connections[entry] for ref, entry in names.items()}


def _read(current: OpenFiles, path: str, model: type[T]) -> Placed[T] | None:
    return current.ports.compiler.document(current.inputs, path, model, _INVALID)


def _registries(current: OpenFiles) -> list[str]:
    files = current.inputs.entries(REGISTRIES)
    return [file.removesuffix(".yaml") for file in files if file.endswith(".yaml")]


def _folders(current: OpenFiles) -> list[str]:
    return [name for name, kind in current.inputs.entries("environments").items() if kind != "file"]


def _registry(name: str) -> str:
    return f"{REGISTRIES}/{name}.yaml"


def _bindings(name: str) -> str:
    return f"environments/{name}/binding-set.yaml"


def _runtime(name: str) -> str:
    return f"environments/{name}/credential-runtime.yaml"
