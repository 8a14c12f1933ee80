"""The files of a store, and where each lies. The scheduler's loader reads this, so it is light.

A release is named by the digest of its manifest, and a deployment by the fingerprint of its index.
Each of those two lists the digests of the other files, so one id vouches for every byte.
"""

import json
from collections.abc import Mapping
from typing import Literal, TypedDict

from dpone.domain.digest import fingerprint

PREVIEW = "local-preview"
RELEASES, DEPLOYMENTS = "releases", "deployments"
MANIFEST, INDEX, SETTINGS = "release-set.json", "airflow-index.json", "deployment.json"
STATE, GRAPH, SUCCESS = "selection-state.json", "graph.json", "_SUCCESS"
SCHEME = "cache://"


class ArtifactDocument(TypedDict):
    """`artifact_ref` counts from the store after `cache://`, and else from the listing's folder."""

    id: str
    artifact_ref: str
    sha256: str
    bytes: int


class IndexDocument(TypedDict):
    """All that the scheduler reads first. `partial` says that the project has more workloads."""

    schema: Literal["dpone.airflow-deployment-index.v1"]
    deployment_id: str
    release_id: str
    environment: str
    runnable: bool
    partial: bool
    pool: str | None
    files: list[ArtifactDocument]
    dag_specs: list[ArtifactDocument]
    workload_packs: list[ArtifactDocument]
    contracts: list[ArtifactDocument]


class DeploymentDocument(TypedDict):
    """What a worker adds to a release. It says where credentials are found, and holds none.

    `systems` are its connections, and `records` its results store, alerts and lineage.
    Paths of embedded connections count from `data_root`, and that, if relative, from the store.
    """

    schema: Literal["dpone.deployment.v1"]
    environment: str
    runnable: bool
    release_id: str
    data_root: str | None
    systems: dict[str, object] | None
    records: dict[str, object] | None


def index_id(index: Mapping[str, object]) -> str:
    return fingerprint({**index, "deployment_id": ""})


def encoded(document: object) -> bytes:
    """On one line, which is several times as fast to write as an indented form."""
    return json.dumps(document, separators=(",", ":")).encode() + b"\n"


def folder_name(identity: str) -> str:
    return identity.replace(":", "-")


def identity_of(folder: str) -> str:
    return folder.rpartition("/")[2].replace("-", ":")


def release_folder(release_id: str) -> str:
    return f"{RELEASES}/{folder_name(release_id)}"


def deployment_folder(environment: str, deployment_id: str) -> str:
    return f"{DEPLOYMENTS}/{environment}/{folder_name(deployment_id)}"


def pointer(environment: str) -> str:
    """Each environment has its own, so a preview never moves what runs."""
    return "current" if environment == PREVIEW else f"environments/{environment}"
