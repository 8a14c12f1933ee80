"""Every hook. A plugin is a module, named by an entry point in the group `dpone`."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Protocol

import pluggy

if TYPE_CHECKING:
    from dpone_ports.baseline_store import BaselineStoreSpec
    from dpone_ports.connectors import ConnectorSpec
    from dpone_ports.credentials import CredentialResolver
    from dpone_ports.notifier import Notifier
    from dpone_ports.recipes import RecipeSpec

NAMESPACE = "dpone"
# A plugin states the one that it was written for as `DPONE_API`. Saying nothing means 1.
API_VERSION = 2
# The sink port was different before this version. The other ports have only grown since 1.
OLDEST_SINK_API = 2

hookspec = pluggy.HookspecMarker(NAMESPACE)
hookimpl = pluggy.HookimplMarker(NAMESPACE)


class Hooks(Protocol):
    """A plugin has any of these as functions that are marked `@hookimpl`."""

    @hookspec
    def dpone_connectors(self) -> "Iterable[ConnectorSpec]":
        """Offer kinds of system, by the name that a `type` gives."""

    @hookspec
    def dpone_recipes(self) -> "Iterable[RecipeSpec]":
        """Offer recipes, by the name that `dpone init pipeline --recipe` gives."""

    @hookspec
    def dpone_credential_resolvers(self) -> "Mapping[str, CredentialResolver]":
        """Offer ways to find secrets, by the name that `credentials.resolver` gives."""

    @hookspec
    def dpone_baseline_stores(self) -> "Iterable[BaselineStoreSpec]":
        """Offer places to keep a baseline, by the name that a baseline's `store` gives."""

    @hookspec
    def dpone_notifiers(self) -> "Mapping[str, Notifier]":
        """Offer ways to deliver an alert, by the name that a route's `notifier` gives."""
