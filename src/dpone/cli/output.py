"""Results go to standard output; problems and progress go to standard error."""

import json
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import typer

from dpone.domain.codes import ProjectCode
from dpone.domain.envelope import Framed, envelope, failure_document
from dpone.domain.errors import DponeError, Location, Problem

MAX_SHOWN = 100

# A project's text must not be able to steer the terminal.
_CONTROLS = dict.fromkeys((*range(32), *range(127, 160)), "�")


def plain(text: str) -> str:
    return text.translate(_CONTROLS).encode(errors="replace").decode()


def say(*lines: str) -> None:
    if lines:
        typer.echo("\n".join(map(plain, lines)))


def summary(command: str, verdict: str, items: Iterable[str], *, passed: bool = True) -> None:
    """The shape of every text result, which is Markdown too: a verdict, then a list."""
    verdict = typer.style(plain(verdict), fg="green" if passed else "red", bold=True)
    typer.echo("\n".join([f"dpone {command}: {verdict}", *map(_bullet, items)]))


def _bullet(item: str) -> str:
    """An item that starts with spaces belongs under the one before it."""
    text = item.lstrip(" ")
    return f"{item.removesuffix(text)}- {plain(text)}"


def row(values: Mapping[str, str | None]) -> str:
    """Quoted, so that NULL, empty text and spaces can be told apart."""
    shown = {
        name: "NULL" if v is None else json.dumps(v[:60], ensure_ascii=False)
        for name, v in values.items()
    }
    return ", ".join(f"{name}={value}" for name, value in shown.items())


def document(value: object) -> None:
    """Indented for a person, and on one line, which is much faster, for a program."""
    typer.echo(json.dumps(value, indent=2 if sys.stdout.isatty() else None))


def result(value: Framed, *, warnings: Sequence[Problem] = ()) -> None:
    """A document whose frame is not filled in yet, with it."""
    document({**value, **envelope((), warnings)})


def require_not_input(file: str | None, *inputs: str | None) -> None:
    """`--output` may replace any file but one that the same command was told to read."""
    if file and os.path.realpath(file) in map(os.path.realpath, filter(None, inputs)):
        raise ProjectCode.FILE_EXISTS.error(
            "This command reads this file, so it was left as it is.",
            fix="Give `--output` another name.",
            at=Location(file),
        )


def save(file: str | Path, text: str, *, earlier: re.Pattern[bytes] | None = None) -> None:
    """Write a result to the file that an option names, and make its folder if need be.

    With `earlier`, a file is replaced only if that is found near its start.
    """
    path = Path(file)
    try:
        if earlier and path.is_file():
            with path.open("rb") as existing:
                start = existing.read(200)
            if start and not earlier.search(start):
                raise ProjectCode.FILE_EXISTS.error(
                    "This is not an earlier report, so it was left as it is.",
                    fix="Name another file, or remove it.",
                    at=Location(str(file)),
                )
        if not path.parent.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n", encoding="utf-8")
    except OSError as error:
        raise ProjectCode.FILE_UNAVAILABLE.error(
            f"{error.strerror}.", fix="Choose another place.", at=Location(str(file))
        ) from None


def problems(found: Sequence[Problem]) -> None:
    # A fault in a shared file is found once for each workload that uses it.
    found = list({(p.code, p.at, p.message): p for p in found}.values())
    for problem in found[:MAX_SHOWN]:
        colour = "red" if problem.severity == "error" else "yellow"
        label = typer.style(problem.severity, fg=colour, bold=True)
        place = f"{problem.at}: " if problem.at else ""
        typer.echo(f"{label}: {plain(place + problem.message)} [{problem.code}]", err=True)
        typer.echo(f"  fix: {plain(problem.fix)}", err=True)
    if len(found) > MAX_SHOWN:
        typer.echo(
            f"and {len(found) - MAX_SHOWN:,} more; `--format json` lists them all.", err=True
        )


def failure(error: DponeError, *, as_json: bool) -> None:
    if as_json:
        document(failure_document(error.problems))
    else:
        problems(error.problems)


def exit_for(errors: Sequence[Problem]) -> None:
    """End the command with the status of errors that its result has already shown."""
    if errors:
        raise typer.Exit(DponeError(*errors).exit)
