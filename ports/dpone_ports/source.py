"""Where rows come from."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Protocol

import attrs

from dpone.domain.authoring import process
from dpone.domain.loads.columns import DataType
from dpone.domain.loads.cursors import Activity, Value

if TYPE_CHECKING:  # An audit names sources, and reads none.
    import pyarrow as pa


@attrs.frozen
class Read:
    """What is wanted of a source.

    With `since`, only rows whose `incremental_column` is at least that, or NULL. `expected` has the
    types of the target's columns, for a source that has none of its own. `declared` has those that
    a contract implies, by case-folded name, for a column whose values cannot show its type.

    A source that `may_guess` can take its types from its first rows, and test the others as they
    are read. If one differs, it raises `WrongGuessError`.
    """

    source: process.Source
    since: Value | None = None
    limit: int | None = None
    expected: Mapping[str, DataType] = attrs.field(factory=dict)
    declared: Mapping[str, DataType] = attrs.field(factory=dict)
    may_guess: bool = False

    def stated(self, column: str) -> DataType | None:
        return self.expected.get(column) or self.declared.get(column.casefold())


class WrongGuessError(Exception):
    """Asks for the read to begin again, without `may_guess`."""


@attrs.frozen
class Rows:
    """A schema and Arrow batches are all that a source must give. The rest is optional.

    `batches` is iterated at most once, and should read nothing before that. `narrowed` says that
    the source has itself applied `columns`, `exclude_columns`, `custom_predicate`, `since` and
    `limit`. `key` lists columns that it guarantees unique and not NULL. `activity` is given by one
    that can see open transactions. A sink that knows the type of `shortcut` may get the same rows
    through it instead. Rows that are not `ordered`, such as a table's, may be stored in any order.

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


class Source(Protocol):
    def read(self, request: Read) -> AbstractContextManager[Rows]:
        """Open a read that changes nothing. Faults, in `batches` too, are `DponeError`."""
