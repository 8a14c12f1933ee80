"""`dpone results`."""

from typing import TYPE_CHECKING, Annotated, Literal, cast, get_args

import typer

from dpone.cli import output
from dpone.cli.options import Format, current_project
from dpone.cli.running import Environment, time_of
from dpone.domain import wording
from dpone.domain.codes import ProjectCode

if TYPE_CHECKING:
    from dpone.composition.results import ProjectResultService
    from dpone.domain.quality.report import Status
    from dpone.domain.results.queries import Run, StoredAudit, StoredResult

app = typer.Typer(name="results", help="Look through what audits found, and look after its store.")


@app.command("list")
def list_(
    *,
    contract: Annotated[
        str | None, typer.Argument(metavar="[CONTRACT]", help="An id, or one version: `orders@v3`.")
    ] = None,
    checks: Annotated[
        bool, typer.Option("--checks", help="List each check, as the next five options do too.")
    ] = False,
    status: Annotated[
        list[str] | None, typer.Option(metavar="STATUS", help="Only this status. Repeat for more.")
    ] = None,
    check: Annotated[str | None, typer.Option(metavar="ID", help="Only this check.")] = None,
    dimension: Annotated[
        str | None, typer.Option(metavar="NAME", help="Such as `accuracy`.")
    ] = None,
    anomalous: Annotated[
        bool, typer.Option("--anomalous", help="Only results that are unlike their past.")
    ] = False,
    order: Annotated[
        Literal["newest", "oldest", "worst", "rows_failed", "check"] | None,
        typer.Option(help="The default is `newest`."),
    ] = None,
    latest: Annotated[
        bool, typer.Option("--latest", help="Only the last run of each gate and monitor.")
    ] = False,
    origin: Annotated[
        Literal["gate", "monitor", "replay"] | None,
        typer.Option(help="Only loads, standing tables, or replays of quarantined rows."),
    ] = None,
    job: Annotated[str | None, typer.Option(metavar="ID", help="A workload or a task.")] = None,
    owner: Annotated[str | None, typer.Option(metavar="NAME", help="A contract's owner.")] = None,
    run_id: Annotated[str | None, typer.Option(metavar="ID", help="Only this run.")] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="From this ISO date or time on.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Before this one.")] = None,
    limit: Annotated[int, typer.Option(metavar="N", help="The size of a page.")] = 50,
    after: Annotated[
        str | None, typer.Option(metavar="NEXT", help="Continue from the page before.")
    ] = None,
    environment: Environment = None,
    form: Format = "text",
) -> None:
    """List stored audits, newest first, or their checks."""
    from dpone.domain.results.queries import Filter, Scope, audit_list, result_list

    scope = Scope(
        contract=contract,
        origin=origin,
        job=job,
        owner=owner,
        run_id=run_id,
        since=time_of(since),
        until=time_of(until),
        latest=latest,
    )
    only = Filter(
        statuses=tuple(map(_status, status or ())),
        check=check,
        dimension=dimension,
        anomalous=anomalous,
    )
    service = _service(environment)
    if checks or order or only != Filter():
        results = service.results(scope, only, limit=limit, order=order or "newest", after=after)
        noun, lines, following = "result", list(map(_result_line, results.items)), results.next
        doubts = service.doubts(contract) if contract and not lines else []
        document: object = result_list(results, doubts)
    else:
        audits = service.audits(scope, limit=limit, after=after)
        noun, lines, following = "audit", list(map(_audit_line, audits.items)), audits.next
        doubts = service.doubts(contract) if contract and not lines else []
        document = audit_list(audits, doubts)
    if form == "json":
        output.document(document)
    else:
        output.problems(doubts)
        more = [f"for more, add: --after {following}"] if following else []
        output.summary("results list", wording.counted(len(lines), noun), [*lines, *more])


@app.command()
def prune(
    older_than: Annotated[
        int | None,
        typer.Option(min=0, max=36_500, metavar="DAYS", help="The default is `results.keep_days`."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count them.")] = False,
    environment: Environment = None,
    form: Format = "text",
) -> None:
    """Remove old audits with their results."""
    from dpone.domain.results.queries import upkeep

    count = _service(environment).prune(older_than, dry_run=dry_run)
    if form == "json":
        output.document(upkeep("prune", count, dry_run=dry_run))
    else:
        verb = "would remove" if dry_run else "removed"
        output.summary("results prune", f"{verb} {wording.counted(count, 'audit')}", [])


@app.command()
def drain(environment: Environment = None, form: Format = "text") -> None:
    """Deliver now the results, alerts and lineage events that wait after an outage."""
    from dpone.domain.results.queries import upkeep

    count, errors = _service(environment).drain()
    if form == "json":
        output.document(upkeep("drain", count, errors=errors))
    else:
        output.problems(errors)
        verdict = f"delivered {wording.counted(count, 'audit')}"
        output.summary("results drain", verdict, [], passed=not errors)
    output.exit_for(errors)


def _service(environment: str | None) -> "ProjectResultService":
    from dpone.composition.results import ProjectResultService

    return ProjectResultService(current_project(), environment)


def _status(typed: str) -> "Status":
    from dpone.domain.quality.report import Status

    if typed.lower() not in get_args(Status):
        raise ProjectCode.USAGE.error(
            f"{wording.shown(typed)} is no status.", fix=wording.choose(typed, get_args(Status))
        )
    return cast(Status, typed.lower())


def _run(run: "Run") -> str:
    when = run["checked_at"][:16].replace("T", " ")
    return f"{when}Z {run['contract']} ({run['origin']} of {run['job']})"


def _audit_line(audit: "StoredAudit") -> str:
    notes = [f"{count:,} {status}" for status, count in audit["counts"].items() if count]
    if audit["rows_quarantined"]:
        notes.append(f"{wording.counted(audit['rows_quarantined'], 'row')} quarantined")
    if audit["anomalies"]:
        notes.append(wording.counted(audit["anomalies"], "anomaly", "anomalies"))
    return f"{_run(audit)}: {audit['verdict']}; {', '.join(notes) or 'no rule'}"


def _result_line(result: "StoredResult") -> str:
    status = result["status"] + (", anomaly" if result["anomalous"] else "")
    return f"{_run(result)}: {result['id']}: {status}; {result['message']}"
