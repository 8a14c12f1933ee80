"""What waits in an outbox while the results store is out of reach."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Literal, Self, TypedDict

import attrs

from dpone.domain import stored
from dpone.domain.results.audits import Audit, AuditDocument
from dpone.domain.results.codes import ResultsCode
from dpone.domain.results.unsent import Unsent, UnsentDocument


class ParcelDocument(TypedDict):
    """One row of an outbox: audits, the marks of alerts with when each was sent, or unsent ones."""

    schema: Literal["dpone.results-parcel.v1"]
    environment: str
    audits: list[AuditDocument]
    told: dict[str, str]
    unsent: list[UnsentDocument]


@attrs.frozen
class Parcel:
    environment: str
    audits: tuple[Audit, ...] = ()
    told: Mapping[str, datetime] = attrs.field(factory=dict)
    unsent: tuple[Unsent, ...] = ()

    def to_text(self) -> str:
        return json.dumps(
            ParcelDocument(
                schema="dpone.results-parcel.v1",
                environment=self.environment,
                audits=[audit.to_document() for audit in self.audits],
                told={mark: when.isoformat() for mark, when in self.told.items()},
                unsent=[each.to_document() for each in self.unsent],
            )
        )

    @classmethod
    def from_text(cls, text: str) -> Self:
        try:
            said: ParcelDocument = json.loads(text)
            if stored.fits(said, ParcelDocument):
                told = {mark: datetime.fromisoformat(when) for mark, when in said["told"].items()}
                audits = tuple(map(Audit.from_document, said["audits"]))
                unsent = tuple(map(Unsent.from_document, said["unsent"]))
                # Each of these raises on what a store could not keep.
                json.dumps(said, ensure_ascii=False).encode()
                times = [*(each.checked_at for each in audits), *(each.since for each in unsent)]
                if all(time.tzinfo for time in (*times, *told.values())):
                    return cls(said["environment"], audits, told, unsent)
        except (ValueError, LookupError, OverflowError, RecursionError):
            pass
        raise ResultsCode.UNAVAILABLE.error(
            "An outbox has a row that this version of dpone did not write.",
            fix="Upgrade dpone, or delete the row if it was edited.",
        )
