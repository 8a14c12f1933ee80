"""`dpone recipe`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dpone.cli import output
from dpone.cli.options import Format, current_project
from dpone.domain import wording

if TYPE_CHECKING:
    from dpone.domain.recipes.listing import RecipeDocument, RecipeListDocument

app = typer.Typer(name="recipe", help="Find, pin and validate recipes.")

_MOST_LISTED = 14
_ORIGINS = ("catalog", "plugin", "built_in")
Filter = Annotated[str | None, typer.Option(metavar="NAME")]


@app.command("list")
def list_(
    source: Filter = None, sink: Filter = None, strategy: Filter = None, form: Format = "text"
) -> None:
    """List the recipes, and the routes that the connectors offer."""
    from dpone.composition.authoring import list_recipes
    from dpone.domain.recipes.routes import Route

    found = list_recipes(Path.cwd(), Route(source or "*", sink or "*", strategy or "*"))
    if form == "json":
        output.result(found)
    else:
        count = wording.counted(len(found["recipes"]), "recipe")
        output.summary("recipe list", count, _listed(found, whole=bool(source or sink or strategy)))


def _listed(found: "RecipeListDocument", whole: bool) -> Iterator[str]:
    # The platform's own come first: they are what a governed project should use.
    recipes = sorted(found["recipes"], key=lambda recipe: _ORIGINS.index(recipe["origin"]))
    shown = recipes if whole else recipes[:_MOST_LISTED]
    names = max((len(recipe["ref"]) for recipe in shown), default=0)
    for recipe in shown:
        notes = [recipe["evidence_status"].lower() if recipe["scaffoldable"] else "unsupported"]
        notes += [recipe["status"]] * (recipe["status"] != "stable")
        route = f"{recipe['source']} -> {recipe['sink']}, {recipe['strategy']}"
        yield f"{recipe['ref']:{names}}  {route} ({', '.join(notes)})"
    if len(shown) < len(recipes):
        yield f"and {len(recipes) - len(shown):,} more: filter with `--source` or `--sink`"
    routes = found["routes"]
    yield f"routes: {len(routes)}, with a recipe or by hand, from any source to any sink"
    yield "sources: " + ", ".join(dict.fromkeys(route["source"] for route in routes))
    yield "sinks: " + ", ".join(dict.fromkeys(route["sink"] for route in routes))
    yield "strategies: " + ", ".join(dict.fromkeys(route["strategy"] for route in routes))
    if doubts := sorted({name for route in routes for name in route["unverified_connectors"]}):
        yield "unverified, as not tested against a real server: " + ", ".join(doubts)
    if recipes:
        yield f"next: dpone recipe show {recipes[0]['ref']}"


@app.command()
def show(ref: Annotated[str, typer.Argument(metavar="REF")], form: Format = "text") -> None:
    """Show a recipe's route, parameters and profiles."""
    from dpone.composition.authoring import show_recipe

    recipe = show_recipe(Path.cwd(), ref)
    if form == "json":
        output.result(recipe)
    else:
        output.summary("recipe show", ref, _described(recipe))


def _described(recipe: "RecipeDocument") -> Iterator[str]:
    if recipe["description"]:
        yield " ".join(recipe["description"].split())
    evidence = "; ".join([recipe["evidence_status"].lower(), *recipe["limitations"]])
    yield f"route: {recipe['route_id']} ({recipe['support_status']}, {evidence})"
    if recipe["owner"]:
        domain = f", only for the domain {recipe['domain']}" if recipe["domain"] else ""
        yield f"{recipe['status']}, owned by {recipe['owner']}{domain}"
    if recipe["plugin"]:
        yield f"from the plugin {recipe['plugin']}: {recipe['ref']}@{recipe['sha256']}"
    if recipe["install_extras"]:
        yield f"extras needed to run it: {', '.join(recipe['install_extras'])}"
    for parameter in recipe["parameters"]:
        facts = [] if parameter["default"] is None else [f"default {parameter['default']}"]
        facts += [] if parameter["overridable"] else ["fixed"]
        facts += ["one of " + ", ".join(map(str, parameter["enum"]))] if parameter["enum"] else []
        head = f"parameter {parameter['name']} ({', '.join([parameter['type'], *facts])})"
        yield f"{head}: {parameter['description']}" if parameter["description"] else head
    for profile in recipe["profiles"]:
        locks = ", ".join(profile["locked_parameters"]) or "nothing"
        yield f"profile {profile['ref']}{' (default)' if profile['default'] else ''}: locks {locks}"
    if recipe["scaffoldable"]:
        yield f"next: dpone init pipeline NAME --recipe {recipe['ref']}"


@app.command()
def pin(file: Annotated[str, typer.Argument(metavar="FILE")], form: Format = "text") -> None:
    """Print the entry that pins a recipe, profile or component."""
    from dpone.composition.authoring import pin_artifact
    from dpone.composition.project import within

    root = current_project()
    entry = pin_artifact(root, within(root, Path.cwd(), file))
    if form == "json":
        output.result(entry)
        return
    path = entry["artifact_ref"]
    # The output is YAML, ready to paste, and JSON's quoting is YAML's too.
    quoted = path if re.fullmatch(r"[\w./-]+", path) else json.dumps(path)
    output.say(
        f"- kind: {entry['kind']}",
        f"  ref: {entry['ref']}",
        f"  artifact_ref: {quoted}",
        f"  sha256: {entry['sha256']}",
    )


@app.command()
def validate(form: Format = "text") -> None:
    """Verify the catalog and everything that it pins."""
    from dpone.composition.authoring import validate_catalog

    found, warnings = validate_catalog(current_project())
    if form == "json":
        output.result(found, warnings=warnings)
        return
    output.problems(warnings)
    recipes = wording.counted(len(found["recipes"]), "recipe")
    artifacts = wording.counted(len(found["artifacts"]), "artifact")
    output.summary("recipe validate", "OK", [f"{found['catalog_id']}: {recipes}, {artifacts}"])
