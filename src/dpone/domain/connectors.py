"""What a connector is able to do, stated as data. Nothing else asks for a connector's name."""

from collections.abc import Iterator, Mapping
from typing import Literal, get_args

import attrs

from dpone.domain import wording
from dpone.domain.authoring.process import (
    Process,
    Sink,
    SinkOptions,
    Source,
    SourceOptions,
    StrategyMode,
)
from dpone.domain.codes import PipelineCode
from dpone.domain.environments import Connection
from dpone.domain.errors import Problem
from dpone.domain.fields import InvalidValueError
from dpone.domain.plugins.offers import withheld
from dpone.domain.tree import Placed

Role = Literal["source", "sink", "connection"]

# Models with a field whose own model is declared by the connector that `type` names.
PER_CONNECTOR: dict[type, tuple[str, Role]] = {
    Source: ("options", "source"),
    Sink: ("options", "sink"),
    Connection: ("connection", "connection"),
}


@attrs.frozen(kw_only=True)
class Connector:
    """A kind of system.

    `connection`, `source` and `sink` are the models of a registry entry's `connection` and of a
    process's `options`; a role that is None is one that the connector does not play. `dialect` is
    sqlglot's name for the SQL that it speaks. Where `default_port` depends on other settings, the
    connection's model has a property of that name.

    `verified` says that it is tested against the real system, and `extra` names what installs its
    driver. `example_connection` is a registry entry to start from, without `credentials`.
    """

    name: str
    connection: type
    source: type[SourceOptions] | None = None
    sink: type[SinkOptions] | None = None
    strategies: tuple[StrategyMode, ...] = get_args(StrategyMode)
    dialect: str | None = None
    default_port: int | None = None
    default_schema: str | None = None
    case_sensitive: bool = True
    verified: bool = False
    extra: str | None = None
    example_connection: Mapping[str, object] = attrs.field(factory=dict, hash=False)
    needs_credentials: bool = False


Connectors = Mapping[str, Connector]


def model_for(connectors: Connectors, name: str, role: Role) -> type:
    """The model that connector `name` declares for `role`."""
    if fault := withheld(connectors, name):
        cause = f"cannot be used. {fault.message.removesuffix('.')}"
        raise InvalidValueError(cause, "type", fix=fault.fix, code=fault.code)
    model: type | None = getattr(connectors.get(name), role, None)
    if model is None:
        able = [each.name for each in connectors.values() if getattr(each, role)]
        raise InvalidValueError(
            f"is {wording.shown(name)}, and no installed connector of that name is a {role}",
            "type",
            fix=wording.choose(name, able),
        )
    return model


def unsupported(process: Placed[Process], connectors: Connectors) -> Iterator[Problem]:
    """What a process asks of its connectors that they cannot do."""
    source, sink = process.value.source, process.value.sink
    strategies = connectors[sink.type].strategies
    if sink.strategy.mode not in strategies:
        yield PipelineCode.INVALID.problem(
            f"The `{sink.type}` sink does not offer `{sink.strategy.mode}`.",
            fix=f"Choose from {wording.listed(strategies)}.",
            at=process.at("sink", "strategy", "mode"),
        )
    if source.query and not connectors[source.type].dialect:
        yield PipelineCode.INVALID.problem(
            f"The `{source.type}` source does not run SQL.",
            fix="Use `table`, and query it once it is loaded.",
            at=process.at("source", "query"),
        )


def needs_values(options: type) -> bool:
    return any(field.default is attrs.NOTHING for field in attrs.fields(options))
