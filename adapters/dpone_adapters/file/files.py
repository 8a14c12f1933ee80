"""Which files a table's name stands for."""

import glob
import gzip
import os
import posixpath
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import attrs

from dpone.domain import wording
from dpone.domain.authoring.process import Table
from dpone.domain.errors import DponeError, Location
from dpone.domain.loads.codes import LoadCode
from dpone_adapters.file import FileConnection
from dpone_adapters.sql.session import Session
from dpone_ports.endpoint import Endpoint

LONGEST_ROW = 16 << 20


@attrs.frozen
class DataFile:
    """`shown` is its path as the registry spells it, and `inside` its path within the folder."""

    path: Path
    shown: str
    inside: str

    @property
    def extension(self) -> str:
        return posixpath.splitext(self.inside.lower().removesuffix(".gz"))[1]

    def lines(
        self, encoding: str = "utf-8-sig", errors: str = "strict", newline: str = ""
    ) -> Iterator[str]:
        opener = gzip.open if self.path.suffix.lower() == ".gz" else open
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
            raise self.invalid(f"It cannot be read: {error}.", fix="Replace it.") from None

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
    folder, pattern = endpoint.root / endpoint.settings.path, relative(table)
    if not posixpath.splitext(pattern)[1] and os.path.isfile(folder / f"{pattern}.parquet"):
        pattern += ".parquet"  # As the sink names it.
    exact = os.path.isfile(folder / pattern)
    names = [pattern] if exact else sorted(glob.glob(pattern, root_dir=folder, recursive=True))
    files = [
        DataFile(folder / name, posixpath.normpath(f"{endpoint.settings.path}/{name}"), name)
        for name in dict.fromkeys(names)
        if os.path.isfile(folder / name)
    ]
    if not files:
        near = wording.nearest(pattern, os.listdir(folder)) if os.path.isdir(folder) else None
        raise LoadCode.SOURCE_FAILED.error(
            f"No file in {endpoint.settings.path} matches {wording.shown(pattern)}.",
            fix=f"Did you mean `{near}`?" if near else "Correct the name, or put the file there.",
            absent=True,
        )
    return files


@contextmanager
def unchanging(files: Sequence[DataFile]) -> Iterator[None]:
    """Types may be proved in one scan and rows read in another, which must see the same bytes."""
    before = list(map(_stamp, files))
    try:
        yield
    except Exception:
        _require_same(files, before)  # A change is the likelier cause.
        raise
    _require_same(files, before)


def _require_same(files: Sequence[DataFile], stamps: Sequence[object]) -> None:
    for file, stamp in zip(files, stamps, strict=True):
        if _stamp(file) != stamp:
            raise file.invalid(
                "This file changed while it was read, so nothing was published.",
                fix="Load it again once it is complete. Write files elsewhere, then move them in.",
            )


def _stamp(file: DataFile) -> tuple[int, int, int] | None:
    with suppress(OSError):
        status = file.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return None


def listed(paths: list[Path], session: Session) -> str:
    """A SQL list of exactly these files: DuckDB reads each name as a pattern."""
    return f"[{', '.join(session.text(glob.escape(str(path))) for path in paths)}]"
