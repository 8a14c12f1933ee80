"""Places a diagram in columns from left to right, with few crossings."""

from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise

import attrs

from dpone.domain.diagrams.diagram import Diagram
from dpone.domain.selection.graph import Edge

BOX_PITCH = 62
LANE_PITCH = 18
# An edge gets a lane in each column that it passes, which on a deep graph could go quadratic.
MAX_LANES = 20_000
SWEEPS = 4
# More boxes than this that have no edge go in rows under the rest, and not in one tall column.
MAX_LOOSE, ROW = 12, 5


@attrs.define(eq=False)
class Slot:
    """Room in one column, for a box or for a passing edge. `y` is its middle."""

    column: int
    pitch: int
    y: float = 0
    before: list["Slot"] = attrs.field(factory=list, repr=False)
    after: list["Slot"] = attrs.field(factory=list, repr=False)


@attrs.frozen
class Layout:
    boxes: Mapping[str, Slot]
    routes: Mapping[Edge, Sequence[Slot]]
    columns: int
    height: float


def lay_out(diagram: Diagram) -> Layout:
    linked = {end for edge in diagram.edges for end in (edge.upstream, edge.downstream)}
    loose = sorted(diagram.boxes.keys() - linked)
    loose = loose if len(loose) > MAX_LOOSE else []
    boxes = {name: Slot(column, BOX_PITCH) for name, column in _columns(diagram).items()}
    for name in loose:
        del boxes[name]
    columns: list[list[Slot]] = [
        [] for _ in range(1 + max((s.column for s in boxes.values()), default=0))
    ]
    for slot in boxes.values():
        columns[slot.column].append(slot)
    routes, lanes_left = {}, MAX_LANES
    for edge in diagram.edges:
        start, end = boxes[edge.upstream], boxes[edge.downstream]
        passed = range(start.column + 1, end.column)
        lanes = [Slot(column, LANE_PITCH) for column in passed] if len(passed) <= lanes_left else []
        lanes_left -= len(lanes)
        for lane in lanes:
            columns[lane.column].append(lane)
        routes[edge] = route = [start, *lanes, end]
        for left, right in pairwise(route):
            left.after.append(right)
            right.before.append(left)

    for column in columns:
        _settle(column, [0] * len(column))
    for sweep in range(2 * SWEEPS + 1):
        forward = sweep % 2 == 0
        for column in columns if forward else reversed(columns):
            wanted = {
                slot: _middle(slot.before if forward else slot.after, slot) for slot in column
            }
            column.sort(key=wanted.__getitem__)
            _settle(column, [wanted[slot] for slot in column])
    slots = [slot for column in columns for slot in column]
    top = min((slot.y - slot.pitch / 2 for slot in slots), default=0)
    for slot in slots:
        slot.y -= top
    height = max((slot.y + slot.pitch / 2 for slot in slots), default=0)
    width = max(len(columns), ROW) if loose else len(columns)
    for number, name in enumerate(loose):
        row, place = divmod(number, width)
        boxes[name] = Slot(place, BOX_PITCH, height + (row + 0.5) * BOX_PITCH)
    return Layout(boxes, routes, width, height + -(-len(loose) // width) * BOX_PITCH)


def _columns(diagram: Diagram) -> dict[str, int]:
    """Each box stands one column to the right of its last upstream."""
    columns: dict[str, int] = {}
    for name in diagram.boxes:
        parents = diagram.report.graph.upstream[name]
        columns[name] = 1 + max((columns.get(parent, -1) for parent in parents), default=-1)
    return columns


def _middle(neighbours: Sequence[Slot], slot: Slot) -> float:
    return sum(other.y for other in neighbours) / len(neighbours) if neighbours else slot.y


def _settle(column: Sequence[Slot], wanted: Sequence[float]) -> None:
    """Keep the order and the spacing, and move each slot as little as it can from its wish.

    Slots that would overlap are pooled, and a pool lies at the mean of its members' wishes.
    """
    offsets = list(accumulate(((a.pitch + b.pitch) / 2 for a, b in pairwise(column)), initial=0))
    pools: list[tuple[float, int]] = []
    for wish, offset in zip(wanted, offsets, strict=False):
        total, size = wish - offset, 1
        while pools and pools[-1][0] / pools[-1][1] > total / size:
            other_total, other_size = pools.pop()
            total, size = total + other_total, size + other_size
        pools.append((total, size))
    bases = (total / size for total, size in pools for _ in range(size))
    for slot, base, offset in zip(column, bases, offsets, strict=False):
        slot.y = base + offset
