"""Reads a whole project into its snapshot."""

from collections.abc import Iterator
from contextlib import contextmanager

import attrs

from dpone.app.discovery import discover
from dpone.app.inputs import Inputs
from dpone.app.ports import ProjectPorts
from dpone.domain import paths, wording
from dpone.domain.authoring.pipeline import Pipeline
from dpone.domain.codes import PipelineCode, ProjectCode
from dpone.domain.errors import DponeError, Location
from dpone.domain.limits import exceeded
from dpone.domain.project.assembly import assemble
from dpone.domain.project.config import CONFIG, ProjectFile
from dpone.domain.project.inventory import Listing
from dpone.domain.project.snapshot import Project
from dpone.domain.selection.codes import SelectionCode
from dpone.domain.selection.named import SELECTORS, NamedSelectors, SelectorsFile
from dpone.domain.tree import Placed
from dpone_ports.compiler import Compiler


@attrs.frozen
class OpenProject:
    """A snapshot, and the means to read more that will be verified along with it."""

    project: Project
    inputs: Inputs
    ports: ProjectPorts


@contextmanager
def opened(ports: ProjectPorts, selectors: str | None = None) -> Iterator[OpenProject]:
    """Load the project, and fail at the end of the block if anything that was read has changed."""
    inputs = Inputs(ports.files)
    yield OpenProject(load(inputs, ports, selectors), inputs, ports)
    inputs.verify()


def no_project(where: str) -> DponeError:
    return ProjectCode.NOT_FOUND.error(
        f"There is no {CONFIG} in {where}.",
        fix="Change to a project's folder, or start one: `dpone init project` or `dpone demo`.",
    )


def read_config(inputs: Inputs, compiler: Compiler) -> Placed[ProjectFile]:
    """Read dpone.yaml, whose limits then apply to all else that `inputs` reads."""
    file = compiler.document(inputs, CONFIG, ProjectFile, ProjectCode.CONFIG_INVALID)
    if file is None:
        raise no_project("the project's folder")
    inputs.limits = file.value.limits
    return file


def load(inputs: Inputs, ports: ProjectPorts, selectors_path: str | None = None) -> Project:
    compiler = ports.compiler
    file = read_config(inputs, compiler)
    config, limits = file.value, file.value.limits
    inventory = discover(inputs, compiler, config.layout)
    if (count := len(inventory.listings)) > limits.workloads:
        cause = f"The project has {count:,} workloads, and its limit is {limits.workloads:,}."
        raise exceeded(cause, "workloads", file.at("limits", "workloads"))

    selectors = NamedSelectors()
    with inventory.problems.gathered():
        selectors = _selectors(inputs, compiler, selectors_path)
    pipelines = {}
    for workload in sorted(inventory.listings):
        with inventory.problems.gathered(workload):
            pipelines[workload] = _compiled(inputs, compiler, inventory.listings[workload])
        inputs.require_within_budget()
    if pinning := [workload for workload, pipeline in pipelines.items() if pipeline.recipe]:
        from dpone.app.shelf import Shelf  # most projects pin no recipe

        shelf = Shelf(inputs, compiler, config.authoring.recipe_catalog)
        for workload in pinning:
            with inventory.problems.gathered(workload):
                pipelines[workload] = shelf.vetted(pipelines.pop(workload))
    return assemble(config, inventory, pipelines, selectors, ports.connectors)


def _selectors(inputs: Inputs, compiler: Compiler, path: str | None) -> NamedSelectors:
    file = compiler.document(
        inputs, path or SELECTORS, SelectorsFile, SelectionCode.CATALOG_INVALID
    )
    if file is None and path not in (None, SELECTORS):
        raise SelectionCode.NAMED_NOT_FOUND.error(
            f"{path} does not exist.", fix="Correct the path after `--selectors`."
        )
    return NamedSelectors.read(file) if file else NamedSelectors()


def _compiled(inputs: Inputs, compiler: Compiler, listing: Listing) -> Pipeline:
    if not paths.is_confined(listing.path):
        raise PipelineCode.PATH_INVALID.error(
            f"{wording.shown(listing.path)} is not a path inside the project.",
            fix=f"Write up to {paths.MAX_LENGTH} characters from the project's root, with `/` and "
            "without `..`.",
            at=listing.at,
        )
    if pipeline := compiler.pipeline(inputs, listing.path, listing.domain):
        return pipeline
    if listing.at == Location(listing.path):
        raise PipelineCode.NOT_FOUND.error(
            "This file is missing.", fix="Add it, or remove its folder.", at=listing.at
        )
    raise SelectionCode.CATALOG_INVALID.error(
        f"The source of `{listing.id}`, {listing.path}, does not exist.",
        fix="Correct `authoring_source`, or remove the entry.",
        at=listing.at,
    )
