"""Each call of the Python API that needs no files, on graphs of three sizes."""

from functools import cache

import pytest

from benchmarks.commands import SIZES
from benchmarks.projects import name_of, parents_of
from dpone import Baseline, SelectionEngine, SelectionGraph, SelectionNode, SelectionRequest

NAMES = ("SelectionGraph.build", "Baseline.of", "to_bytes", "from_bytes", "select", "to_document")


@cache
def calls(count):
    edges = [(name_of(a), name_of(b)) for b, parents in parents_of(count).items() for a in parents]
    request = SelectionRequest(select=["id:w00000+"])

    def build():
        return SelectionGraph.build([SelectionNode(name_of(n)) for n in range(count)], edges)

    def select(graph):
        return SelectionEngine().select(graph, request)

    # Each is given something new, on which nothing is computed yet.
    steps = (
        (lambda _: build(), lambda: None),
        (Baseline.of, build),
        (Baseline.to_bytes, lambda: Baseline.of(build())),
        (Baseline.from_bytes, lambda: Baseline.of(build()).to_bytes()),
        (select, build),
        (lambda report: report.to_document(), lambda: select(build())),
    )
    return dict(zip(NAMES, steps, strict=True))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("count", SIZES)
def test_call(benchmark, count, name):
    call, given = calls(count)[name]
    assert benchmark.pedantic(call, setup=lambda: ((given(),), {}), rounds=3)
