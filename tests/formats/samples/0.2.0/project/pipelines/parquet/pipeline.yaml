kind: dpone.flow.v1
metadata:
  id: parquet

processes:
  - name: load
    source: {"type": "file", "connection_ref": "landing", "table": {"name": "rows.csv"}, "options": {"incremental_column": "id"}}
    sink: {"type": "file", "connection_ref": "parquet-1", "table": {"name": "t"}, "strategy": {"mode": "incremental_append", "unique_key": []}, "options": {}}
    quality: {contract: c@v2, on_fail: quarantine}
