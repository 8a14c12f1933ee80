"""`dpone plugins`."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from dpone.cli import output
from dpone.cli.options import Format
from dpone.domain import wording

if TYPE_CHECKING:
    from dpone.domain.plugins.options import OptionDocument
    from dpone.domain.plugins.report import ConnectorDocument, PluginDocument

app = typer.Typer()


@app.command()
def plugins(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NAME]", help="A plugin or a connector, to show with its options."),
    ] = None,
    form: Format = "text",
) -> None:
    """List the plugins, where they are from, and what they offer."""
    from dpone.composition.plugins.listing import list_plugins

    found, problems = list_plugins(name)
    errors = [problem for problem in problems if problem.severity == "error"]
    if form == "json":
        output.document(found)
    else:
        output.problems(problems)
        listed = found["plugins"]
        built_in = sum(plugin["built_in"] for plugin in listed)
        faulty = sum(plugin["status"] == "faulty" for plugin in listed)
        verdict = name or f"{len(listed) - built_in} installed, {built_in} built in"
        lines = [line for plugin in listed for line in _described(plugin, whole=bool(name))]
        if not name:
            lines += [f"plugin API: {found['api_version']}", "options: dpone plugins NAME"]
        verdict += f", {faulty} faulty" if faulty else ""
        output.summary("plugins", verdict, lines, passed=not errors)
    output.exit_for(errors)


def _described(plugin: "PluginDocument", whole: bool) -> Iterator[str]:
    offers = {
        "connector": [_roles(connector) for connector in plugin["connectors"]],
        "recipe": [recipe["name"] for recipe in plugin["recipes"]],
        "credential resolver": plugin["credential_resolvers"],
        "baseline store": [store["name"] for store in plugin["baseline_stores"]],
        "notifier": plugin["notifiers"],
    }
    offered = [
        f"{what}{'s' * (len(names) > 1)} {wording.listed(names, len(names) if whole else 5)}"
        for what, names in offers.items()
        if names
    ]
    if plugin["built_in"] and not whole:
        yield f"{plugin['name']} (built in): {'; '.join(offered)}"
        return
    faulty = ", faulty" if plugin["status"] == "faulty" else ""
    origin = f"{plugin['distribution']} {plugin['version']}{faulty}"
    yield f"{plugin['name']} ({origin}): {plugin['path']}"
    yield from (f"  {line}" for line in offered)
    if whole:
        for connector in plugin["connectors"]:
            name = connector["name"]
            yield from _options(f"`connection` of {name}", connector["connection"])
            yield from _options(f"`source.options` of {name}", connector["source"])
            yield from _options(f"`sink.options` of {name}", connector["sink"])
        for store in plugin["baseline_stores"]:
            yield from _options(
                f"`options` of the baseline store {store['name']}", store["options"]
            )


def _roles(connector: "ConnectorDocument") -> str:
    roles = {
        "source": connector["source"] is not None,
        "sink": connector["sink"] is not None,
        "checks": connector["audits"],
    }
    return f"{connector['name']} ({', '.join(role for role, plays in roles.items() if plays)})"


def _options(title: str, options: "Sequence[OptionDocument] | None") -> Iterator[str]:
    if options:
        yield title
    for option in options or ():
        facts = [option["type"], *["required"] * option["required"]]
        if option["default"] is not None:
            facts.append(f"default {json.dumps(option['default'])}")
        head = f"  {option['name']} ({'; '.join(facts)})"
        yield f"{head}: {option['help']}" if option["help"] else head
