"""What `dpone plugins` answers."""

from typing import Literal, TypedDict

from dpone.domain.envelope import Envelope
from dpone.domain.plugins.options import OptionDocument


class ConnectorDocument(TypedDict):
    """Options are null for a role that it does not play. `audits` in its own engine, or not."""

    name: str
    dialect: str | None
    strategies: list[str]
    audits: bool
    connection: list[OptionDocument]
    source: list[OptionDocument] | None
    sink: list[OptionDocument] | None


class StoreDocument(TypedDict):
    name: str
    options: list[OptionDocument]


class OfferedRecipeDocument(TypedDict):
    name: str
    sha256: str


class PluginDocument(TypedDict):
    """Only the offers that can be used are listed. A `faulty` plugin is named in `errors`."""

    name: str
    status: Literal["ok", "faulty"]
    built_in: bool
    distribution: str | None
    version: str | None
    module: str
    path: str | None
    connectors: list[ConnectorDocument]
    recipes: list[OfferedRecipeDocument]
    credential_resolvers: list[str]
    baseline_stores: list[StoreDocument]
    notifiers: list[str]


class PluginListDocument(Envelope):
    """Every plugin, and the version of the plugin API that this dpone speaks."""

    schema: Literal["dpone.plugin-list.v1"]
    api_version: int
    plugins: list[PluginDocument]
