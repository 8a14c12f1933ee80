schema: dpone.domain-catalog.v1
domain: sales
workloads:
  duckdb:
    authoring_source: pipelines/duckdb/pipeline.yaml
  parquet:
    authoring_source: pipelines/parquet/pipeline.yaml
  postgres:
    authoring_source: pipelines/postgres/pipeline.yaml
  clickhouse:
    authoring_source: pipelines/clickhouse/pipeline.yaml
