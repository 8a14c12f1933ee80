"""`dpone init`."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from dpone.cli import completion, output
from dpone.cli.options import Format, current_project

if TYPE_CHECKING:
    from dpone.domain.scaffolds.report import ScaffoldReport

app = typer.Typer(name="init", help="Scaffold a project, a domain, a pipeline or a DAG.")

_PAST = {
    "create": "created",
    "update": "updated",
    "no_op": "unchanged",
    "conflict": "conflict",
    "not_applied": "not written",
}


def _option(*flags: str, metavar: str, description: str) -> Any:
    return typer.Option(*flags, metavar=metavar, help=description)


@app.command()
def project(
    folder: Annotated[str, typer.Argument(metavar="[DIR]", help="It is made if need be.")] = ".",
    layout: Annotated[
        Literal["flat", "domain-first", "domain_first"] | None,
        _option(metavar="flat|domain-first", description="Flat unless told otherwise."),
    ] = None,
    airflow: Annotated[
        bool, typer.Option("--airflow", help="Write Airflow's loader; new pipelines take part.")
    ] = False,
    form: Format = "text",
) -> None:
    """Start a project."""
    from dpone.composition.authoring import init_project

    mode: Literal["flat", "domain_first"] | None = (
        "domain_first" if layout == "domain-first" else layout
    )
    report = init_project(Path.cwd() / folder, mode, airflow)
    _render("project", report, form, [] if folder == "." else [f"cd {shlex.quote(folder)}"])


@app.command()
def domain(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    owner_team: Annotated[str, _option(metavar="TEAM", description="What `owner:` selects by.")],
    owner_contact: Annotated[str, _option(metavar="CONTACT", description="How to reach it.")],
    approver_team: Annotated[str, _option(metavar="TEAM", description="Who reviews changes.")],
    form: Format = "text",
) -> None:
    """Add a domain to a domain-first project."""
    from dpone.composition.authoring import init_domain

    report = init_domain(current_project(), name, owner_team, owner_contact, approver_team)
    _render("domain", report, form)


@app.command()
def pipeline(
    name: Annotated[str, typer.Argument(metavar="NAME")],
    recipe: Annotated[
        str | None,
        _option(metavar="REF", description="One of `dpone recipe list`; else a file into DuckDB."),
    ] = None,
    route: Annotated[
        str | None, _option(metavar="SOURCE:SINK:STRATEGY", description="Its built-in recipe.")
    ] = None,
    profile: Annotated[
        str | None, _option(metavar="REF", description="One of the recipe's profiles.")
    ] = None,
    answers: Annotated[
        str | None, _option(metavar="FILE", description="Values for the recipe's parameters.")
    ] = None,
    domain: Annotated[
        str | None, _option(metavar="NAME", description="In a flat project, `sales` by default.")
    ] = None,
    authoring: Annotated[
        Literal["flow", "folder", "classic"], typer.Option(help="How to write it.")
    ] = "flow",
    source: Annotated[
        str | None, _option("--from", metavar="CONNECTION:SCHEMA.TABLE", description="The source.")
    ] = None,
    target: Annotated[
        str | None, _option("--to", metavar="CONNECTION:SCHEMA.TABLE", description="The target.")
    ] = None,
    key: Annotated[
        list[str] | None, _option(metavar="COLUMN", description="A merge's key. Repeatable.")
    ] = None,
    airflow: Annotated[
        bool | None, typer.Option("--airflow/--no-airflow", help="As in dpone.yaml by default.")
    ] = None,
    form: Format = "text",
) -> None:
    """Add a pipeline from a recipe, with its test and its connections."""
    from dpone.composition.authoring import init_pipeline
    from dpone.composition.project import within
    from dpone.domain.scaffolds.request import PipelineRequest

    root = current_project()
    request = PipelineRequest(
        id=name,
        recipe=recipe,
        route=route,
        profile=profile,
        answers=within(root, Path.cwd(), answers) if answers else None,
        domain=domain,
        mode=authoring,
        source=source,
        target=target,
        key=tuple(key or ()),
        airflow=airflow,
    )
    _render("pipeline", init_pipeline(root, request), form)


@app.command()
def dag(
    name: Annotated[str, typer.Argument(metavar="DAG_ID")],
    domain: Annotated[str, _option(metavar="NAME", description="The domain that owns it.")],
    schedule: Annotated[
        str | None, _option(metavar="CRON", description="Without one, it runs only when asked.")
    ] = None,
    pipeline: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ID",
            help="A member. Repeatable; the whole domain by default.",
            autocompletion=completion.workloads,
        ),
    ] = None,
    description: Annotated[str | None, typer.Option(metavar="TEXT")] = None,
    form: Format = "text",
) -> None:
    """Declare a DAG."""
    from dpone.composition.authoring import init_dag
    from dpone.domain.scaffolds.request import DagRequest

    request = DagRequest(name, domain, schedule, tuple(pipeline or ()), description)
    _render("dag", init_dag(current_project(), request), form)


def _render(what: str, report: "ScaffoldReport", form: str, first: Sequence[str] = ()) -> None:
    if form == "json":
        output.document(report.to_document())
    else:
        output.problems([*report.warnings, *report.errors])
        changed = any(change["action"] != "no_op" for change in report.changes)
        verdict = "FAILED" if report.errors else "OK" if changed else "nothing to do"
        items = [
            f"{_PAST[change['action']]} {change['path']}"
            for change in report.changes
            if change["action"] != "no_op" or not changed
        ]
        steps = [*first, *report.next_commands] if report.next_commands else []
        items += (f"next: {command}" for command in steps)
        output.summary(f"init {what}", verdict, items, passed=not report.errors)
    output.exit_for(report.errors)
