"""`dpone airflow`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dpone.cli import completion, output
from dpone.cli.options import Format, Selection, Target, current_project, located, with_selection

if TYPE_CHECKING:
    from dpone.domain.dags.reports import BuildReport

app = typer.Typer(name="airflow", help="Ship static DAGs to Airflow.")

Store = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="Where deployments are kept, if not in .dpone-cache."),
]


@app.command()
@with_selection
def preview(*, target: Target = ".", selection: Selection, form: Format = "text") -> None:
    """Make DAGs to look at, and advance the default baseline for what is selected."""
    from dpone.composition.airflow import ProjectAirflowService

    root, scope = located(target)
    report = ProjectAirflowService(root).preview(selection.request(scope), **selection.files)
    _show("preview", report, form, "dpone airflow build --environment dev")


@app.command()
def explain(
    pipeline: Annotated[
        str,
        typer.Argument(
            metavar="PIPELINE",
            help="Its id, `domain/id`, folder or file.",
            autocompletion=completion.workloads,
        ),
    ],
    form: Format = "text",
) -> None:
    """Show the DAGs, schedule, tasks, edges and recipe closure of a pipeline."""
    from dpone.cli import dags
    from dpone.composition.airflow import ProjectAirflowService

    root, scope = located(pipeline)
    explanation, warnings = ProjectAirflowService(root).explain(scope)
    if form == "json":
        output.document(explanation)
        return
    output.problems(warnings)
    output.summary("airflow explain", explanation["workload_id"], dags.explained(explanation))


@app.command()
@with_selection
def build(
    *,
    target: Target = ".",
    environment: Annotated[str, typer.Option(metavar="NAME", help="Whose connections to use.")],
    store: Store = None,
    data_root: Annotated[
        str | None,
        typer.Option(
            metavar="DIR", help="Where workers find embedded connections, if not in the project."
        ),
    ] = None,
    selection: Selection,
    form: Format = "text",
) -> None:
    """Make a deployment that workers can run. It is not current until it is promoted."""
    from dpone.composition.airflow import ProjectAirflowService

    root, scope = located(target)
    report = ProjectAirflowService(root, store=_typed(store)).build(
        selection.request(scope),
        environment=environment,
        data_root=_typed(data_root),
        **selection.files,
    )
    made = report.deployment.id if report.deployment else ""
    _show("build", report, form, _promotion(made, report.previous, store))


@app.command()
def promote(
    deployment: Annotated[str, typer.Argument(metavar="DIGEST", help="The deployment's id.")],
    expect_current: Annotated[
        str | None,
        typer.Option(metavar="DIGEST|none", help="Fail unless this is what is current now."),
    ] = None,
    allow_partial: Annotated[
        bool,
        typer.Option("--allow-partial", help="Let part of the project replace a fuller release."),
    ] = False,
    keep: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Then prune all but the latest N deployments."),
    ] = None,
    store: Store = None,
    form: Format = "text",
) -> None:
    """Make a deployment current in its environment. To roll back, promote an earlier one."""
    from dpone.cli import dags
    from dpone.composition.airflow import ProjectAirflowService

    root = Path.cwd() if store else current_project()
    done = ProjectAirflowService(root, store=_typed(store)).promote(
        deployment, expected=expect_current, allow_partial=allow_partial, keep=keep
    )
    if form == "json":
        output.document(done)
        return
    lines = list(dags.promoted(done))
    if done["status"] == "promoted" and (previous := done["previous_deployment_id"]):
        lines.append(f"to roll back: {_promotion(previous, done['deployment_id'], store)}")
    output.summary("airflow promote", "OK", lines)


def _typed(path: str | None) -> Path | None:
    return Path.cwd() / path if path else None


def _promotion(deployment: str, current: str | None, store: str | None) -> str:
    words = ["dpone", "airflow", "promote", deployment, "--expect-current", current or "none"]
    return shlex.join([*words, "--store", store] if store else words)


def _show(command: str, report: "BuildReport", form: str, following: str) -> None:
    if form == "json":
        output.document(report.to_document())
        return
    from dpone.cli import dags

    output.problems(report.warnings)
    lines = [*dags.built(report), *([f"next: {following}"] if report.deployment else [])]
    output.summary(f"airflow {command}", "OK", lines)
