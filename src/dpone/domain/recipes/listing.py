"""What `recipe list`, `show`, `pin` and `validate` answer."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from dpone.domain.connectors import Connectors
from dpone.domain.envelope import Framed
from dpone.domain.recipes.pins import ArtifactKind
from dpone.domain.recipes.recipe import Recipe
from dpone.domain.recipes.resolution import ClosureDocument, closure_document
from dpone.domain.recipes.routes import Evidence, Route, routes_of, supported


class RouteFacts(TypedDict):
    route_id: str
    source: str
    sink: str
    strategy: str
    support_status: Literal["supported", "unsupported"]
    evidence_status: Evidence
    install_extras: list[str]
    unverified_connectors: list[str]
    limitations: list[str]


class Beginner(TypedDict):
    recipe_available: bool
    recipe_ref: str | None


class RouteDocument(RouteFacts):
    beginner: Beginner


class RecipeSummary(RouteFacts):
    ref: str
    origin: Literal["built_in", "plugin", "catalog"]
    plugin: str | None
    sha256: str
    description: str | None
    status: str
    owner: str | None
    domain: str | None
    scaffoldable: bool
    scaffold_argv: list[str]


class RecipeListDocument(Framed):
    """The recipes, and the routes that the installed connectors offer with or without one."""

    schema: Literal["dpone.recipe-list.v1"]
    recipes: list[RecipeSummary]
    routes: list[RouteDocument]


class ParameterDocument(TypedDict):
    name: str
    type: str
    description: str | None
    default: object
    required: bool
    overridable: bool
    enum: list[str | None]


class ProfileDocument(TypedDict):
    ref: str
    default: bool
    status: str
    locked_parameters: list[str]


class RecipeDocument(Framed, RecipeSummary):
    """One recipe. A parameter's `default` is what it has under the default profile."""

    schema: Literal["dpone.recipe-description.v1"]
    parameters: list[ParameterDocument]
    profiles: list[ProfileDocument]
    closure: list[ClosureDocument]


class PinDocument(Framed):
    """The entry that pins an artifact in its parent or in a catalog."""

    schema: Literal["dpone.recipe-pin.v1"]
    kind: ArtifactKind
    ref: str
    artifact_ref: str
    sha256: str


class ValidationDocument(Framed):
    """A catalog whose whole closure is sound."""

    schema: Literal["dpone.recipe-validation.v1"]
    catalog_id: str
    recipes: list[str]
    artifacts: list[ClosureDocument]


def listing(recipes: Sequence[Recipe], wanted: Route, connectors: Connectors) -> RecipeListDocument:
    routes = {recipe.ref: routes_of(recipe) for recipe in recipes}
    defaults = {routes[r.ref][0]: r.ref for r in reversed(recipes) if not r.closure}
    return RecipeListDocument(
        schema="dpone.recipe-list.v1",
        recipes=[
            _summary(r, connectors) for r in recipes if any(map(wanted.covers, routes[r.ref]))
        ],
        routes=[
            {
                **_facts([route], connectors),
                "beginner": {
                    "recipe_available": route in defaults,
                    "recipe_ref": defaults.get(route),
                },
            }
            for route in supported(connectors)
            if wanted.covers(route)
        ],
    )


def description(recipe: Recipe, connectors: Connectors) -> RecipeDocument:
    values = recipe.defaults(recipe.profile(None, None))
    return {
        "schema": "dpone.recipe-description.v1",
        **_summary(recipe, connectors),  # type: ignore[typeddict-item]  # It has no frame yet.
        "parameters": [
            ParameterDocument(
                name=name,
                type=parameter.kind,
                description=parameter.description,
                default=parameter.plain(values[name]),
                required=name in recipe.required,
                overridable=name in recipe.allowed,
                enum=list(parameter.enum),
            )
            for name, parameter in recipe.parameters.items()
        ],
        "profiles": [
            ProfileDocument(
                ref=ref,
                default=ref == recipe.default_profile,
                status=profile.status,
                locked_parameters=list(profile.locked_parameters),
            )
            for ref, profile in recipe.profiles.items()
        ],
        "closure": list(map(closure_document, recipe.closure)),
    }


def _summary(recipe: Recipe, connectors: Connectors) -> RecipeSummary:
    facts = _facts(routes_of(recipe), connectors)
    own = recipe.closure[0] if recipe.closure else None
    return {
        "ref": recipe.ref,
        **facts,
        "origin": "catalog" if own else "plugin" if recipe.plugin else "built_in",
        "plugin": recipe.plugin,
        "sha256": own.sha256 if own else recipe.sha256,
        "description": recipe.description,
        "status": own.status if own else "stable",
        "owner": own.owner if own else None,
        "domain": recipe.domain,
        "scaffoldable": facts["support_status"] == "supported",
        "scaffold_argv": ["dpone", "init", "pipeline", "<pipeline_id>", "--recipe", recipe.ref],
    }


def _facts(routes: Sequence[Route], connectors: Connectors) -> RouteFacts:
    """Named after the first route, and no better than the worst."""
    unverified = sorted({name for route in routes for name in route.unverified(connectors)})
    works = all(route.is_supported(connectors) for route in routes)
    return RouteFacts(
        route_id=str(routes[0]),
        source=routes[0].source,
        sink=routes[0].sink,
        strategy=routes[0].strategy,
        support_status="supported" if works else "unsupported",
        evidence_status="VERIFIED" if works and not unverified else "UNVERIFIED",
        install_extras=sorted({extra for route in routes for extra in route.extras(connectors)}),
        unverified_connectors=unverified,
        limitations=[f"{name} is not tested against a real server" for name in unverified],
    )
