kind: dpone.flow.v1
metadata:
  id: duckdb

processes:
  - name: load
    source: {"type": "file", "connection_ref": "landing", "table": {"name": "rows.csv"}, "options": {"incremental_column": "seen"}}
    sink: {"type": "duckdb", "connection_ref": "duckdb-0", "table": {"name": "t"}, "strategy": {"mode": "incremental_append", "unique_key": []}, "options": {}}
    quality: {contract: c@v2, on_fail: quarantine}
