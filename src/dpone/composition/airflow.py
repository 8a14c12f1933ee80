"""Previews, builds and promotions, from Python and from the command line."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import attrs

from dpone.app.airflow.explain import explain
from dpone.app.airflow.preview import preview
from dpone.app.airflow.promote import PromotionRequest, promote
from dpone.composition.deployments import cache_store, folder_store
from dpone.composition.plugins import load_plugins
from dpone.composition.project import StrPath, project_ports, project_query
from dpone.domain.dags.reports import BuildReport, PipelineDagsDocument, PromotionDocument
from dpone.domain.errors import Problem
from dpone.domain.selection.request import SelectionRequest
from dpone_ports.release_store import ReleaseStore


@attrs.frozen
class ProjectAirflowService:
    """Ships the project whose dpone.yaml is in `root`. Each call reads it afresh.

    Runnable deployments are kept in `store`, or else in the project's cache, as previews always
    are. A relative path counts from `root`. Faults are raised as `DponeError`.
    """

    root: Path = attrs.field(converter=Path)
    plugins: Sequence[object] = ()
    store: StrPath | None = None

    def preview(
        self,
        request: SelectionRequest | None = None,
        *,
        state: StrPath | None = None,
        selectors: StrPath | None = None,
    ) -> BuildReport:
        """Make a deployment that cannot run, and make it the cache's `current`."""
        query = project_query(self.root, request, state, selectors)
        with (
            project_ports(self.root, load_plugins(self.plugins)) as ports,
            cache_store(self.root) as store,
        ):
            return preview(query, ports=ports, store=store)

    def explain(self, pipeline: str) -> tuple[PipelineDagsDocument, list[Problem]]:
        """How a pipeline runs in a release of the whole project, and the warnings about it."""
        with project_ports(self.root, load_plugins(self.plugins)) as ports:
            return explain(pipeline, ports=ports)

    def build(
        self,
        request: SelectionRequest | None = None,
        *,
        environment: str,
        data_root: StrPath | None = None,
        state: StrPath | None = None,
        selectors: StrPath | None = None,
    ) -> BuildReport:
        """Make a runnable deployment. `data_root` is by default the project's folder."""
        from dpone.app.airflow.build import BuildRequest, build
        from dpone.composition.loads import executor

        query = project_query(self.root, request, state, selectors)
        # Counted from the cache, it is the same wherever the project lies.
        beside = data_root is None and self.store is None
        data = ".." if beside else os.path.abspath(self.root / (data_root or ""))
        plugins = load_plugins(self.plugins)
        with project_ports(self.root, plugins) as ports, self._store(create=True) as store:
            return build(
                BuildRequest(query, environment, data),
                ports=ports,
                store=store,
                executors=partial(executor, root=self.root, plugins=plugins),
            )

    def promote(
        self,
        deployment: str,
        *,
        expected: str | None = None,
        allow_partial: bool = False,
        keep: int | None = None,
    ) -> PromotionDocument:
        """Make a deployment current. `expected` is the id that must be so now, or `none`."""
        with self._store() as store:
            return promote(PromotionRequest(deployment, expected, allow_partial, keep), store=store)

    def _store(self, *, create: bool = False) -> AbstractContextManager[ReleaseStore]:
        if self.store is None:
            return cache_store(self.root)
        return folder_store(self.root / self.store, create=create)
