"""What a source, a sink or a notifier works with. Import it from modules that are loaded lazily."""

from dpone.domain.authoring import process
from dpone.domain.authoring.process import Table
from dpone.domain.errors import Problems
from dpone.domain.loads.columns import (
    INTERVAL,
    ORIGIN,
    TEXT,
    Column,
    DataType,
    Kind,
    folded,
    innermost,
    require_columns,
    typed_or_text,
    widened,
)
from dpone.domain.loads.cursors import Activity, Value
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.plan import KeyFaults, Plan, TargetState
from dpone.domain.results.alerts import Alert
from dpone_ports import arrow, batches
from dpone_ports.sink import Sink, SlowToStart, Target
from dpone_ports.source import Read, RestartError, Rows, Source

__all__ = [
    "INTERVAL",
    "ORIGIN",
    "TEXT",
    "Activity",
    "Alert",
    "Changes",
    "Column",
    "DataType",
    "KeyFaults",
    "Kind",
    "Plan",
    "Problems",
    "Read",
    "RestartError",
    "Rows",
    "Sink",
    "SlowToStart",
    "Source",
    "Table",
    "Target",
    "TargetState",
    "Value",
    "arrow",
    "batches",
    "folded",
    "innermost",
    "process",
    "require_columns",
    "typed_or_text",
    "widened",
]
