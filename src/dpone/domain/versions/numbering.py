"""What publishing changes in a draft."""

from collections.abc import Iterator

from dpone.domain.quality.contract import UNRELEASED, Contract, major
from dpone.domain.tree import Key, Map, Seq


def release_edits(draft: Contract, tree: Map, number: int) -> Iterator[tuple[tuple[Key, ...], str]]:
    """Places, and their new text. It becomes active and gets this major number, and no more."""
    wanted = str(number)
    if major(str(tree["version"])) != wanted:
        yield ("version",), f"{number}.0.0" if "kind" in tree else wanted
    custom = tree.get("customProperties")
    for index, entry in enumerate(custom if isinstance(custom, Seq) else ()):
        if not isinstance(entry, Map) or entry.get("property") != "dqVersion":
            continue
        if entry.get("value") and major(str(entry["value"])) != wanted:
            yield ("customProperties", index, "value"), wanted
    if draft.status in UNRELEASED:
        yield ("status",), "active"
