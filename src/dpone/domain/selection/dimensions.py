"""What there is to select by."""

from typing import Literal

from dpone.domain.envelope import Framed
from dpone.domain.selection.grammar import DIMENSIONS
from dpone.domain.selection.graph import SelectionGraph
from dpone.domain.selection.named import NamedSelectors


class DimensionsDocument(Framed):
    """For each method, its values and how many workloads have each."""

    schema: Literal["dpone.selection-dimensions.v1"]
    dimensions: dict[str, dict[str, int]]
    selectors: list[str]


def dimensions_of(graph: SelectionGraph, selectors: NamedSelectors) -> DimensionsDocument:
    return DimensionsDocument(
        schema="dpone.selection-dimensions.v1",
        dimensions={
            dimension: {value: len(ids) for value, ids in sorted(graph.index(dimension).items())}
            for dimension in DIMENSIONS
        },
        selectors=sorted(selectors.rules),
    )
