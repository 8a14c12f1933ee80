"""A plugin that is written for version 1 of the API loses its sinks, and nothing else."""

import pytest

from dpone.composition.plugins import load_plugins
from tests.loads.warehouse import Warehouse, into, side
from tests.plugins.conftest import NUMBERS, connector

EVERYTHING = """
@attrs.frozen
class Nothing:
    pass

@contextlib.contextmanager
def auditing(endpoint):
    yield "its auditor"

@hookimpl
def dpone_connectors():
    roles = {"source": SourceOptions, "sink": SinkOptions}
    yield ConnectorSpec(
        Connector(name="numbers", connection=Nothing, strategies=("full_refresh",), **roles),
        source=Numbers,
        sink=lambda _: 1 / 0,
        auditor=auditing,
    )

@hookimpl
def dpone_recipes():
    yield RecipeSpec(name="own", description="Its own.", parameters={}, processes=[{"name": "a"}])

@hookimpl
def dpone_credential_resolvers():
    return {"own": lambda *_: {}}

@hookimpl
def dpone_baseline_stores():
    yield BaselineStoreSpec("own", Nothing, lambda _: None)

@hookimpl
def dpone_notifiers():
    return {"own": print}
"""


@pytest.fixture
def house(folder):
    made = Warehouse(folder.root)
    made.connect("far", {"type": "numbers"})
    made.define("out", side("numbers", "far", "t"), into("t"))
    made.define("back", side("duckdb", "warehouse", "t"), into("t", kind="numbers", ref="far"))
    return made


@pytest.mark.parametrize("stated", ["", "DPONE_API = 1"])
def test_only_the_sink_of_an_older_plugin_is_refused(house, install, stated):
    install("numbers", stated + NUMBERS + EVERYTHING)
    assert house.load("out")["rows_inserted"] == 3
    for result in (house.json("check"), house.json("run", "back")):
        assert (result.exit, result.codes) == (3, ["DPONE_PLUGIN_INVALID"])
        error = result.error
        assert error["path"] == house.path("back")
        assert "`numbers` (dpone-numbers 1.2) is written for version 1" in error["message"]
        assert "sink `numbers` must be written for version 2" in error["message"]
        assert error["fix"].startswith("Upgrade dpone-numbers.")

    listed = house.json("plugins", "numbers")
    (plugin,), (warning,) = listed.json["plugins"], listed.json["warnings"]
    assert (listed.exit, plugin["connectors"][0]["sink"]) == (0, None)
    assert "sink `numbers`" in warning["message"]
    assert "sink `numbers`" in house.run("plugins").stderr

    plugins = load_plugins()
    with plugins.specs["numbers"].auditor(None) as auditor:
        assert auditor == "its auditor"
    for offers in (plugins.recipes, plugins.resolvers, plugins.baseline_stores, plugins.notifiers):
        assert "own" in offers


def test_the_sink_of_a_current_plugin_is_offered(house, install):
    install("numbers", "DPONE_API = 2" + NUMBERS + EVERYTHING)
    assert house.json("check").exit == 0
    assert house.json("plugins").json["warnings"] == []


def test_a_name_that_the_api_has_lost_is_not_called_a_missing_driver(house, install):
    opener = "def opener(_):\n    from dpone_ports.adapter import Plan\n"
    install("numbers", opener + connector("numbers", opener="opener"))
    result = house.json("run", "out")
    assert result.codes == ["DPONE_PLUGIN_INVALID"]
    assert "the plugin API lacks: ImportError: cannot import name 'Plan'" in result.error["message"]
