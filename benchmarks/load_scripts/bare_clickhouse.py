"""PostgreSQL into embedded ClickHouse by hand: no checks, lookback, lock or schema changes."""

import sys

import clickhouse_connect
import pyarrow as pa
from bare_reader import read

source, folder, table, mode = sys.argv[1:]
COLUMNS = """id Int64, customer_id Int32, quantity Int16, amount Decimal(12, 2), score Float64,
paid Bool, status String, country String, email String, note Nullable(String), token UUID,
ordered_on Date32, updated_at DateTime64(6, 'UTC')"""

client = clickhouse_connect.get_client(interface="chdb", path=folder)
for name in (table, f"{table}_staged", f"{table}_next"):
    client.command(f"CREATE TABLE IF NOT EXISTS {name} ({COLUMNS}) ENGINE = MergeTree ORDER BY id")
since = f"{client.command(f'SELECT max(updated_at) FROM {table}')}Z" if mode == "merge" else None
for batch in read(source, since, 32):
    client.insert_arrow(f"{table}_staged", pa.Table.from_batches([batch]))

ready = f"{table}_staged"
if mode == "merge":
    client.command(
        f"INSERT INTO {table}_next SELECT * FROM {table} WHERE id NOT IN (SELECT id FROM {ready}) "
        f"UNION ALL SELECT * FROM {ready} "
        "SETTINGS max_insert_threads = 4, min_insert_block_size_bytes = 33554432"
    )
    ready = f"{table}_next"
client.command(f"EXCHANGE TABLES {ready} AND {table}")
for name in (f"{table}_staged", f"{table}_next"):
    client.command(f"DROP TABLE {name} SYNC")
