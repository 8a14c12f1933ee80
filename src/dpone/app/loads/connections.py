"""Turns a process's `connection_ref` into a source, a sink or an auditor."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import attrs

from dpone.domain import wording
from dpone.domain.authoring import process
from dpone.domain.connectors import Connector
from dpone.domain.environments import Credentials
from dpone.domain.errors import DponeError
from dpone.domain.loads.codes import ConnectionCode, LoadCode, extra_missing
from dpone.domain.loads.environment import Environment
from dpone.domain.loads.plan import Job
from dpone_ports.connectors import ConnectorSpec
from dpone_ports.credentials import CredentialResolver
from dpone_ports.endpoint import Endpoint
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
    `normalised` takes SQL and its dialect, and leaves out its comments and layout.
    """

    environment: Environment
    root: Path
    specs: Mapping[str, ConnectorSpec]
    resolvers: Mapping[str, CredentialResolver]
    borrowing: Borrowing
    normalised: Callable[[str, str | None], str]
    _endpoints: dict[str, Endpoint[Any]] = attrs.field(factory=dict, init=False)

    def source(self, side: process.Source) -> Source:
        self.environment.connection(side)
        return self._opened(side.connection_ref, self.specs[side.type].source, "source")

    def sink(self, side: process.Sink) -> Sink:
        self.environment.connection(side)
        return self._opened(side.connection_ref, self.specs[side.type].sink, "sink")

    def located(self, job: Job) -> Job:
        """`job` with all that its cursor is bound to."""
        source = job.process.source
        origin = self.environment.connection(source).connection
        dialect = self.specs[source.type].connector.dialect
        return attrs.evolve(job, origin=origin, normal=lambda sql: self.normalised(sql, dialect))

    def connector(self, ref: str) -> Connector:
        return self.specs[self.environment.named(ref).type].connector

    def auditor(self, ref: str) -> "AbstractContextManager[Auditor]":
        connector = self.connector(ref)
        spec = self.specs[connector.name]
        if spec.auditor or not connector.source:
            return self._opened(ref, spec.auditor, "auditor")
        side = partial(process.Source, connector.name, ref, options=connector.source())
        return self.borrowing(self._opened(ref, spec.source, "source"), side)

    def require_registered(self, side: process.Source | process.Sink) -> None:
        """It is in the environment, and its resolver is installed. No credential is read."""
        if credentials := self.environment.connection(side).credentials:
            self.resolver(credentials)

    def resolver(self, credentials: Credentials) -> CredentialResolver:
        if credentials.resolver not in self.resolvers:
            raise ConnectionCode.CREDENTIALS_UNAVAILABLE.error(
                f"No installed credential resolver is named {wording.shown(credentials.resolver)}.",
                fix=wording.choose(credentials.resolver, self.resolvers),
            )
        return self.resolvers[credentials.resolver]

    @contextmanager
    def discreet(self) -> Iterator[None]:
        """Keep every resolved secret out of the errors of the block. Drivers do quote them."""
        try:
            yield
        except DponeError as error:
            raise DponeError(
                *(attrs.evolve(p, message=self.masked(p.message)) for p in error.problems)
            ) from None

    def endpoint(self, name: str, settings: T, wanted: Credentials | None) -> Endpoint[T]:
        """For a system that is neither a source nor a sink. Its secrets are masked like theirs."""
        found = Endpoint(name, settings, self.root, self._secrets(name, wanted) if wanted else {})
        self._endpoints[f"{name} {len(self._endpoints)}"] = found
        return found

    def masked(self, text: str) -> str:
        for endpoint in self._endpoints.values():
            for name, secret in endpoint.secrets.items():
                text = text.replace(secret, "***") if secret and name != "username" else text
        return text

    def _opened(
        self,
        ref: str,
        opener: Callable[[Endpoint[Any]], T] | None,
        role: str,
    ) -> T:
        connector = self.connector(ref)
        if opener is None:
            raise LoadCode.UNSUPPORTED.error(
                f"The `{connector.name}` {role} can be checked, but not run.", fix="Use another."
            )
        endpoint = self._endpoint(ref)
        try:
            return opener(endpoint)
        except ImportError as error:
            raise extra_missing(connector.extra, error) from None

    def _endpoint(self, ref: str) -> Endpoint[Any]:
        entry = self.environment.named(ref)
        if ref not in self._endpoints:
            secrets = self._secrets(ref, entry.credentials) if entry.credentials else {}
            self._endpoints[ref] = Endpoint(ref, entry.connection, self.root, secrets)
        return self._endpoints[ref]

    def _secrets(self, ref: str, wanted: Credentials) -> Mapping[str, str]:
        found = self.resolver(wanted)(wanted, self.environment.vault)
        # What stands in place of a name may be the secret itself, so only the usual ones are shown.
        absent = [
            f"`{field}`" + (f" ({name})" if name.isupper() and "_" in name else "")
            for field, name in wanted.fields.items()
            if field not in found
        ]
        if absent:
            raise ConnectionCode.CREDENTIALS_UNAVAILABLE.error(
                f"`{wanted.resolver}` found no {wording.listed(absent)} for `{ref}`.",
                fix="Provide what `credentials.fields` names in the connection registry.",
            )
        return found
