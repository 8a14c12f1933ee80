"""What a source, a sink or a notifier works with. Import it from modules that are loaded lazily."""

from dpone.domain import stored
from dpone.domain.authoring import process
from dpone.domain.authoring.process import Table
from dpone.domain.digest import fingerprint
from dpone.domain.errors import Problem, Problems
from dpone.domain.loads import file_ledger
from dpone.domain.loads.columns import (
    INTERVAL,
    ORIGIN,
    TEXT,
    Column,
    DataType,
    Kind,
    chosen,
    folded,
    innermost,
    require_columns,
    typed_or_text,
    widened,
)
from dpone.domain.loads.cursors import Activity, Value, Window, lookback_start
from dpone.domain.loads.deduplication import (
    DropLoaded,
    DropOutdated,
    DropRepeats,
    DropSeen,
    Filter,
    KeyOrigins,
    SeenRows,
    Versions,
)
from dpone.domain.loads.evolution import Changes
from dpone.domain.loads.plan import KeyFaults, TargetState, WritePlan
from dpone.domain.loads.writes import (
    Counts,
    Delete,
    Insert,
    MissingKeys,
    Replace,
    StagedKeys,
    Upsert,
    Write,
)
from dpone.domain.results.alerts import Alert
from dpone_ports import arrow, batches
from dpone_ports.pool import Pool
from dpone_ports.sink import Destination, PendingWrites, Sink, Staging, Target
from dpone_ports.source import Read, RestartError, Rows, Source

__all__ = [
    "INTERVAL",
    "ORIGIN",
    "TEXT",
    "Activity",
    "Alert",
    "Changes",
    "Column",
    "Counts",
    "DataType",
    "Delete",
    "Destination",
    "DropLoaded",
    "DropOutdated",
    "DropRepeats",
    "DropSeen",
    "Filter",
    "Insert",
    "KeyFaults",
    "KeyOrigins",
    "Kind",
    "MissingKeys",
    "PendingWrites",
    "Pool",
    "Problem",
    "Problems",
    "Read",
    "Replace",
    "RestartError",
    "Rows",
    "SeenRows",
    "Sink",
    "Source",
    "StagedKeys",
    "Staging",
    "Table",
    "Target",
    "TargetState",
    "Upsert",
    "Value",
    "Versions",
    "Window",
    "Write",
    "WritePlan",
    "arrow",
    "batches",
    "chosen",
    "file_ledger",
    "fingerprint",
    "folded",
    "innermost",
    "lookback_start",
    "process",
    "require_columns",
    "stored",
    "typed_or_text",
    "widened",
]
