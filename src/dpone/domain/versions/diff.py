"""What differs between two contracts, in what they enforce. Wording and layout never count."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Literal

import attrs

from dpone.domain.quality import rules
from dpone.domain.quality.contract import UNRELEASED, Check, Contract, Dataset, Field
from dpone.domain.versions import phrases
from dpone.domain.versions.strictness import can_stop, covers

Effect = Literal["breaking", "relaxed", "neutral"]

_GRAVEST_FIRST: tuple[Effect, ...] = ("breaking", "relaxed", "neutral")


@attrs.frozen
class Change:
    """`breaking` may stop rows that passed, or takes from readers. `relaxed` promises less."""

    effect: Effect
    subject: str
    message: str


def compare(old: Contract, new: Contract) -> list[Change]:
    """The gravest first."""
    before, after = old.declared, new.declared
    changes = [
        *(Change("breaking", name, "the object is removed") for name in before if name not in after)
    ]
    for name, dataset in after.items():
        checks = [check for check in new.checks if check.dataset == name]
        if name not in before:
            effect: Effect = "breaking" if any(map(can_stop, checks)) else "neutral"
            changes.append(Change(effect, name, "the object is added"))
            continue
        changes += _of_dataset(before[name], dataset)
        changes += _of_checks([check for check in old.checks if check.dataset == name], checks)
    changes += _of_checks(
        [check for check in old.checks if check.dataset not in before],
        [check for check in new.checks if check.dataset not in after],
    )
    if old.owner != new.owner:
        changes.append(Change("neutral", "owner", phrases.moved(old.owner, new.owner)))
    if old.status != new.status and new.status not in UNRELEASED:  # Publishing makes it active.
        changes.append(Change("neutral", "status", phrases.moved(old.status, new.status)))
    if old.samples != new.samples:
        shown = "now" if new.samples else "no longer"
        effect = "relaxed" if new.samples else "neutral"
        changes.append(Change(effect, "samples", f"values of failing rows are {shown} shown"))
    return sorted(changes, key=lambda change: _GRAVEST_FIRST.index(change.effect))


def _of_dataset(old: Dataset, new: Dataset) -> Iterator[Change]:
    if old.physical != new.physical:
        yield Change("breaking", new.name, f"table {phrases.moved(old.physical, new.physical)}")
    before = {field.column: field for field in old.fields}
    for field in new.fields:
        subject = f"{new.name}.{field.column}"
        if was := before.pop(field.column, None):
            yield from (Change(effect, subject, said) for effect, said in _of_field(was, field))
        elif field.required:
            yield Change("breaking", subject, "a required column is added")
        else:
            yield Change("neutral", subject, "an optional column is added")
    for column in before:
        yield Change("breaking", f"{new.name}.{column}", "the column is removed")


def _of_field(old: Field, new: Field) -> Iterator[tuple[Effect, str]]:
    if old.type != new.type:
        yield "breaking" if new.type else "relaxed", f"type {phrases.moved(old.type, new.type)}"
    if old.timezone != new.timezone:
        yield "breaking", f"time zone {phrases.moved(old.timezone, new.timezone)}"
    if new.required and not old.required:
        yield "breaking", "the column is now required"
    if old.classified != new.classified:
        yield ("neutral", "it is now masked") if new.classified else ("relaxed", "it is unmasked")
    if old.name != new.name:
        yield "neutral", f"name {phrases.moved(old.name, new.name)}"


def _of_checks(olds: Sequence[Check], news: Sequence[Check]) -> Iterator[Change]:
    """A rule is judged against all of the other version's, since one may stand in for another."""
    # The check of the declared columns changes only as they do, which is told of each column.
    olds, news = ([c for c in own if not isinstance(c.test, rules.Shape)] for own in (olds, news))
    was_covered, is_covered = _coverage(olds), _coverage(news)
    for old, new in _paired(olds, news):
        effect: Effect = "neutral"
        if new and can_stop(new) and not was_covered(new):
            effect = "breaking"
        elif old and can_stop(old) and not is_covered(old):
            effect = "relaxed"
        if old and new:
            if said := "; ".join(phrases.differences(old, new)):
                yield Change(effect, new.id, said)
        elif check := old or new:
            kind = "blocking" if can_stop(check) else "non-blocking"
            yield Change(effect, check.id, f"a {kind} rule is {'added' if new else 'removed'}")


def _coverage(checks: Sequence[Check]) -> Callable[[Check], bool]:
    """Only a check of the same kind that shares a column is asked, so a wide table stays quick."""

    def keys(check: Check) -> list[Hashable]:
        test = check.test
        sql = test.sql if isinstance(test, rules.Expression | rules.Query) else None
        return [(type(test), sql, column) for column in check.columns or [""]]

    near = defaultdict[Hashable, list[Check]](list)
    for check in checks:
        for key in keys(check):
            near[key].append(check)
    return lambda check: any(covers(each, check) for key in keys(check) for each in near[key])


def _paired(
    olds: Sequence[Check], news: Sequence[Check]
) -> Iterator[tuple[Check | None, Check | None]]:
    """Equal rules first: the number in an id such as `x#2` changes when rules are reordered."""
    likenesses: tuple[Callable[[Check], Hashable], ...] = (
        lambda check: check,
        lambda check: attrs.evolve(check, id=""),
        lambda check: (phrases.unnumbered(check.id), check.test),
        lambda check: phrases.unnumbered(check.id),
        lambda check: (check.rule, check.columns),
    )
    for likeness in likenesses:
        waiting = defaultdict[Hashable, list[Check]](list)
        for old in olds:
            waiting[likeness(old)].append(old)
        unpaired = []
        for new in news:
            if not (alike := waiting[likeness(new)]):
                unpaired.append(new)
            elif (old := alike.pop(0)) != new:
                yield old, new
        olds, news = [old for alike in waiting.values() for old in alike], unpaired
    yield from ((None, new) for new in news)
    yield from ((old, None) for old in olds)
