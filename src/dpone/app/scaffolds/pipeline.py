"""`init pipeline`."""

import posixpath

import attrs

from dpone.app.discovery import PIPELINE, PIPELINES
from dpone.app.project import load
from dpone.app.recipes import BuiltIn, find_recipe
from dpone.app.scaffolds.catalogs import add_to_catalog
from dpone.app.scaffolds.connections import ensure_connection
from dpone.app.scaffolds.project import ignore_the_cache
from dpone.app.scaffolds.survey import require_domain, survey
from dpone.app.scaffolds.workshop import ScaffoldPorts, Workshop, workshop
from dpone.app.shelf import Shelf
from dpone.domain import paths, wording
from dpone.domain.authoring.pipeline import Pipeline
from dpone.domain.authoring.sources import FragmentFile, PipelineFile
from dpone.domain.codes import PipelineCode
from dpone.domain.errors import Location
from dpone.domain.project.config import Layout, ProjectFile
from dpone.domain.project.inventory import Inventory
from dpone.domain.project.tables import overwritten
from dpone.domain.recipes.codes import RecipeCode
from dpone.domain.recipes.recipe import Answer, Recipe, answers_in
from dpone.domain.recipes.routes import Route, routes_of
from dpone.domain.scaffolds import documents
from dpone.domain.scaffolds.codes import ScaffoldCode
from dpone.domain.scaffolds.report import PipelineFacts, ScaffoldReport
from dpone.domain.scaffolds.request import DEFAULT_DOMAIN, DEFAULT_RECIPE, PipelineRequest
from dpone.domain.testing.cases import CaseFile
from dpone.domain.tree import Map


def init_pipeline(
    request: PipelineRequest, *, ports: ScaffoldPorts, built_in: BuiltIn
) -> ScaffoldReport:
    with workshop(ports) as shop:
        config, inventory = survey(shop)
        shelf = Shelf(shop.draft, shop.ports.compiler, config.authoring.recipe_catalog)
        recipe = _recipe(request, shop, shelf, built_in)
        domain = _domain(request, recipe, config.layout, inventory)
        require_domain(shop, config.layout, domain)
        plan = _Plan(shop, request, config, recipe, domain)

        repeat = shop.draft.read(plan.path) is not None
        has_sample_rows = plan.write_source(shelf)
        declarations = [plan.path, *plan.write_listing(inventory)]
        if shop.draft.conflicts:
            return shop.finish()

        # The project as it would be. What it reads here must not change until the commit is over.
        project = load(shop.draft, shop.ports)
        warnings = project.require_sound(request.id)
        warnings += overwritten(project.pipelines.values(), shop.ports.connectors, {request.id})
        pipeline = project.pipelines[request.id]
        plan.write_connections(pipeline, has_sample_rows and not repeat)
        if not repeat:
            plan.write_test(pipeline)
        ignore_the_cache(shop)
        # Written last, so a pipeline that is there was given its test and its rows. They are not
        # put back on a repeat: sample rows must never take the place of a file that is late.
        for path in declarations:
            shop.draft.postpone(path)
        facts = PipelineFacts(
            pipeline_id=request.id,
            pipeline_path=plan.path,
            recipe=recipe.ref,
            authoring_mode=request.mode,
            airflow_enabled=pipeline.metadata.value.airflow,
        )
        if pipeline.recipe:
            facts["recipe_resolution"] = pipeline.recipe.to_document()
        then = f"dpone run {request.id}" if has_sample_rows else f"dpone check {request.id} --live"
        return shop.finish(
            f"dpone check {request.id}",
            then,
            warnings=[*warnings, *pipeline.warnings()],
            facts=facts,
        )


def _recipe(request: PipelineRequest, shop: Workshop, shelf: Shelf, built_in: BuiltIn) -> Recipe:
    if not request.route:
        return find_recipe(request.recipe or DEFAULT_RECIPE, shelf, built_in)
    route = Route.parse(request.route)
    route.require_supported(shop.ports.connectors)
    for recipe in built_in.values():
        if routes_of(recipe) == [route]:
            return recipe
    raise RecipeCode.ROUTE_NOT_SCAFFOLDABLE.error(
        f"The route `{route}` works, but no built-in recipe writes it.",
        fix="Scaffold a similar one from `dpone recipe list`, and edit its source or sink.",
    )


def _domain(request: PipelineRequest, recipe: Recipe, layout: Layout, inventory: Inventory) -> str:
    if request.domain and recipe.domain not in (None, request.domain):
        raise PipelineCode.DOMAIN_MISMATCH.error(
            f"`{recipe.ref}` is only for the domain `{recipe.domain}`.",
            fix="Leave `--domain` out, or use another recipe.",
        )
    domain = request.domain or recipe.domain or (DEFAULT_DOMAIN if layout.mode == "flat" else None)
    if domain is None:
        raise ScaffoldCode.DOMAIN_REQUIRED.error(
            "In a domain-first project, every pipeline lies in a domain's folder.",
            fix="Pass `--domain NAME`; `dpone init domain` makes a new one.",
        )
    if (listing := inventory.listings.get(request.id)) and listing.domain != domain:
        raise ScaffoldCode.ID_DUPLICATE.error(
            f"The domain `{listing.domain}` already has the pipeline `{request.id}`.",
            fix="An id is unique in the whole project: choose another.",
            at=listing.at,
        )
    return domain


@attrs.frozen
class _Plan:
    shop: Workshop
    request: PipelineRequest
    config: ProjectFile
    recipe: Recipe
    domain: str

    @property
    def path(self) -> str:
        layout = self.config.layout
        top = "" if layout.mode == "flat" else f"{layout.root}/{self.domain}/"
        return f"{top}{PIPELINES}/{self.request.id}/{PIPELINE}"

    def write_source(self, shelf: Shelf) -> bool:
        """Plan pipeline.yaml, and say whether it reads sample rows that are yet to be planned."""
        request, recipe = self.request, self.recipe
        answers = request.answered(recipe, self._answers())
        # A plugin's recipe leaves these open, so that no two pipelines share a table by default.
        sampled = not recipe.closure and routes_of(recipe)[0].source == documents.SAMPLE_SOURCE
        own = {"source_table": request.id + ".csv" * sampled, "target_table": request.id}
        implied = {
            name: Answer(value, Location("NAME"))
            for name, value in own.items()
            if not recipe.closure and name in recipe.parameters and name not in answers
            if recipe.parameters[name].default is None
        }
        profile = recipe.profile(request.profile, None)
        values = recipe.resolve(profile, implied | answers, None)
        processes = recipe.expand(values, request.id, self.domain)
        for process in processes:
            Route.of(process).require_supported(self.shop.ports.connectors)

        if not recipe.closure:
            body, fragment = documents.written_out(processes, request.mode)
            if fragment:
                self.shop.create(
                    paths.beside(self.path, documents.FRAGMENT), FragmentFile, fragment
                )
        elif request.mode == "flow":
            body = documents.pinned(
                recipe, shelf.catalog().id, profile.ref if profile else None, answers
            )
        else:
            raise ScaffoldCode.MODE_INVALID.error(
                f"`{recipe.ref}` is pinned, not written out, so it has no {request.mode} form.",
                fix="Leave `--authoring` out.",
            )
        self.shop.create(self.path, PipelineFile, {**self._head(), **body})
        return sampled and "source_table" in implied

    def write_listing(self, inventory: Inventory) -> list[str]:
        """The catalog that lists the pipeline, if the layout has one."""
        if self.config.layout.mode != "flat":
            return []
        if listing := inventory.listings.get(self.request.id):
            if listing.path != self.path:
                cause = f"`{listing.id}` is already listed here, with the source {listing.path}."
                self.shop.draft.conflict(listing.at.path, cause, listing.at.line)
            self.shop.draft.keep(listing.at.path)
            return [listing.at.path]
        entry = {"authoring_source": self.path}
        return [
            add_to_catalog(self.shop, inventory, self.domain, "workloads", self.request.id, entry)
        ]

    def write_connections(self, pipeline: Pipeline, has_sample_rows: bool) -> None:
        for process in pipeline.processes:
            source, sink = process.source, process.sink
            connection = ensure_connection(self.shop, source.connection_ref, source.type)
            ensure_connection(self.shop, sink.connection_ref, sink.type)
            folder = getattr(connection.connection, "path", None)
            if has_sample_rows and folder and source.table:
                path = posixpath.normpath(f"{folder}/{source.table.name}")
                # A file that is there is somebody's data, of any size: never read or replaced.
                parent, _, name = path.rpartition("/")
                if paths.is_confined(path) and name not in self.shop.draft.entries(parent):
                    self.shop.draft.create(path, documents.SAMPLE_ROWS)

    def write_test(self, pipeline: Pipeline) -> None:
        if self.config.layout.mode == "flat":
            path, fixture = f"tests/{pipeline.id}.test.yaml", f"fixtures/{pipeline.id}.input.jsonl"
        else:
            path, fixture = (
                paths.beside(self.path, "tests/pipeline.test.yaml"),
                "fixtures/input.jsonl",
            )
        process = pipeline.processes[0]
        test = {
            "kind": "dpone.test.v1",
            "name": f"{pipeline.id}_happy_path",
            "pipeline": paths.relative(self.path, to_file=path),
            "process": process.name,
            "input": {"fixture": fixture, "format": "jsonl"},
            "expect": {"rows": 2},
        }
        self.shop.draft.create(paths.beside(path, fixture), documents.fixture(process))
        self.shop.create(path, CaseFile, test)

    def _head(self) -> dict[str, object]:
        request = self.request
        airflow = self.config.airflow.enabled if request.airflow is None else request.airflow
        return {
            "kind": "dpone.batch.v1" if request.mode == "classic" else "dpone.flow.v1",
            "authoring": {"mode": request.mode, "source": self.path},
            "metadata": {
                "id": request.id,
                "domain": self.domain,
                "tags": ["dpone", "airflow"] if airflow else ["dpone"],
                "airflow": airflow,
                **({} if self.recipe.closure else {"recipe": self.recipe.pinned_ref}),
            },
        }

    def _answers(self) -> dict[str, Answer]:
        if not (path := self.request.answers):
            return {}
        file = self.shop.ports.compiler.document(
            self.shop.draft, path, Map, RecipeCode.PARAMETER_INVALID
        )
        if file is None:
            raise RecipeCode.NOT_FOUND.error(
                f"The answers file {wording.shown(path)} does not exist.", fix="Correct the path."
            )
        return answers_in(file.tree)
