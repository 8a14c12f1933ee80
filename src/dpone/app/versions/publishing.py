"""Publishes a draft as the next version of its contract."""

import posixpath
from typing import Literal

import attrs

from dpone.app.draft import Draft
from dpone.app.scaffolds.workshop import ScaffoldPorts
from dpone.app.versions.comparing import compared, version
from dpone.app.versions.filed import versions
from dpone.domain.authoring.quality import version_number
from dpone.domain.errors import Location, errors_in
from dpone.domain.quality.codes import QualityCode
from dpone.domain.quality.contract import (
    Contract,
    ref_of,
    require_publishable,
    version_path,
)
from dpone.domain.tree import Map
from dpone.domain.versions import seals
from dpone.domain.versions.codes import VersionCode
from dpone.domain.versions.numbering import release_edits
from dpone.domain.versions.report import Comparison, Publication
from dpone_ports.clock import Clock


@attrs.frozen
class PublishRequest:
    """`name` is the folder to publish in, if not the draft's id. With `base`, the latest version
    must still be that one, where 0 means none.
    """

    name: str | None = None
    allow_breaking: bool = False
    dry_run: bool = False
    base: int | None = None
    by: str | None = None


def publish(
    contract: Contract, request: PublishRequest, *, ports: ScaffoldPorts, clock: Clock
) -> Publication:
    """The version and its seal are written under the project's lock, and never over anything.

    A latest version that equals the draft and has no seal is published where it is. That serves a
    file which was written there by hand, and finishes the job of a command that was killed.
    """
    notices = ports.project.compiler.lint(contract)
    errors_in(notices).raise_any()
    name = request.name or contract.id
    require_publishable(name, "Pass `--name` with", Location(contract.path))
    record = seals.seals_beside(version_path(name, 1))
    with ports.lock.held():
        draft = Draft(ports.project.files)
        sealed, numbers = seals.read_seals(draft.read(record), record), versions(name, draft)
        # A number is never used twice, even if its file was deleted.
        gone = (version_number(ref_of(seal["file"]) or "") for seal in sealed)
        number, data = max((*numbers, *gone), default=0) + 1, None
        if numbers:
            path = version_path(name, numbers[-1])
            tree = _tree(current := draft.read(path) or b"", path, ports)
            seals.require_unedited(tree, sealed)
            same = _numbered(contract, numbers[-1], ports)
            if current.splitlines() in (same.splitlines(), contract.data.splitlines()):
                if any(seal["file"] == posixpath.basename(path) for seal in sealed):
                    if not request.dry_run:
                        draft.commit()  # It only removes what a killed command left.
                    return Publication(
                        Comparison(None, f"{name}@v{numbers[-1]}"), path, "unchanged"
                    )
                number, data = numbers.pop(), current
        _require_base(request.base, name, numbers[-1] if numbers else 0)

        path, data = version_path(name, number), data or _numbered(contract, number, ports)
        new = ports.project.compiler.contract(data, path)
        found = Comparison(None, new.ref)
        if numbers:
            old = version(name, numbers[-1], draft, ports.project)
            found = compared(old, new, draft, ports.project)
        found = attrs.evolve(found, warnings=(*notices, *found.warnings))
        outcome: Literal["published", "planned", "refused"] = "planned"
        if found.breaking and not request.allow_breaking:
            outcome = "refused"
        elif not request.dry_run:
            seal = seals.Seal(
                file=posixpath.basename(path),
                digest=seals.digest_of(_tree(data, path, ports)),
                published_at=clock.now().isoformat(timespec="seconds"),
                published_by=request.by,
                changes=found.change_documents(),
            )
            draft.create(path, data)
            draft.write(record, seals.seals_to_bytes([*sealed, seal]))
            draft.commit()
            outcome = "published"
        return Publication(found, path, outcome)


def _tree(data: bytes, path: str, ports: ScaffoldPorts) -> Map:
    return ports.project.compiler.tree(data, path, QualityCode.INVALID)


def _require_base(base: int | None, name: str, latest: int) -> None:
    if base not in (None, latest):
        raise VersionCode.OUTDATED.error(
            f"The draft started from version {base}, and the latest of `{name}` is {latest}.",
            fix="Bring the draft up to date with it, so that nobody's change is undone.",
        )


def _numbered(contract: Contract, number: int, ports: ScaffoldPorts) -> bytes:
    data = contract.data
    for keys, text in release_edits(contract, _tree(data, contract.path, ports), number):
        data = ports.editor.replace(data, keys, text)
    return data
