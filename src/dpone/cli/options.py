"""Arguments and options that several commands share."""

import inspect
import shlex
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import attrs
import typer

from dpone.cli import completion

if TYPE_CHECKING:
    from dpone.domain.selection.request import SelectionRequest

Format = Annotated[
    Literal["text", "json", "md"],
    typer.Option("--format", metavar="text|json", help="`md` is text, which is valid Markdown."),
]
Target = Annotated[
    str,
    typer.Argument(
        metavar="TARGET",
        help="`.` for the project, or a pipeline's id, `domain/id`, folder or file.",
        autocompletion=completion.workloads,
    ),
]


def _expressions(*flags: str, description: str) -> Any:
    return typer.Option(
        *flags, metavar="EXPR", help=description, autocompletion=completion.expressions
    )


@attrs.frozen
class Selection:
    """The options that choose workloads."""

    select: Annotated[
        list[str] | None,
        _expressions("--select", "-s", description="Add `[+]method:value[+]`. Repeat for a union."),
    ] = None
    intersect: Annotated[
        list[str] | None,
        _expressions("--intersect", description="Keep only what this matches too."),
    ] = None
    exclude: Annotated[
        list[str] | None, _expressions("--exclude", description="Take this out, last of all.")
    ] = None
    depth: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Follow `+` for N edges, except in exclusions."),
    ] = None
    state: Annotated[
        str | None, typer.Option(metavar="FILE", help="The baseline for `state:`, or its `@NAME`.")
    ] = None
    selectors: Annotated[
        str | None, typer.Option(metavar="FILE", help="Named selectors, if not selectors.yaml.")
    ] = None
    max_selected: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Fail if more than N are selected.")
    ] = None
    allow_empty: Annotated[
        bool, typer.Option("--allow-empty", help="Accept an empty selection, but not a typo.")
    ] = False

    def request(self, target: str | None = None) -> "SelectionRequest":
        from dpone.domain.selection.request import SelectionRequest

        return SelectionRequest(
            select=self.select or (),
            intersect=self.intersect or (),
            exclude=self.exclude or (),
            depth=self.depth,
            max_selected=self.max_selected,
            allow_empty=self.allow_empty,
            target=target,
        )

    @property
    def files(self) -> dict[str, str | Path | None]:
        """Paths that are typed count from the current folder."""
        selectors = Path.cwd() / self.selectors if self.selectors else None
        return {"state": baseline_as_typed(self.state), "selectors": selectors}

    def command(self, *words: str) -> str:
        """Another command with the same selection, ready to paste."""
        argv = ["dpone", *words]
        for name, value in attrs.asdict(self).items():
            flag = "--" + name.replace("_", "-")
            if value is True:
                argv.append(flag)
            elif value is not None and value is not False:
                for item in value if isinstance(value, list) else [value]:
                    argv += [flag, str(item)]
        return shlex.join(argv)


def with_selection(command: Callable[..., None]) -> Callable[..., None]:
    """Give typer the fields of `Selection` in place of the command's `selection` parameter."""
    shared = inspect.signature(Selection).parameters

    @wraps(command)
    def gathered(**values: Any) -> None:
        selection = Selection(**{name: values.pop(name) for name in shared})
        command(selection=selection, **values)

    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for own in inspect.signature(command).parameters.values()
        for parameter in (shared.values() if own.name == "selection" else [own])
    ]
    gathered.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathered


def located(target: str) -> tuple[Path, str]:
    """The project that a typed target means, and the target as that project spells it."""
    from dpone.composition.project import locate

    return locate(Path.cwd(), target)


def current_project() -> Path:
    return located(".")[0]


def named_project(folder: str | None) -> tuple[Path, Path]:
    """The project in `folder` or else the current one, and what typed paths then count from."""
    here = Path.cwd()
    return (here / folder, here / folder) if folder else (current_project(), here)


def as_typed(name: str) -> str | Path:
    """A contract's ref stays a ref, and a file counts from the current folder."""
    from dpone.domain.quality.contract import path_of

    return name if path_of(name) else Path.cwd() / name


def baseline_as_typed(name: str | None) -> str | Path | None:
    """`@NAME` stays a name, and a file counts from the current folder."""
    from dpone.domain.project.config import is_named

    return name if not name or is_named(name) else Path.cwd() / name
