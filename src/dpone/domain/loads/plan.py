"""What one load will do, decided from the process and from what the target holds."""

from collections.abc import Callable, Sequence
from typing import Literal

import attrs

from dpone.domain import wording
from dpone.domain.authoring.process import Process, SourceOptions
from dpone.domain.digest import fingerprint
from dpone.domain.errors import DponeError, Problem
from dpone.domain.loads import cursors
from dpone.domain.loads.bookmarks import Bookmark
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import Column, require_columns
from dpone.domain.loads.cursors import Cursor, Value

Action = Literal["replace", "append", "merge"]
_ACTIONS: dict[str, Action] = {
    "full_refresh": "replace",
    "incremental_append": "append",
    "incremental_merge": "merge",
}


@attrs.frozen
class Job:
    """One load. `origin` is the source's connection settings, and `limit` makes it a sample.

    `normal` gives the source's SQL without its comments and layout.
    """

    process: Process
    run_id: str
    origin: object = None
    full_refresh: bool = False
    limit: int | None = None
    normal: Callable[[str], str] = str.strip

    @property
    def definition(self) -> str:
        """What a cursor is bound to. Settings that take no part in equality only tune."""
        source = self.process.source
        origin = self.origin
        if attrs.has(type(origin)):
            origin = attrs.asdict(origin, filter=lambda f, value: f.eq and value != f.default)  # type: ignore[arg-type]
        read = self.normal(source.query.sql or "") if source.query else str(source.table)
        options = source.options
        predicate = options.custom_predicate and self.normal(options.custom_predicate)
        bound = [source.type, origin, read, predicate, options.incremental_column]
        loose = (*attrs.fields_dict(SourceOptions), *options.keeps_cursor)
        own = attrs.asdict(
            options, filter=lambda f, value: f.eq and f.name not in loose and value != f.default
        )
        return fingerprint([*bound, own] if own else bound, str)


@attrs.frozen
class TargetState:
    """A table that does not exist has no columns. `bookmark` is as it was given to `publish`.

    `engine` is the SQL dialect of the engine that stages the rows.
    """

    columns: tuple[Column, ...] = ()
    has_rows: bool = False
    bookmark: str | None = None
    case_sensitive: bool = True
    engine: str | None = None


@attrs.frozen
class Plan:
    """Rows are read from `since` upward, along with those whose `cursor` is NULL.

    No two published rows share a `key`. With `newest_wins`, the staged row with the highest cursor
    stands for its key. With `skip_loaded`, staged rows that the target has are left out: they are
    known by `key`, or else by all but the `late_columns`. `rebuild` allows any change of columns.
    """

    action: Action
    key: tuple[str, ...] = ()
    cursor: str | None = None
    since: Value | None = None
    newest_wins: bool = False
    skip_loaded: bool = False
    rebuild: bool = False
    resumed: Bookmark | None = None
    warnings: tuple[Problem, ...] = ()

    @property
    def late_columns(self) -> tuple[str, ...]:
        return self.resumed.late_columns if self.resumed else ()

    @property
    def required(self) -> tuple[str, ...]:
        """The columns that may not be NULL. A cursor may be, even as a part of the key."""
        return tuple(name for name in self.key if self.newest_wins or name != self.cursor)

    def knowing(self, source_key: Sequence[str]) -> "Plan":
        """An append without a key of its own tells rows apart by the source's, if there is one."""
        if self.key or not (self.skip_loaded and self.cursor and source_key):
            return self
        return attrs.evolve(self, key=tuple(dict.fromkeys((*source_key, self.cursor))))


@attrs.frozen
class KeyFaults:
    """Staged rows with a NULL in their key, and keys that more than one staged row has."""

    null: int = 0
    shared: int = 0

    def require_none(self, plan: Plan) -> None:
        key = wording.listed([f"`{name}`" for name in plan.key])
        if self.null:
            raise LoadCode.KEY_INVALID.error(
                f"The key ({key}) is NULL in {wording.counted(self.null, 'row')}.",
                fix="Fill it in, or leave those rows out with `custom_predicate`.",
            )
        if self.shared:
            tie = f" with the same `{plan.cursor}`" if plan.cursor and plan.newest_wins else ""
            raise LoadCode.KEY_INVALID.error(
                f"Different rows{tie} share a key ({key}), "
                f"for {wording.counted(self.shared, 'value')} of it.",
                fix="Add a column to `unique_key`, or name an `incremental_column` that says "
                "which row is the newest.",
            )


def already_published(job: Job, state: TargetState) -> bool:
    """Whether this is a retry of an append that has no cursor to keep it from doubling rows."""
    process = job.process
    if process.sink.strategy.mode != "incremental_append" or job.full_refresh:
        return False
    if process.source.options.incremental_column or not (state.has_rows and state.bookmark):
        return False
    last = Bookmark.from_text(state.bookmark)
    return (last.run_id, last.definition) == (job.run_id, job.definition)


def row_key(process: Process) -> tuple[str, ...]:
    """The columns that tell the target's rows apart, if the process names any."""
    strategy, cursor = process.sink.strategy, process.source.options.incremental_column
    key = () if strategy.mode == "full_refresh" else strategy.unique_key
    if key and cursor and strategy.mode == "incremental_append":
        key = (*key, cursor)  # An append keeps every version of a row.
    return tuple(dict.fromkeys(key))


def plan_load(job: Job, state: TargetState) -> Plan:
    strategy, options = job.process.sink.strategy, job.process.source.options
    if strategy.mode == "full_refresh":
        allowed = job.process.sink.options.allow_column_changes
        return Plan("replace", rebuild=job.full_refresh or allowed)
    merging, cursor = strategy.mode == "incremental_merge", options.incremental_column
    plan = Plan("merge" if merging else "append", row_key(job.process), cursor, newest_wins=merging)
    if job.full_refresh or not state.columns:
        return attrs.evolve(plan, action="replace", rebuild=job.full_refresh)
    if not state.has_rows:
        return plan
    last = Bookmark.from_text(state.bookmark) if state.bookmark else None
    if merging and last and last.key and set(last.key) != set(strategy.unique_key):
        raise _start_again(f"The target was loaded by another key: {wording.listed(last.key)}.")
    allowed = merging or job.process.sink.options.allow_non_empty
    if not cursor:
        if not allowed:
            raise _start_again(
                "The target has rows, and an append without an `incremental_column` would add "
                "the same ones again.",
                "Set `sink.options.allow_non_empty: true` if each read brings only new rows. ",
            )
        return plan
    plan = attrs.evolve(plan, skip_loaded=not merging)
    if last and last.definition == job.definition:
        since = cursors.start(last.cursor, options) if last.cursor else None
        return attrs.evolve(plan, since=since, resumed=last)
    cause = (
        "The source's connection, table, query, predicate or cursor changed since the last load."
        if last
        else "The target has rows but no cursor: something else filled or replaced it."
    )
    if not allowed:
        raise _start_again(
            cause, "Set `sink.options.allow_non_empty: true` to add only the rows that it lacks. "
        )
    warning = LoadCode.RELOADED.warning(
        f"{cause} Every row was read again.",
        fix="Rows that the source no longer gives are still there; `--full-refresh` removes them.",
    )
    return attrs.evolve(plan, warnings=(warning,))


def require_named_columns(process: Process, plan: Plan, columns: Sequence[Column]) -> None:
    by_name = {column.name: column for column in columns}
    require_columns([plan.cursor] if plan.cursor else [], list(by_name), "incremental_column")
    require_columns(plan.key, list(by_name), "unique_key")
    if plan.cursor:
        cursors.require_fit(by_name[plan.cursor], process.source.options)


def next_bookmark(job: Job, plan: Plan, added: Sequence[str], cursor: Cursor | None) -> str | None:
    """What the sink keeps for the next load. `added` are the columns that this one brought."""
    strategy = job.process.sink.strategy
    if strategy.mode == "full_refresh":
        return None
    late = (*plan.late_columns, *(added if plan.skip_loaded else ()))
    key = strategy.unique_key if plan.newest_wins else ()
    return Bookmark(job.definition, key, job.run_id, cursor, late).to_text()


def reported_action(job: Job, plan: Plan, state: TargetState) -> Action:
    """A first load builds its table as a refresh does, but replaces nothing."""
    return plan.action if state.columns else _ACTIONS[job.process.sink.strategy.mode]


def require_rows(job: Job, plan: Plan, state: TargetState, staged: int) -> None:
    """A source that is empty by accident must not empty the target."""
    empties = plan.action == "replace" and state.has_rows and not staged
    if empties and not job.process.sink.options.allow_empty:
        raise LoadCode.EMPTY.error(
            "The refresh ended with no rows, so the target was left as it is.",
            fix="If it should be emptied, set `sink.options.allow_empty: true`.",
        )


def _start_again(cause: str, otherwise: str = "") -> DponeError:
    return LoadCode.FULL_REFRESH_REQUIRED.error(
        cause, fix=f"{otherwise}To replace the target's rows, run once with `--full-refresh`."
    )
