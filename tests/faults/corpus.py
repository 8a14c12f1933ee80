"""A sound project with every kind of file that people type, and as many keys as fit."""

from tests.support import Folder

CONTRACT = "contracts/orders/orders.v1.yaml"
SHORT_CONTRACT = "contracts/short/short.v1.yaml"
ROWS = (
    "id,name,price,day,seen\n"
    "1,Zoë,1234.50,2026-01-31,2026-01-31 09:05:00\n"
    "2,Bo,0.25,2026-02-01,2026-02-01 17:30:00\n"
)
FILES = {
    "dpone.yaml": """
        schema: dpone.project.v1
        layout: {mode: flat, root: workloads}
        graph: {infer_edges: true}
        limits: {workloads: 100, edges: 100, input_bytes: 1000000}
        airflow: {enabled: true, monitors: true}
        results: {path: results.sqlite, keep_days: 400, environments: [dev]}
        alerts:
          - {owners: [équipe], when: [fail], environments: [prod], credentials: {resolver: env_var, fields: {url: URL}}}
        """,
    "selectors.yaml": """
        schema: dpone.selectors.v1
        selectors:
          money:
            description: Café
            select: ['tag:money+', 'id:stock']
            intersect: ['domain:sales']
            exclude: ['source:mysql']
          all:
            select: ['+selector:money', 'group:nightly']
        """,
    "domains/sales.yaml": """
        schema: dpone.domain-catalog.v1
        domain: sales
        workloads:
          orders: {authoring_source: pipelines/orders/pipeline.yaml, owner: équipe, tags: [money]}
          totals: {authoring_source: pipelines/totals/pipeline.yaml, depends_on: [orders]}
          stock: {authoring_source: pipelines/stock/pipeline.yaml}
        workflow_groups:
          nightly: {workloads: [orders, stock]}
        dags:
          nightly:
            group: nightly
            schedule: '0 3 * * *'
            start_date: 2026-01-01
            timezone: Europe/Lisbon
            catchup: true
            tags: [a]
            default_args: {retries: 2, retry_delay_minutes: 5, execution_timeout_minutes: 30}
            wiring: {mode: explicit, dependencies: {stock: [orders]}, max_parallel_workloads: 2}
          later: {workloads: [totals], schedule: '@daily', wiring: {wait_timeout_seconds: 60}}
        """,
    "pipelines/orders/pipeline.yaml": """
        kind: dpone.flow.v1
        metadata:
          id: orders
          tags: [daily]
        processes:
          - name: orders
            description: |
              Two lines,
              à la carte.
            source:
              type: file
              connection_ref: landing
              table: {name: orders.csv}
              options: {incremental_column: seen, lookback_days: 1, text_columns: [name], encoding: utf-8, delimiter: ',', skip_rows: 0, date_format: '%Y-%m-%d', null_values: [n/a], custom_predicate: 'id > 0', batch_size: 10}
            sink:
              type: duckdb
              connection_ref: warehouse
              table: {schema: raw, name: orders}
              strategy: {mode: incremental_merge, unique_key: id}
            quality:
              contract: orders@v1
              on_fail: quarantine
              gates:
                - {type: min_rows, threshold: 1, side: source}
                - {type: accepted_values, column: name, values: [Zoë, Bo], tolerance: {value: 1, mode: pct}}
                - {type: freshness, column: seen, threshold: 900000, unit: hours, severity: warning}
                - {type: custom_sql, id: own, sql: 'SELECT count(*) FROM raw.orders WHERE id < 0'}
        """,
    "pipelines/totals/pipeline.yaml": """
        kind: dpone.flow.v1
        metadata: {id: totals}
        fragments: [my steps/chargé.yaml]
        """,
    "pipelines/totals/my steps/chargé.yaml": """
        kind: dpone.flow-fragment.v1
        processes:
          - name: totals
            source: {type: duckdb, connection_ref: warehouse, query: {sql_file: by day.sql}}
            sink: {type: duckdb, connection_ref: warehouse, table: {schema: mart, name: totals}, strategy: {mode: full_refresh}}
        """,
    "pipelines/totals/my steps/by day.sql": """
        -- Café
        SELECT day, sum(price) AS price
        FROM raw.orders GROUP BY day;
        """,
    "pipelines/stock/pipeline.yaml": """
        kind: dpone.batch.v1
        metadata: {id: stock}
        defaults:
          source: {type: duckdb, connection_ref: warehouse}
          sink: {type: duckdb, connection_ref: warehouse, table: {schema: raw}, strategy: {mode: full_refresh}}
        schemas:
          public:
            tables:
              - bins
              - {table: levels, depends_on: [bins], overrides: {sink: {table: {name: stock}}, source: {query: {sql: 'SELECT 1 AS a'}}}}
        """,
    "platform/connection-registries/dev.yaml": """
        schema: dpone.connection-registry.v1
        environment: dev
        connections:
          landing: {type: file, connection: {path: mes données}}
          main: {type: duckdb, connection: {path: warehouse.duckdb, lock_timeout_seconds: 1}}
        """,
    "environments/dev/binding-set.yaml": """
        schema: dpone.binding-set.v1
        environment: dev
        bindings:
          landing: {connection_ref: landing}
          warehouse: {connection_ref: main}
        """,
    "tests/orders.test.yaml": """
        kind: dpone.test.v1
        pipeline: ../pipelines/orders/pipeline.yaml
        process: orders
        input: {fixture: my rows.csv, format: csv}
        expect: {rows: 2, rejected_rows: 0, schema: {id: int64}, output_fixture: expected.jsonl}
        limits: {max_rows: 100, timeout_seconds: 600}
        """,
    "tests/my rows.csv": ROWS,
    "tests/expected.jsonl": """
        {"id": 1, "name": "Zoë", "price": 1234.5, "day": "2026-01-31", "seen": "2026-01-31T09:05:00"}
        {"id": 2, "name": "Bo", "price": 0.25, "day": "2026-02-01", "seen": "2026-02-01T17:30:00"}
        """,
    "mes données/orders.csv": ROWS,
    CONTRACT: """
        apiVersion: v3.1.0
        kind: DataContract
        id: orders
        version: 1.0.0
        status: active
        team: {name: équipe}
        customProperties: [{property: samples, value: true}]
        slaProperties:
          - {property: latency, value: 90000, unit: d, element: orders.seen}
        schema:
          - name: orders
            properties:
              - {name: id, logicalType: integer, primaryKey: true, primaryKeyPosition: 1, relationships: [{to: orders.id}]}
              - {name: name, logicalType: string, classification: confidential, logicalTypeOptions: {pattern: '^[A-Z].{1,9}$', maxLength: 9}}
              - {name: price, logicalType: number, required: true, logicalTypeOptions: {minimum: 0, maximum: 9999.5, multipleOf: 0.05}}
              - {name: day, logicalType: date, logicalTypeOptions: {minimum: '2020-01-01'}}
              - {name: seen, logicalType: timestamp, logicalTypeOptions: {defaultTimezone: Asia/Seoul, maximum: '2999-01-01T00:00:00'}}
            quality:
              - {metric: rowCount, mustBeBetween: [0, 10]}
              - {metric: duplicateValues, arguments: {properties: [id, name]}, mustBeLessThan: 1, unit: percent}
              - {type: sql, name: price, query: 'SELECT avg(price) FROM {object}', mustBeGreaterThan: 5}
              - {type: custom, engine: dpone, implementation: {rule: expression, params: {name: bulk, expression: 'price > 9000', failIfGreaterThan: 1}}}
        """,
    SHORT_CONTRACT: """
        id: short
        version: 1
        dataset: orders
        owner: équipe
        quality:
          - {rule: notNull, property: id, params: {where: 'id > 0', warnIfPercentGreaterThan: 1}}
          - {rule: unique, params: {columns: [id, name]}}
          - {rule: valueRange, property: price, params: {mustBeGreaterThan: 0, mustBeLessOrEqualTo: 9999}}
          - {rule: acceptedValues, property: name, params: {allowedValues: [Zoë, Bo]}}
          - {rule: pattern, property: name, params: {pattern: '^[A-Z]'}}
          - {rule: referentialIntegrity, property: id, params: {refDataset: orders, refColumn: id}}
          - {rule: freshness, property: seen, params: {mustBeLessThan: 9, unit: day, asOfDate: 2026-02-02}}
          - {rule: anomaly, severity: warning, property: price, params: {sigma: 3}}
          - {rule: reconciliation, params: {against: orders, metric: sum, column: price, tolerancePercent: 1}}
        """,
}


def planted(root):
    project = Folder(root)
    for path, text in FILES.items():
        project.write(path, text)
    return project
