"""Reads what a deployment holds back into models, for a worker and for the web UI."""

from typing import TYPE_CHECKING, Self, TypeVar, cast

import attrs

from dpone.app.airflow.deployed import Deployed
from dpone.domain.dags import layout
from dpone.domain.dags.checks import ContractDocument
from dpone.domain.dags.codes import AirflowCode
from dpone.domain.dags.layout import DeploymentDocument
from dpone.domain.dags.packs import contract_bytes
from dpone.domain.errors import Location
from dpone.domain.loads.environment import Environment
from dpone.domain.results.settings import RecordSettings
from dpone.domain.tree import Map, planted
from dpone_ports.compiler import Compiler

if TYPE_CHECKING:
    from dpone.domain.quality.contract import Contract

T = TypeVar("T")


@attrs.frozen
class Settings:
    """What a runnable deployment adds to its release."""

    environment: Environment
    records: RecordSettings
    data_root: str

    @classmethod
    def of(cls, deployed: Deployed, compiler: Compiler) -> Self:
        deployed.require_runnable()
        stored = deployed.document(deployed.listed("files", layout.SETTINGS), DeploymentDocument)
        return cls(
            read_back(stored["systems"], Environment, layout.SETTINGS, compiler),
            read_back(stored["records"], RecordSettings, layout.SETTINGS, compiler),
            stored["data_root"] or "",
        )


def read_back(written: object, model: type[T], source: str, compiler: Compiler) -> T:
    """The reverse of `as_written`, by the reader of project files."""
    tree = cast(Map, planted(written, Location(source)))
    return compiler.structure(tree, model, AirflowCode.PACK_FAILED).value


def read_shipped(shipped: ContractDocument, compiler: Compiler) -> "Contract":
    return compiler.contract(contract_bytes(shipped), shipped["path"])
