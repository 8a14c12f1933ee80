"""Baselines that dpone.yaml names, each in the store of some plugin."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

import attrs

from dpone.app.credentials import Blame, discreet, masked, resolver_of, secrets_of
from dpone.app.environments import read_settings
from dpone.app.inputs import Inputs
from dpone.app.ports import ProjectPorts
from dpone.app.project import read_config
from dpone.domain import wording
from dpone.domain.codes import ProjectCode
from dpone.domain.plugins.offers import offered
from dpone.domain.project.config import CONFIG, ProjectFile
from dpone.domain.tree import Placed, mapping
from dpone_ports.baseline_store import BaselineStore, BaselineStoreSpec
from dpone_ports.endpoint import Endpoint

_INVALID = ProjectCode.CONFIG_INVALID


def configured(
    name: str, file: Placed[ProjectFile], ports: ProjectPorts
) -> tuple[BaselineStoreSpec, object]:
    """The store of one baseline, and its options. Nothing is opened."""
    setting, at = file.value.baselines[name], file.at("baselines", name, "store")
    spec = offered(ports.offers.baseline_stores, setting.store, "baseline store", _INVALID, at)
    if setting.credentials:
        resolver_of(setting.credentials, ports.offers.resolvers)
    written = setting.options or mapping(at)
    return spec, ports.compiler.structure(written, spec.options, _INVALID).value


def named_baseline(ref: str, root: Path, blame: Blame, ports: ProjectPorts) -> BaselineStore:
    """`ref` is `@NAME`."""
    name, file = ref[1:], read_config(Inputs(ports.files), ports.compiler)
    if name not in file.value.baselines:
        raise ProjectCode.USAGE.error(
            f"{CONFIG} names no baseline {wording.shown(name)}.",
            fix=wording.choose(name, file.value.baselines, "Add it under `baselines`."),
        )
    setting, (spec, options) = file.value.baselines[name], configured(name, file, ports)
    secrets: Mapping[str, str] = {}
    if setting.credentials:
        vault = read_settings(ports, setting.environment)[1].vault if setting.environment else None
        secrets = secrets_of(ref, setting.credentials, ports.offers.resolvers, vault)
    guard = partial(discreet, partial(masked, secrets=[secrets]), blame)
    with guard():
        return _Named(ref, spec.open(Endpoint(ref, options, root, secrets)), guard)


@attrs.frozen
class _Named:
    name: str
    store: BaselineStore
    guard: Callable[[], AbstractContextManager[None]] = attrs.field(repr=False)

    def read(self) -> bytes | None:
        with self.guard():
            return self.store.read()

    def swap(self, new: bytes, *, expected: str | None) -> bool:
        with self.guard():
            return self.store.swap(new, expected=expected)
