"""Finds plugins and registers them. What is wrong with one is kept as its fault."""

import sys
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType

import attrs
import pluggy

from dpone.domain import wording
from dpone.domain.codes import ProjectCode
from dpone.domain.errors import DponeError, Problem
from dpone_ports.hooks import API_VERSION, NAMESPACE, Hooks

_HOOKS = [name for name in vars(Hooks) if name.startswith(f"{NAMESPACE}_")]


class RefusedError(Exception):
    """Its text finishes a sentence that begins with the plugin."""


@attrs.define(eq=False)
class Plugin:
    """Without an `entry`, it is built in or a caller's own. One with a `fault` offers nothing."""

    name: str
    module: str
    built_in: bool = False
    entry: EntryPoint | None = None
    code: object = None
    hooks: dict[str, Callable[..., object]] = attrs.field(factory=dict)
    fault: Problem | None = None
    api: int = API_VERSION

    @property
    def distribution(self) -> str | None:
        if self.built_in:
            return "dpone-engine"
        return self.entry.dist.name if self.entry and self.entry.dist else None

    def __str__(self) -> str:
        dist = self.entry and self.entry.dist
        return f"`{self.name}` ({dist.name} {dist.version})" if dist else f"`{self.name}`"

    def problem(self, cause: str) -> Problem:
        return ProjectCode.PLUGIN_INVALID.problem(
            f"The plugin {self} {cause.rstrip('.')}" + ("" if cause.endswith("?") else "."),
            fix=f"Upgrade, correct or uninstall {self.distribution}."
            if self.entry
            else "Correct it, or leave it out of `plugins`.",
            plugin=self.name,
        )

    @contextmanager
    def trusted_with(self, failing: str) -> Iterator[None]:
        """Whatever its code raises in the block, even to exit, is raised as its fault."""
        try:
            yield
        except RefusedError as refusal:
            raise DponeError(self.problem(str(refusal))) from None
        except (Exception, SystemExit) as error:
            raise DponeError(self.problem(f"{failing}: {self.told(error)}")) from error

    def told(self, error: BaseException) -> str:
        """An exception in one line, with the last place in this plugin that it passed."""
        text = error.problems[0].message if isinstance(error, DponeError) else str(error)
        line = f"{type(error).__name__}: {text.strip().partition(chr(10))[0][:500].rstrip('.')}"
        return line.removesuffix(": ") + (f" (at {place})" if (place := self.place(error)) else "")

    def place(self, error: BaseException) -> str | None:
        own = f"{self.module.partition('.')[0] if self.entry else self.module}."
        places = [
            f"{Path(frame.f_code.co_filename).name}:{line}"
            for frame, line in traceback.walk_tb(error.__traceback__)
            if f"{frame.f_globals.get('__name__')}.".startswith(own)
        ]
        return places[-1] if places else None


class Registry:
    """`given` are the built-in plugins and a caller's own, whose faults are raised at once."""

    def __init__(
        self, built_in: Iterable[ModuleType], extra: Iterable[object], *, installed: bool
    ) -> None:
        self._manager, self._scans = pluggy.PluginManager(NAMESPACE), installed
        self._manager.add_hookspecs(Hooks)
        self._registered: list[Plugin] = []
        for module in built_in:
            name = module.__name__
            self._register(Plugin(name.rpartition(".")[2], name, built_in=True), module)
        for code in extra:
            named = code if isinstance(code, ModuleType | type) else type(code)
            plugin = Plugin(named.__name__, getattr(named, "__module__", named.__name__))
            with plugin.trusted_with("could not be registered"):
                self._register(plugin, code)
        self.given: Sequence[Plugin] = tuple(self._registered)

    @cached_property
    def installed(self) -> Sequence[Plugin]:
        found = []
        entries = entry_points(group=NAMESPACE) if self._scans else ()
        for entry in sorted(entries, key=lambda entry: (entry.name, entry.value)):
            plugin = Plugin(entry.name, entry.value.partition(":")[0].strip(), entry=entry)
            try:
                # What a module prints must not end up in a command's JSON.
                with plugin.trusted_with("failed to import"), redirect_stdout(sys.stderr):
                    code = entry.load()
                if any(code is other.code for other in self._registered):
                    continue
                with plugin.trusted_with("could not be registered"):
                    self._register(plugin, code)
            except DponeError as error:
                plugin.fault = error.problems[0]
            found.append(plugin)
        return found

    def blame(self, error: Exception) -> Problem | None:
        """The fault of the plugin whose code `error` was raised in, unless that is ours."""
        for plugin in self._registered:
            if not plugin.built_in and plugin.place(error):
                return ProjectCode.PLUGIN_FAILED.problem(
                    f"The plugin {plugin} raised {plugin.told(error)}.",
                    fix="Report this to its makers: an adapter should raise `DponeError`.",
                    plugin=plugin.name,
                )
        return None

    def _register(self, plugin: Plugin, code: object) -> None:
        wanted = API_VERSION if plugin.built_in else getattr(code, "DPONE_API", 1)
        if wanted not in range(1, API_VERSION + 1):
            raise RefusedError(
                f"is written for version {wanted!r} of the plugin API, and this is {API_VERSION}"
            )
        plugin.api = wanted
        self._manager.register(code, str(id(plugin)))
        hooks = {
            caller.name: each
            for caller in self._manager.get_hookcallers(code) or ()
            for each in caller.get_hookimpls()
            if each.plugin is code
        }
        for name, each in hooks.items():
            if name not in _HOOKS and not each.optionalhook:
                near = wording.nearest(name, _HOOKS)
                raise RefusedError(
                    f"has the unknown hook `{name}`" + (f", which may be `{near}`" if near else "")
                )
        if unmarked := [name for name in _HOOKS if hasattr(code, name) and name not in hooks]:
            raise RefusedError(f"has `{unmarked[0]}` without `@hookimpl`")
        if not hooks:
            raise RefusedError("has no function that is marked `@hookimpl`")
        plugin.code, plugin.hooks = code, {name: each.function for name, each in hooks.items()}
        self._registered.append(plugin)
