kind: dpone.flow.v1
metadata: {id: parquet}
processes:
  - name: merged
    source: {"type": "duckdb", "connection_ref": "warehouse", "table": {"name": "orders"}, "options": {"incremental_column": "seen"}}
    sink: {"type": "file", "connection_ref": "parquet-1", "table": {"name": "merged"}, "strategy": {"mode": "incremental_merge", "unique_key": ["id"]}, "options": {}}
    quality: {contract: c@v1, on_fail: quarantine}
  - name: keyless
    source: {"type": "duckdb", "connection_ref": "warehouse", "table": {"name": "events"}, "options": {"incremental_column": "seen"}}
    sink: {"type": "file", "connection_ref": "parquet-1", "table": {"name": "keyless"}, "strategy": {"mode": "incremental_append", "unique_key": []}, "options": {}}
    quality: {contract: c@v1, on_fail: quarantine}
  - name: keyed
    source: {"type": "duckdb", "connection_ref": "warehouse", "table": {"name": "orders"}, "options": {"incremental_column": "seen"}}
    sink: {"type": "file", "connection_ref": "parquet-1", "table": {"name": "keyed"}, "strategy": {"mode": "incremental_append", "unique_key": ["id"]}, "options": {}}
    quality: {contract: c@v1, on_fail: quarantine}
  - name: parts
    source: {"type": "file", "connection_ref": "landing", "table": {"name": "parts/*.csv"}, "options": {"incremental_column": "seen"}}
    sink: {"type": "file", "connection_ref": "parquet-1", "table": {"name": "parts"}, "strategy": {"mode": "incremental_merge", "unique_key": ["id"]}, "options": {}}
  - name: inbox
    source: {"type": "duckdb", "connection_ref": "warehouse", "table": {"name": "inbox"}, "options": {}}
    sink: {"type": "file", "connection_ref": "parquet-1", "table": {"name": "inbox"}, "strategy": {"mode": "incremental_append", "unique_key": []}, "options": {"allow_non_empty": true}}
  - name: dropped
    source: {"type": "file", "connection_ref": "landing", "table": {"name": "drop.csv"}, "options": {}}
    sink: {"type": "file", "connection_ref": "parquet-1", "table": {"name": "dropped"}, "strategy": {"mode": "incremental_append", "unique_key": []}, "options": {"allow_non_empty": true}}
  - name: north
    source: {"type": "duckdb", "connection_ref": "warehouse", "table": {"name": "north"}, "options": {"incremental_column": "seen"}}
    sink: {"type": "file", "connection_ref": "parquet-1", "table": {"name": "regions"}, "strategy": {"mode": "incremental_append", "unique_key": []}, "options": {"allow_non_empty": true}}
  - name: south
    source: {"type": "duckdb", "connection_ref": "warehouse", "table": {"name": "south"}, "options": {"incremental_column": "seen"}}
    sink: {"type": "file", "connection_ref": "parquet-1", "table": {"name": "regions"}, "strategy": {"mode": "incremental_append", "unique_key": []}, "options": {"allow_non_empty": true}}
