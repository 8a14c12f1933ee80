schema: dpone.component.v1
id: copy
version: 1.0.0
owner: platform
status: stable
processes:
  - name: {$context: pipeline_id}
    source:
      type: postgres
      connection_ref: {$param: connection}
      table: {schema: {$context: domain}, name: {$param: source_table}}
      options: {batch_size: {$param: batch}}
    sink:
      type: clickhouse
      connection_ref: ch
      table: {schema: {$param: target_schema}, name: {$context: pipeline_id}}
      strategy: {mode: full_refresh}
