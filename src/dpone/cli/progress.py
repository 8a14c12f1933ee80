"""Progress on standard error: a bar for a person, and events for a log."""

import sys
import time
from importlib import import_module
from types import ModuleType

from dpone.cli import output
from dpone.domain.errors import Problem
from dpone.domain.loads.results import LoadResult
from dpone_ports.progress import Progress

_SECONDS_BETWEEN_EVENTS = 10


def progress() -> Progress:
    return Bar() if sys.stderr.isatty() else Events()


class Bar:
    """The total is unknown, because counting a source costs a scan."""

    def __init__(self) -> None:
        from rich import console, progress

        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TextColumn("{task.completed:,.0f} rows"),
            progress.TimeElapsedColumn(),
            console=console.Console(stderr=True),
            transient=True,
        )
        self._task = self._bar.add_task("", total=None)

    def started(self, name: str) -> None:
        self._bar.reset(self._task, description=name)
        self._bar.start()

    def advanced(self, rows: int) -> None:
        self._bar.advance(self._task, rows)

    def retrying(self, cause: Problem, seconds: float) -> None:
        self._bar.update(self._task, completed=0)
        self._bar.console.out(f"{output.plain(cause.message)} Trying again in {seconds:g} s.")

    def ended(self, result: LoadResult | None) -> None:
        self._bar.stop()


def _structlog() -> ModuleType:
    """It would import most of rich, for tracebacks that are never logged here."""
    if "rich" in sys.modules:
        return import_module("structlog")
    sys.modules["rich"] = None  # type: ignore[assignment]
    try:
        return import_module("structlog")
    finally:
        del sys.modules["rich"]


class Events:
    def __init__(self) -> None:
        structlog = _structlog()
        self._log = self._unbound = structlog.wrap_logger(
            structlog.PrintLogger(sys.stderr),
            processors=[
                structlog.processors.add_log_level,
                structlog.processors.TimeStamper(fmt="iso"),
                structlog.processors.LogfmtRenderer(key_order=["timestamp", "level", "event"]),
            ],
        )
        self._rows, self._told = 0, 0.0

    def started(self, name: str) -> None:
        self._log, self._rows, self._told = self._unbound.bind(load=name), 0, time.monotonic()
        self._log.info("load.started")

    def advanced(self, rows: int) -> None:
        self._rows += rows
        if time.monotonic() - self._told >= _SECONDS_BETWEEN_EVENTS:
            self._told = time.monotonic()
            self._log.info("load.progress", rows_read=self._rows)

    def retrying(self, cause: Problem, seconds: float) -> None:
        self._rows = 0
        self._log.warning("load.retrying", cause=output.plain(cause.message), seconds=seconds)

    def ended(self, result: LoadResult | None) -> None:
        if result is None:
            self._log.error("load.failed")
            return
        self._log.info(
            "load.finished",
            rows_read=result.read,
            rows_inserted=result.inserted,
            rows_updated=result.updated,
            seconds=round(result.seconds, 3),
        )
