"""Whether the recipe that a pipeline was written from is still the one that a plugin offers."""

from collections.abc import Iterable, Iterator, Mapping

from dpone.domain import wording
from dpone.domain.authoring.pipeline import Pipeline
from dpone.domain.errors import Problem
from dpone.domain.plugins.offers import withheld
from dpone.domain.recipes.codes import RecipeCode


def stale_pins(pipelines: Iterable[Pipeline], digests: Mapping[str, str]) -> Iterator[Problem]:
    """Warnings only: a pipeline holds all that its recipe gave, so it runs as it was reviewed."""
    for pipeline in pipelines:
        name, pinned, hexadecimal = (pipeline.metadata.value.recipe or "").partition("@sha256:")
        if not pinned or (installed := digests.get(name)) == f"sha256:{hexadecimal}":
            continue
        if installed:
            cause = f"The installed one is another: {installed}."
            fix = "Compare the pipeline with a new one from that recipe, then record that digest."
        elif fault := withheld(digests, name):
            cause, fix = fault.message, fault.fix
        else:
            cause, fix = "No installed plugin offers it.", "Install its plugin."
        yield RecipeCode.PIN_STALE.warning(
            f"`{pipeline.id}` pins the recipe {wording.shown(name)}. {cause}",
            fix=f"{fix} To stop following the recipe, remove `metadata.recipe`.",
            at=pipeline.metadata.at("recipe"),
        )
