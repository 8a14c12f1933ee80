"""The versions of contracts that a project has on file."""

from dpone.app.inputs import Inputs
from dpone.domain.authoring.quality import version_number
from dpone.domain.quality.contract import CONTRACTS, can_name_a_folder, path_of, ref_of


def versions(name: str, inputs: Inputs) -> list[int]:
    """The numbers that a contract has files for, in order."""
    folder = f"{CONTRACTS}/{name}"
    files = inputs.entries(folder) if can_name_a_folder(name) else {}
    refs = (ref for file in files if (ref := ref_of(file)) and path_of(ref) == f"{folder}/{file}")
    return sorted(map(version_number, refs))


def filed(inputs: Inputs, only: str | None = None) -> dict[str, list[int]]:
    """The versions of every contract that has some, or of `only` that one."""
    folders = (name for name, kind in inputs.entries(CONTRACTS).items() if kind == "directory")
    wanted = (name for name in folders if only in (None, name))
    return {name: own for name in wanted if (own := versions(name, inputs))}
