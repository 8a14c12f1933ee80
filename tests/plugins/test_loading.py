"""Plugins are found, listed and used; a faulty one is named, and harms only what needs it."""

import subprocess
import sys

import attrs
import pytest

from dpone import DponeError, ProjectLoadService, ProjectSelectionService, SelectionRequest
from dpone.composition.plugins import BUILT_IN, load_plugins
from dpone_adapters.yaml.compiler import YamlCompiler
from dpone_ports.conformance.compiler import CompilerContract
from dpone_ports.plugin import Connector, ConnectorSpec, SinkOptions, SourceOptions, hookimpl
from tests.loads.warehouse import Warehouse, from_file, into, side
from tests.plugins.conftest import NUMBERS, connector


class TestYamlCompiler(CompilerContract):
    @pytest.fixture
    def compiler(self):
        return YamlCompiler(load_plugins().connectors)


@attrs.frozen(kw_only=True)
class SheetOptions(SourceOptions):
    tab: int = 1


@attrs.frozen
class Sheets:
    DPONE_API = 2
    name: str = "sheets"
    limits: dict = attrs.field(factory=dict, hash=False)

    @hookimpl
    def dpone_connectors(self):
        yield ConnectorSpec(
            Connector(
                name=self.name,
                connection=SheetOptions,
                source=SheetOptions,
                sink=SinkOptions,
                **self.limits,
            ),
            source=lambda _: None,
            sink=lambda _: None,
        )


@pytest.fixture
def house(folder):
    """`ours` needs no plugin, and `theirs` needs the connector `numbers`."""
    made = Warehouse(folder.root)
    made.write("data/rows.csv", "id\n1\n")
    made.connect("far", {"type": "numbers"})
    made.define("ours", from_file("rows.csv"), into("ours"))
    made.define("theirs", side("numbers", "far", "t"), into("theirs"))
    return made


def listed(folder, *name):
    result = folder.json("plugins", *name)
    return result, {plugin["name"]: plugin for plugin in result.json["plugins"]}


def test_an_installed_plugin_is_listed_and_used(house, install):
    install("numbers", "print('hello')\n" + NUMBERS + connector("numbers", opener="Numbers"))
    result, plugins = listed(house)
    own = plugins["numbers"]
    assert (result.exit, own["status"], own["built_in"]) == (0, "ok", False)
    assert (own["distribution"], own["version"]) == ("dpone-numbers", "1.2")
    assert own["path"].endswith("site/dpone_numbers.py")
    assert "  - connector numbers (source)\n" in house.run("plugins").stdout
    assert house.run("run", "theirs").exit == 0
    assert house.sql("SELECT count(*) FROM theirs") == [(3,)]


def test_the_list_needs_no_project_and_takes_a_name(folder):
    assert listed(folder)[1]["duckdb"]["connectors"][0]["audits"]
    assert list(listed(folder, "env_var")[1]) == ["credentials"]
    result = folder.json("plugins", "duckbd")
    assert (result.exit, result.error["fix"]) == (2, "Did you mean `duckdb`?")


def test_the_built_in_plugins_pass_what_others_are_held_to(folder, install, monkeypatch):
    for module in BUILT_IN:
        install(
            f"x{module.__name__.rpartition('.')[2]}",
            f"from {module.__name__} import *\nDPONE_API = 2",
        )
    monkeypatch.setattr("dpone.composition.plugins.BUILT_IN", ())
    result, plugins = listed(folder)
    assert (result.json["errors"], len(plugins)) == ([], len(BUILT_IN))
    assert plugins["xduckdb"]["connectors"][0]["sink"]
    assert sum(len(plugin["connectors"]) for plugin in plugins.values()) == 6


def test_a_project_that_needs_no_plugin_imports_none(flat, install):
    install("numbers", connector("numbers"))
    flat.add("a")
    assert flat.run("check").exit == 0
    assert "dpone_numbers" not in sys.modules


def speaking(dialect):
    return connector("numbers").replace("extra=", f"dialect={dialect!r}, extra=")


@pytest.mark.parametrize("dialect", ["snowflake", "mysql, version=8"])
def test_a_dialect_may_be_any_that_sqlglot_takes(folder, install, dialect):
    install("numbers", speaking(dialect))
    assert listed(folder)[1]["numbers"]["status"] == "ok"


def test_a_usual_dialect_is_verified_without_importing_sqlglot():
    code = "from dpone_adapters.sql.dialects import *; require_dialect('sqlite'); import sys; "
    subprocess.run([sys.executable, "-c", code + "assert 'sqlglot' not in sys.modules"], check=True)


FAULTS = {
    "dialect": (speaking("postgress"), "Unknown dialect 'postgress'"),
    "no dialect": (speaking("dialect"), "Unknown dialect 'dialect'"),
    "example": (
        connector("numbers").replace("extra=", "example_connection={'a': pathlib.Path()}, extra="),
        "is not JSON serializable",
    ),
    "strategies": (
        connector("numbers").replace("extra=", "strategies=('full_refresh'), extra="),
        "`strategies` must be a tuple",
    ),
    "writes": (
        connector("numbers").replace("extra=", "writes=('merge',), extra="),
        "`writes` has the unknown 'merge'",
    ),
    "import": ("import no_such_driver", "failed to import: ModuleNotFoundError"),
    "syntax": ("def (", "failed to import: SyntaxError"),
    "exit": ("raise SystemExit(9)", "SystemExit: 9 (at dpone_numbers.py:5)"),
    "version": ("DPONE_API = 3" + connector("numbers"), "for version 3 of the plugin API"),
    "no hook": ("", "has no function that is marked"),
    "unmarked": ("def dpone_connectors(): ...", "has `dpone_connectors` without `@hookimpl`"),
    "misspelt": ("@hookimpl\ndef dpone_conectors(): ...", "which may be `dpone_connectors`"),
    "signature": ("@hookimpl\ndef dpone_connectors(x): ...", "could not be registered"),
    "raises": ("@hookimpl\ndef dpone_connectors(): 1 / 0", "ZeroDivisionError"),
    "none": ("@hookimpl\ndef dpone_connectors(): ...", "must yield each ConnectorSpec"),
    "type": ("@hookimpl\ndef dpone_connectors(): yield 1", "in place of a ConnectorSpec"),
    "name": (connector("Numbers!"), "'Numbers!' is not a name"),
    "no opener": (connector("numbers", opener="None"), "and no `source` opens one"),
    "option": (connector("numbers", "rate: float = 1"), "Options.rate is <class 'float'>"),
    "secret": (connector("numbers", connection="api_key: str"), "would keep a secret"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_plugin_is_named_where_it_is_needed(house, install, fault):
    source, cause = FAULTS[fault]
    install("numbers", source)
    install("sound", connector("sound"))
    result, plugins = listed(house)
    assert (plugins["numbers"]["status"], plugins["sound"]["status"]) == ("faulty", "ok")
    for each in (result, house.json("run", "theirs"), house.json("check")):
        assert (each.exit, each.codes) == (3, ["DPONE_PLUGIN_INVALID"])
        assert "`numbers` (dpone-numbers 1.2)" in each.error["message"]
        assert cause in each.error["message"]
    assert house.json("check", "ours").exit == 0


def test_a_faulty_plugin_stops_nothing_else(house, install):
    install("other", "import no_such_driver")
    house.write("contracts/c/c.v1.yaml", CONTRACT)
    for command in (
        ("run", "ours"),
        ("check", "ours", "--live"),
        ("recipe", "list"),
        ("init", "pipeline", "more"),
        ("contract", "test", "c@v1", "--connection", "warehouse"),
    ):
        assert house.run(*command).exit == 0, command
    built = house.json("airflow", "build", "ours", "--environment", "dev")
    assert built.exit == 0
    assert any("`far` is left out" in each["message"] for each in built.json["warnings"])
    needed = house.json("contract", "test", "c@v1", "--connection", "far")
    assert (needed.exit, needed.codes) == (3, ["DPONE_PLUGIN_INVALID"])


CONTRACT = """
apiVersion: v3.1.0
kind: DataContract
id: c
version: 1.0.0
status: active
schema: [{name: ours, properties: [{name: id, required: true}]}]
"""


def test_a_typo_is_not_blamed_on_a_faulty_plugin(flat, install):
    install("other", "import no_such_driver")
    flat.add("a", source="{type: postgress, connection_ref: s, table: {name: t}}")
    assert flat.json("check").error["fix"] == "Did you mean `postgres`?"


def test_a_built_in_name_cannot_be_taken(house, install):
    install("numbers", connector("duckdb"))
    result, plugins = listed(house)
    assert (result.exit, plugins["numbers"]["connectors"]) == (3, [])
    assert "claims the connector `duckdb`, which is built in" in result.error["message"]
    assert load_plugins().connectors["duckdb"].dialect == "duckdb"


def test_a_name_that_two_claim_goes_to_neither(house, install):
    for name in ("one", "two"):
        install(name, connector("numbers"))
    for result in (house.json("plugins"), house.json("run", "theirs")):
        assert "`one` (dpone-one 1.2) and `two` (dpone-two 1.2) both" in result.error["message"]
    assert house.run("run", "ours").exit == 0


def test_a_missing_driver_names_the_plugins_own_extra(house, install):
    install("numbers", connector("numbers", opener="lazily('no_such_driver:Source')"))
    result = house.json("run", "theirs")
    assert (result.exit, result.error["fix"]) == (3, "Run `pip install 'dpone-numbers[driver]'`.")


def test_what_an_adapter_lets_escape_names_it_and_shows_no_secret(house, install, monkeypatch):
    install("numbers", NUMBERS + connector("numbers", opener="Numbers"))
    monkeypatch.setenv("FAR_PASSWORD", "hunter2")
    credentials = {"resolver": "env_var", "fields": {"password": "FAR_PASSWORD"}}
    house.connect("safe", {"type": "numbers", "credentials": credentials})
    house.define("theirs", side("numbers", "safe", "faulty"))
    result = house.json("run", "theirs")
    assert (result.exit, result.codes) == (1, ["DPONE_PLUGIN_FAILED"])
    assert "raised OSError: no login with *** (at dpone_numbers.py:" in result.error["message"]


def test_a_callers_plugin_is_checked_like_our_own(flat):
    flat.add("a", source="{type: sheets, connection_ref: s, table: {name: t}, options: {tab: 2}}")
    service = ProjectSelectionService(flat.root, plugins=[Sheets()])
    assert service.select(SelectionRequest(select=["source:sheets"])).selected_ids == ("a",)
    flat.edit(flat.path("a"), "tab: 2", "tabs: 2")
    (problem,) = service.check().errors
    assert (problem.at.line, problem.fix) == (7, "Did you mean `tab`?")


@pytest.mark.parametrize(
    "limits", [{"strategies": ("full_refresh",)}, {"writes": ("replace", "insert")}]
)
def test_a_strategy_that_a_sink_lacks_is_refused(flat, limits):
    flat.add(
        "a",
        sink="{type: sheets, connection_ref: s, table: {name: t}, strategy: {mode: incremental_append}}",
    )
    (problem,) = ProjectSelectionService(flat.root, plugins=[Sheets(limits=limits)]).check().errors
    assert problem.message == "The `sheets` sink does not offer `incremental_append`."


def test_the_fault_of_a_callers_plugin_is_raised():
    with pytest.raises(DponeError, match="`Sheets` claims the connector `duckdb`, which is built"):
        load_plugins([Sheets("duckdb")]).specs["file"]
    with pytest.raises(DponeError, match="`object` has no function that is marked"):
        load_plugins([object()])


def test_a_caller_may_pass_a_plugin_that_is_installed_too(house, install):
    install("numbers", NUMBERS + connector("numbers", opener="Numbers"))
    service = ProjectLoadService(house.root, [__import__("dpone_numbers")])
    assert service.run("theirs").loads[0].inserted == 3
    assert load_plugins(service.plugins).registry.installed == []
