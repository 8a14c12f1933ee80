"""Connectors: what a plugin says about a kind of system, and how it is opened."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

import attrs

from dpone.domain.connectors import Connector

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from dpone_ports.audit import Auditor
    from dpone_ports.endpoint import Endpoint
    from dpone_ports.sink import Sink
    from dpone_ports.source import Source


@attrs.frozen
class ConnectorSpec:
    """A description only. A driver is imported when its connector is opened, not when listed.

    Each role that `connector` has options for needs its opener, `source` or `sink`.
    Without an `auditor`, a contract is tested on a copy of what `source` gives.
    """

    connector: Connector
    source: "Callable[[Endpoint[Any]], Source] | None" = None
    sink: "Callable[[Endpoint[Any]], Sink] | None" = None
    auditor: "Callable[[Endpoint[Any]], AbstractContextManager[Auditor]] | None" = None


def lazily(name: str) -> Callable[..., Any]:
    """A function that calls `package.module:attribute`, and imports it only then."""
    return lambda *arguments: resolve_name(name)(*arguments)
