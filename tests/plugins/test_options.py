"""One attrs class gives a connector its validation, its editor schema and its manual."""

import json

import pytest
from jsonschema import Draft202012Validator

from tests.loads.warehouse import Warehouse, into, side
from tests.plugins.conftest import NUMBERS, connector

FIELDS = """count: typing.Annotated[int, Between(1, 9)] = attrs.field(default=3, metadata={"help": "How many."})
    kind: typing.Literal["odd", "even"] | None = None
    rate: decimal.Decimal = decimal.Decimal("0.5")
    page: int = attrs.field(default=1, validator=attrs.validators.gt(0))
    keeps_cursor = ("page",)"""
SOURCE = """
      type: numbers
      connection_ref: far
      table: {name: t}
      options:
        """


@pytest.fixture(autouse=True)
def numbers(install):
    install("numbers", NUMBERS + connector("numbers", FIELDS, "Numbers", "region: str = 'eu'"))


@pytest.mark.parametrize(
    ("written", "line", "told"),
    [
        ("cuont: 2", 12, "Did you mean `count`?"),
        ("count: 10", 12, "Write 1 to 9."),
        ("count: many", 12, "is not a whole number"),
        ("kind: Odd", 12, "Did you mean `odd`?"),
        ("rate: 1,5", 12, "is not a number"),
        ("password: x", 12, "would keep a secret"),
        ("page: 0", 11, "'page' must be > 0."),
    ],
)
def test_check_refuses_a_wrong_option_with_its_line(flat, written, line, told):
    flat.add("a", source=SOURCE + written)
    error = flat.json("check").error
    assert (error["path"], error["line"]) == (flat.path("a"), line)
    assert told in f"{error['message']} {error['fix']}"


def test_the_manual_follows_from_the_class(folder):
    text = folder.run("plugins", "numbers").stdout
    assert "  - count (integer, 1 to 9; default 3): How many.\n" in text
    assert "  - kind (`odd` or `even`)\n" in text
    assert '- `connection` of numbers\n  - region (text; default "eu")\n' in text


def test_editor_schemas_learn_of_a_plugin_that_came_later(folder, install):
    for command in (("init", "project"), ("init", "pipeline", "a")):
        assert folder.run(*command).exit == 0
    install("later", connector("later", "tab: int = 1", connection="book: str"))
    assert folder.run("init", "project").exit == 0

    def fits(name, document):
        schema = json.loads(folder.read(f".dpone/schemas/{name}.schema.json"))
        return Draft202012Validator(schema).is_valid(document)

    def pipeline(kind, **options):
        process = {
            "name": "a",
            "source": side(kind, "x", "t", options=options),
            "sink": into("t", key=[]),
        }
        return {"kind": "dpone.flow.v1", "metadata": {"id": "a"}, "processes": [process]}

    def registry(kind, **settings):
        connections = {"x": {"type": kind, "connection": settings}}
        schema = "dpone.connection-registry.v1"
        return {"schema": schema, "environment": "dev", "connections": connections}

    # Both plugins call their classes `Options` and `Connection`.
    tried = [("later", "tab"), ("later", "count"), ("numbers", "count"), ("numbers", "tab")]
    found = [fits("dpone.flow.v1", pipeline(kind, **{key: 2})) for kind, key in tried]
    assert found == [True, False, True, False]
    assert fits("dpone.connection-registry.v1", registry("later", book="b"))
    assert not fits("dpone.connection-registry.v1", registry("numbers", book="b"))
    assert "How many." in folder.read(".dpone/schemas/dpone.flow.v1.schema.json")


def test_a_cursor_is_bound_to_the_options_that_say_what_is_read(folder):
    house = Warehouse(folder.root)
    house.connect("far", {"type": "numbers"})

    def run(**options):
        source = side("numbers", "far", "t", options={"incremental_column": "id", **options})
        house.define("it", source, into("t", "incremental_append"))
        return house.json("run", "it").codes

    assert run() == run(page=2) == []
    assert run(count=5) == ["DPONE_LOAD_FULL_REFRESH_REQUIRED"]


def test_a_required_option_is_asked_for(flat, install):
    install("numbers", NUMBERS + connector("numbers", "sheet: str", "Numbers"))
    flat.add("a", source="{type: numbers, connection_ref: far, table: {name: t}}")
    assert "lacks `sheet`" in flat.json("check").error["message"]
