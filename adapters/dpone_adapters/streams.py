"""Arrow batches on their way between native libraries."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from queue import Empty, Queue
from threading import Event, Thread

import pyarrow as pa

BATCH_ROWS = 65_536


def portions(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[Iterator[pa.RecordBatch]]:
    """Runs of about `size` bytes, none of them empty. Each must be used up before the next."""
    rest = iter(batches)

    def portion(first: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
        left = size
        for batch in chain([first], rest):
            yield batch
            if (left := left - batch.nbytes) <= 0:
                return

    # A source is slowest to its first batch. Waiting for it here keeps that open to Ctrl-C.
    return map(portion, rest)


@contextmanager
def relayed(
    schema: pa.Schema, given: Iterable[pa.RecordBatch], advanced: Callable[[int], None]
) -> Iterator[pa.RecordBatchReader]:
    """A reader whose own failure is what the block raises, however its consumer reports it."""
    failures: list[BaseException] = []

    def batches() -> Iterator[pa.RecordBatch]:
        try:
            for batch in given:
                yield batch
                advanced(batch.num_rows)
        except GeneratorExit:
            raise
        except BaseException as error:
            failures.append(error)
            raise

    try:
        yield pa.RecordBatchReader.from_batches(schema, batches())
    finally:
        if failures:
            raise failures[0] from None


def read_ahead(
    batches: Iterable[pa.RecordBatch], cancel: Callable[[], None], depth: int = 1
) -> Generator[pa.RecordBatch, None, None]:
    """Read in another thread, `depth` batches ahead. `cancel` must end a read under way."""
    ready: Queue[pa.RecordBatch | BaseException | None] = Queue(depth)
    unwanted = Event()

    def read() -> None:
        try:
            for batch in batches:
                ready.put(batch)
                if unwanted.is_set():
                    return
            ready.put(None)
        except BaseException as error:  # noqa: BLE001  (It is raised in the other thread.)
            ready.put(error)

    reader, ended = Thread(target=read, daemon=True), False
    reader.start()
    try:
        while (item := ready.get()) is not None:
            if isinstance(item, BaseException):
                ended = True
                raise item
            yield item
        ended = True
    finally:
        unwanted.set()
        while not ended and reader.is_alive():
            cancel()
            with suppress(Empty):
                ready.get(timeout=0.1)
        reader.join()
