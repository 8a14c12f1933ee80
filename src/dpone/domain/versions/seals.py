"""The record of a contract's published versions, which is what keeps them from changing."""

import posixpath
from typing import Literal, TypedDict

from dpone.domain import stored
from dpone.domain.digest import fingerprint
from dpone.domain.errors import Location
from dpone.domain.tree import Map
from dpone.domain.versions.codes import VersionCode


class ChangeDocument(TypedDict):
    effect: Literal["breaking", "relaxed", "neutral"]
    subject: str
    message: str


class Seal(TypedDict):
    """`digest` covers keys and values, but not `status`, comments, layout or line ends."""

    file: str
    digest: str
    published_at: str
    published_by: str | None
    changes: list[ChangeDocument]


class SealsDocument(TypedDict):
    """The versions that `dpone contract publish` has written into one folder, oldest first."""

    schema: Literal["dpone.contract-versions.v1"]
    versions: list[Seal]


def seals_beside(path: str) -> str:
    return posixpath.join(posixpath.dirname(path), "versions.json")


def read_seals(data: bytes | None, path: str) -> list[Seal]:
    if data is None:
        return []
    fix = "Restore it from version control."
    return stored.from_bytes(data, SealsDocument, VersionCode.EDITED, path, fix)["versions"]


def seals_to_bytes(seals: list[Seal]) -> bytes:
    return stored.to_bytes(SealsDocument(schema="dpone.contract-versions.v1", versions=seals))


def digest_of(tree: Map) -> str:
    """A version is deprecated and retired long after it was published."""
    return fingerprint({key: value for key, value in tree.items() if key != "status"})


def require_unedited(tree: Map, seals: list[Seal]) -> None:
    """A file that has no seal was written by hand, and its authors may change it."""
    name = posixpath.basename(tree.path)
    if any(seal["file"] == name and seal["digest"] != digest_of(tree) for seal in seals):
        raise VersionCode.EDITED.error(
            "This version was edited after it was published.",
            fix="Move the edited file elsewhere, restore this one from version control, and run "
            "`dpone contract publish` on the edit.",
            at=Location(tree.path),
        )
