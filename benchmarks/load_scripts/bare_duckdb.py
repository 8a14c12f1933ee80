"""PostgreSQL into DuckDB by hand: no checks, lookback, cursor state or schema changes."""

import sys

import duckdb
from bare_reader import read

source, file, table, mode = sys.argv[1:]
connection = duckdb.connect(file)
connection.execute("SET preserve_insertion_order = false; SET write_buffer_row_group_count = 1")
since = None
if mode == "merge" and (table,) in connection.execute("SHOW TABLES").fetchall():
    ((since,),) = connection.execute(f"SELECT max(updated_at)::text FROM {table}").fetchall()
connection.register("source", read(source, since, 8).__arrow_c_stream__())
if since:
    connection.execute(
        f"CREATE TEMP TABLE staged AS FROM source; BEGIN; "
        f"DELETE FROM {table} WHERE id IN (SELECT id FROM staged); "
        f"INSERT INTO {table} FROM staged; COMMIT"
    )
else:
    connection.execute(f"CREATE OR REPLACE TABLE {table} AS FROM source")
connection.close()
