"""Compares two contracts, in the light of the project that uses them."""

import attrs

from dpone.app.inputs import Inputs
from dpone.app.ports import ProjectPorts
from dpone.app.project import load
from dpone.app.versions.filed import versions
from dpone.domain.authoring.quality import version_number
from dpone.domain.codes import ProjectCode
from dpone.domain.project.config import CONFIG
from dpone.domain.project.snapshot import Project
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.contract import (
    CONTRACTS,
    Contract,
    version_path,
)
from dpone.domain.versions.diff import compare
from dpone.domain.versions.report import Comparison, affected_by


def version(name: str, number: int, inputs: Inputs, ports: ProjectPorts) -> Contract:
    path = version_path(name, number)
    return ports.compiler.contract(inputs.read(path) or b"", path)


def predecessor(contract: Contract, inputs: Inputs, ports: ProjectPorts) -> Contract:
    """The version before a published one, or the latest for a draft."""
    name, number = contract.id, version_number(contract.ref)
    earlier = [each for each in versions(name, inputs) if not contract.is_filed or each < number]
    if not earlier:
        raise QualityCode.NOT_FOUND.error(
            f"{CONTRACTS}/{name} has no earlier version to compare with.",
            fix="Name both contracts: `dpone contract diff OLD NEW`.",
        )
    return version(name, earlier[-1], inputs, ports)


def compared(old: Contract, new: Contract, inputs: Inputs, ports: ProjectPorts) -> Comparison:
    """Outside a project, no workload is known."""
    found = Comparison(_label(old), _label(new), tuple(compare(old, new)))
    if not found.changes or inputs.read(CONFIG) is None:
        return found
    return with_affected(found, old.id, load(inputs, ports))


def with_affected(found: Comparison, name: str, project: Project) -> Comparison:
    doubt = ProjectCode.OTHERS_BROKEN.warning(
        "The project has errors, so more workloads may be affected than are listed.",
        fix="See them with `dpone check .`.",
    )
    return attrs.evolve(
        found,
        affected=affected_by(name, project),
        warnings=(doubt,) if project.problems else (),
    )


def _label(contract: Contract) -> str:
    """A draft's `version` may still be that of the file it was copied from."""
    return contract.ref if contract.is_filed else contract.path
