"""Sends Arrow batches to ClickHouse, refusing what it would silently change."""

import os
import tempfile
from collections.abc import Callable, Iterator

import pyarrow as pa

from dpone.domain.authoring.process import Table
from dpone_adapters.clickhouse.session import ClickHouseSession, translated
from dpone_adapters.posix.root import unavailable
from dpone_ports.batches import YEARS, inexact, within
from dpone_ports.source import Rows

# Each INSERT makes a part, and too many small ones stall a server.
_BYTES = 32 * 2**20
_OLDER_YEARS = (-25_567, 120_530)  # 1900 to 2299, in days from 1970.


def inserted(
    session: ClickHouseSession, table: Table, rows: Rows, advanced: Callable[[int], None]
) -> int:
    reaches = session.value("SELECT toString(toDate32('0001-01-01'))") == "0001-01-01"
    total = 0
    for group in _groups(rows, YEARS if reaches else _OLDER_YEARS):
        count = sum(batch.num_rows for batch in group)
        (_hand_over if session.embedded else _send)(session, table, group)
        advanced(count)
        total += count
    return total


def _send(session: ClickHouseSession, table: Table, group: list[pa.RecordBatch]) -> None:
    _pour(group, out := pa.BufferOutputStream())
    with translated(session.failure):
        block = memoryview(out.getvalue())
        session.client.raw_insert(session.name(table), insert_block=block, fmt="ArrowStream")  # type: ignore[arg-type]


def _hand_over(session: ClickHouseSession, table: Table, group: list[pa.RecordBatch]) -> None:
    """Through a file without a name. The client's has one, so a kill would leave rows in it."""
    try:
        with tempfile.TemporaryFile() as file:
            _pour(group, file)
            file.seek(0)
            origin = f"INFILE '/dev/fd/{file.fileno()}'"
            session.execute(f"INSERT INTO {session.name(table)} FROM {origin} FORMAT ArrowStream")
    except OSError as error:
        raise unavailable(os.environ.get("TMPDIR", "/tmp"), error) from None


def _pour(group: list[pa.RecordBatch], out: object) -> None:
    with pa.ipc.new_stream(out, group[0].schema) as writer:
        for batch in group:
            writer.write_batch(batch)
    group.clear()


def _groups(rows: Rows, days: tuple[int, int]) -> Iterator[list[pa.RecordBatch]]:
    group: list[pa.RecordBatch] = []
    size = 0
    for batch in rows.batches:
        for name, array in zip(batch.schema.names, batch.columns, strict=True):
            if days != YEARS and not within(array, days):
                raise inexact(name, "a date outside 1900 to 2299, which this ClickHouse cannot")
            while pa.types.is_list(array.type):
                if array.null_count:
                    raise inexact(name, "a NULL array, which ClickHouse would turn into []")
                array = array.flatten()
        group.append(batch)
        if (size := size + batch.nbytes) >= _BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
