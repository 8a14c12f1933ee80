BEGIN TRANSACTION;
CREATE TABLE dpone_actions (
        id TEXT PRIMARY KEY, environment TEXT NOT NULL, began_at BIGINT NOT NULL, who TEXT NOT NULL,
        verb TEXT NOT NULL, subject TEXT NOT NULL, state TEXT NOT NULL, detail TEXT NOT NULL
    );
INSERT INTO "dpone_actions" VALUES('first','dev',1769853600000000,'local','purge','duckdb','done','1 row');
CREATE TABLE dpone_alerts (
        mark TEXT PRIMARY KEY, environment TEXT NOT NULL, sent_at BIGINT NOT NULL
    );
INSERT INTO "dpone_alerts" VALUES('463f67110ee41edceabdde2e','dev',1799092761438986);
INSERT INTO "dpone_alerts" VALUES('718c2b2fa611a87fe04e3341','dev',1799092761438986);
INSERT INTO "dpone_alerts" VALUES('51c41b919562c0a84127671d','dev',1799092761438986);
INSERT INTO "dpone_alerts" VALUES('2fab5c98b72a527f0267eac4','dev',1799092761438986);
CREATE TABLE dpone_audits (
        id TEXT PRIMARY KEY, series TEXT NOT NULL, latest INTEGER NOT NULL,
        environment TEXT NOT NULL, job TEXT NOT NULL, run_id TEXT NOT NULL, link TEXT,
        contract_id TEXT NOT NULL, contract TEXT NOT NULL, owner TEXT, origin TEXT NOT NULL,
        connection TEXT NOT NULL, tables TEXT NOT NULL, checked_at BIGINT NOT NULL,
        verdict TEXT NOT NULL, passed INTEGER NOT NULL, on_fail TEXT,
        rows_quarantined BIGINT NOT NULL, rows_failed BIGINT NOT NULL, anomalies INTEGER NOT NULL,
        dimensions TEXT NOT NULL,
        n_pass INTEGER NOT NULL, n_warn INTEGER NOT NULL, n_fail INTEGER NOT NULL,
        n_error INTEGER NOT NULL, n_skipped INTEGER NOT NULL, n_unsupported INTEGER NOT NULL
    );
INSERT INTO "dpone_audits" VALUES('904a3c57c9522c2b3f8a68e3','e3e4df2bd47a90df967b3dce',1,'dev','clickhouse','first-clickhouse',NULL,'c','c@v2',NULL,'gate','clickhouse-3','{"t": "t"}',1799092759784152,'fail',0,'quarantine',2,2,0,'completeness conformity',1,0,2,0,0,0);
INSERT INTO "dpone_audits" VALUES('22a3ed4b7b6e46e04e0a4a3a','72dea5b77c2fb68629de0107',1,'dev','postgres','first-postgres',NULL,'c','c@v2',NULL,'gate','postgres-2','{"t": "t"}',1799092762646224,'fail',0,'quarantine',2,2,0,'completeness conformity',1,0,2,0,0,0);
INSERT INTO "dpone_audits" VALUES('5d3df53e82ed9077d1d3a25e','f222805edd87d013809373ed',1,'dev','parquet','first-parquet',NULL,'c','c@v2',NULL,'gate','parquet-1','{"t": "t"}',1799092763010801,'fail',0,'quarantine',2,2,0,'completeness conformity',1,0,2,0,0,0);
CREATE TABLE dpone_migrations (version INTEGER PRIMARY KEY);
INSERT INTO "dpone_migrations" VALUES(1);
INSERT INTO "dpone_migrations" VALUES(2);
INSERT INTO "dpone_migrations" VALUES(3);
CREATE TABLE dpone_results (
        audit TEXT NOT NULL, place INTEGER NOT NULL, check_id TEXT NOT NULL, rule TEXT NOT NULL,
        dataset TEXT NOT NULL, column_name TEXT, status TEXT NOT NULL, blocking INTEGER NOT NULL,
        dimension TEXT NOT NULL, rows_checked BIGINT, rows_failed BIGINT,
        observed DOUBLE PRECISION, expected TEXT NOT NULL, message TEXT NOT NULL, samples TEXT,
        anomalous INTEGER NOT NULL,
        PRIMARY KEY (audit, place)
    );
INSERT INTO "dpone_results" VALUES('904a3c57c9522c2b3f8a68e3',3,'t.schema','schema','t',NULL,'pass',1,'conformity',NULL,NULL,0.0,'the declared columns and types','the declared columns are there; not declared: seen.',NULL,0);
INSERT INTO "dpone_results" VALUES('904a3c57c9522c2b3f8a68e3',2,'t.name.acceptedValues','acceptedValues','t','name','fail',1,'conformity',3,1,1.0,'= 0','1 of 3 rows fails (33.33%).','[{"id": "2", "name": "\u00c8ve", "price": "***"}]',0);
INSERT INTO "dpone_results" VALUES('904a3c57c9522c2b3f8a68e3',1,'t.price.notNull','notNull','t','price','fail',1,'completeness',3,1,1.0,'= 0','1 of 3 rows fails (33.33%).','[{"id": "3", "name": "Bo", "price": "***"}]',0);
INSERT INTO "dpone_results" VALUES('22a3ed4b7b6e46e04e0a4a3a',3,'t.schema','schema','t',NULL,'pass',1,'conformity',NULL,NULL,0.0,'the declared columns and types','the declared columns are there; not declared: seen.',NULL,0);
INSERT INTO "dpone_results" VALUES('22a3ed4b7b6e46e04e0a4a3a',2,'t.name.acceptedValues','acceptedValues','t','name','fail',1,'conformity',3,1,1.0,'= 0','1 of 3 rows fails (33.33%).','[{"id": "2", "name": "\u00c8ve", "price": "***"}]',0);
INSERT INTO "dpone_results" VALUES('22a3ed4b7b6e46e04e0a4a3a',1,'t.price.notNull','notNull','t','price','fail',1,'completeness',3,1,1.0,'= 0','1 of 3 rows fails (33.33%).','[{"id": "3", "name": "Bo", "price": "***"}]',0);
INSERT INTO "dpone_results" VALUES('5d3df53e82ed9077d1d3a25e',3,'t.schema','schema','t',NULL,'pass',1,'conformity',NULL,NULL,0.0,'the declared columns and types','the declared columns are there; not declared: seen.',NULL,0);
INSERT INTO "dpone_results" VALUES('5d3df53e82ed9077d1d3a25e',2,'t.name.acceptedValues','acceptedValues','t','name','fail',1,'conformity',3,1,1.0,'= 0','1 of 3 rows fails (33.33%).','[{"id": "2", "name": "\u00c8ve", "price": "***"}]',0);
INSERT INTO "dpone_results" VALUES('5d3df53e82ed9077d1d3a25e',1,'t.price.notNull','notNull','t','price','fail',1,'completeness',3,1,1.0,'= 0','1 of 3 rows fails (33.33%).','[{"id": "3", "name": "Bo", "price": "***"}]',0);
CREATE TABLE dpone_unsent (
        id TEXT PRIMARY KEY, environment TEXT NOT NULL, due_at BIGINT NOT NULL,
        document TEXT NOT NULL
    );
INSERT INTO "dpone_unsent" VALUES('0d938b32d388d318c94f2584','dev',1799093063241093,'{"channel": "alerts", "audits": [{"environment": "dev", "job": "postgres", "link": null, "nth": 0, "report": {"schema": "dpone.quality-report.v1", "passed": false, "contract": "c@v2", "owner": null, "origin": "gate", "connection": "postgres-2", "tables": {"t": "t"}, "run_id": "first-postgres", "checked_at": "2027-01-04T19:59:22.646224+00:00", "on_fail": "quarantine", "rows_quarantined": 2, "checks": [{"id": "t.schema", "rule": "schema", "dataset": "t", "column": null, "status": "pass", "blocking": true, "dimension": "conformity", "rows_checked": null, "rows_failed": null, "observed": 0, "expected": "the declared columns and types", "message": "the declared columns are there; not declared: seen.", "samples": []}, {"id": "t.name.acceptedValues", "rule": "acceptedValues", "dataset": "t", "column": "name", "status": "fail", "blocking": true, "dimension": "conformity", "rows_checked": 3, "rows_failed": 1, "observed": 1, "expected": "= 0", "message": "1 of 3 rows fails (33.33%).", "samples": [{"id": "2", "name": "\u00c8ve", "price": "***"}]}, {"id": "t.price.notNull", "rule": "notNull", "dataset": "t", "column": "price", "status": "fail", "blocking": true, "dimension": "completeness", "rows_checked": 3, "rows_failed": 1, "observed": 1, "expected": "= 0", "message": "1 of 3 rows fails (33.33%).", "samples": [{"id": "3", "name": "Bo", "price": "***"}]}]}}], "anomalies": [[]]}');
INSERT INTO "dpone_unsent" VALUES('f7384df0f8ae94e3acbb28b0','dev',1799092763010801,'{"channel": "alerts", "audits": [{"environment": "dev", "job": "parquet", "link": null, "nth": 0, "report": {"schema": "dpone.quality-report.v1", "passed": false, "contract": "c@v2", "owner": null, "origin": "gate", "connection": "parquet-1", "tables": {"t": "t"}, "run_id": "first-parquet", "checked_at": "2027-01-04T19:59:23.010801+00:00", "on_fail": "quarantine", "rows_quarantined": 2, "checks": [{"id": "t.schema", "rule": "schema", "dataset": "t", "column": null, "status": "pass", "blocking": true, "dimension": "conformity", "rows_checked": null, "rows_failed": null, "observed": 0, "expected": "the declared columns and types", "message": "the declared columns are there; not declared: seen.", "samples": []}, {"id": "t.name.acceptedValues", "rule": "acceptedValues", "dataset": "t", "column": "name", "status": "fail", "blocking": true, "dimension": "conformity", "rows_checked": 3, "rows_failed": 1, "observed": 1, "expected": "= 0", "message": "1 of 3 rows fails (33.33%).", "samples": [{"id": "2", "name": "\u00c8ve", "price": "***"}]}, {"id": "t.price.notNull", "rule": "notNull", "dataset": "t", "column": "price", "status": "fail", "blocking": true, "dimension": "completeness", "rows_checked": 3, "rows_failed": 1, "observed": 1, "expected": "= 0", "message": "1 of 3 rows fails (33.33%).", "samples": [{"id": "3", "name": "Bo", "price": "***"}]}]}}], "anomalies": [[]]}');
CREATE UNIQUE INDEX dpone_audits_by_time ON dpone_audits (checked_at, id);
CREATE UNIQUE INDEX dpone_audits_by_contract ON dpone_audits (contract_id, checked_at, id);
CREATE UNIQUE INDEX dpone_audits_by_series ON dpone_audits (series, checked_at, id);
CREATE INDEX dpone_audits_by_run ON dpone_audits (run_id);
CREATE UNIQUE INDEX dpone_audits_latest ON dpone_audits (checked_at, id) WHERE latest = 1;
CREATE INDEX dpone_results_by_check ON dpone_results (check_id, audit);
CREATE INDEX dpone_alerts_by_time ON dpone_alerts (sent_at)
    ;
CREATE UNIQUE INDEX dpone_actions_by_time ON dpone_actions (began_at, id)
    ;
COMMIT;
