"""`dpone contract diff` and `dpone contract publish`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dpone.cli import output
from dpone.cli.options import Format, as_typed, current_project
from dpone.domain import wording

if TYPE_CHECKING:
    from dpone.domain.versions.report import Comparison

app = typer.Typer()


@app.command()
def diff(
    old: Annotated[
        str,
        typer.Argument(
            metavar="OLD", help="A file or ref. Alone, it is compared with the version before it."
        ),
    ],
    new: Annotated[str | None, typer.Argument(metavar="[NEW]")] = None,
    form: Format = "text",
) -> None:
    """Say what changed between two contracts, and whom it affects. Exit 1 if it is breaking."""
    from dpone.composition.project import project_or_here
    from dpone.composition.versions import ProjectVersionService

    service = ProjectVersionService(project_or_here(Path.cwd()))
    found = service.diff(as_typed(new or old), old=as_typed(old) if new else None)
    if form == "json":
        output.document(found.to_document())
    else:
        output.problems([*found.warnings, *found.errors()])
        verdict = "BREAKING" if found.breaking else "OK"
        output.summary("contract diff", verdict, _lines(found), passed=not found.breaking)
    output.exit_for(found.errors())


@app.command()
def publish(
    file: Annotated[str, typer.Argument(metavar="FILE", help="The draft, which may lie anywhere.")],
    allow_breaking: Annotated[
        bool, typer.Option("--allow-breaking", help="Publish it even with a breaking change.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Write nothing.")] = False,
    name: Annotated[
        str | None, typer.Option(metavar="ID", help="Publish under this id, not the draft's own.")
    ] = None,
    base: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Refuse unless the latest version is still N."),
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="NAME", help="Record who published it.")] = None,
    form: Format = "text",
) -> None:
    """Write a draft as the next version of its contract, which then never changes."""
    from dpone.composition.versions import ProjectVersionService

    done = ProjectVersionService(current_project()).publish(
        as_typed(file), name=name, allow_breaking=allow_breaking, dry_run=dry_run, base=base, by=by
    )
    if form == "json":
        output.document(done.to_document())
    else:
        found = done.comparison
        verdict = {
            "published": f"published {found.new} as {done.path}",
            "unchanged": f"this is {found.new} already",
            "planned": f"would publish {found.new} as {done.path}",
            "refused": "REFUSED",
        }[done.outcome]
        output.problems([*found.warnings, *done.errors])
        lines = _lines(found) if found.old else ()
        output.summary("contract publish", verdict, lines, passed=not done.errors)
    output.exit_for(done.errors)


def _lines(found: "Comparison") -> Iterator[str]:
    count = wording.counted(len(found.changes), "change")
    yield f"{found.old} -> {found.new}: {count if found.changes else 'the same is enforced'}"
    yield from (f"{each.effect}: {each.subject}: {each.message}" for each in found.changes)
    for workload in found.affected[: output.MAX_SHOWN]:
        owner = f" ({workload['owner']})" if workload["owner"] else ""
        yield f"affects {workload['id']}{owner}: {workload['reason']}"
    if rest := len(found.affected[output.MAX_SHOWN :]):
        yield f"affects {rest:,} more; `--format json` lists them all"
