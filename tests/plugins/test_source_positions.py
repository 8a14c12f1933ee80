"""A plugin's source that keeps its position as an API does, with a token. It is the guide's."""

import json

import pytest

from tests.loads.warehouse import Warehouse, into, side
from tests.support import REPOSITORY

GUIDE = (REPOSITORY / "docs/plugin-guide.md").read_text()
READ_EVENTS = GUIDE.partition("# events.py\n")[2].partition("```")[0]
FEED = """
import json, types
import pyarrow as pa
DPONE_API = 2

@attrs.frozen
class Nothing:
    pass

@attrs.frozen
class Client:
    root: pathlib.Path
    schema = pa.schema([("id", pa.int64()), ("n", pa.int64())])

    def page_after(self, token):
        number = int(token.removeprefix("page-") or 0)
        if not (file := self.root / f"page-{number}.json").exists():
            return None
        if (rows := json.loads(file.read_text())) is None:
            raise LoadCode.SOURCE_FAILED.error("The API is down.", fix="Wait.")
        batch = pa.RecordBatch.from_pylist(rows, self.schema)
        return types.SimpleNamespace(batch=batch, token=f"page-{number + 1}")

@attrs.frozen
class Feed:
    endpoint: Endpoint

    def read(self, request):
        root = self.endpoint.root
        (root / "asked").write_text(request.checkpoint or "")
        return read_events(self.endpoint, lambda: contextlib.nullcontext(Client(root)), request)

@hookimpl
def dpone_connectors():
    feed = Connector(name="feed", connection=Nothing, source=SourceOptions, tracks_position=True)
    yield ConnectorSpec(feed, source=Feed)
"""
GATE = "quality: {on_fail: fail, gates: [{type: not_null, column: n}]}\n"


@pytest.mark.parametrize(
    ("mode", "key", "expected"),
    [
        ("incremental_append", (), [(1, 1), (1, 1), (2, 1), (2, 2), (3, 1), (4, 1)]),
        ("incremental_merge", "id", [(1, 1), (2, 2), (3, 1), (4, 1)]),
    ],
)
def test_a_token_moves_only_with_its_rows(folder, install, mode, key, expected):
    install("feed", READ_EVENTS + FEED)
    house = Warehouse(folder.root)
    house.connect("api", {"type": "feed"})
    house.define("it", side("feed", "api", "events"), into("t", mode, key))
    house.append(house.path("it"), GATE)

    def serve(page, *rows):
        house.write(f"page-{page}.json", json.dumps([{"id": id_, "n": n} for id_, n in rows]))

    def run():
        """Whether it passed, the token that the source was given, and the rows afterwards."""
        passed = house.run("run", "it").exit == 0
        return passed, house.read("asked"), house.sql("FROM t ORDER BY ALL")

    first = [(1, 1), (2, 1)]
    serve(0, *first)
    assert run() == (True, "", first)
    assert run() == (True, "page-1", first)

    serve(1, (1, 1), (2, 2), (3, 1))  # To an append, an equal event is still another event.
    house.write("page-2.json", "null")
    assert run() == (False, "page-1", first)  # The source breaks off.
    serve(2, (4, None))
    assert run() == (False, "page-1", first)  # All is read, and the gate refuses it.
    serve(2, (4, 1))
    assert run() == (True, "page-1", expected)
    assert run() == (True, "page-3", expected)
