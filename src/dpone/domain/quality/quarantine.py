"""The quarantine: a table beside the target, with its columns and these five more."""

from collections.abc import Mapping
from datetime import datetime
from typing import Literal, TypedDict

import attrs

from dpone.domain.authoring.process import Table
from dpone.domain.digest import fingerprint
from dpone.domain.envelope import Envelope, Framed
from dpone.domain.loads.columns import TEXT, Column, DataType
from dpone.domain.quality.moment import aware
from dpone.domain.quality.report import QualityDocument, Row

# The names are the stored format, and `_v1` in the last is its version.
ID, RULES, RUN, AT, CONTRACT = (
    f"_dpone_{name}" for name in ("id", "rules", "run_id", "at", "contract_v1")
)
MARKS = (
    Column(ID, TEXT),
    Column(RULES, TEXT),
    Column(RUN, TEXT),
    Column(AT, DataType("timestamptz", scale=6)),
    Column(CONTRACT, TEXT),
)
MARK_NAMES = frozenset(mark.name for mark in MARKS)
SEPARATOR = ", "


class HeldDocument(TypedDict):
    workload_id: str
    process: str
    table: str
    rows: int
    rules: dict[str, int]


class QuarantineListDocument(Framed):
    """How many rows each process holds back, in all and by the rule that they broke."""

    schema: Literal["dpone.quarantine-list.v1"]
    quarantines: list[HeldDocument]


class HeldRowDocument(TypedDict):
    id: str
    rules: list[str]
    run_id: str
    quarantined_at: str
    contract: str
    values: dict[str, str | None]


class QuarantineRowsDocument(Framed, HeldDocument):
    """A page of quarantined rows, as text. Classified columns are masked."""

    schema: Literal["dpone.quarantine-rows.v1"]
    offset: int
    page: list[HeldRowDocument]


class ReplayDocument(Envelope):
    """Rows that are `still_failing` or `superseded` stay in the quarantine.

    It has `passed` if none is still failing. `warnings` are about recording the replay's audit.
    """

    schema: Literal["dpone.quarantine-replay.v1"]
    table: str
    published: int
    still_failing: int
    superseded: int
    quality: QualityDocument | None


class PurgeDocument(Framed):
    """Quarantined rows that were deleted for good."""

    schema: Literal["dpone.quarantine-purge.v1"]
    table: str
    purged: int


@attrs.frozen
class Pick:
    """Which quarantined rows are meant: those that meet every condition that is given."""

    rule: str | None = None
    run_id: str | None = None
    ids: tuple[str, ...] = ()
    before: datetime | None = None


EVERYTHING = Pick()


@attrs.frozen
class Stamp:
    """What a load writes beside each row that it holds back."""

    run_id: str
    at: datetime
    contract: str


def quarantine_of(table: Table) -> Table:
    name = table.name.removesuffix(".parquet")
    if len(name.encode()) > 50:  # PostgreSQL's names have 63 bytes.
        name = f"{name.encode()[:40].decode(errors='ignore')}_{fingerprint(name)[-8:]}"
    return Table(f"{name}__quarantine", table.schema)


@attrs.frozen
class Fallback:
    """What became of older versions: some were `staged`, and some `held`, by list of rules."""

    staged: int = 0
    held: Mapping[str, int] = attrs.field(factory=dict)


def by_rule(counts: Mapping[str, int]) -> dict[str, int]:
    """From rows by their list of rules, to rows by rule."""
    found: dict[str, int] = {}
    for listed, count in counts.items():
        for rule in listed.split(SEPARATOR):
            found[rule] = found.get(rule, 0) + count
    return dict(sorted(found.items()))


def row_document(row: Row) -> HeldRowDocument:
    at = row[AT] and aware(datetime.fromisoformat(row[AT] or "")).isoformat()
    return HeldRowDocument(
        id=row[ID] or "",
        rules=(row[RULES] or "").split(SEPARATOR),
        run_id=row[RUN] or "",
        quarantined_at=at or "",
        contract=row[CONTRACT] or "",
        values={name: value for name, value in row.items() if name not in MARK_NAMES},
    )
