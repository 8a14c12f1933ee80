"""A release, which is the same in every environment, and its deployment in one."""

from collections.abc import Mapping, Sequence
from typing import Literal, Self, TypedDict

import attrs

from dpone.domain.authoring.pipeline import SourceFileDocument
from dpone.domain.dags import layout
from dpone.domain.dags.checks import ShippedContractDocument
from dpone.domain.dags.edges import PairDocument
from dpone.domain.dags.graph import DeployedGraphDocument
from dpone.domain.dags.layout import ArtifactDocument, DeploymentDocument, IndexDocument
from dpone.domain.dags.packs import PackDocument
from dpone.domain.dags.specs import DagDocument
from dpone.domain.digest import digest


class OriginDocument(TypedDict):
    id: str
    semantic_fingerprint: str
    source_files: list[SourceFileDocument]


class ProvenanceDocument(TypedDict):
    selection_fingerprint: str
    catalog_fingerprint: str
    state_fingerprint: str | None
    workloads: list[OriginDocument]
    pruned_boundary_edges: list[PairDocument]
    bridged_edges: list[PairDocument]


class ReleaseDocument(TypedDict):
    """The files of a release, and what they were made from. Its digest is the release's id."""

    schema: Literal["dpone.release-set.v1"]
    partial: bool
    dag_specs: list[ArtifactDocument]
    workload_packs: list[ArtifactDocument]
    contracts: list[ArtifactDocument]
    provenance: ProvenanceDocument | None


@attrs.frozen
class Release:
    id: str
    manifest: ReleaseDocument = attrs.field(repr=False)
    files: Mapping[str, bytes] = attrs.field(repr=False)

    @classmethod
    def of(
        cls,
        dags: Sequence[DagDocument] = (),
        packs: Sequence[PackDocument] = (),
        contracts: Sequence[ShippedContractDocument] = (),
        provenance: ProvenanceDocument | None = None,
        *,
        partial: bool = False,
    ) -> Self:
        """Without arguments it is the empty release, which is the same in every project."""
        files: dict[str, bytes] = {}

        def add(name: str, path: str, document: object) -> ArtifactDocument:
            files[path] = layout.encoded(document)
            return _artifact(name, path, files[path])

        manifest = ReleaseDocument(
            schema="dpone.release-set.v1",
            partial=partial,
            dag_specs=[add(dag["dag_id"], _spec_path(dag["dag_id"]), dag) for dag in dags],
            workload_packs=[
                add(pack["workload_id"], f"packs/{pack['workload_id']}.airflow-pack.json", pack)
                for pack in packs
            ],
            contracts=[add(each["ref"], f"{each['path']}.json", each) for each in contracts],
            provenance=provenance,
        )
        return cls(add("", layout.MANIFEST, manifest)["sha256"], manifest, files)

    @property
    def folder(self) -> str:
        return layout.release_folder(self.id)


@attrs.frozen
class Runtime:
    """What makes a deployment runnable. The two mappings are models, as they would be written."""

    environment: str
    systems: dict[str, object]
    records: dict[str, object]
    data_root: str
    graph: DeployedGraphDocument
    pool: str | None = None


@attrs.frozen
class Deployment:
    index: IndexDocument = attrs.field(repr=False)
    files: Mapping[str, bytes] = attrs.field(repr=False)

    @classmethod
    def of(cls, release: Release, state: bytes | None, runtime: Runtime | None = None) -> Self:
        """Without a runtime it is a preview. `state` is the baseline that it carries."""
        environment = runtime.environment if runtime else layout.PREVIEW
        settings = DeploymentDocument(
            schema="dpone.deployment.v1",
            environment=environment,
            runnable=runtime is not None,
            release_id=release.id,
            data_root=runtime.data_root if runtime else None,
            systems=runtime.systems if runtime else None,
            records=runtime.records if runtime else None,
        )
        files = {layout.SETTINGS: layout.encoded(settings)}
        files |= {layout.STATE: state} if state else {}
        files |= {layout.GRAPH: layout.encoded(runtime.graph)} if runtime else {}
        base = f"{layout.SCHEME}{release.folder}/"
        manifest = _artifact(
            layout.MANIFEST, base + layout.MANIFEST, release.files[layout.MANIFEST]
        )

        def rebased(listed: Sequence[ArtifactDocument]) -> list[ArtifactDocument]:
            return [{**each, "artifact_ref": base + each["artifact_ref"]} for each in listed]

        index = IndexDocument(
            schema="dpone.airflow-deployment-index.v1",
            deployment_id="",
            release_id=release.id,
            environment=environment,
            runnable=runtime is not None,
            partial=release.manifest["partial"],
            pool=runtime.pool if runtime else None,
            files=[manifest, *(_artifact(name, name, data) for name, data in files.items())],
            dag_specs=rebased(release.manifest["dag_specs"]),
            workload_packs=rebased(release.manifest["workload_packs"]),
            contracts=rebased(release.manifest["contracts"]),
        )
        index["deployment_id"] = layout.index_id(index)
        return cls(index, {**files, layout.INDEX: layout.encoded(index), layout.SUCCESS: b""})

    @property
    def id(self) -> str:
        return self.index["deployment_id"]

    @property
    def folder(self) -> str:
        return layout.deployment_folder(self.index["environment"], self.id)


def _artifact(name: str, ref: str, data: bytes) -> ArtifactDocument:
    return ArtifactDocument(id=name, artifact_ref=ref, sha256=digest(data), bytes=len(data))


def _spec_path(dag_id: str) -> str:
    """A DAG's id may be too long for a file name, or differ from another only in case."""
    if len(dag_id) > 200 or not dag_id.islower():
        dag_id = f"{dag_id[:200]}.{digest(dag_id.encode())[-8:]}"
    return f"dags/{dag_id}.dag-spec.json"
