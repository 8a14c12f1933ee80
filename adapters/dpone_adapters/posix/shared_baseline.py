"""A baseline in a file that several checkouts may share."""

from pathlib import Path

import attrs

from dpone_adapters.baselines import FileStoreOptions
from dpone_adapters.posix.baseline_store import PosixBaselineStore
from dpone_adapters.posix.lock import PosixLock
from dpone_adapters.posix.root import PosixRoot
from dpone_ports.endpoint import Endpoint


@attrs.frozen
class SharedBaseline:
    endpoint: Endpoint[FileStoreOptions]

    @property
    def name(self) -> str:
        return self.endpoint.name

    def read(self) -> bytes | None:
        if not self._file.parent.exists():
            return None
        with PosixRoot.open(self._file.parent) as folder:
            return PosixBaselineStore(folder, self._file.name).read()

    def swap(self, new: bytes, *, expected: str | None) -> bool:
        with PosixRoot.open(self._file.parent, create=True) as folder, PosixLock(folder).held():
            return PosixBaselineStore(folder, self._file.name).swap(new, expected=expected)

    @property
    def _file(self) -> Path:
        return self.endpoint.root / self.endpoint.settings.path
