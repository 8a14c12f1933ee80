"""`dpone quarantine`."""

from typing import TYPE_CHECKING, Annotated

import typer

from dpone.cli import completion, output
from dpone.cli.options import Format, Target, located
from dpone.cli.running import Environment, time_of
from dpone.domain import wording
from dpone.domain.codes import ProjectCode
from dpone.domain.errors import Exit

if TYPE_CHECKING:
    from dpone.app.quality.quarantines import Place
    from dpone.domain.quality.quarantine import Pick

app = typer.Typer(name="quarantine", help="Look after the rows that loads have held back.")

Pipeline = Annotated[str, typer.Argument(metavar="ID", autocompletion=completion.workloads)]
Process = Annotated[
    str | None, typer.Option("--selector", metavar="PROCESS", help="If the pipeline has several.")
]
Rule = Annotated[str | None, typer.Option(metavar="CHECK", help="Only rows that broke this one.")]
Run = Annotated[str | None, typer.Option(metavar="ID", help="Only rows that this run held back.")]
Ids = Annotated[
    list[str] | None, typer.Option("--id", metavar="ROW", help="Only this row. Repeatable.")
]


def _place(pipeline: str, process: str | None, environment: str | None) -> "Place":
    from dpone.composition.quality import ProjectQualityService

    root, target = located(pipeline)
    return ProjectQualityService(root).quarantine(target, process=process, environment=environment)


def _pick(
    rule: str | None, run_id: str | None, ids: list[str] | None, before: str | None = None
) -> "Pick":
    from dpone.domain.quality.moment import aware
    from dpone.domain.quality.quarantine import Pick

    moment = time_of(before)
    return Pick(rule, run_id, tuple(ids or ()), moment and aware(moment))


@app.command("list")
def list_(target: Target = ".", environment: Environment = None, form: Format = "text") -> None:
    """Count the quarantined rows of each pipeline, by rule."""
    from dpone.composition.quality import ProjectQualityService

    root, scope = located(target)
    found = ProjectQualityService(root).quarantines(scope, environment=environment)
    if form == "json":
        output.result(found)
        return
    held = found["quarantines"]
    items: list[str] = []
    for each in held:
        items.append(
            f"{each['workload_id']}: {wording.counted(each['rows'], 'row')} in {each['table']}"
        )
        items += (f"  {count:,} broke {rule}" for rule, count in each["rules"].items())
    items += [f"next: dpone quarantine show {held[0]['workload_id']}"] if held else []
    output.summary(
        "quarantine list", wording.counted(sum(each["rows"] for each in held), "row"), items
    )


@app.command()
def show(
    pipeline: Pipeline,
    process: Process = None,
    rule: Rule = None,
    run_id: Run = None,
    ids: Ids = None,
    limit: Annotated[int, typer.Option(min=1, max=100_000, metavar="N")] = 20,
    offset: Annotated[int, typer.Option(min=0, max=10**12, metavar="N")] = 0,
    environment: Environment = None,
    form: Format = "text",
) -> None:
    """Show quarantined rows, with classified columns masked."""
    found = _place(pipeline, process, environment).show(_pick(rule, run_id, ids), offset, limit)
    if form == "json":
        output.result(found)
        return
    items: list[str] = []
    for row in found["page"]:
        items += (f"{row['id']} broke {', '.join(row['rules'])}", f"  {output.row(row['values'])}")
    if items:
        items.append(
            f"next: correct them in {found['table']}, then dpone quarantine replay {pipeline}"
        )
    verdict = f"{len(found['page']):,} of {wording.counted(found['rows'], 'row')}"
    output.summary("quarantine show", verdict, items)


@app.command()
def replay(
    pipeline: Pipeline,
    process: Process = None,
    rule: Rule = None,
    run_id: Run = None,
    ids: Ids = None,
    environment: Environment = None,
    form: Format = "text",
) -> None:
    """Check quarantined rows again, and publish those that now pass."""
    done = _place(pipeline, process, environment).replay(_pick(rule, run_id, ids))
    passed = done["passed"]
    if form == "json":
        output.document(done)
    else:
        items = [f"published into {done['table']}: {done['published']:,}"]
        if done["quality"] and not passed:
            broken = [
                check["id"] for check in done["quality"]["checks"] if check["status"] == "fail"
            ]
            items.append(f"still failing: {done['still_failing']:,} ({wording.listed(broken)})")
        if done["superseded"]:
            items.append(
                f"left, as the target has them or may have newer ones: {done['superseded']:,}"
            )
        items += (f"warning: {each['message']} {each['fix']}" for each in done["warnings"])
        output.summary("quarantine replay", "OK" if passed else "FAILED", items, passed=passed)
    if not passed:
        raise typer.Exit(Exit.FAILED)


@app.command()
def purge(
    pipeline: Pipeline,
    process: Process = None,
    rule: Rule = None,
    run_id: Run = None,
    ids: Ids = None,
    before: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only rows that were held back before this.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every row.")] = False,
    environment: Environment = None,
    form: Format = "text",
) -> None:
    """Delete quarantined rows for good."""
    if everything == bool(rule or run_id or ids or before):
        raise ProjectCode.USAGE.error(
            "A purge cannot be undone, so it must say which rows it means.",
            fix="Pass either `--all`, or some of `--rule`, `--run-id`, `--id` and `--before`.",
        )
    done = _place(pipeline, process, environment).purge(_pick(rule, run_id, ids, before))
    if form == "json":
        output.result(done)
    else:
        deleted = f"deleted {wording.counted(done['purged'], 'row')} from {done['table']}"
        output.summary("quarantine purge", "OK", [deleted])
