"""Alerts and lineage events that could not be delivered, and wait for a later run."""

from datetime import datetime, timedelta
from typing import Literal, Self, TypedDict

import attrs

from dpone.domain.results.audits import Audit, AuditDocument, short

Channel = Literal["alerts", "lineage"]

# Long enough for a weekend. An alert that is older would only mislead.
PATIENCE = timedelta(days=3)
# While one run tries to send it, and for a while after that has failed, no other does.
LEASE = timedelta(minutes=5)


class UnsentDocument(TypedDict):
    """`anomalies` has the ids of the flagged checks of each audit."""

    channel: Channel
    audits: list[AuditDocument]
    anomalies: list[list[str]]


@attrs.frozen
class Unsent:
    """The audits of one run. What to send, and where, is worked out anew for each try."""

    channel: Channel
    audits: tuple[Audit, ...]

    @property
    def id(self) -> str:
        """A retry's alert replaces that of the attempt before, but each attempt has its events."""
        first = self.audits[0]
        attempt = first.report["checked_at"] if self.channel == "lineage" else None
        return short([self.channel, first.id, attempt])

    @property
    def since(self) -> datetime:
        return self.audits[0].checked_at

    def to_document(self) -> UnsentDocument:
        return UnsentDocument(
            channel=self.channel,
            audits=[audit.to_document() for audit in self.audits],
            anomalies=[sorted(audit.anomalies) for audit in self.audits],
        )

    @classmethod
    def from_document(cls, said: UnsentDocument) -> Self:
        audits = (
            attrs.evolve(Audit.from_document(audit), anomalies=frozenset(flags))
            for audit, flags in zip(said["audits"], said["anomalies"], strict=True)
        )
        return cls(said["channel"], tuple(audits))
