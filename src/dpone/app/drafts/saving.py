"""Writes drafts of contracts into a folder."""

from collections.abc import Callable, Mapping

from dpone.app.draft import Draft
from dpone.domain.codes import ProjectCode
from dpone.domain.errors import Location, Problems
from dpone_ports.filesystem import FileSystem
from dpone_ports.lock import Lock


def save_drafts(
    drafts: Mapping[str, bytes], shown: Callable[[str], str], *, files: FileSystem, lock: Lock
) -> None:
    """All of them or none, and never over a file that says something else."""
    with lock.held():
        draft = Draft(files)
        for name, data in drafts.items():
            draft.create(name, data)
        Problems(
            ProjectCode.FILE_EXISTS.problem(
                "This file is already there, with other contents, so nothing was written.",
                fix="Remove it, or choose another `--output`.",
                at=Location(shown(name)),
            )
            for name in draft.conflicts
        ).raise_any()
        draft.commit()
