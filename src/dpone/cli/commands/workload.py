"""`dpone workload`. These commands are for CI, and always print JSON."""

from typing import Annotated, Literal

import typer

from dpone.cli import output
from dpone.cli.options import named_project

app = typer.Typer(name="workload", help="Index a project, compare indexes, promote a baseline.")

Root = Annotated[
    str | None,
    typer.Option(metavar="DIR", help="The project, from which relative paths then count."),
]
Json = Annotated[Literal["json"], typer.Option("--format", hidden=True)]


@app.command()
def index(root: Root = None, _form: Json = "json") -> None:
    """Print the index of every workload."""
    from dpone.composition.workload_index import index_project

    typer.echo(index_project(named_project(root)[0]).data.decode(), nl=False)


@app.command()
def impact(
    baseline: Annotated[
        str, typer.Option(metavar="FILE", help="The accepted index, or its `@NAME`.")
    ],
    current: Annotated[
        str | None, typer.Option(metavar="FILE", help="A candidate index, in place of the project.")
    ] = None,
    root: Root = None,
    _form: Json = "json",
) -> None:
    """Say which workloads were added, modified or removed."""
    from dpone.composition.project import baseline_at
    from dpone.composition.workload_index import measure_impact

    project, start = named_project(root)
    candidate = baseline_at(project, start, current) if current else None
    output.result(measure_impact(project, baseline_at(project, start, baseline), candidate))


@app.command()
def promote(
    candidate: Annotated[str, typer.Option(metavar="FILE", help="The approved index.")],
    baseline: Annotated[
        str, typer.Option(metavar="FILE", help="Where the accepted one is kept, or `@NAME`.")
    ],
    approved_candidate_sha256: Annotated[
        str, typer.Option(metavar="DIGEST", help="`current_content_sha256` of the impact report.")
    ],
    approved_current_fingerprint: Annotated[
        str, typer.Option(metavar="DIGEST", help="Its `current_fingerprint`.")
    ],
    expected_baseline_sha256: Annotated[
        str | None, typer.Option(metavar="DIGEST", help="Its `baseline_content_sha256`.")
    ] = None,
    expected_baseline_fingerprint: Annotated[
        str | None, typer.Option(metavar="DIGEST", help="Its `baseline_fingerprint`.")
    ] = None,
    expect_baseline_absent: Annotated[
        bool, typer.Option("--expect-baseline-absent", help="Create the first baseline.")
    ] = False,
    root: Root = None,
    _form: Json = "json",
) -> None:
    """Make an approved index the baseline, unless either has changed."""
    from dpone.composition import workload_index
    from dpone.composition.project import baseline_at
    from dpone.domain.governance.promotion import Identity, expected_baseline

    expected = expected_baseline(
        expect_baseline_absent, expected_baseline_sha256, expected_baseline_fingerprint
    )
    approved = Identity(approved_candidate_sha256, approved_current_fingerprint)
    project, start = named_project(root)
    files = baseline_at(project, start, candidate), baseline_at(project, start, baseline)
    output.result(workload_index.promote(project, *files, approved, expected))
