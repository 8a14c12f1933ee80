import sys
import textwrap

import pytest


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a distribution on the path, as pip would leave it. Its module is `dpone_NAME`."""
    site, modules = tmp_path / "site", []
    site.mkdir()

    def put(name, source):
        info = site / f"dpone_{name}-1.2.dist-info"
        info.mkdir(exist_ok=True)
        (info / "METADATA").write_text(f"Name: dpone-{name}\nVersion: 1.2\n")
        (info / "entry_points.txt").write_text(f"[dpone]\n{name} = dpone_{name}\n")
        (site / f"dpone_{name}.py").write_text(HEAD + textwrap.dedent(source))
        modules.append(f"dpone_{name}")
        sys.modules.pop(modules[-1], None)
        monkeypatch.syspath_prepend(site)

    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield put
    for module in modules:
        sys.modules.pop(module, None)


HEAD = """\
from __future__ import annotations
import contextlib, decimal, pathlib, typing
import attrs
from dpone_ports.plugin import *
"""


def connector(name, fields="pass", opener="lambda _: None", connection="pass"):
    """The text of a plugin with one source. `fields` are those of its options."""
    return f"""
@attrs.frozen
class Connection:
    {connection}

@attrs.frozen(kw_only=True)
class Options(SourceOptions):
    {fields}

@hookimpl
def dpone_connectors():
    connector = Connector(name={name!r}, connection=Connection, source=Options, extra="driver")
    yield ConnectorSpec(connector, source={opener})
"""


NUMBERS = """
class Numbers:
    def __init__(self, endpoint):
        self.endpoint = endpoint

    @contextlib.contextmanager
    def read(self, request):
        import pyarrow as pa
        from dpone_ports.adapter import Rows

        if request.source.table.name == "faulty":
            raise OSError(f"no login with {self.endpoint.secrets['password']}")
        table = pa.table({"id": range(getattr(request.source.options, "count", 3))})
        yield Rows(table.schema, table.to_batches())
"""
