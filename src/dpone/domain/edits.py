"""Breaks a change to a file into the smallest steps, so that the least of its text is touched."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import attrs

from dpone.domain.codes import ProjectCode
from dpone.domain.errors import Location
from dpone.domain.tree import Key, Map, Seq, Tree, planted

# Each step parses the file, so a list that changes more than this is written anew.
_MOST_STEPS = 8
_NOWHERE = Location("")


@attrs.frozen
class Step:
    """A value is added to, or removed from, only a mapping or list that has others."""

    action: Literal["add", "replace", "remove"]
    keys: tuple[Key, ...]
    value: object = None

    def applied_to(self, tree: Map) -> Map:
        """It changes `tree` itself."""
        parent: Any = found(tree, self.keys[:-1])
        if self.action == "remove":
            del parent[self.keys[-1]]
        elif self.action == "add" and isinstance(parent, Seq):
            parent.append(planted(self.value, _NOWHERE))
        else:
            parent[self.keys[-1]] = planted(self.value, _NOWHERE)
        return tree


def found(tree: Tree, keys: Sequence[Key]) -> Tree:
    """What `keys` lead to, if anything."""
    for key in keys:
        if not _has(tree, key):
            return None
        tree = tree[key]  # type: ignore[index]
    return tree


def steps(tree: Map, path: Sequence[Key], value: object) -> Iterator[Step]:
    """None removes. An index one past the end of a list appends to it."""
    keys = tuple(path)
    if not keys:
        raise ProjectCode.USAGE.error("An edit names no place.", fix="Name a key.")
    parent, old = found(tree, keys[:-1]), found(tree, keys)
    if value is None:
        if isinstance(parent, Map | Seq) and _has(parent, keys[-1]):
            yield from [Step("remove", keys)] if len(parent) > 1 else steps(tree, keys[:-1], None)
    elif _has(parent, keys[-1]):
        if old != planted(value, _NOWHERE):
            yield from _by_item(keys, old, value) or [Step("replace", keys, value)]
    elif not parent:
        yield from steps(tree, keys[:-1], [value] if keys[-1] == 0 else {keys[-1]: value})
    elif keys[-1] == len(parent) if isinstance(parent, Seq) else _takes(parent, keys[-1]):
        yield Step("add", keys, value)
    else:
        raise ProjectCode.USAGE.error(
            "The file has no such place.", fix="Look at the file as it is now, and try again."
        )


def _has(tree: Tree, key: Key) -> bool:
    if isinstance(tree, Seq):
        return isinstance(key, int) and 0 <= key < len(tree)
    return isinstance(tree, Map) and key in tree


def _takes(tree: Tree, key: Key) -> bool:
    return isinstance(tree, Map) and isinstance(key, str)


def _by_item(keys: tuple[Key, ...], old: Tree, value: object) -> list[Step]:
    """Items that stay keep the comments beside them."""
    if not isinstance(old, Seq) or not isinstance(value, list) or not old or not value:
        return []
    taken: list[Step] = []
    wanted = [planted(item, _NOWHERE) for item in value]
    if len(wanted) == len(old):
        changed = (n for n, (was, now) in enumerate(zip(old, wanted, strict=True)) if was != now)
        taken += (Step("replace", (*keys, n), value[n]) for n in changed)
    else:
        kept, gone = 0, []
        for n, item in enumerate(old):
            if kept < len(wanted) and item == wanted[kept]:
                kept += 1
            else:
                gone.append(n)
        taken += (Step("add", (*keys, len(old) + n), item) for n, item in enumerate(value[kept:]))
        taken += (Step("remove", (*keys, n)) for n in reversed(gone))
    return taken if len(taken) <= _MOST_STEPS else []
