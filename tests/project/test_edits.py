"""Editing one value of a file keeps all the rest."""

import copy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dpone.domain.codes import ProjectCode
from dpone.domain.edits import found
from dpone.domain.errors import DponeError, Location
from dpone.domain.tree import planted
from dpone_adapters.yaml.editor import YamlEditor
from dpone_adapters.yaml.parser import parse
from tests.support import SHARED

TEXT = """\
# About it
id: orders   # never renamed
x-unknown: {kept: 'as is' }
empty:
schema:
  # The only table
  - name: orders
    properties:
      - {name: id, required: true}
      # Money
      - name: total   # in cents
        enum:
          - a   # first
          - b   # second
    quality:
    - query: |
        SELECT 1
      mustBe: 0

# The end
last: é 😀
"""
TABLE = ("schema", 0)


def edit(keys, value, text=TEXT):
    return YamlEditor({}).edit(text.encode(), keys, value).decode()


def tree(text):
    return parse(text.encode(), "", ProjectCode.USAGE)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("keys", "value", "old", "new"),
    [
        (["id"], "sales", "id: orders ", "id: sales "),
        (["id"], "no", "id: orders ", 'id: "no" '),
        (["id"], "a\nb", "id: orders ", 'id: "a\\nb" '),
        (["id"], "orders", "", ""),
        (["absent", "too"], None, "", ""),
        (["empty"], 5, "empty:\n", "empty: 5\n"),
        (["empty", "a", 0], "b", "empty:\n", "empty:\n  a: [b]\n"),
        (["x-unknown", "more"], "a, b", "'as is' }", "'as is', more: 'a, b' }"),
        (["x-unknown", "kept"], None, "x-unknown: {kept: 'as is' }\n", ""),
        ([*TABLE, "name"], None, "name: orders\n    properties", "properties"),
        ([*TABLE, "properties", 0], None, "      - {name: id, required: true}\n", ""),
        ([*TABLE, "properties", 0, "required"], None, ", required: true", ""),
        ([*TABLE, "properties", 0, "name"], None, "name: id, ", ""),
        ([*TABLE, "properties", 1, "unique"], True, "second\n", "second\n        unique: true\n"),
        ([*TABLE, "properties", 1, "enum"], ["a", "b", "c"], "second\n", "second\n          - c\n"),
        ([*TABLE, "properties", 1, "enum"], ["b"], "          - a   # first\n", ""),
        ([*TABLE, "properties", 1, "enum"], ["z", "b"], "- a  ", "- z  "),
        ([*TABLE, "quality", 0, "query"], "a\nb\n", "  SELECT 1\n", "  a\n        b\n"),
        ([*TABLE, "quality", 1], {"a": {"b": 1}}, "Be: 0\n", "Be: 0\n    - a:\n        b: 1\n"),
        (["after"], "it", "😀\n", "😀\nafter: it\n"),
    ],
)
def test_only_the_edited_text_changes(keys, value, old, new, newline):
    expected = TEXT.replace(old, new).replace("\n", newline)
    assert edit(keys, value, TEXT.replace("\n", newline)) == expected


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_encoding_stays(encoding):
    edited = YamlEditor({}).edit(TEXT.encode(encoding), ["last"], "è")
    assert edited == TEXT.replace("é 😀", "è").encode(encoding)


def test_what_only_the_pure_parser_reads_is_edited_too():
    assert edit(["b"], "two", "a: [tag:é+]\nb: x\n") == "a: [tag:é+]\nb: two\n"


@pytest.mark.parametrize("keys", [[], ["schema", 7], ["schema", "name"], ["id", "inner"], [3]])
def test_a_place_that_cannot_be_is_refused(keys):
    with pytest.raises(DponeError, match="place"):
        edit(keys, "x")


def places(node, keys=()):
    items = node.items() if isinstance(node, dict) else enumerate(node)
    for key, item in items:
        yield (*keys, key)
        if isinstance(item, dict | list):
            yield from places(item, (*keys, key))


VALUES = st.recursive(
    st.text(max_size=8) | st.integers() | st.booleans(),
    lambda inner: (
        st.lists(inner, min_size=1, max_size=3)
        | st.dictionaries(st.sampled_from("abc"), inner, min_size=1)
    ),
    max_leaves=4,
)


@settings(max_examples=150)
@given(st.sampled_from(list(places(tree(TEXT)))), VALUES)
def test_any_value_goes_anywhere(keys, value):
    wanted = tree(TEXT)
    found(wanted, keys[:-1])[keys[-1]] = planted(copy.deepcopy(value), Location(""))
    edited = edit(keys, value)
    assert tree(edited) == wanted
    assert "# About it" in edited
    assert "# The end" in edited


@pytest.mark.skipif(
    not SHARED.exists(), reason="the standard's examples are not beside the project"
)
@pytest.mark.parametrize("file", sorted(SHARED.glob("odcs/*.yaml")), ids=lambda file: file.name)
def test_an_edit_of_the_standards_examples_can_be_undone_to_the_byte(file):
    text = file.read_bytes().decode()
    mappings = [(), *(keys for keys in places(tree(text)) if keys[-1] == 0)]
    for keys in [keys for keys in mappings[:3] if isinstance(found(tree(text), keys), dict)]:
        edited = edit([*keys, "x-added", 0], {"a": "b"}, text)
        assert found(tree(edited), [*keys, "x-added", 0, "a"]) == "b"
        assert edit([*keys, "x-added", 0], None, edited).rstrip() == text.rstrip()
