"""`dpone run`."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from dpone.cli import output
from dpone.cli.options import Format, Selection, Target, located, with_selection
from dpone.cli.running import Environment, IntervalEnd, IntervalStart, LogicalDate, interval_of

if TYPE_CHECKING:
    from dpone.domain.loads.results import RunReport
    from dpone.domain.loads.sample_report import SampleReport

app = typer.Typer()


@app.command()
@with_selection
def run(
    *,
    target: Target,
    selector: Annotated[
        str | None, typer.Option(metavar="PROCESS", help="Only this process of the pipeline.")
    ] = None,
    environment: Environment = None,
    full_refresh: Annotated[
        bool, typer.Option("--full-refresh", help="Replace the target's rows, columns and cursor.")
    ] = False,
    run_id: Annotated[
        str | None, typer.Option(metavar="ID", help="Names the run. Keep it when you retry one.")
    ] = None,
    retry_attempts: Annotated[
        int, typer.Option(min=0, max=100, metavar="N", help="Retries after a transient fault.")
    ] = 2,
    sample: Annotated[
        int | None, typer.Option(metavar="N", help="Read up to N rows of each workload.")
    ] = None,
    into: Annotated[
        Literal["temporary"] | None,
        typer.Option(
            "--target", metavar="temporary", help="Put the sample in the project's cache."
        ),
    ] = None,
    selection: Selection,
    form: Format = "text",
    execution_date: LogicalDate = None,
    interval_start: IntervalStart = None,
    interval_end: IntervalEnd = None,
) -> None:
    """Load one pipeline, or safely sample up to ten."""
    from dpone.domain.loads.codes import LoadCode
    from dpone.domain.loads.samples import sample_required
    from dpone.domain.project.snapshot import WHOLE

    root, scope = located(target)
    interval = interval_of(execution_date, interval_start, interval_end)
    if (sample is None or not into) and (scope == WHOLE or selection != Selection()):
        raise sample_required()
    if (sample is None) != (into is None) or (into and (full_refresh or run_id)):
        raise LoadCode.SAMPLE_ARGUMENTS_INVALID.error(
            "A sample needs both `--sample N` and `--target temporary`, and takes neither "
            "`--full-refresh` nor `--run-id`.",
            fix="Give just those two for a sample, or neither of them for a real load.",
        )

    from dpone.cli import loads
    from dpone.cli.progress import progress
    from dpone.composition.loads import ProjectLoadService

    service = ProjectLoadService(root, progress=progress(), retries=retry_attempts)
    report: RunReport | SampleReport
    with _stoppable():
        if sample is None:
            report = loaded = service.run(
                scope,
                process=selector,
                environment=environment,
                full_refresh=full_refresh,
                run_id=run_id,
                interval=interval,
            )
            title, lines = f"run {loaded.workload}", loads.run_lines(loaded)
        else:
            report = sampled = service.sample(
                selection.request(scope),
                rows=sample,
                process=selector,
                environment=environment,
                interval=interval,
                **selection.files,
            )
            title, lines = "run --sample", loads.sample_lines(sampled)
    if form == "json":
        output.document(report.to_document())
    else:
        output.problems([*report.warnings, *report.errors])
        output.summary(title, "OK" if report.passed else "FAILED", lines, passed=report.passed)
    output.exit_for(report.errors)


@contextmanager
def _stoppable() -> Iterator[None]:
    """A scheduler stops a task with SIGTERM, which must clean up as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
