"""The offers of one kind by name, and which plugin a name belongs to."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar

import attrs

from dpone.composition.plugins.registry import Plugin, Registry
from dpone.domain import wording
from dpone.domain.codes import ProjectCode
from dpone.domain.errors import DponeError, Problem, Problems
from dpone.domain.plugins.offers import WithheldError

T = TypeVar("T")


@attrs.frozen
class Kind(Generic[T]):
    """`named` takes apart what the `hook` gives. `accepted` raises unless an offer is sound."""

    what: str
    hook: str
    named: Callable[[Any], Iterable[tuple[str, Any]]]
    accepted: Callable[[Any, Plugin], T]


@attrs.define
class Claims(Generic[T]):
    """`withheld` are names that cannot be used. `silent` plugins may have offered any name."""

    offers: dict[str, T] = attrs.field(factory=dict)
    owners: dict[str, Plugin] = attrs.field(factory=dict)
    withheld: dict[str, Problem] = attrs.field(factory=dict)
    silent: dict[Plugin, Problem] = attrs.field(factory=dict)
    faults: list[tuple[Plugin, Problem]] = attrs.field(factory=list)


class Offers(Mapping[str, T]):
    """A built-in name, or one of a caller's own plugin, is found without importing any other."""

    def __init__(self, registry: Registry, kind: Kind[T]) -> None:
        self._registry, self._kind = registry, kind

    def __getitem__(self, name: str) -> T:
        if name in self.given.offers:
            return self.given.offers[name]
        claims = self.installed
        if name in claims.offers:
            return claims.offers[name]
        if fault := claims.withheld.get(name) or self._suspect(name):
            raise WithheldError(fault)
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter([*self.given.offers, *self.installed.offers])

    def __len__(self) -> int:
        return len(self.given.offers) + len(self.installed.offers)

    @cached_property
    def given(self) -> Claims[T]:
        claims = self._claims(self._registry.given, {})
        Problems(fault for _, fault in claims.faults).raise_any()
        return claims

    @cached_property
    def installed(self) -> Claims[T]:
        return self._claims(self._registry.installed, self.given.owners)

    def _claims(self, plugins: Sequence[Plugin], taken: Mapping[str, Plugin]) -> Claims[T]:
        claims, what = Claims[T](), self._kind.what
        for plugin in plugins:
            try:
                offered = self._asked(plugin)
            except DponeError as error:
                claims.silent[plugin] = error.problems[0]
                claims.faults.append((plugin, error.problems[0]))
                continue
            for name, offer in offered:
                if name in taken:
                    claims.faults.append((plugin, _taken(what, name, plugin, taken[name])))
                    continue
                if rival := claims.owners.get(name):
                    # Neither is used: the order of installation must not choose where rows go.
                    claims.offers.pop(name, None)
                    claims.withheld[name] = fault = _contested(what, name, rival, plugin)
                    claims.faults += ((rival, fault), (plugin, fault))
                    continue
                claims.owners[name] = plugin
                try:
                    with plugin.trusted_with(f"offers the {what} `{name}`, which is not valid"):
                        claims.offers[name] = self._kind.accepted(offer, plugin)
                except DponeError as error:
                    claims.withheld[name] = error.problems[0]
                    claims.faults.append((plugin, error.problems[0]))
        return claims

    def _asked(self, plugin: Plugin) -> list[tuple[str, Any]]:
        if plugin.fault:
            raise DponeError(plugin.fault)
        if not (hook := plugin.hooks.get(self._kind.hook)):
            return []
        with plugin.trusted_with(f"failed in `{self._kind.hook}`"):
            return list(self._kind.named(hook()))

    def _suspect(self, name: str) -> Problem | None:
        """The fault of a plugin that may be the one to offer `name`, unless that is a typo."""
        silent = self.installed.silent
        namesakes = [plugin for plugin in silent if plugin.name == name]
        if not silent or (not namesakes and wording.nearest(name, self, least=0.8)):
            return None
        suspects = namesakes or list(silent)
        what = f"{self._kind.what} {wording.shown(name)}"
        causes = " ".join(silent[plugin].message for plugin in suspects)
        return attrs.evolve(
            silent[suspects[0]],
            message=f"No working plugin offers the {what}. {causes}",
        )


@attrs.frozen(eq=False)
class Projected(Mapping[str, T]):
    """The same `names`, each with another value."""

    names: Mapping[str, object]
    value: Callable[[str], T]

    def __getitem__(self, name: str) -> T:
        return self.value(name)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self.names))

    def __len__(self) -> int:
        return len(self.names)


def _taken(what: str, name: str, plugin: Plugin, owner: Plugin) -> Problem:
    whose = "is built in" if owner.built_in else f"the caller's {owner} offers"
    return plugin.problem(f"claims the {what} `{name}`, which {whose}, so its own is not used")


def _contested(what: str, name: str, first: Plugin, second: Plugin) -> Problem:
    if first is second:
        return first.problem(f"offers the {what} `{name}` twice")
    if first.built_in:
        return second.problem(f"claims the {what} `{name}`, which is built in")
    return ProjectCode.PLUGIN_INVALID.problem(
        f"The plugins {first} and {second} both claim the {what} `{name}`, so neither is used.",
        fix="Remove one of them.",
        plugin=second.name,
    )
