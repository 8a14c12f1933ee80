"""A comparison of two versions, and whom it concerns."""

from typing import Literal, TypedDict

import attrs

from dpone.domain import wording
from dpone.domain.authoring.quality import contract_id
from dpone.domain.envelope import Envelope, envelope
from dpone.domain.errors import Problem
from dpone.domain.project.snapshot import Project
from dpone.domain.selection.engine import SelectionEngine
from dpone.domain.selection.request import SelectionRequest
from dpone.domain.versions.codes import VersionCode
from dpone.domain.versions.diff import Change
from dpone.domain.versions.seals import ChangeDocument


class AffectedDocument(TypedDict):
    id: str
    owner: str | None
    reason: str


class DiffDocument(Envelope):
    """What changed from `old` to `new`. `affected` are held to it, or lie downstream of such."""

    schema: Literal["dpone.contract-diff.v1"]
    old: str | None
    new: str
    breaking: bool
    changes: list[ChangeDocument]
    affected: list[AffectedDocument]


class PublicationDocument(Envelope):
    """`written` is false for a dry run, a refusal, and a draft that is published already."""

    schema: Literal["dpone.contract-publication.v1"]
    contract: str
    path: str
    written: bool
    previous: str | None
    breaking: bool
    changes: list[ChangeDocument]
    affected: list[AffectedDocument]


@attrs.frozen
class Comparison:
    """`old` is None for a first version."""

    old: str | None
    new: str
    changes: tuple[Change, ...] = ()
    affected: tuple[AffectedDocument, ...] = ()
    warnings: tuple[Problem, ...] = ()

    @property
    def breaking(self) -> int:
        return sum(change.effect == "breaking" for change in self.changes)

    def errors(self, fix: str = "Tell the owners of the affected workloads.") -> list[Problem]:
        if not self.breaking:
            return []
        cause = f"It has {wording.counted(self.breaking, 'breaking change')} from `{self.old}`."
        return [VersionCode.BREAKING.problem(cause, fix=fix)]

    def change_documents(self) -> list[ChangeDocument]:
        return [
            ChangeDocument(effect=each.effect, subject=each.subject, message=each.message)
            for each in self.changes
        ]

    def to_document(self) -> DiffDocument:
        return {
            "schema": "dpone.contract-diff.v1",
            **envelope(self.errors(), self.warnings),
            "old": self.old,
            "new": self.new,
            "breaking": bool(self.breaking),
            "changes": self.change_documents(),
            "affected": list(self.affected),
        }


@attrs.frozen
class Publication:
    comparison: Comparison
    path: str
    outcome: Literal["published", "unchanged", "planned", "refused"]

    @property
    def errors(self) -> list[Problem]:
        fix = "If that is meant, publish it with `--allow-breaking`."
        return self.comparison.errors(fix) if self.outcome == "refused" else []

    def to_document(self) -> PublicationDocument:
        comparison = self.comparison
        return {
            "schema": "dpone.contract-publication.v1",
            **envelope(self.errors, comparison.warnings),
            "contract": comparison.new,
            "path": self.path,
            "written": self.outcome == "published",
            "previous": comparison.old,
            "breaking": bool(comparison.breaking),
            "changes": comparison.change_documents(),
            "affected": list(comparison.affected),
        }


def affected_by(name: str, project: Project) -> tuple[AffectedDocument, ...]:
    """The workloads that are held to any version of a contract, then those downstream of them."""
    held = {
        workload: refs
        for workload, pipeline in project.pipelines.items()
        if (refs := sorted(ref for ref in pipeline.contracts if contract_id(ref) == name))
    }
    if not held:
        return ()
    request = SelectionRequest(select=[f"id:{workload}+" for workload in held])
    selected = SelectionEngine().select(project.graph, request).selected
    return tuple(
        AffectedDocument(
            id=entry.id,
            owner=entry.node.owner,
            reason=f"held to {', '.join(held[entry.id])}" if entry.id in held else entry.summary,
        )
        for entry in sorted(selected, key=lambda entry: entry.id not in held)
    )
