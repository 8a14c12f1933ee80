"""The built-in plugins use nothing that a third party cannot."""

import ast
import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from docs.generate import PLUGIN_API
from dpone.composition.plugins import BUILT_IN
from tests.support import REPOSITORY

# These lie beside a connector, and are wired by the product instead of through a hook.
NOT_PLUGINS = ("file/sandbox.py", "duckdb/borrowing.py")
OURS = ("dpone", "dpone_ports", "dpone_adapters")


def files_of(module):
    file = Path(module.__file__)
    if module.__name__.endswith(".results"):
        return [file, file.with_name("alerts.py")]
    return sorted(file.parent.rglob("*.py")) if file.name == "__init__.py" else [file]


def imported(files, own):
    """Each module and name of ours that these files take from outside the package `own`."""
    for file in files:
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom):
                names = [(node.module, alias.name) for alias in node.names]
            elif isinstance(node, ast.Import):
                names = [alias.name.rpartition(".")[::2] for alias in node.names]
            else:
                continue
            for module, name in names:
                if module.partition(".")[0] in OURS and not f"{module}.{name}.".startswith(own):
                    yield module, name


def private(names):
    public = [getattr(m, name) for m in map(import_module, PLUGIN_API) for name in m.__all__]

    def is_public(module, name):
        found = pkgutil.resolve_name(f"{module}.{name}")
        return any(each is found or each is import_module(module) for each in public)

    return sorted({f"{module}.{name}" for module, name in names if not is_public(module, name)})


@pytest.mark.parametrize("module", BUILT_IN, ids=lambda module: module.__name__)
def test_a_built_in_plugin_imports_only_public_names(module):
    files = [file for file in files_of(module) if not file.as_posix().endswith(NOT_PLUGINS)]
    found = private(imported(files, f"{module.__name__}."))
    assert not found, f"export these from one of {', '.join(PLUGIN_API)}; then `nox -s generate`"


def test_a_private_name_would_be_noticed():
    names = [("dpone.domain.loads.plan", name) for name in ("WritePlan", "ReadPlan")]
    assert private(names) == ["dpone.domain.loads.plan.ReadPlan"]


def test_the_example_imports_only_from_the_public_modules():
    files = (REPOSITORY / "examples/dpone-sqlite/src").rglob("*.py")
    assert {module for module, _ in imported(files, "dpone_sqlite.")} <= set(PLUGIN_API)


def test_declaring_a_plugin_imports_nothing_slow():
    code = "import sys, dpone_ports.plugin, dpone_adapters.kit.servers; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pyarrow", "sqlglot", "duckdb"} & set(loaded)
