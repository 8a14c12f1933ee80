"""One load with dlt at its fastest: connectorx, Arrow and Parquet, with no row-wise step."""

import os
import sys

import dlt
from dlt.sources.sql_database import sql_table

source, kind, address, table, mode = sys.argv[1:]
os.environ["DATA_WRITER__COMPRESSION"] = "snappy"
merging = mode != "full"
rows = sql_table(
    source.replace("postgresql:", "postgresql+psycopg2:").replace("mysql:", "mysql+pymysql:"),
    table="events",
    backend="connectorx",
    backend_kwargs={"conn": source, "return_type": "arrow_stream"},
    chunk_size=200_000,
    incremental=dlt.sources.incremental("updated_at", primary_key=()) if merging else None,
)
pipeline = dlt.pipeline(
    f"{kind}_{table}",
    pipelines_dir="dlt",
    destination=getattr(dlt.destinations, kind)(address),
    dataset_name=f"dlt_{table}",
)
pipeline.run(
    rows,
    table_name="events",
    write_disposition={"disposition": "merge", "strategy": "delete-insert"}
    if merging
    else "replace",
    primary_key="id" if merging else None,
    loader_file_format="parquet",
)
