"""Every table of a database with dlt: connectorx, Arrow and Parquet, with no row-wise step.

The last arguments name the steps that get a worker for each core: extract, normalize or load.
By default the first two have one worker, and the load has twenty threads.
"""

import os
import sys

import dlt
from dlt.sources.sql_database import sql_database


def main() -> None:
    source, kind, address, name, mode, *parallel_steps = sys.argv[1:]
    os.environ["DATA_WRITER__COMPRESSION"] = "snappy"
    for step in parallel_steps:
        os.environ[f"{step.upper()}__WORKERS"] = str(os.cpu_count())
    tables = sql_database(
        source.replace("postgresql:", "postgresql+psycopg2:"),
        backend="connectorx",
        backend_kwargs={"conn": source, "return_type": "arrow_stream"},
        chunk_size=200_000,
    )
    disposition = "replace"
    if mode == "merge":
        disposition = {"disposition": "merge", "strategy": "delete-insert"}
        for table in tables.resources.values():
            cursor = dlt.sources.incremental("updated_at", primary_key=())
            table.apply_hints(primary_key="id", incremental=cursor)
    if "extract" in parallel_steps:
        tables.parallelize()
    destination = getattr(dlt.destinations, kind)(address)
    pipeline = dlt.pipeline(
        name, pipelines_dir="dlt", destination=destination, dataset_name="loaded"
    )
    pipeline.run(tables, write_disposition=disposition, loader_file_format="parquet")


# The workers that normalize may import this file.
if __name__ == "__main__":
    main()
