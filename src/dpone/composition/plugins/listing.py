"""What is installed, from where, and what it offers."""

from functools import cache
from importlib.metadata import version
from inspect import getmodule
from typing import Any, TypeVar

from dpone.composition.plugins import Plugins, load_plugins
from dpone.composition.plugins.offers import Offers
from dpone.composition.plugins.registry import Plugin
from dpone.domain import wording
from dpone.domain.codes import ProjectCode
from dpone.domain.envelope import envelope
from dpone.domain.errors import Problem
from dpone.domain.plugins.options import options_of
from dpone.domain.plugins.report import ConnectorDocument, PluginDocument, PluginListDocument
from dpone_ports.connectors import ConnectorSpec
from dpone_ports.hooks import API_VERSION

T = TypeVar("T")


def list_plugins(name: str | None = None) -> tuple[PluginListDocument, list[Problem]]:
    """Every plugin, or those that have or offer `name`; and their faults and warnings."""
    plugins = load_plugins()
    kinds: list[Offers[Any]] = [
        *(plugins.specs, plugins.recipes, plugins.resolvers),
        *(plugins.baseline_stores, plugins.notifiers),
    ]
    shown = [*plugins.registry.given, *plugins.registry.installed]
    if name is not None:
        owners = [kind.given.owners | kind.installed.owners for kind in kinds]
        known = {*(plugin.name for plugin in shown), *(key for each in owners for key in each)}
        shown = [p for p in shown if p.name == name] or [
            p for p in shown if any(each.get(name) is p for each in owners)
        ]
        if not shown:
            raise ProjectCode.USAGE.error(
                f"No plugin is named {wording.shown(name)}, or offers anything of that name.",
                fix=wording.choose(name, known),
            )
    faults = [fault for kind in kinds for fault in kind.installed.faults if fault[0] in shown]
    errors = list(dict.fromkeys(problem for _, problem in faults))
    faulty = {plugin for plugin, _ in faults}
    claims = plugins.specs.installed
    warnings = [
        refusal.as_warning()
        for each, spec in claims.offers.items()
        if claims.owners[each] in shown and (refusal := spec.connector.sink_refusal)
    ]
    return {
        "schema": "dpone.plugin-list.v1",
        "api_version": API_VERSION,
        "plugins": [_described(plugin, plugins, plugin in faulty) for plugin in shown],
        **envelope(errors, warnings),
    }, [*errors, *warnings]


def _described(plugin: Plugin, plugins: Plugins, faulty: bool) -> PluginDocument:
    def own(kind: Offers[T]) -> dict[str, T]:
        claims = kind.installed if plugin.entry else kind.given
        return {name: each for name, each in claims.offers.items() if claims.owners[name] is plugin}

    dist = plugin.entry and plugin.entry.dist
    file = getattr(getmodule(plugin.code), "__file__", None) if plugin.code else None
    return PluginDocument(
        name=plugin.name,
        status="faulty" if faulty else "ok",
        built_in=plugin.built_in,
        distribution=plugin.distribution,
        version=dist.version if dist else _our_version() if plugin.built_in else None,
        module=plugin.module,
        path=file or (str(dist.locate_file("")) if dist else None),
        connectors=list(map(_connector, own(plugins.specs).values())),
        recipes=[
            {"name": name, "sha256": recipe.sha256} for name, recipe in own(plugins.recipes).items()
        ],
        credential_resolvers=list(own(plugins.resolvers)),
        baseline_stores=[
            {"name": name, "options": options_of(spec.options)}
            for name, spec in own(plugins.baseline_stores).items()
        ],
        notifiers=list(own(plugins.notifiers)),
    )


@cache
def _our_version() -> str:
    return version("dpone-engine")


def _connector(spec: ConnectorSpec) -> ConnectorDocument:
    connector = spec.connector
    return ConnectorDocument(
        name=connector.name,
        dialect=connector.dialect,
        strategies=list(connector.strategies) if connector.sink else [],
        audits=bool(spec.auditor),
        connection=options_of(connector.connection),
        source=options_of(connector.source) if connector.source else None,
        sink=options_of(connector.sink) if connector.sink else None,
    )
