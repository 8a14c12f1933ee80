"""Finding, showing, pinning and validating recipes. Nothing here changes a file."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from dpone.app.inputs import Inputs
from dpone.app.ports import ProjectPorts
from dpone.app.project import read_config
from dpone.app.shelf import Shelf
from dpone.domain import wording
from dpone.domain.authoring.pipeline import arrange
from dpone.domain.authoring.process import Process
from dpone.domain.digest import digest
from dpone.domain.errors import DponeError, Location, Problem, Problems
from dpone.domain.plugins.offers import withheld
from dpone.domain.project.config import CONFIG
from dpone.domain.recipes import listing
from dpone.domain.recipes.artifacts import MODELS, kind_of
from dpone.domain.recipes.codes import RecipeCode
from dpone.domain.recipes.expansion import places_of
from dpone.domain.recipes.listing import (
    PinDocument,
    RecipeDocument,
    RecipeListDocument,
    ValidationDocument,
)
from dpone.domain.recipes.pins import Artifact, CatalogEntry
from dpone.domain.recipes.recipe import Recipe
from dpone.domain.recipes.resolution import closure_document, deprecations
from dpone.domain.recipes.routes import Route
from dpone.domain.recipes.trust import Catalog, require_exact
from dpone.domain.tree import Map
from dpone_ports.compiler import Compiler

BuiltIn = Mapping[str, Recipe]


def list_recipes(wanted: Route, *, ports: ProjectPorts, built_in: BuiltIn) -> RecipeListDocument:
    wanted.require_supported(ports.connectors)
    with _shelf(ports) as shelf:
        pins = shelf.catalog().recipes.values() if shelf.setting else ()
        published = [ports.compiler.recipe(shelf.inputs, *pin) for pin in pins]
    return listing.listing([*built_in.values(), *published], wanted, ports.connectors)


def show_recipe(ref: str, *, ports: ProjectPorts, built_in: BuiltIn) -> RecipeDocument:
    with _shelf(ports) as shelf:
        return listing.description(find_recipe(ref, shelf, built_in), ports.connectors)


def find_recipe(ref: str, shelf: Shelf, built_in: BuiltIn) -> Recipe:
    name, pinned, hexadecimal = ref.partition("@sha256:")
    if (pinned or "@" not in ref) and name in built_in:
        recipe = built_in[name]
        if pinned and recipe.sha256 != f"sha256:{hexadecimal}":
            raise RecipeCode.DIGEST_MISMATCH.error(
                f"The installed `{name}` is {recipe.sha256}, which is not the one asked for.",
                fix="Install the version of its plugin that has that one, or review this one "
                f"with `dpone recipe show {name}` and name it instead.",
            )
        return recipe
    offered = shelf.catalog().recipes if shelf.setting else {}
    if ref in offered:
        return shelf.compiler.recipe(shelf.inputs, *offered[ref])
    versions = [known for known in offered if known.partition("@")[0] == ref.partition("@")[0]]
    if ("@" in ref and not pinned) or versions:
        require_exact(ref, versions)
    if fault := withheld(built_in, name):
        raise DponeError(fault)
    match = wording.nearest(ref, [*built_in, *offered])
    raise RecipeCode.NOT_FOUND.error(
        f"There is no recipe {wording.shown(ref)}.",
        fix=f"Did you mean `{match}`?" if match else "See `dpone recipe list`.",
    )


def pin_artifact(path: str, *, ports: ProjectPorts) -> PinDocument:
    """Only an artifact that is valid on its own gets a pin."""
    with _shelf(ports) as shelf:
        inputs, compiler = shelf.inputs, ports.compiler
        file = compiler.document(inputs, path, Map, RecipeCode.INVALID)
        if file is None:
            raise RecipeCode.NOT_FOUND.error(f"{path} does not exist.", fix="Correct the path.")
        kind = kind_of(file.tree)
        ref = compiler.structure(file.tree, MODELS[kind], RecipeCode.INVALID).value.ref
        sha256 = digest(inputs.read(path) or b"")
        pin = CatalogEntry(kind=kind, ref=ref, artifact_ref=path, sha256=sha256)
        compiler.artifact(inputs, pin, Location(path))
    return PinDocument(
        schema="dpone.recipe-pin.v1", kind=pin.kind, ref=pin.ref, artifact_ref=path, sha256=sha256
    )


def validate_catalog(*, ports: ProjectPorts) -> tuple[ValidationDocument, list[Problem]]:
    with _shelf(ports) as shelf:
        catalog = shelf.catalog()
        artifacts = verified_closure(catalog, shelf.inputs, ports.compiler)
    document = ValidationDocument(
        schema="dpone.recipe-validation.v1",
        catalog_id=catalog.id,
        recipes=list(catalog.recipes),
        artifacts=list(map(closure_document, artifacts)),
    )
    return document, deprecations(artifacts, None)


def verified_closure(catalog: Catalog, inputs: Inputs, compiler: Compiler) -> tuple[Artifact, ...]:
    """Every artifact that the catalog pins, at any depth. Every fault is raised at once."""
    problems = Problems()
    found: dict[tuple[str, str], Artifact] = {}
    for entry, at in catalog.entries:
        with problems.gathered():
            if entry.kind == "recipe":
                recipe = compiler.recipe(inputs, entry, at)
                closure = recipe.closure
                _rehearse(recipe, compiler)
            else:
                closure = (compiler.artifact(inputs, entry, at),)
            for artifact in closure:
                first = found.setdefault((artifact.kind, artifact.ref), artifact)
                if first.sha256 != artifact.sha256:
                    raise RecipeCode.DIGEST_MISMATCH.error(
                        f"{artifact.path} and {first.path} are both `{artifact.ref}`, and differ.",
                        fix="A version never changes: give one of them a new one.",
                        at=at,
                    )
        inputs.require_within_budget()
    Problems(dict.fromkeys(problems)).raise_any()
    return tuple(found[key] for key in sorted(found))


def _rehearse(recipe: Recipe, compiler: Compiler) -> None:
    """Compile a recipe under each profile, so that its author meets its faults before its users."""
    problems = Problems()
    for profile in dict.fromkeys((recipe.default_profile, *recipe.profiles)):
        values = recipe.defaults(recipe.profile(profile, None))
        unknown = [name for name, value in values.items() if value is None]
        found = Problems()
        with found.gathered():
            trees = recipe.expand(values | dict.fromkeys(unknown, "x"), "pipeline", "domain")
            arrange([compiler.structure(tree, Process, RecipeCode.INVALID) for tree in trees], None)
        # What only a pipeline will say cannot be judged yet.
        unjudged = places_of(recipe.processes, unknown)
        problems += (problem for problem in found if problem.at not in unjudged)
    problems.raise_any()


@contextmanager
def _shelf(ports: ProjectPorts) -> Iterator[Shelf]:
    """Outside a project, there are only the built-in recipes."""
    inputs = Inputs(ports.files)
    setting = None
    if inputs.read(CONFIG) is not None:
        setting = read_config(inputs, ports.compiler).value.authoring.recipe_catalog
    yield Shelf(inputs, ports.compiler, setting)
    inputs.verify()
