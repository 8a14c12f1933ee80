"""An environment with its bindings applied: all that a load needs to know about systems."""

from collections.abc import Mapping
from typing import Self

import attrs

from dpone.domain import wording
from dpone.domain.authoring.process import Sink, Source
from dpone.domain.environments import Connection, Vault
from dpone.domain.errors import DponeError, Problem
from dpone.domain.loads.codes import ConnectionCode
from dpone.domain.plugins.offers import Unusable


@attrs.frozen
class Environment:
    """`connections` go by the names that pipelines use, which the file `named_in` lists."""

    name: str
    connections: Mapping[str, Connection]
    named_in: str = "the registry"
    vault: Vault | None = None

    def named(self, ref: str) -> Connection:
        if ref not in self.connections:
            near = wording.nearest(ref, self.connections)
            raise ConnectionCode.UNKNOWN.error(
                f"The environment `{self.name}` has no connection `{ref}`.",
                fix=f"Add it to {self.named_in}." + (f" Or did you mean `{near}`?" if near else ""),
            )
        entry = self.connections[ref]
        if isinstance(entry.connection, Unusable):
            raise DponeError(entry.connection.problem)
        return entry

    def usable(self) -> tuple[Self, list[Problem]]:
        """Without the connections of faulty plugins, and a warning about each."""
        kept, warnings = {}, []
        for ref, entry in self.connections.items():
            if isinstance(entry.connection, Unusable):
                fault = entry.connection.problem
                cause = f"The connection `{ref}` is left out. {fault.message}"
                warnings.append(attrs.evolve(fault, message=cause, severity="warning"))
            else:
                kept[ref] = entry
        return attrs.evolve(self, connections=kept), warnings

    def connection(self, side: Source | Sink) -> Connection:
        ref, found = side.connection_ref, self.named(side.connection_ref)
        if found.type != side.type:
            raise ConnectionCode.UNKNOWN.error(
                f"In `{self.name}`, `{ref}` is a `{found.type}` connection, not `{side.type}`.",
                fix="Correct `type` or `connection_ref`.",
            )
        return found
