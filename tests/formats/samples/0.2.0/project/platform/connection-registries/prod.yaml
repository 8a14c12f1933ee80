schema: dpone.connection-registry.v1
environment: prod
connections:
  landing: {"type": "file", "connection": {"path": "data"}}
  duckdb-0: {"type": "duckdb", "connection": {"path": "warehouse.duckdb"}}
