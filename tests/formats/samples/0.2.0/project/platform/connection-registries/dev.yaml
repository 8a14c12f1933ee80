schema: dpone.connection-registry.v1
environment: dev
connections:
  landing: {"type": "file", "connection": {"path": "data"}}
  warehouse: {"type": "duckdb", "connection": {"path": "warehouse.duckdb"}}
