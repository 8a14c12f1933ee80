"""The checkpoint of a file source: which files were loaded, and with what content."""

import hashlib
import json
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple, Self

import attrs

from dpone.domain import stored
from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.file_ledger import FileLedgerDocument, Notation
from dpone_adapters.file.columns import KnownColumns
from dpone_adapters.file.files import DataFile


class Entry(NamedTuple):
    """`columns` are those of all the files that were loaded together with this one."""

    sha256: str
    stamp: str
    columns: tuple[str, ...] = ()

    @property
    def size(self) -> str:
        return self.stamp.partition(":")[0]


@attrs.frozen
class FileLedger:
    """`entries` is by path within the folder. `types` has DuckDB's last type for each column."""

    entries: Mapping[str, Entry] = attrs.field(factory=dict)
    types: Mapping[str, str] = attrs.field(factory=dict)
    notations: Mapping[str, Notation] = attrs.field(factory=dict)

    def to_text(self) -> str:
        groups: defaultdict[tuple[str, ...], dict[str, list[str]]] = defaultdict(dict)
        for name, entry in sorted(self.entries.items()):
            groups[entry.columns][name] = [entry.sha256, entry.stamp]
        document = FileLedgerDocument(
            schema="dpone.file-ledger.v1",
            groups=[{"columns": list(names), "files": files} for names, files in groups.items()],
            types=dict(sorted(self.types.items())),
            notations=dict(sorted(self.notations.items())),
        )
        return json.dumps(document, separators=(",", ":"))

    @classmethod
    def from_text(cls, text: str) -> Self:
        try:
            document: FileLedgerDocument = json.loads(text)
            if not stored.fits(document, FileLedgerDocument):
                raise damaged_ledger()
            entries = {}
            for group in document["groups"]:
                columns = tuple(group["columns"])
                for name, (sha256, stamp) in group["files"].items():
                    entries[name] = Entry(sha256, stamp, columns)
        except (ValueError, RecursionError):
            raise damaged_ledger() from None
        return cls(entries, document["types"], document["notations"])

    def compare(self, files: Sequence[DataFile]) -> "FileScan":
        """Find the files that are new or changed. Only one that may be unchanged is opened."""
        stamps = {name: entry.stamp for name, entry in self.entries.items()}
        doubtful = [file for file in files if stamps.get(file.inside) != str(file.stamp)]
        _wait_for_clock_tick(doubtful)
        entries, new, sha256 = dict(self.entries), [], cache(_sha256)
        for file in doubtful:
            old = entries.get(file.inside)
            if old and old.size == str(file.stamp.size) and old.sha256 == sha256(file):
                entries[file.inside] = old._replace(stamp=str(file.stamp))
            else:
                new.append(file)
        return FileScan(
            attrs.evolve(self, entries=entries), files, dict.fromkeys(new).keys(), sha256
        )


@attrs.frozen
class FileScan:
    """The `files` that match now. Those that are `new` or changed are hashed only when need be."""

    ledger: FileLedger
    files: Sequence[DataFile]
    new: Collection[DataFile]
    sha256: Callable[[DataFile], str]

    def known_columns(self) -> KnownColumns:
        entries = self.ledger.entries
        unread = (entries[file.inside].columns for file in self.files if file not in self.new)
        loaded = (entry.columns for entry in entries.values())
        return KnownColumns(_union(loaded), _union(unread), self.ledger.notations)

    def all_columns(self, read: tuple[str, ...]) -> tuple[str, ...]:
        """The columns of all matching files, given those that were `read` from the new ones."""
        entries = self.ledger.entries
        return _union(read if f in self.new else entries[f.inside].columns for f in self.files)

    def repeats(self) -> dict[DataFile, str]:
        """Each new file that has the bytes of another, with the name of that other."""
        entries = self.ledger.entries
        sizes = Counter(
            [*(e.size for e in entries.values()), *(str(f.stamp.size) for f in self.new)]
        )
        first = {entry.sha256: name for name, entry in reversed([*entries.items()])}
        return {
            file: other
            for file in self.new
            if sizes[str(file.stamp.size)] > 1
            and (other := first.setdefault(self.sha256(file), file.inside)) != file.inside
        }

    def loaded(
        self, columns: tuple[str, ...], types: Mapping[str, str], notations: Mapping[str, Notation]
    ) -> FileLedger:
        """The ledger once the new files are loaded."""
        old = self.ledger
        new = {f.inside: Entry(self.sha256(f), str(f.stamp), columns) for f in self.new}
        return FileLedger(
            {**old.entries, **new}, {**old.types, **types}, {**old.notations, **notations}
        )


def damaged_ledger() -> DponeError:
    return LoadCode.FULL_REFRESH_REQUIRED.error(
        "The target's list of loaded files is damaged, or was written by a later version.",
        fix="Upgrade dpone-engine, or start again with `--full-refresh`.",
    )


def _union(headers: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for header in dict.fromkeys(headers) for name in header))


def _sha256(file: DataFile) -> str:
    try:
        with file.path.open("rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()
    except OSError as error:
        raise file.unreadable(error) from None


def _wait_for_clock_tick(files: Sequence[DataFile]) -> None:
    """A second write within one tick of the file system's clock would leave the stamp as it is."""
    if newest := max((file.stamp.changed_ns for file in files), default=0):
        tick = 0.02 if newest % 10**9 else 2.0  # Some file systems keep only whole seconds.
        age = time.time() - newest / 10**9
        if abs(age) < tick:
            time.sleep(tick - age)
