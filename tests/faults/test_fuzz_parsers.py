"""The parsers on their own, where a round is cheap enough for thousands."""

import re
import textwrap
from contextlib import suppress

import duckdb
import pytest

from dpone import SelectionEngine, SelectionGraph, SelectionNode, SelectionRequest
from dpone.domain.codes import PipelineCode
from dpone.domain.quality.patterns import UnportableError, fixed_runs, portable
from dpone_adapters.yaml.contracts import ContractLoader
from dpone_adapters.yaml.parser import parse
from tests.faults import fuzzing
from tests.faults.corpus import CONTRACT, FILES, SHORT_CONTRACT
from tests.faults.fuzzing import MARKS, fuzz, garbled, mistyped

YAML = {
    path: textwrap.dedent(text).encode() for path, text in FILES.items() if path.endswith(".yaml")
}


def strung(pieces, most):
    return lambda chance: "".join(chance.choices(pieces, k=chance.randint(0, most)))


def looping(_, text):
    while text:
        with suppress(Exception):
            int(text)


@pytest.mark.parametrize("read", [looping, lambda _, text: re.fullmatch("(a+)+b", text)])
def test_a_parser_that_hangs_fails_with_its_input(monkeypatch, read):
    monkeypatch.setattr(fuzzing, "HANGING", 0.05)
    with pytest.raises(pytest.fail.Exception, match=r"^Hang at .*, round 0: .*\n'a{99}'$"):
        fuzz(1000, lambda _: "a" * 99, read)


def test_yaml():
    pieces = [*MARKS, b"a", b"a: ", b"- ", b"\n  ", b"~", b'"\\ud800"', b'"\\U7fffffff"', b"[a:b]"]

    def damaged(chance):
        if chance.random() < 0.85:
            return b"".join(chance.choices(pieces, k=chance.randint(0, 10)))
        return garbled(chance, mistyped(chance, chance.choice(list(YAML.values()))))

    def read(_, data):
        tree = parse(data, "a.yaml", PipelineCode.YAML_INVALID)
        assert tree.keys() == tree.lines.keys()
        assert all(str(text).encode() is not None for pair in tree.items() for text in pair)

    fuzz(400, damaged, read)


@pytest.mark.parametrize("path", [CONTRACT, SHORT_CONTRACT])
def test_contracts(path):
    assert ContractLoader().contract(YAML[path], path)
    fuzz(
        100,
        lambda chance: mistyped(chance, YAML[path]),
        lambda _, data: ContractLoader().contract(data, path),
    )


def test_selectors():
    nodes = [SelectionNode("a", tags=["x"]), SelectionNode("b")]
    graph = SelectionGraph.build(nodes=nodes, edges=[("a", "b")])
    pieces = ["id:", "tag:", "state:", "selector:", "path:", "a", "x", "new", "9" * 99, "\ud800"]
    pieces += "++::,,  *@./-2²é\n\0\\`{"

    def read(chance, text):
        role = chance.choice(("select", "exclude", "intersect"))
        report = SelectionEngine().select(graph, SelectionRequest(**{role: [text]}))
        assert set(report.selected_ids) <= {"a", "b"}

    fuzz(1000, strung(pieces, 5), read)


def test_a_pattern_is_refused_or_means_the_same_to_two_engines():
    pieces = [*"ab1é-.^$|*+?()[]{}\\, \0", "(?:", "[^", "[a-c]", "{2}", "{1,3}", "{0}", "{٣}"]
    pieces += [r"\d", r"\W", r"\s", r"\x41", r"\u00e9", r"\.", "(?<n>", "😀", "(a|)", "^", "$"]
    texts = ["", "a", "ab", "aa", "b1", "é", "A", "-", "a.b", "111", " ", "{", "😀"]

    def read(_, pattern):
        try:
            written = portable(pattern)
        except UnportableError:
            return
        found = engine.execute(
            "SELECT list_transform($1, lambda t: regexp_matches(t, $2))", [texts, written]
        ).fetchone()[0]
        assert found == [bool(re.search(written, text)) for text in texts]
        if runs := fixed_runs(pattern):
            same = "".join(f"[{re.escape(allowed)}]{{{n}}}" for allowed, n in runs)
            assert found == [bool(re.fullmatch(same, text)) for text in texts]

    with duckdb.connect() as engine:
        fuzz(400, strung(pieces, 6), read)
