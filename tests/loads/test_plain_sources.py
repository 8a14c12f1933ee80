"""A third party's source, which gives only a schema and batches; and the stored bookmark."""

from contextlib import contextmanager
from decimal import Decimal
from uuid import UUID

import attrs
import pyarrow as pa
import pytest

from dpone import DponeError, ProjectLoadService
from dpone.domain.authoring.process import SourceOptions
from dpone.domain.connectors import Connector
from dpone.domain.loads.checkpoints import Checkpoint, Checkpoints
from dpone.domain.loads.cursors import Cursor
from dpone_ports.connectors import ConnectorSpec
from dpone_ports.hooks import hookimpl
from dpone_ports.source import Rows
from tests.loads.warehouse import into, side

GUID = UUID("00112233-4455-6677-8899-aabbccddeeff")


@attrs.frozen
class Nothing:
    pass


class Counter:
    pulled = 0

    @hookimpl
    def dpone_connectors(self):
        yield ConnectorSpec(
            Connector(name="counter", connection=Nothing, source=SourceOptions), lambda _: self
        )

    @contextmanager
    def read(self, request):
        table = pa.table(
            {"n": range(10), "guid": pa.array([GUID.bytes] * 10, pa.uuid()), "secret": ["x"] * 10}
        )

        def batches():
            for batch in table.to_batches(2):
                self.pulled += 1
                yield batch

        yield Rows(table.schema, batches())


def test_the_load_path_narrows_what_a_source_does_not(house):
    house.connect("numbers", {"type": "counter"})
    options = {"incremental_column": "n", "lookback_values": 2, "exclude_columns": "secret"}
    house.define(
        "it", side("counter", "numbers", "t", options=options), into("t", "incremental_append")
    )
    service = ProjectLoadService(house.root, [counter := Counter()])
    assert (service.sample(rows=3).results[0].load.read, counter.pulled) == (3, 2)
    assert [(r.loads[0].read, r.loads[0].inserted) for r in map(service.run, ["it"] * 2)] == [
        (10, 10),
        (3, 0),
    ]
    assert house.sql("FROM t LIMIT 1") == [(0, GUID)]
    house.define("it", side("counter", "numbers", "t", options={"custom_predicate": "n > 1"}))
    assert service.run("it").errors[0].code == "DPONE_LOAD_UNSUPPORTED"


def test_a_stored_bookmark_keeps_opening():
    text = (
        '{"schema": "dpone.bookmark.v1", "definition": "sha256:0", "key": ["id"], "run_id": "r", '
        '"late_columns": [], "cursor": {"number": true, "high": "7", "settled": "0", '
        '"pending": null, "pending_since": null}}'
    )
    expected = Checkpoint(
        "sha256:0", key=("id",), run_id="r", cursor=Cursor(Decimal(7), Decimal(0))
    )
    found = Checkpoints.read(text, has_rows=True, needed=True)
    assert list(found.processes.values()) == [expected]
    with pytest.raises(DponeError, match="later version"):
        Checkpoints.read(text.replace("v1", "v2"), has_rows=True, needed=True)
