"""Everything that one command has read, so that it can prove that none of it moved."""

from collections.abc import Callable, Mapping
from copy import copy

from dpone.domain.errors import DponeError, Location
from dpone.domain.limits import Limits, exceeded
from dpone.domain.selection.codes import SelectionCode
from dpone_ports.baseline_store import BaselineStore
from dpone_ports.filesystem import FileSystem, Kind


class Inputs:
    """Reads each file and folder once, within `limits`. Absence is remembered too."""

    def __init__(self, files: FileSystem, limits: Limits | None = None) -> None:
        self.limits = limits or Limits()
        self._files = files
        self._bytes = 0
        self._contents: dict[str, bytes | None] = {}
        self._folders: dict[str, Mapping[str, Kind]] = {}
        self._baselines: list[tuple[BaselineStore, bytes | None]] = []

    def read(self, path: str) -> bytes | None:
        if path not in self._contents:
            self.require_within_budget()
            limit = self.limits.file_bytes
            data = self._files.read(path, limit)
            self._bytes += len(data or b"")
            if data and len(data) > limit:
                cause = (
                    f"The file is larger than {limit:,} bytes, a sixteenth of the project's limit."
                )
                raise exceeded(cause, "input_bytes", Location(path))
            self._contents[path] = data
        return self._contents[path]

    def entries(self, path: str) -> Mapping[str, Kind]:
        if path not in self._folders:
            self._folders[path] = self._list(path)
        return self._folders[path]

    def baseline(self, store: BaselineStore) -> bytes | None:
        data = store.read()
        self._baselines.append((store, data))
        return data

    def require_within_budget(self) -> None:
        if self._bytes > self.limits.input_bytes:
            cause = f"The project's files hold more than {self.limits.input_bytes:,} bytes."
            raise exceeded(cause, "input_bytes")

    def verify(self) -> None:
        """Read it all again. Comparing bytes sees an edit that a time stamp could hide."""
        files = self._files
        for path, data in self._contents.items():
            _require_same(path, data, files.read, path, len(data or b""))
        for path, entries in self._folders.items():
            _require_same(path, entries, self._list, path)
        for store, data in self._baselines:
            _require_same(store.name, data, store.read)

    def still_in(self, files: FileSystem) -> bool:
        """Whether `files`, which may be the same folder opened anew, hold all that was read."""
        again = copy(self)
        again._files = files
        try:
            again.verify()
        except DponeError:
            return False
        return True

    def _list(self, path: str) -> Mapping[str, Kind]:
        return self._files.entries(path) or {}


def _require_same(path: str, before: object, read: Callable[..., object], *args: object) -> None:
    try:
        if read(*args) == before:
            return
    except DponeError:
        pass  # It was readable a moment ago, so this is a change too.
    raise changed(path)


def changed(path: str) -> DponeError:
    return SelectionCode.STATE_CHANGED.error(
        "This changed while the command ran, so the result would mix two versions.",
        fix="Run the command again once nothing is writing to the project.",
        at=Location(path),
    )
