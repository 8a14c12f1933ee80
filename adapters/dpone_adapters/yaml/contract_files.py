"""Contracts by the names that people type. A file may lie anywhere, so no read is confined."""

import os
from pathlib import Path

from dpone.domain.quality.contract import CONTRACTS, Contract, no_such_contract, path_of
from dpone.domain.versions.seals import seals_beside
from dpone_adapters.posix.filesystem import read_named
from dpone_adapters.yaml.contracts import ContractLoader


def contract_files(root: Path) -> list[Path]:
    return sorted(file for end in ("yaml", "yml") for file in root.glob(f"{CONTRACTS}/**/*.{end}"))


def contract_named(root: Path, name: str | os.PathLike[str]) -> Contract:
    """By its ref in the project under `root`, or by its file."""
    file = root / (path_of(str(name)) or name)
    if not os.path.exists(file):  # `Path.exists` raises if the name is too long.
        raise no_such_contract(str(name), (each.name for each in contract_files(root)))
    path = (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()
    data, seals = read_named(file), root / seals_beside(path)
    return ContractLoader().contract(data, path, read_named(seals) if seals.exists() else None)
