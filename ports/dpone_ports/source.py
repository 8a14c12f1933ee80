"""Where rows come from."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Protocol

import attrs

from dpone.domain.authoring import process
from dpone.domain.errors import DponeError, Problem
from dpone.domain.loads.columns import DataType
from dpone.domain.loads.cursors import Activity, Value

if TYPE_CHECKING:  # An audit names sources, and reads none.
    import pyarrow as pa


@attrs.frozen
class Read:
    """What is wanted of a source.

    With `since`, only rows whose `incremental_column` is at least that, or NULL. With `until`,
    only rows where it is less than that, and none where it is NULL.

    A source that `tracks_position` is asked for an `incremental` read instead. It gives what is
    new since `checkpoint`, the text that it gave with the last rows that were published, or
    everything if there is none.

    `expected` has the types of the target's columns, for a source that has none of its own.
    `declared` has those that a contract implies, by case-folded name, for a column whose values
    cannot show its type. `key` is the process's `unique_key`. `sink_engine` is the dialect of the
    engine that stages the rows. With `may_restart`, the source may raise `RestartError`. Unless the
    load `moves_cursor`, it has no use for `Rows.activity`.
    """

    source: process.Source
    since: Value | None = None
    limit: int | None = None
    expected: Mapping[str, DataType] = attrs.field(factory=dict)
    declared: Mapping[str, DataType] = attrs.field(factory=dict)
    until: Value | None = attrs.field(default=None, kw_only=True)
    incremental: bool = attrs.field(default=False, kw_only=True)
    checkpoint: str | None = attrs.field(default=None, kw_only=True)
    key: tuple[str, ...] = attrs.field(default=(), kw_only=True)
    sink_engine: str | None = attrs.field(default=None, kw_only=True)
    may_restart: bool = attrs.field(default=False, kw_only=True)
    moves_cursor: bool = attrs.field(default=True, kw_only=True)

    def best_key(
        self, keys: Sequence[tuple[str, ...]], primary: tuple[str, ...]
    ) -> tuple[str, ...]:
        """What to give as `Rows.key`, for a table with these unique `keys`."""
        return next((key for key in keys if set(key) <= set(self.key)), primary)

    def stated(self, column: str) -> DataType | None:
        return self.expected.get(column) or self.declared.get(column.casefold())


class RestartError(Exception):
    """Asks the load to let go of its target and to begin again, after `pause` seconds.

    It is raised on entering or on leaving a read. Once the load has gone on for `timeout`
    seconds, it fails with `error` instead.
    """

    def __init__(
        self, pause: float = 0, timeout: float = 0, error: DponeError | None = None
    ) -> None:
        super().__init__()
        self.pause, self.timeout, self.error = pause, timeout, error


@attrs.frozen
class Rows:
    """A schema and Arrow batches are all that a source must give. The rest is optional.

    `batches` is iterated at most once, and should read nothing before that. `narrowed` says that
    the source has itself applied `columns`, `exclude_columns`, `custom_predicate`, `since` and
    `limit`. `key` lists columns that it guarantees unique; of several such keys, give one within
    the `key` that was asked for. `activity` is given by a source that can see open transactions.
    A sink that knows the type of `shortcut` may get the same rows through it instead. Rows that
    are not `ordered`, such as a table's, may be stored in any order.

    In an `incremental` read, `checkpoint` is called once every row is staged, and what it returns
    is committed with those rows. A source that reads files, or other parts that can be delivered
    again, adds a last column named `ORIGIN`, with the name of each row's part.

    A source leaves out `packed`. It offers a sink the same rows, to be read in place of these, with
    each UUID that the source gave as 16 bytes left so.
    """

    schema: "pa.Schema"
    batches: "Iterable[pa.RecordBatch]"
    narrowed: bool = False
    key: tuple[str, ...] = ()
    activity: Activity | None = None
    shortcut: object = None
    ordered: bool = True
    packed: "Rows | None" = None
    checkpoint: Callable[[], str] | None = None
    warnings: tuple[Problem, ...] = ()


class Source(Protocol):
    def read(self, request: Read) -> AbstractContextManager[Rows]:
        """Open a read that changes nothing. Faults, in `batches` too, are `DponeError`."""
