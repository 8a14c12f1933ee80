"""What is remembered of queries makes commands quicker, and never different."""

import subprocess
import sys

import pytest

from dpone_adapters.sql import memo
from tests.support import pipeline

KEPT = ".dpone-cache/queries"


def reading(table):
    return f"{{type: duckdb, connection_ref: warehouse, query: {{sql: 'FROM raw.{table}'}}}}"


@pytest.fixture
def shop(flat):
    flat.append("dpone.yaml", "graph: {infer_edges: true}\n")
    flat.add("a")
    flat.add("b")
    flat.add("c", source=reading("a"))
    return flat


def answer(shop):
    return shop.json("ls", "--select", "id:a+").json


def test_a_second_command_does_not_import_the_parser(shop):
    first = answer(shop)
    script = "import sys, dpone.cli.main as m; m.main(['ls']); sys.exit('sqlglot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=shop.root).returncode == 0
    assert answer(shop) == first


def test_an_edit_is_seen_at_once(shop):
    assert shop.json("ls", "--select", "id:a+").selected == ["a", "c"]
    shop.write(shop.path("c"), pipeline("c", source=reading("b")))
    assert shop.json("ls", "--select", "id:a+").selected == ["a"]


@pytest.mark.parametrize(
    "damage",
    [lambda data: data.replace(b'["a"', b'["b"'), lambda data: data[:-9], lambda _: b""],
    ids=["altered", "cut", "empty"],
)
def test_a_damaged_file_is_made_again(shop, damage):
    first, file = answer(shop), shop.root / KEPT
    whole = file.read_bytes()
    assert damage(whole) != whole
    file.write_bytes(damage(whole))
    assert (answer(shop), file.read_bytes()) == (first, whole)


def test_another_version_of_the_parser_trusts_none_of_it(shop, monkeypatch):
    first, before = answer(shop), shop.read(KEPT)
    monkeypatch.setattr(memo, "version", lambda _: "0")
    assert answer(shop) == first
    assert shop.read(KEPT) != before


def test_a_project_that_cannot_have_a_cache_does_without(shop):
    shop.write(".dpone-cache", "not a folder")
    assert shop.json("ls", "--select", "id:a+").selected == ["a", "c"]
