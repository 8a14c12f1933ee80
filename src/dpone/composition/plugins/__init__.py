"""Loads the built-in adapters and other plugins, through the same hooks."""

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

import attrs

from dpone.composition.plugins import kinds
from dpone.composition.plugins.offers import Offers, Projected
from dpone.composition.plugins.registry import Registry
from dpone.domain.connectors import Connectors
from dpone_adapters import (
    baselines,
    clickhouse,
    credentials,
    duckdb,
    file,
    mssql,
    mysql,
    postgres,
    recipes,
    results,
)
from dpone_ports.connectors import ConnectorSpec

if TYPE_CHECKING:
    from dpone.domain.recipes.recipe import Recipe
    from dpone_ports.baseline_store import BaselineStoreSpec
    from dpone_ports.credentials import CredentialResolver
    from dpone_ports.notifier import Notifier

BUILT_IN = (
    *(file, duckdb, postgres, clickhouse, mysql, mssql),
    *(recipes, credentials, baselines, results),
)


@attrs.frozen
class Plugins:
    """A hook is called when something of its kind is first asked for."""

    registry: Registry
    specs: Offers[ConnectorSpec]
    resolvers: "Offers[CredentialResolver]"
    baseline_stores: "Offers[BaselineStoreSpec]"
    recipe_digests: Offers[str]
    recipes: "Offers[Recipe]"
    notifiers: "Offers[Notifier]"

    @property
    def connectors(self) -> Connectors:
        return Projected(self.specs, cache(lambda name: self.specs[name].connector))


def load_plugins(extra: Iterable[object] = (), *, installed: bool = True) -> Plugins:
    """`extra` are a caller's own. Installed ones are imported only once a name is not found."""
    registry = Registry(BUILT_IN, extra, installed=installed)
    return Plugins(
        registry,
        Offers(registry, kinds.CONNECTORS),
        Offers(registry, kinds.RESOLVERS),
        Offers(registry, kinds.BASELINE_STORES),
        Offers(registry, kinds.RECIPE_DIGESTS),
        Offers(registry, kinds.RECIPES),
        Offers(registry, kinds.NOTIFIERS),
    )
