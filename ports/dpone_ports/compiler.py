"""Turns the text of a project into domain values."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, TypeVar

from dpone.domain.authoring.pipeline import Pipeline
from dpone.domain.errors import Code, Location, Problem
from dpone.domain.recipes.pins import Artifact, CatalogEntry, Pin
from dpone.domain.tree import Map, Placed
from dpone_ports.filesystem import Reader

if TYPE_CHECKING:
    from dpone.domain.quality.contract import Contract
    from dpone.domain.recipes.recipe import Recipe

T = TypeVar("T")


class Compiler(Protocol):
    """Every fault is raised, with its line. An absent file is None, unless a pin names it."""

    def document(self, files: Reader, path: str, model: type[T], code: Code) -> Placed[T] | None:
        """Read one file strictly into `model`. Faults get `code`, unless they have their own."""

    def tree(self, data: bytes, path: str, code: Code) -> Map:
        """Parse text that need not be in a file yet."""

    def structure(self, tree: Map, model: type[T], code: Code) -> Placed[T]:
        """The same for a tree. `Map` is itself a model: that of a file which is not yet typed."""

    def pipeline(self, files: Reader, path: str, domain: str | None = None) -> Pipeline | None:
        """Compile a pipeline of `domain`, together with every file that it refers to."""

    def contract(self, data: bytes, path: str, seals: bytes | None = None) -> "Contract":
        """Read a data contract. `path` gives it its ref, and its faults their place.

        With the `seals` that lie beside it, a version that was edited is refused.
        """

    def lint(self, contract: "Contract") -> Sequence[Problem]:
        """The errors and warnings that are too slow to look for whenever a contract is read."""

    def recipe(self, files: Reader, pin: Pin, at: Location) -> "Recipe":
        """Verify and read the whole closure of a recipe that is pinned at `at`."""

    def artifact(self, files: Reader, pin: CatalogEntry, at: Location) -> Artifact:
        """Verify and read one artifact that is pinned at `at`."""
