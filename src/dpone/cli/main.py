"""The `dpone` command."""

import gc
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise
from typing import Annotated, NoReturn

import typer

from dpone.cli import completion, output
from dpone.domain import wording
from dpone.domain.codes import ProjectCode
from dpone.domain.errors import DponeError, Location

_INTERRUPTED, _PIPE_CLOSED = 130, 141

# Each command or group has the module of its name in `commands`. Only the one in use is loaded.
COMMANDS = (
    "demo",
    "ls",
    "why",
    "graph",
    "check",
    "run",
    "test",
    "contract",
    "quarantine",
    "ui",
    "airflow",
    "init",
    "state",
    "recipe",
    "results",
    "plugins",
    "workload",
    "supply-chain",
)


def application(command: str = "") -> typer.Typer:
    """With only what `command` needs or, if that names none, with every command."""
    app = typer.Typer(
        name="dpone",
        help="Say what a change to your YAML pipelines touched and why, prove it, and load the "
        "rows.",
        epilog="New here? Run `dpone demo`.",
        context_settings={"help_option_names": ["-h", "--help"]},
        rich_markup_mode=None,
        callback=_options,
    )
    for name in [command] if command in COMMANDS else COMMANDS:
        app.add_typer(import_module(f"dpone.cli.commands.{name.replace('-', '_')}").app)
    return app


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        output.say(f"dpone-engine {version('dpone-engine')}")
        raise typer.Exit


def _options(
    _version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main(argv: Sequence[str]) -> int:
    """Run one command, and return its exit status."""
    argv = list(argv) or ["--help"]
    try:
        _require_values(argv)
        status = application(argv[0])(argv, prog_name="dpone", standalone_mode=False)
    except typer.TyperException as error:
        return _fail(_usage(error), argv)
    except DponeError as error:
        return _fail(error, argv)
    except typer.Abort:
        return _INTERRUPTED
    return int(status or 0)


def _require_values(argv: Sequence[str]) -> None:
    """`--policy "$UNSET"` must not pass for a command that names no policy."""
    for before, word in pairwise(["dpone", *argv]):
        if not word or re.fullmatch(r"--[\w-]+=", word):
            raise ProjectCode.USAGE.error(
                f"The value after {wording.shown(word or before)} is empty.",
                fix="If it comes from a variable, set that. Otherwise leave it out.",
            )


def _usage(error: typer.TyperException) -> DponeError:
    context = getattr(error, "ctx", None)
    fix = f"See `{context.command_path if context else 'dpone'} --help`."
    if context and context.parent and (names := getattr(context.command, "commands", None)):
        fix = f"Choose from {', '.join(names)}. {fix}"
    return ProjectCode.USAGE.error(error.format_message().replace("Value error, ", ""), fix=fix)


def _fail(error: DponeError, argv: Sequence[str]) -> int:
    # Read from the raw words, because the fault may be that they could not be parsed.
    asked = "--format=json" in argv or ("--format", "json") in pairwise(argv)
    output.failure(error, as_json=asked or argv[0] == "workload")
    return error.exit


def _refused(error: OSError) -> int:
    """What no adapter is there to see: a full standard output, or a current folder that is gone."""
    refusal = ProjectCode.FILE_UNAVAILABLE.error(
        f"{error.strerror or type(error).__name__}.",
        fix="Check that the current folder still exists, the permissions, and the free space.",
        at=Location(str(error.filename)) if error.filename else None,
    )
    output.problems(refusal.problems)
    return refusal.exit


def run() -> NoReturn:
    """The entry point of the process."""
    # Loading a project allocates a great deal and frees little, so collecting early finds nothing.
    gc.set_threshold(500_000)
    # Arrow imports NumPy where it is installed, whose idle threads would spin on every core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    completion.rejoin_bash_words(os.environ)
    try:
        status = main(sys.argv[1:])
        sys.stdout.flush()
    except OSError as error:
        # Python flushes standard output again as it ends, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = _PIPE_CLOSED if isinstance(error, BrokenPipeError) else _refused(error)
    gc.freeze()
    sys.exit(status)
