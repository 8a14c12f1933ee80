"""pipeline.yaml and its fragments, as they are written."""

from collections.abc import Mapping
from typing import Literal

import attrs

from dpone.domain.authoring.process import Process, ProcessRef
from dpone.domain.authoring.quality import Quality
from dpone.domain.fields import Id, InvalidValueError, Name
from dpone.domain.recipes.pins import RecipeLock
from dpone.domain.tree import Map

Mode = Literal["flow", "folder", "classic"]

_BODIES = ("processes", "recipe", "fragments", "schemas")


@attrs.frozen
class Authoring:
    mode: Mode | None = None
    source: str | None = None


@attrs.frozen
class Metadata:
    """`depends_on` lists workloads; `recipe` records what the file was scaffolded from."""

    id: Id
    domain: Name | None = None
    owner: str | None = None
    description: str | None = None
    tags: tuple[str, ...] = ()
    depends_on: tuple[Id, ...] = ()
    airflow: bool = True
    recipe: str | None = None


@attrs.frozen
class ClassicTable:
    table: str
    id: str | None = None
    depends_on: tuple[str | ProcessRef, ...] = ()
    overrides: Map | None = None


@attrs.frozen
class ClassicSchema:
    tables: tuple[str | ClassicTable, ...]


@attrs.frozen
class PipelineFile:
    """A pipeline: `processes` or `recipe` (flow), `fragments` (folder), `schemas` (classic)."""

    kind: Literal["dpone.flow.v1", "dpone.batch.v1"]
    metadata: Metadata
    authoring: Authoring = Authoring()
    quality: Quality | None = None
    processes: tuple[Process, ...] = ()
    fragments: tuple[str, ...] = ()
    defaults: Map | None = None
    schemas: Mapping[str, ClassicSchema] | None = None
    recipe: RecipeLock | None = None

    def __attrs_post_init__(self) -> None:
        bodies = [key for key in _BODIES if getattr(self, key)]
        if not bodies:
            raise InvalidValueError(
                "has no process", fix="Add `processes`, `recipe`, `fragments` or `schemas`."
            )
        if len(bodies) > 1:
            raise InvalidValueError(
                f"cannot stand beside `{bodies[0]}`", bodies[1], fix="Keep one of them."
            )
        kind = "dpone.batch.v1" if self.schemas else "dpone.flow.v1"
        if self.kind != kind:
            raise InvalidValueError(
                f"does not go with `{bodies[0]}`", "kind", fix=f"Write `kind: {kind}`."
            )
        if self.authoring.mode not in (None, self.mode):
            raise InvalidValueError(
                f"does not go with `{bodies[0]}`",
                "authoring",
                "mode",
                fix=f"Write `mode: {self.mode}`.",
            )
        if self.defaults and not self.schemas:
            raise InvalidValueError(
                "applies only to `schemas`", "defaults", fix="Move its keys into each process."
            )

    @property
    def mode(self) -> Mode:
        return "classic" if self.schemas else "folder" if self.fragments else "flow"


@attrs.frozen
class FragmentFile:
    """Some of the processes of a pipeline that is written as a folder."""

    kind: Literal["dpone.flow-fragment.v1"]
    processes: tuple[Process, ...]
