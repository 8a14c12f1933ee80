"""A process: one source, one sink, and how rows get from one to the other."""

from typing import Annotated, ClassVar, Literal

import attrs

from dpone.domain.authoring.quality import Quality
from dpone.domain.fields import (
    Between,
    Columns,
    Count,
    Format,
    Id,
    InvalidValueError,
    Name,
    Positive,
    Refused,
)

StrategyMode = Literal["full_refresh", "incremental_append", "incremental_merge"]


@attrs.frozen
class Table:
    name: str
    schema: str | None = None

    def __str__(self) -> str:
        return f"{self.schema}.{self.name}" if self.schema else self.name


@attrs.frozen
class Query:
    """A SELECT in the source's dialect. `reads` names its tables where they cannot be parsed."""

    mode: Literal["sql_file", "inline"] | None = None
    sql_file: str | None = None
    sql: str | None = None
    reads: tuple[Table, ...] | None = None

    def __attrs_post_init__(self) -> None:
        if (self.sql is None) == (self.sql_file is None):
            raise InvalidValueError("needs either `sql` or `sql_file`", fix="Give one of them.")
        actual = "inline" if self.sql_file is None else "sql_file"
        if self.mode not in (None, actual):
            raise InvalidValueError(
                "contradicts the keys beside it", "mode", fix=f"Write `mode: {actual}`."
            )


@attrs.frozen(kw_only=True)
class SourceOptions:
    """Options of every source. A connector with more declares a subclass."""

    # A cursor is bound to a subclass's own options, except to those that it names here.
    keeps_cursor: ClassVar[tuple[str, ...]] = ()

    incremental_column: str | None = None
    lookback_days: Annotated[int, Between(0, 36_500)] | None = None
    lookback_minutes: Annotated[int, Between(0, 1_000_000)] | None = None
    lookback_values: Count | None = None
    cursor_timezone: Annotated[str, Format("timezone")] | None = None
    columns: Columns = ()
    exclude_columns: Columns = ()
    custom_predicate: str | None = None
    batch_size: Positive | None = None


@attrs.frozen(kw_only=True)
class SinkOptions:
    """Options of every sink. A connector with more declares a subclass."""

    allow_column_changes: bool = False
    allow_empty: bool = False
    allow_non_empty: bool = False


@attrs.frozen
class Source:
    """With both `table` and `query`, the query is what is read."""

    type: str
    connection_ref: Name
    table: Table | None = None
    query: Query | None = None
    options: SourceOptions = SourceOptions()

    def __attrs_post_init__(self) -> None:
        if self.table is None and self.query is None:
            raise InvalidValueError("says nothing to read", fix="Add `table` or `query`.")


@attrs.frozen
class Strategy:
    mode: StrategyMode
    unique_key: Columns = ()


@attrs.frozen
class Sink:
    type: str
    connection_ref: Name
    table: Table
    strategy: Strategy
    options: SinkOptions = SinkOptions()


@attrs.frozen
class ProcessRef:
    path: str


@attrs.frozen
class Execution:
    visibility: Literal["task"] = "task"


@attrs.frozen
class Process:
    name: Id
    source: Source
    sink: Sink
    depends_on: tuple[str | ProcessRef, ...] = ()
    description: str | None = None
    quality: Quality | None = None
    execution: Execution = Execution()
    transforms: Annotated[None, Refused("Transform in `source.query` instead.")] = None
    state: Annotated[None, Refused("Remove it; a load keeps its state in the sink.")] = None
    reconciliation: Annotated[None, Refused("Write it as a gate under `quality`.")] = None

    @property
    def after(self) -> tuple[str, ...]:
        """The names in `depends_on`, however each was spelt."""
        return tuple(
            (ref if isinstance(ref, str) else ref.path).removeprefix("#") for ref in self.depends_on
        )
