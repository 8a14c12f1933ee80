"""The benchmark's table as Arrow batches, by the quickest route that we know."""

from queue import Queue
from threading import Thread

import adbc_driver_manager as adbc
import adbc_driver_postgresql
import pyarrow as pa

QUERY = """SELECT id, customer_id, quantity, amount::text, score, paid, status, country, email,
note, token, ordered_on, updated_at FROM events"""


def read(source, since, megabytes):
    connection = adbc.AdbcConnection(adbc_driver_postgresql.connect(source))
    statement = adbc.AdbcStatement(connection)
    statement.set_options(**{"adbc.postgresql.batch_size_hint_bytes": str(megabytes * 2**20)})
    statement.set_sql_query(f"{QUERY} WHERE updated_at >= '{since}'" if since else QUERY)
    reader = pa.RecordBatchReader.from_stream(statement.execute_query()[0])
    ready = Queue(32 // megabytes)

    def ahead():
        with connection, statement, reader:
            for batch in reader:
                ready.put(batch)
        ready.put(None)

    def batches():
        while (batch := ready.get()) is not None:
            yield batch.set_column(3, amount, batch["amount"].cast(amount.type))

    amount = pa.field("amount", pa.decimal128(12, 2))
    schema = reader.schema.set(3, amount)
    Thread(target=ahead).start()
    return pa.RecordBatchReader.from_batches(schema, batches())
