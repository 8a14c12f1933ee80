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
from dpone.domain.loads.strategies import strategy_named, strategy_of
from dpone.domain.loads.writes import WriteKind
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

    `writes` are those that its sink supports. It offers every strategy that can be made of them,
    unless `strategies` lists fewer. dpone itself sets `sink_refusal`, in place of a `sink` that
    cannot be used. A source that `tracks_position` says itself what is new, through a checkpoint
    of its own, so a load from it needs no cursor.

    `verified` says that it is tested against the real system, and `extra` names what installs its
    driver. `example_connection` is a registry entry to start from, without `credentials`.
    """

    name: str
    connection: type
    source: type[SourceOptions] | None = None
    sink: type[SinkOptions] | None = None
    writes: tuple[WriteKind, ...] = get_args(WriteKind)
    allowed_strategies: tuple[StrategyMode, ...] = attrs.field(
        default=get_args(StrategyMode), alias="strategies"
    )
    sink_refusal: Problem | None = attrs.field(default=None, hash=False)
    tracks_position: bool = False
    dialect: str | None = None
    default_port: int | None = None
    default_schema: str | None = None
    case_sensitive: bool = True
    verified: bool = False
    extra: str | None = None
    example_connection: Mapping[str, object] = attrs.field(factory=dict, hash=False)
    needs_credentials: bool = False

    @property
    def strategies(self) -> tuple[StrategyMode, ...]:
        """Those that its sink offers."""
        modes = self.allowed_strategies
        return tuple(mode for mode in modes if strategy_named(mode).write_kinds <= {*self.writes})


Connectors = Mapping[str, Connector]


def model_for(connectors: Connectors, name: str, role: Role) -> type:
    """The model that connector `name` declares for `role`."""
    fault = withheld(connectors, name)
    if not fault and role == "sink" and name in connectors:
        fault = connectors[name].sink_refusal
    if fault:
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


def check_process(process: Placed[Process], connectors: Connectors) -> Iterator[Problem]:
    """What its strategy finds fault with, and what it asks that its connectors cannot do."""
    source, sink, strategy = process.value.source, process.value.sink, strategy_of(process.value)
    yield from strategy.check(process, tracks_position=connectors[source.type].tracks_position)
    if sink.strategy.mode not in connectors[sink.type].strategies:
        yield PipelineCode.INVALID.problem(
            f"The `{sink.type}` sink does not offer `{sink.strategy.mode}`.",
            fix=f"Choose from {wording.listed(connectors[sink.type].strategies)}.",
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
