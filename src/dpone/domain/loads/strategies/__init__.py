"""The load strategies. Each is one module, and no other code asks for a strategy by name."""

from typing import assert_never

from dpone.domain.authoring.process import Process, StrategyMode
from dpone.domain.loads.strategies.append import Append
from dpone.domain.loads.strategies.base import Strategy
from dpone.domain.loads.strategies.full_refresh import FullRefresh
from dpone.domain.loads.strategies.merge import Merge


def strategy_named(mode: StrategyMode) -> Strategy:
    match mode:
        case "full_refresh":
            return FullRefresh()
        case "incremental_append":
            return Append()
        case "incremental_merge":
            return Merge()
        case _:
            assert_never(mode)


def strategy_of(process: Process) -> Strategy:
    return strategy_named(process.sink.strategy.mode)
