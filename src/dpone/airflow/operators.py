"""The tasks of a deployment. What they need to run is imported only when they do."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from airflow.sdk import Asset, BaseOperator

from dpone.airflow.moved import AirflowFailException
from dpone.domain.dags.codes import AirflowCode
from dpone.domain.dags.specs import TaskDocument
from dpone.domain.errors import DponeError, Problem, Problems

if TYPE_CHECKING:
    from dpone.app.airflow.worker import Worker
    from dpone.domain.loads.results import LoadResult, Outcome

CHECKS = "checks"
_SECONDS_BETWEEN_LINES = 30


class DponeOperator(BaseOperator):
    """Works from the deployment in `folder` of `store`.

    XCom gets names, statuses and counts only. Even a cursor is the value of a row.
    """

    store: Path
    folder: str
    clock: tuple[str, str] | None = None
    _working = False

    def work(self, worker: "Worker") -> "Outcome":
        raise NotImplementedError

    def execute(self, context: Any) -> dict[str, object] | None:
        from dpone.airflow.intervals import as_extra, interval_of
        from dpone.app.airflow.worker import Attempt, verdicts_of
        from dpone.composition.tasks import worker

        interval, instance = interval_of(context, self.clock), context["ti"]
        attempt = Attempt(f"{self.dag_id}/{context['run_id']}", interval, instance.log_url)
        self.log.info("Running from %s", self.folder)
        with self._stoppable(), worker(self.store, self.folder, attempt, _Lines(self.log)) as own:
            outcome = self.work(own)
        if report := outcome.report:
            self.log.info("%s: %s", report.contract, report.tally)
            for result in report.results:
                self.log.info("%s %s: %s", result.status, result.check.id, result.message)
        if (verdicts := verdicts_of(outcome)) is not None:
            instance.xcom_push(CHECKS, verdicts)
        for warning in outcome.warnings:
            self.log.warning("%s", warning)
        Problems(outcome.errors).raise_any()
        for outlet in self.outlets:
            if isinstance(outlet, Asset):
                context["outlet_events"][outlet].extra.update(as_extra(interval))
        return _counts(outcome.load) if outcome.load else None

    def on_kill(self) -> None:
        """Airflow calls this from its SIGTERM handler. Unwinding is what removes staged rows."""
        if self._working:
            raise KeyboardInterrupt

    @contextmanager
    def _stoppable(self) -> Iterator[None]:
        self._working = True
        try:
            yield
        except DponeError as error:
            if error.code is AirflowCode.NOT_RUNNABLE:  # No retry could help.
                raise AirflowFailException(str(error)) from None
            raise
        except KeyboardInterrupt:
            # A driver may report Airflow's timeout as an interrupt too, and drop the original.
            raise AirflowCode.STOPPED.error(
                "The task was stopped, by its timeout or from outside.",
                fix="Run it again. If it needs longer, raise its execution timeout.",
            ) from None
        finally:
            self._working = False


class LoadOperator(DponeOperator):
    """Loads one process. `pack` is rendered, so that Airflow records what each try ran."""

    template_fields = ("pack",)
    ui_color = "#d9f0e3"

    def __init__(
        self,
        *,
        store: Path,
        folder: str,
        clock: tuple[str, str] | None,
        spec: TaskDocument,
        pack: str,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.store, self.folder, self.clock, self.spec, self.pack = store, folder, clock, spec, pack

    def work(self, worker: "Worker") -> "Outcome":
        return worker.run(self.spec)


class MonitorOperator(LoadOperator):
    """Audits what that load has written."""

    ui_color = "#fdf0d5"

    def work(self, worker: "Worker") -> "Outcome":
        from dpone.app.airflow.audits import monitor

        return monitor(worker, self.spec, self.dag_id)


class BrokenDagOperator(BaseOperator):
    def __init__(self, *, cause: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.cause = cause

    def execute(self, context: Any) -> None:
        raise AirflowFailException(self.cause)


def _counts(load: "LoadResult") -> dict[str, object]:
    return {
        "table": load.table,
        "action": load.action,
        "rows_read": load.read,
        "rows_inserted": load.inserted,
        "rows_updated": load.updated,
        "rows_quarantined": load.quarantined,
    }


class _Lines:
    """Progress in the task's log."""

    def __init__(self, log: Any) -> None:
        self._log, self._rows, self._told = log, 0, time.monotonic()

    def started(self, name: str) -> None:
        self._log.info("Loading %s", name)

    def advanced(self, rows: int) -> None:
        self._rows += rows
        if time.monotonic() - self._told >= _SECONDS_BETWEEN_LINES:
            self._told = time.monotonic()
            self._log.info("Read %d rows so far", self._rows)

    def retrying(self, cause: Problem, seconds: float) -> None:
        self._rows = 0
        self._log.warning("%s Trying again in %g s.", cause.message, seconds)

    def ended(self, result: "LoadResult | None") -> None:
        if result:
            counts = (result.read, result.inserted, result.updated)
            self._log.info("%s: read %d, inserted %d, updated %d", result.table, *counts)
