"""dpone.yaml."""

from collections.abc import Mapping
from typing import Literal

import attrs

from dpone.domain import paths
from dpone.domain.environments import Credentials
from dpone.domain.fields import InvalidValueError, Name
from dpone.domain.limits import Limits
from dpone.domain.results.settings import LineageSettings, RecordSettings, Route, StoreSettings
from dpone.domain.tree import Map

CONFIG = "dpone.yaml"
NAMED = "@"


def is_named(baseline: object) -> bool:
    """Whether it is one of `baselines`, and no file. A path object is always a file."""
    return isinstance(baseline, str) and baseline.startswith(NAMED)


@attrs.frozen
class Layout:
    mode: Literal["flat", "domain_first"] = "flat"
    root: str = "workloads"
    pipeline_id_scope: Literal["project"] = "project"

    def __attrs_post_init__(self) -> None:
        if not paths.is_confined(self.root):
            raise InvalidValueError(
                "is not a folder inside the project",
                "root",
                fix="Write a relative path without `..`, such as `workloads`.",
            )


@attrs.frozen
class RecipeCatalogSetting:
    path: str
    trusted_catalog_ids: tuple[str, ...] = ()


@attrs.frozen
class AuthoringSettings:
    primary_source_policy: Literal["one_per_pipeline"] = "one_per_pipeline"
    recipe_catalog: RecipeCatalogSetting | None = None


@attrs.frozen
class AirflowSettings:
    enabled: bool = False
    monitors: bool = True
    index_path: Literal[".dpone-cache/current/airflow-index.json"] = (
        ".dpone-cache/current/airflow-index.json"
    )


@attrs.frozen
class GraphSettings:
    infer_edges: bool = False


@attrs.frozen
class BaselineSetting:
    """A baseline that commands name as `@NAME`. `options` are those that its `store` declares.

    `environment` is the one whose Vault holds the `credentials`, if one does.
    """

    store: str
    options: Map | None = None
    credentials: Credentials | None = None
    environment: Name | None = None


@attrs.frozen
class ProjectFile:
    """The settings of a project. Its folder is the project's root."""

    schema: Literal["dpone.project.v1"]
    layout: Layout = Layout()
    graph: GraphSettings = GraphSettings()
    limits: Limits = Limits()
    authoring: AuthoringSettings = AuthoringSettings()
    airflow: AirflowSettings = AirflowSettings()
    results: StoreSettings = StoreSettings()
    alerts: tuple[Route, ...] = ()
    lineage: LineageSettings | None = None
    baselines: Mapping[str, BaselineSetting] = attrs.field(factory=dict, hash=False)

    @property
    def records(self) -> RecordSettings:
        return RecordSettings(self.results, self.alerts, self.lineage)
