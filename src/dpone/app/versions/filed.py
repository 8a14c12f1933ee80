"""The versions of contracts that a project has on file."""

from collections.abc import Iterable
from functools import partial

from dpone.app.inputs import Inputs
from dpone.app.quality.linting import lint_all
from dpone.domain.authoring.quality import version_number
from dpone.domain.quality.contract import (
    CONTRACTS,
    Contract,
    can_name_a_folder,
    path_of,
    ref_of,
    version_path,
)
from dpone.domain.quality.lint_report import LintReport
from dpone.domain.versions.seals import seals_beside
from dpone_ports.compiler import Compiler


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


def filed_paths(inputs: Inputs) -> list[str]:
    """Of every version. Any other file there is a draft, which may well be unfinished."""
    return [
        path
        for name, own in filed(inputs).items()
        for path in sorted(version_path(name, number) for number in own)
    ]


def lint_filed(paths: Iterable[str], inputs: Inputs, compiler: Compiler) -> LintReport:
    """A published version that was edited is among the errors."""

    def read(path: str) -> Contract:
        return compiler.contract(inputs.read(path) or b"", path, inputs.read(seals_beside(path)))

    return lint_all((partial(read, path) for path in paths), compiler=compiler)
