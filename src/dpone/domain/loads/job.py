"""One piece of work for the executor: a run, a sample, a test, a replay or an Airflow task."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import attrs

from dpone.domain.authoring.process import Process, SourceOptions
from dpone.domain.digest import fingerprint
from dpone.domain.quality.moment import Interval

if TYPE_CHECKING:
    from dpone.domain.quality.contract import Contract
    from dpone.domain.quality.quarantine import Pick

_TUNING = ("batch_size", "lookback_days", "lookback_minutes", "lookback_values", "cursor_timezone")


@attrs.frozen
class SourceFacts:
    """What the environment says about a process's source.

    `connection` holds its settings, and `normalize` gives its SQL without comments and layout.
    """

    connection: object = None
    normalize: Callable[[str], str] = str.strip
    tracks_position: bool = False


@attrs.frozen
class Job:
    """A retry keeps its `run_id`. `contracts` are those that the process names, by ref.

    `limit` makes it a sample. With `replay`, the rows come from the target's quarantine. If the
    rows are `partial`, as a sample's or a test's are, rules about a whole table are skipped.
    `label` is what progress calls it.
    """

    process: Process
    run_id: str
    workload: str = ""
    label: str = ""
    contracts: Mapping[str, "Contract"] = attrs.field(factory=dict)
    interval: Interval = Interval()
    full_refresh: bool = False
    limit: int | None = None
    partial: bool = False
    replay: "Pick | None" = None
    source: SourceFacts = SourceFacts()

    @property
    def owner(self) -> str:
        """The name under which the target keeps this process's checkpoint."""
        return f"{self.workload}/{self.process.name}"

    @property
    def cursor(self) -> str | None:
        return self.process.source.options.incremental_column

    @cached_property
    def definition(self) -> str:
        """What a checkpoint is bound to. Settings that take no part in equality only tune."""
        source, normalize = self.process.source, self.source.normalize
        connection = self.source.connection
        if attrs.has(type(connection)):
            connection = _changed_fields(connection, ())
        read = normalize(source.query.sql or "") if source.query else str(source.table)
        options = source.options
        predicate = options.custom_predicate and normalize(options.custom_predicate)
        bound = [source.type, connection, read, predicate, self.cursor]
        own = _changed_fields(options, (*attrs.fields_dict(SourceOptions), *options.keeps_cursor))
        return fingerprint([*bound, own] if own else bound, str)

    @cached_property
    def reading(self) -> str:
        """A fingerprint of the options that shape the rows, such as `columns` or `null_values`."""
        left_out = (*_TUNING, "custom_predicate")
        return fingerprint(_changed_fields(self.process.source.options, left_out), str)


def _changed_fields(model: object, left_out: tuple[str, ...]) -> dict[str, object]:
    return attrs.asdict(
        model,  # type: ignore[arg-type]
        filter=lambda field, value: (
            bool(field.eq) and field.name not in left_out and value != field.default
        ),
    )
