"""Saves a repair over a version whose file has errors."""

import attrs

from dpone.app.draft import Draft
from dpone.app.scaffolds.workshop import ScaffoldPorts
from dpone.domain.digest import digest
from dpone.domain.errors import DponeError, Location, errors_in
from dpone.domain.versions.codes import VersionCode
from dpone.domain.versions.seals import seals_beside


@attrs.frozen
class Repair:
    """`seen` is the digest of the file that `data` was made from."""

    path: str
    seen: str
    data: bytes
    dry_run: bool = False


def repair(request: Repair, *, ports: ScaffoldPorts) -> None:
    """A published version can only be made to say again what its seal says."""
    compiler, path = ports.project.compiler, request.path
    with ports.lock.held():
        draft = Draft(ports.project.files)
        current = draft.read(path)
        if current is None or digest(current) != request.seen or _is_sound(current, path, ports):
            raise VersionCode.OUTDATED.error(
                "This is no longer the broken file that you opened.",
                fix="Open it in another tab, so that nobody's change is undone.",
                at=Location(path),
            )
        seals = draft.read(seals_beside(path))
        errors_in(compiler.lint(compiler.contract(request.data, path))).raise_any()
        try:
            compiler.contract(request.data, path, seals)
        except DponeError as error:
            if error.problems[0].at != Location(path):  # The record itself is damaged.
                raise
            raise VersionCode.EDITED.error(
                "This version was published, and the repair does not say what it said then.",
                fix="Undo only the damage, or restore the file from version control. Publish any "
                "other change as the next version.",
                at=Location(path),
            ) from None
        if not request.dry_run:
            draft.write(path, request.data)
            draft.commit()


def _is_sound(data: bytes, path: str, ports: ScaffoldPorts) -> bool:
    try:
        ports.project.compiler.contract(data, path)
    except DponeError:
        return False
    return True
