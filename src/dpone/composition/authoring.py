"""Scaffolds and recipes, on a POSIX file system."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from dpone.app import recipes
from dpone.app.ports import ProjectPorts
from dpone.app.scaffolds import dag, pipeline, project
from dpone.app.scaffolds.workshop import ScaffoldPorts
from dpone.composition.plugins import Plugins, load_plugins
from dpone.composition.project import project_or_here, wired
from dpone.domain.errors import Problem
from dpone.domain.recipes.listing import (
    PinDocument,
    RecipeDocument,
    RecipeListDocument,
    ValidationDocument,
)
from dpone.domain.recipes.routes import Route
from dpone.domain.scaffolds.report import ScaffoldReport
from dpone.domain.scaffolds.request import DagRequest, PipelineRequest
from dpone_adapters.posix.lock import PosixLock
from dpone_adapters.posix.root import PosixRoot
from dpone_adapters.yaml.editor import YamlEditor


def init_project(
    root: Path, layout: Literal["flat", "domain_first"] | None = None, airflow: bool = False
) -> ScaffoldReport:
    with scaffold_ports(root, load_plugins(), create=True) as ports:
        return project.init_project(layout, airflow, ports=ports)


def init_domain(root: Path, name: str, team: str, contact: str, approvers: str) -> ScaffoldReport:
    with scaffold_ports(root, load_plugins()) as ports:
        return project.init_domain(name, team, contact, approvers, ports=ports)


def init_dag(root: Path, request: DagRequest) -> ScaffoldReport:
    with scaffold_ports(root, load_plugins()) as ports:
        return dag.init_dag(request, datetime.now(UTC).date(), ports=ports)


def init_pipeline(root: Path, request: PipelineRequest) -> ScaffoldReport:
    plugins = load_plugins()
    with scaffold_ports(root, plugins) as ports:
        return pipeline.init_pipeline(request, ports=ports, built_in=plugins.recipes)


def list_recipes(start: Path, wanted: Route) -> RecipeListDocument:
    plugins = load_plugins()
    with _anywhere(start, plugins) as ports:
        return recipes.list_recipes(wanted, ports=ports, built_in=plugins.recipes)


def show_recipe(start: Path, ref: str) -> RecipeDocument:
    plugins = load_plugins()
    with _anywhere(start, plugins) as ports:
        return recipes.show_recipe(ref, ports=ports, built_in=plugins.recipes)


def pin_artifact(root: Path, path: str) -> PinDocument:
    with _anywhere(root, load_plugins()) as ports:
        return recipes.pin_artifact(path, ports=ports)


def validate_catalog(root: Path) -> tuple[ValidationDocument, list[Problem]]:
    with _anywhere(root, load_plugins()) as ports:
        return recipes.validate_catalog(ports=ports)


@contextmanager
def scaffold_ports(root: Path, plugins: Plugins, create: bool = False) -> Iterator[ScaffoldPorts]:
    # The lock and the files share one open directory, so replacing the path cannot split them.
    with PosixRoot.open(root, create=create) as directory:
        ports = wired(directory, plugins)
        yield ScaffoldPorts(ports, YamlEditor(ports.connectors), PosixLock(directory))


@contextmanager
def _anywhere(start: Path, plugins: Plugins) -> Iterator[ProjectPorts]:
    """The project around `start` or, if there is none, that folder."""
    with PosixRoot.open(project_or_here(start)) as directory:
        yield wired(directory, plugins)
