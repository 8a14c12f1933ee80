"""Which files a table's name stands for."""

import glob
import gzip
import os
import posixpath
import re
import stat
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

import attrs

from dpone.domain import wording
from dpone.domain.authoring.process import Table
from dpone.domain.errors import DponeError, Location
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import ORIGIN
from dpone_adapters.file import FileConnection
from dpone_adapters.sql.session import Session
from dpone_ports.endpoint import Endpoint

LONGEST_ROW = 16 << 20
BLOCK_BYTES = 256 << 10
_UNDECODED = re.compile("[\udc80-\udcff]")
_QUARANTINE = "__quarantine.parquet"


class Stamp(NamedTuple):
    """What any write to a file changes, even one that restores its time of modification."""

    size: int
    modified_ns: int
    changed_ns: int
    inode: int

    def __str__(self) -> str:
        return ":".join(map(str, self))


@attrs.frozen
class DataFile:
    """`shown` is its path as the registry spells it, and `inside` its path within the folder."""

    path: Path
    shown: str
    inside: str
    stamp: Stamp

    @property
    def extension(self) -> str:
        return posixpath.splitext(self.inside.lower().removesuffix(".gz"))[1]

    @property
    def is_gzipped(self) -> bool:
        return self.path.suffix.lower() == ".gz"

    def blocks(self, copy: Path | None = None) -> Iterator[bytes]:
        """Whole lines at a time, of the file or of its uncompressed `copy`.

        Unlike DuckDB, this tests the checksum of a gzipped file.
        """
        opener = gzip.open if self.is_gzipped and not copy else open
        try:
            with opener(copy or self.path, "rb") as opened:
                while block := opened.read(BLOCK_BYTES):
                    yield block + opened.readline(LONGEST_ROW)
        except (OSError, EOFError, zlib.error) as error:
            raise self.unreadable(error) from None

    def lines(
        self, encoding: str = "utf-8-sig", errors: str = "strict", newline: str = ""
    ) -> Iterator[str]:
        opener = gzip.open if self.is_gzipped else open
        try:
            with opener(self.path, "rt", encoding=encoding, errors=errors, newline=newline) as text:
                for number, line in enumerate(iter(partial(text.readline, LONGEST_ROW), ""), 1):
                    if len(line) == LONGEST_ROW:
                        raise self.invalid(
                            f"This line is longer than {LONGEST_ROW >> 20} MiB.",
                            fix="Check that this is the right file, with one row to a line.",
                            line=number,
                        )
                    yield line
        except (OSError, EOFError, zlib.error) as error:
            raise self.unreadable(error) from None

    def unreadable(self, error: Exception) -> DponeError:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        return self.invalid(f"It cannot be read: {cause}.", fix="Replace it.")

    def undecodable(self, encoding: str, line: int) -> DponeError:
        return self.invalid(
            f"This is not {encoding} text.",
            fix="Save it as CSV in UTF-8, or set `encoding`: Excel writes `cp1252`, `utf-16` or "
            "`utf-8`.",
            line=line,
        )

    def invalid(self, cause: str, *, fix: str, line: int | None = None) -> DponeError:
        return LoadCode.FILE_INVALID.error(cause, fix=fix, at=Location(self.shown, line))


def relative(table: Table) -> str:
    """A schema is a folder."""
    name = posixpath.normpath(posixpath.join(table.schema or "", table.name))
    if name.startswith("/") or ".." in name.split("/"):
        raise LoadCode.UNSUPPORTED.error(
            f"{wording.shown(name)} is outside the connection's folder.",
            fix="Write a relative name without `..`, or change the connection's `path`.",
        )
    return name


def matching(endpoint: Endpoint[FileConnection], table: Table) -> list[DataFile]:
    folder, pattern = (endpoint.root / endpoint.settings.path).absolute(), relative(table)
    if not posixpath.splitext(pattern)[1] and os.path.isfile(folder / f"{pattern}.parquet"):
        pattern += ".parquet"  # As the sink names it.
    exact = os.path.isfile(folder / pattern)
    found = [pattern] if exact else sorted(glob.glob(pattern, root_dir=folder, recursive=True))
    names = [name for name in found if exact or not _is_hidden(name, pattern)]
    files = [
        DataFile(path, posixpath.normpath(f"{endpoint.settings.path}/{name}"), name, stamp)
        for name in dict.fromkeys(names)
        if (stamp := _stamp(path := folder / name))
    ]
    if odd := next((file for file in files if _UNDECODED.search(file.inside)), None):
        raise LoadCode.FILE_INVALID.error(
            f"The name of {odd.shown!a} is not UTF-8 text.", fix="Rename the file."
        )
    if not files:
        hidden = [name for name in found if os.path.isfile(folder / name)]
        near = wording.nearest(pattern, os.listdir(folder)) if os.path.isdir(folder) else None
        fix = f"Did you mean `{near}`?" if near else "Correct the name, or put the file there."
        raise LoadCode.SOURCE_FAILED.error(
            f"No file in {endpoint.settings.path} matches {wording.shown(pattern)}.",
            fix=f"A wildcard skips {wording.shown(hidden[0])}; to read it, write its name in full."
            if hidden
            else fix,
            absent=True,
        )
    return files


def _is_hidden(name: str, pattern: str) -> bool:
    """Whether a wildcard reached a writer's own file, such as Spark's `_temporary/` or `_SUCCESS`.

    `glob` has already skipped the names that start with a dot.
    """
    *folders, last = name.split("/")
    written = pattern.split("/")
    if last != written[-1] and (last.startswith("_dpone_") or last.endswith(_QUARANTINE)):
        return True
    # As in Spark, a folder such as `_year=2026` is a partition.
    parts = (*(folder for folder in folders if "=" not in folder), last)
    return any(
        not any(each.startswith("_") and fnmatchcase(part, each) for each in written)
        for part in parts
        if part.startswith("_")
    )


@contextmanager
def unchanging(files: Sequence[DataFile]) -> Iterator[None]:
    """Types may be proved in one scan and rows read in another, which must see the same bytes."""
    try:
        yield
    except Exception:
        require_unchanged(files)  # A change is the likelier cause.
        raise
    require_unchanged(files)


def require_unchanged(files: Iterable[DataFile]) -> None:
    for file in files:
        if _stamp(file.path) != file.stamp:
            raise file.invalid(
                "This file changed while it was read, so nothing was published.",
                fix="Load it again once it is complete. Write files elsewhere, then move them in.",
            )


def _stamp(path: Path) -> Stamp | None:
    """None if there is no regular file."""
    with suppress(OSError):
        status = path.stat()
        if stat.S_ISREG(status.st_mode):
            return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    return None


def listed(paths: list[Path], session: Session) -> str:
    """A SQL list of exactly these files: DuckDB reads each name as a pattern."""
    return f"[{', '.join(session.text(glob.escape(str(path))) for path in paths)}]"


def path_inside(path: Path, file: DataFile) -> str:
    """SQL for the `inside` of each row's file, in a reader with `filename = ORIGIN`.

    `path` is where `file` is read from. The reader's other files are under the same folder.
    """
    return f"substr({ORIGIN}, {len(str(path)) - len(file.inside) + 1})"
