"""Turns a process's `connection_ref` into a source, a sink or an auditor."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import attrs

from dpone.app.credentials import Blame, discreet, masked, resolver_of, secrets_of
from dpone.domain.authoring import process
from dpone.domain.connectors import Connector, needs_values
from dpone.domain.environments import Credentials
from dpone.domain.loads.codes import LoadCode, extra_missing
from dpone.domain.loads.environment import Environment
from dpone.domain.loads.job import Job, SourceFacts
from dpone_ports.connectors import ConnectorSpec
from dpone_ports.credentials import CredentialResolver
from dpone_ports.endpoint import Endpoint
from dpone_ports.pool import Pool
from dpone_ports.sink import Sink
from dpone_ports.source import Source

if TYPE_CHECKING:
    from dpone_ports.audit import Auditor

T = TypeVar("T")
Borrowing = Callable[
    [Source, Callable[[process.Table], process.Source]], "AbstractContextManager[Auditor]"
]


@attrs.frozen
class Connections:
    """Resolves the credentials of a connection once, and only if it is asked for.

    Paths of embedded connections count from `root`. `borrowing` audits any source.
    `normalised` takes SQL and its dialect, and leaves out its comments and layout. While `pool`
    is kept open, so is each engine.
    """

    environment: Environment
    root: Path
    specs: Mapping[str, ConnectorSpec]
    resolvers: Mapping[str, CredentialResolver]
    borrowing: Borrowing
    normalised: Callable[[str, str | None], str]
    blame: Blame = lambda _: None
    pool: Pool = attrs.field(factory=Pool)
    _endpoints: dict[str, Endpoint[Any]] = attrs.field(factory=dict, init=False)

    def source(self, side: process.Source) -> Source:
        self.environment.connection(side)
        return self._opened(side.connection_ref, self.specs[side.type].source)

    def sink(self, side: process.Sink) -> Sink:
        self.environment.connection(side)
        return self._opened(side.connection_ref, self.specs[side.type].sink)

    def bind_source(self, job: Job) -> Job:
        """`job` with all that its checkpoint is bound to."""
        source = job.process.source
        connector = self.specs[source.type].connector
        facts = SourceFacts(
            self.environment.connection(source).connection,
            lambda sql: self.normalised(sql, connector.dialect),
            connector.tracks_position,
        )
        return attrs.evolve(job, source=facts)

    def connector(self, ref: str) -> Connector:
        return self.specs[self.environment.named(ref).type].connector

    def auditor(self, ref: str) -> "AbstractContextManager[Auditor]":
        connector = self.connector(ref)
        spec = self.specs[connector.name]
        if spec.auditor:
            return self._opened(ref, spec.auditor)
        if not connector.source:
            raise LoadCode.UNSUPPORTED.error(
                f"The `{connector.name}` connector has neither a source nor an auditor.",
                fix="Read the table with that system's own tools.",
            )
        if needs_values(connector.source):
            raise LoadCode.UNSUPPORTED.error(
                f"The `{connector.name}` source needs options, which a contract cannot give.",
                fix="Audit its rows in a load instead, with a `quality` block.",
            )
        side = partial(process.Source, connector.name, ref, options=connector.source())
        return self.borrowing(self._opened(ref, spec.source), side)

    def require_registered(self, side: process.Source | process.Sink) -> None:
        """It is in the environment, and its resolver is installed. No credential is read."""
        if credentials := self.environment.connection(side).credentials:
            resolver_of(credentials, self.resolvers)

    def discreet(self) -> AbstractContextManager[None]:
        """Keep every resolved secret out of the errors of the block. Drivers do quote them."""
        return discreet(self.masked, self.blame)

    def endpoint(self, name: str, settings: T, wanted: Credentials | None) -> Endpoint[T]:
        """For a system that is neither a source nor a sink. Its secrets are masked like theirs."""
        found = Endpoint(name, settings, self.root, self._secrets(name, wanted) if wanted else {})
        self._endpoints[f"{name} {len(self._endpoints)}"] = found
        return found

    def masked(self, text: str) -> str:
        return masked(text, (endpoint.secrets for endpoint in self._endpoints.values()))

    def _opened(self, ref: str, opener: Callable[[Endpoint[Any]], T] | None) -> T:
        assert opener, "a connector that declares a role without its opener is never offered"
        endpoint = self._endpoint(ref)
        try:
            return opener(endpoint)
        except ImportError as error:
            raise extra_missing(self.connector(ref).extra, error) from None

    def _endpoint(self, ref: str) -> Endpoint[Any]:
        entry = self.environment.named(ref)
        if ref not in self._endpoints:
            secrets = self._secrets(ref, entry.credentials) if entry.credentials else {}
            self._endpoints[ref] = Endpoint(ref, entry.connection, self.root, secrets, self.pool)
        return self._endpoints[ref]

    def _secrets(self, ref: str, wanted: Credentials) -> Mapping[str, str]:
        return secrets_of(ref, wanted, self.resolvers, self.environment.vault)
