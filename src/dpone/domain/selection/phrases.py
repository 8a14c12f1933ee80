"""Reasons in words, the same wherever they are shown."""

from dpone.domain.selection.grammar import Role
from dpone.domain.selection.graph import Direction
from dpone.domain.selection.reasons import Reason

SIDES: dict[Direction, str] = {"descendant": "downstream", "ancestor": "upstream"}
VERDICTS = {
    "selected": "is selected",
    "not_matched": "is not selected: no expression reaches it",
    "not_in_intersection": "is not selected: it is outside an intersection",
    "excluded": "is not selected: it is excluded",
}


def phrase(reason: Reason) -> str:
    match reason.kind:
        case "all_by_default":
            return "nothing narrows the selection"
        case "direct":
            return f"direct {reason.expression.strip('+')}"
        case "state":
            state = reason.expression.strip("+").removeprefix("state:")
            return f"{state} ({', '.join(reason.changed)})" if reason.changed else state
        case "named":
            name = reason.expression.strip("+")
            return f"{name}, {phrase(main_reason(reason.because))}" if reason.because else name
    text = f"{SIDES[reason.kind]} of {reason.root}"
    if reason.distance > 1:
        text += f" via {reason.via}"
    if reason.distance > 2:
        text += f", {reason.distance:,} edges away"
    tables = [edge.inferred_from for edge in reason.inferred_edges if edge.inferred_from]
    if len(tables) > 2:
        return f"{text} ({len(tables)} edges inferred)"
    return f"{text} (inferred from {' and '.join(tables)})" if tables else text


def main_reason(reasons: tuple[Reason, ...], role: Role = "select") -> Reason:
    """The one reason to show where there is room for one: the nearest, and a change above all."""
    return min(
        (reason for reason in reasons if reason.role == role),
        key=lambda reason: (reason.distance, not reason.changed),
    )


def in_full(reason: Reason) -> str:
    """With its whole path."""
    if reason.kind == "named":
        return "it is in that selector"
    if reason.kind != "ancestor" and reason.kind != "descendant":
        return phrase(reason)
    changed = f", which is modified ({', '.join(reason.changed)})" if reason.changed else ""
    path = list(reason.listed_path)
    if reason.truncated:
        path.insert(1, f"({reason.distance - 2:,} more)")
    # Arrows follow the data, so the path to an ancestor is read backwards.
    flow = " -> ".join(path if reason.kind == "descendant" else reversed(path))
    return f"{SIDES[reason.kind]} of {reason.root}{changed}: {flow}"
