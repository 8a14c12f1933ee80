"""How a target's columns follow its source's."""

from collections.abc import Sequence, Set

import attrs

from dpone.domain import wording
from dpone.domain.errors import Problem, Problems
from dpone.domain.loads.codes import LoadCode
from dpone.domain.loads.columns import Column, folded, widened
from dpone.domain.loads.plan import TargetState

_REBUILD = "Run once with `--full-refresh` to rebuild the table from the source as it is now."
_ALWAYS = " To let every refresh do that, set `sink.options.allow_column_changes: true`."


@attrs.frozen
class Changes:
    """What publishing does to the target's columns. An `altered` one has its new type."""

    added: tuple[Column, ...] = ()
    altered: tuple[Column, ...] = ()
    dropped: tuple[Column, ...] = ()
    warnings: tuple[Problem, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.added or self.altered or self.dropped)


def evolve(
    target: TargetState,
    staged: Sequence[Column],
    *,
    replaces: bool = False,
    rebuild: bool = False,
    untyped: Set[str] = frozenset(),
) -> Changes:
    """Both sides are as the sink stores them. Anything lossy is refused, short of a `rebuild`.

    The target's `untyped` columns hold no value, and so can take any type.
    """
    if not target.columns:
        return Changes()
    remedy = _REBUILD + (_ALWAYS if replaces else "")
    fold = str if target.case_sensitive else folded
    left = {fold(column.name): column for column in target.columns}
    added, altered, problems = [], [], Problems()
    for new in staged:
        old = left.pop(fold(new.name), None)
        if old is None:
            added.append(new)
        elif old.type == new.type:
            continue
        elif (wide := widened(old.type, new.type)) == new.type or rebuild or old.name in untyped:
            altered.append(new)
        elif wide is None:
            problems.append(
                LoadCode.SCHEMA_CHANGE.problem(
                    f"`{new.name}` is {old.native} in the target and now arrives as {new.native}.",
                    fix=f"Convert it in the source. Or else: {remedy}",
                )
            )
        elif wide != old.type:
            altered.append(Column(new.name, wide))

    gone = tuple(column for column in left.values() if not column.automatic)
    if rebuild or not gone:
        problems.raise_any()
        return Changes(tuple(added), tuple(altered), gone)
    cause = f"The source no longer has {wording.listed([f'`{column.name}`' for column in gone])}."
    # A change of case alone would split one column's history over two.
    respelt = {c.name.casefold() for c in gone} & {c.name.casefold() for c in added}
    if replaces or respelt:
        problems.append(LoadCode.SCHEMA_CHANGE.problem(cause, fix=remedy))
    problems.raise_any()
    warning = LoadCode.COLUMN_GONE.warning(
        f"{cause} Old rows keep their values, and new ones get NULL.",
        fix="Drop it from the target once nothing needs it.",
    )
    return Changes(tuple(added), tuple(altered), warnings=(warning,))
