"""Selection from Python and from the command line."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import attrs

from dpone.app.check import check_project
from dpone.app.ports import ProjectPorts
from dpone.app.selection import explain_workload, list_dimensions, select_workloads
from dpone.app.state import save_baseline, take_baseline
from dpone.composition.plugins import load_plugins
from dpone.composition.project import StrPath, project_ports, project_query
from dpone.domain.project.check_report import CheckReport
from dpone.domain.project.config import is_named
from dpone.domain.selection.dimensions import DimensionsDocument
from dpone.domain.selection.explanation import Explanation
from dpone.domain.selection.report import SelectionReport
from dpone.domain.selection.request import SelectionRequest
from dpone.domain.state.baseline import Baseline
from dpone_adapters.posix.baseline_store import PosixBaselineStore
from dpone_adapters.posix.lock import PosixLock
from dpone_adapters.posix.root import PosixRoot
from dpone_ports.lock import NoLock


@attrs.frozen
class ProjectSelectionService:
    """The project whose dpone.yaml is in `root`. Each call reads it afresh.

    `state` and `selectors` name files inside the project, and a relative one counts from `root`.
    A baseline may also be the text `@NAME`, for one that dpone.yaml names.
    `plugins` are used beside the installed ones. Faults are raised as `DponeError`.
    """

    root: Path = attrs.field(converter=Path)
    plugins: Sequence[object] = ()

    def select(
        self,
        request: SelectionRequest | None = None,
        *,
        state: StrPath | None = None,
        selectors: StrPath | None = None,
    ) -> SelectionReport:
        """The workloads that `request` selects; without one, all of them."""
        query = project_query(self.root, request, state, selectors)
        with self._ports() as ports:
            return select_workloads(query, ports=ports)

    def explain(
        self,
        workload: str,
        request: SelectionRequest | None = None,
        *,
        state: StrPath | None = None,
        selectors: StrPath | None = None,
    ) -> Explanation:
        """Why `request` selects `workload`, or why it does not."""
        query = project_query(self.root, request, state, selectors)
        with self._ports() as ports:
            return explain_workload(workload, query, ports=ports)

    def check(
        self,
        request: SelectionRequest | None = None,
        *,
        state: StrPath | None = None,
        selectors: StrPath | None = None,
    ) -> CheckReport:
        """Check the project statically. Broken pipelines are in the report, not raised."""
        query = project_query(self.root, request, state, selectors)
        with self._ports() as ports:
            return check_project(query, ports=ports)

    def dimensions(self, *, selectors: StrPath | None = None) -> DimensionsDocument:
        """Every value that can be selected by, with the number of workloads that have it."""
        query = project_query(self.root, None, None, selectors)
        with self._ports() as ports:
            return list_dimensions(query, ports=ports)

    def export_state(self, output: StrPath | None = None) -> Baseline:
        """The project's fingerprints as they are now, saved to `output` if that is given."""
        with self._ports() as ports:
            baseline = take_baseline(ports=ports)
            if is_named(output):
                save_baseline(baseline, store=ports.baselines(str(output)), lock=NoLock())
                return baseline
        if output is not None:
            file = self.root / output
            with PosixRoot.open(file.parent, create=True) as folder:
                store = PosixBaselineStore(folder, file.name)
                save_baseline(baseline, store=store, lock=PosixLock(folder))
        return baseline

    def _ports(self) -> AbstractContextManager[ProjectPorts]:
        return project_ports(self.root, load_plugins(self.plugins))
