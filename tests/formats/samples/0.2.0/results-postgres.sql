CREATE SCHEMA dpone;
CREATE TABLE dpone.dpone_actions (
    id text NOT NULL,
    environment text NOT NULL,
    began_at bigint NOT NULL,
    who text NOT NULL,
    verb text NOT NULL,
    subject text NOT NULL,
    state text NOT NULL,
    detail text NOT NULL
);
CREATE TABLE dpone.dpone_alerts (
    mark text NOT NULL,
    environment text NOT NULL,
    sent_at bigint NOT NULL
);
CREATE TABLE dpone.dpone_audits (
    id text NOT NULL,
    series text NOT NULL,
    latest integer NOT NULL,
    environment text NOT NULL,
    job text NOT NULL,
    run_id text NOT NULL,
    link text,
    contract_id text NOT NULL,
    contract text NOT NULL,
    owner text,
    origin text NOT NULL,
    connection text NOT NULL,
    tables text NOT NULL,
    checked_at bigint NOT NULL,
    verdict text NOT NULL,
    passed integer NOT NULL,
    on_fail text,
    rows_quarantined bigint NOT NULL,
    rows_failed bigint NOT NULL,
    anomalies integer NOT NULL,
    dimensions text NOT NULL,
    n_pass integer NOT NULL,
    n_warn integer NOT NULL,
    n_fail integer NOT NULL,
    n_error integer NOT NULL,
    n_skipped integer NOT NULL,
    n_unsupported integer NOT NULL
);
CREATE TABLE dpone.dpone_migrations (
    version integer NOT NULL
);
CREATE TABLE dpone.dpone_results (
    audit text NOT NULL,
    place integer NOT NULL,
    check_id text NOT NULL,
    rule text NOT NULL,
    dataset text NOT NULL,
    column_name text,
    status text NOT NULL,
    blocking integer NOT NULL,
    dimension text NOT NULL,
    rows_checked bigint,
    rows_failed bigint,
    observed double precision,
    expected text NOT NULL,
    message text NOT NULL,
    samples text,
    anomalous integer NOT NULL
);
CREATE TABLE dpone.dpone_unsent (
    id text NOT NULL,
    environment text NOT NULL,
    due_at bigint NOT NULL,
    document text NOT NULL
);
INSERT INTO dpone.dpone_actions VALUES ('first', 'dev', 1769853600000000, 'local', 'purge', 'duckdb', 'done', '1 row');
INSERT INTO dpone.dpone_alerts VALUES ('bddc8b75fd3daea1bb9baf31', 'dev', 1799092764804438);
INSERT INTO dpone.dpone_alerts VALUES ('22226e234039bfc75d8b2c49', 'dev', 1799092764804438);
INSERT INTO dpone.dpone_alerts VALUES ('08ad996911df0032f814a723', 'dev', 1799092764804438);
INSERT INTO dpone.dpone_alerts VALUES ('70b6cddd354f7f0d69ebd6c2', 'dev', 1799092764804438);
INSERT INTO dpone.dpone_audits VALUES ('27449689f55bcab5fa2cd8b3', '0ad6f283966bc7afb3f49a1c', 1, 'dev', 'duckdb', 'first-duckdb', NULL, 'c', 'c@v2', NULL, 'gate', 'duckdb-0', '{"t": "t"}', 1799092764644309, 'fail', 0, 'quarantine', 2, 2, 0, 'completeness conformity', 1, 0, 2, 0, 0, 0);
INSERT INTO dpone.dpone_audits VALUES ('5d3df53e82ed9077d1d3a25e', 'f222805edd87d013809373ed', 1, 'dev', 'parquet', 'first-parquet', NULL, 'c', 'c@v2', NULL, 'gate', 'parquet-1', '{"t": "t"}', 1799092764853964, 'fail', 0, 'quarantine', 2, 2, 0, 'completeness conformity', 1, 0, 2, 0, 0, 0);
INSERT INTO dpone.dpone_migrations VALUES (1);
INSERT INTO dpone.dpone_migrations VALUES (2);
INSERT INTO dpone.dpone_migrations VALUES (3);
INSERT INTO dpone.dpone_results VALUES ('27449689f55bcab5fa2cd8b3', 3, 't.schema', 'schema', 't', NULL, 'pass', 1, 'conformity', NULL, NULL, 0, 'the declared columns and types', 'the declared columns are there; not declared: seen.', NULL, 0);
INSERT INTO dpone.dpone_results VALUES ('27449689f55bcab5fa2cd8b3', 2, 't.name.acceptedValues', 'acceptedValues', 't', 'name', 'fail', 1, 'conformity', 3, 1, 1, '= 0', '1 of 3 rows fails (33.33%).', '[{"id": "2", "name": "\u00c8ve", "price": "***"}]', 0);
INSERT INTO dpone.dpone_results VALUES ('27449689f55bcab5fa2cd8b3', 1, 't.price.notNull', 'notNull', 't', 'price', 'fail', 1, 'completeness', 3, 1, 1, '= 0', '1 of 3 rows fails (33.33%).', '[{"id": "3", "name": "Bo", "price": "***"}]', 0);
INSERT INTO dpone.dpone_results VALUES ('5d3df53e82ed9077d1d3a25e', 3, 't.schema', 'schema', 't', NULL, 'pass', 1, 'conformity', NULL, NULL, 0, 'the declared columns and types', 'the declared columns are there; not declared: seen.', NULL, 0);
INSERT INTO dpone.dpone_results VALUES ('5d3df53e82ed9077d1d3a25e', 2, 't.name.acceptedValues', 'acceptedValues', 't', 'name', 'fail', 1, 'conformity', 3, 1, 1, '= 0', '1 of 3 rows fails (33.33%).', '[{"id": "2", "name": "\u00c8ve", "price": "***"}]', 0);
INSERT INTO dpone.dpone_results VALUES ('5d3df53e82ed9077d1d3a25e', 1, 't.price.notNull', 'notNull', 't', 'price', 'fail', 1, 'completeness', 3, 1, 1, '= 0', '1 of 3 rows fails (33.33%).', '[{"id": "3", "name": "Bo", "price": "***"}]', 0);
INSERT INTO dpone.dpone_unsent VALUES ('f7384df0f8ae94e3acbb28b0', 'dev', 1799092764853964, '{"channel": "alerts", "audits": [{"environment": "dev", "job": "parquet", "link": null, "nth": 0, "report": {"schema": "dpone.quality-report.v1", "passed": false, "contract": "c@v2", "owner": null, "origin": "gate", "connection": "parquet-1", "tables": {"t": "t"}, "run_id": "first-parquet", "checked_at": "2027-01-04T19:59:24.853964+00:00", "on_fail": "quarantine", "rows_quarantined": 2, "checks": [{"id": "t.schema", "rule": "schema", "dataset": "t", "column": null, "status": "pass", "blocking": true, "dimension": "conformity", "rows_checked": null, "rows_failed": null, "observed": 0, "expected": "the declared columns and types", "message": "the declared columns are there; not declared: seen.", "samples": []}, {"id": "t.name.acceptedValues", "rule": "acceptedValues", "dataset": "t", "column": "name", "status": "fail", "blocking": true, "dimension": "conformity", "rows_checked": 3, "rows_failed": 1, "observed": 1, "expected": "= 0", "message": "1 of 3 rows fails (33.33%).", "samples": [{"id": "2", "name": "\u00c8ve", "price": "***"}]}, {"id": "t.price.notNull", "rule": "notNull", "dataset": "t", "column": "price", "status": "fail", "blocking": true, "dimension": "completeness", "rows_checked": 3, "rows_failed": 1, "observed": 1, "expected": "= 0", "message": "1 of 3 rows fails (33.33%).", "samples": [{"id": "3", "name": "Bo", "price": "***"}]}]}}], "anomalies": [[]]}');
ALTER TABLE ONLY dpone.dpone_actions
    ADD CONSTRAINT dpone_actions_pkey PRIMARY KEY (id);
ALTER TABLE ONLY dpone.dpone_alerts
    ADD CONSTRAINT dpone_alerts_pkey PRIMARY KEY (mark);
ALTER TABLE ONLY dpone.dpone_audits
    ADD CONSTRAINT dpone_audits_pkey PRIMARY KEY (id);
ALTER TABLE ONLY dpone.dpone_migrations
    ADD CONSTRAINT dpone_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY dpone.dpone_results
    ADD CONSTRAINT dpone_results_pkey PRIMARY KEY (audit, place);
ALTER TABLE ONLY dpone.dpone_unsent
    ADD CONSTRAINT dpone_unsent_pkey PRIMARY KEY (id);
CREATE UNIQUE INDEX dpone_actions_by_time ON dpone.dpone_actions USING btree (began_at, id);
CREATE INDEX dpone_alerts_by_time ON dpone.dpone_alerts USING btree (sent_at);
CREATE UNIQUE INDEX dpone_audits_by_contract ON dpone.dpone_audits USING btree (contract_id, checked_at, id);
CREATE INDEX dpone_audits_by_run ON dpone.dpone_audits USING btree (run_id);
CREATE UNIQUE INDEX dpone_audits_by_series ON dpone.dpone_audits USING btree (series, checked_at, id);
CREATE UNIQUE INDEX dpone_audits_by_time ON dpone.dpone_audits USING btree (checked_at, id);
CREATE UNIQUE INDEX dpone_audits_latest ON dpone.dpone_audits USING btree (checked_at, id) WHERE (latest = 1);
CREATE INDEX dpone_results_by_check ON dpone.dpone_results USING btree (check_id, audit);
