"""Reads data contracts."""

from functools import cache

import attrs

from dpone.domain.authoring.pipeline import Pipeline, SourceFile
from dpone.domain.digest import digest
from dpone.domain.errors import DponeError, Location, Problems
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.contract import Contract, path_of
from dpone.domain.quality.files import ContractFile, Implementation
from dpone.domain.quality.gates import terms_of
from dpone.domain.quality.reading import read_contract
from dpone.domain.versions.seals import read_seals, require_unedited, seals_beside
from dpone_adapters.yaml.parser import parse
from dpone_adapters.yaml.structure import Structurer
from dpone_ports.filesystem import Reader


@cache
def _structurer() -> Structurer:
    """Making its hooks takes longer than reading a contract, and no connector has a say in them."""
    return Structurer({})


class ContractLoader:
    """Many pipelines share a contract, so each is read and judged once."""

    def __init__(self) -> None:
        self._read: dict[tuple[bytes, str], Contract | DponeError] = {}
        self._unedited: set[tuple[bytes, str, bytes]] = set()

    def attach(self, files: Reader, pipeline: Pipeline) -> Pipeline:
        """The pipeline with the contracts that it names, once they are known to fit it."""
        contracts, problems = {}, Problems()
        for process in pipeline.processes:
            at = pipeline.places[process.name]
            with problems.gathered():
                if process.quality and (ref := process.quality.contract):
                    contracts[ref] = self._named(files, ref, at)
                    contracts[ref].require_in_service(at)
                terms_of(process, contracts, at)
        Problems(dict.fromkeys(problems)).raise_any()
        read = (SourceFile("contract", each.path, digest(each.data)) for each in contracts.values())
        return attrs.evolve(pipeline, contracts=contracts, files=(*pipeline.files, *read))

    def _named(self, files: Reader, ref: str, at: Location) -> Contract:
        path = path_of(ref) or ref
        data = files.read(path)
        if data is None:
            raise QualityCode.NOT_FOUND.error(
                f"The contract `{ref}` does not exist.", fix=f"It belongs in {path}.", at=at
            )
        return self.contract(data, path, files.read(seals_beside(path)))

    def contract(self, data: bytes, path: str, seals: bytes | None = None) -> Contract:
        """With the `seals` that lie beside it, a version that was edited is refused."""
        if seals is not None and (data, path, seals) not in self._unedited:
            tree = parse(data, path, QualityCode.INVALID)
            require_unedited(tree, read_seals(seals, seals_beside(path)))
            self._unedited.add((data, path, seals))
        if (data, path) not in self._read:
            try:
                self._read[data, path] = self._compiled(data, path)
            except DponeError as error:
                self._read[data, path] = error
        if isinstance(found := self._read[data, path], DponeError):
            raise DponeError(*found.problems)
        return found

    def _compiled(self, data: bytes, path: str) -> Contract:
        read, code = _structurer().read, QualityCode.INVALID
        file = read(parse(data, path, code), ContractFile, code)
        return read_contract(file, data, lambda tree: read(tree, Implementation, code).value)
