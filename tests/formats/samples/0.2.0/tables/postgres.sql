CREATE TABLE public._dpone_bookmarks (
    name text NOT NULL,
    target regclass NOT NULL,
    bookmark text NOT NULL
);
CREATE TABLE public._dpone_seen_168a7716a685e0d1_b9f42628 (
    _dpone_origin text,
    _dpone_row_v1 text,
    _dpone_width integer,
    _dpone_cursor timestamp without time zone
);
CREATE TABLE public._dpone_seen_312e8d1963990c85_e2f038b8 (
    _dpone_key_v1 text,
    _dpone_origin text
);
CREATE TABLE public._dpone_seen_540c8a0b7fe473fd (
    _dpone_digest_v1 text
);
CREATE TABLE public._dpone_seen_585e3e9649c0a202_9a82a458 (
    _dpone_origin text,
    _dpone_row_v1 text,
    _dpone_width integer
);
CREATE TABLE public._dpone_seen_7fe91258e892f166 (
    _dpone_digest_v1 text
);
CREATE TABLE public._dpone_seen_8c48f910737fca14 (
    _dpone_digest_v1 text
);
CREATE TABLE public._dpone_seen_9a3d41e8c47c55b2_645dc43d (
    _dpone_origin text,
    _dpone_row_v1 text,
    _dpone_width integer,
    _dpone_cursor timestamp without time zone
);
CREATE TABLE public._dpone_seen_9a3d41e8c47c55b2_758ed361 (
    _dpone_origin text,
    _dpone_row_v1 text,
    _dpone_width integer,
    _dpone_cursor timestamp without time zone
);
CREATE TABLE public._dpone_seen_afc0f8e549f965ec_8b3079eb (
    _dpone_origin text,
    _dpone_row_v1 text,
    _dpone_width integer,
    _dpone_cursor timestamp without time zone
);
CREATE TABLE public.dropped (
    id bigint
);
CREATE TABLE public.inbox (
    id integer
);
CREATE TABLE public.keyed (
    id integer,
    name text,
    price numeric(9,2),
    seen timestamp without time zone
);
CREATE TABLE public.keyed__quarantine (
    id integer,
    name text,
    price numeric(9,2),
    seen timestamp without time zone,
    _dpone_id text,
    _dpone_rules text,
    _dpone_run_id text,
    _dpone_at timestamp with time zone,
    _dpone_contract_v1 text
);
CREATE TABLE public.keyless (
    id integer,
    name text,
    price numeric(9,2),
    seen timestamp without time zone,
    note text
);
CREATE TABLE public.keyless__quarantine (
    id integer,
    name text,
    price numeric(9,2),
    seen timestamp without time zone,
    note text,
    _dpone_id text,
    _dpone_rules text,
    _dpone_run_id text,
    _dpone_at timestamp with time zone,
    _dpone_contract_v1 text
);
CREATE TABLE public.merged (
    id integer,
    name text,
    price numeric(9,2),
    seen timestamp without time zone
);
COMMENT ON TABLE public.merged IS 'Orders, as the shop''s staff see them';
CREATE TABLE public.merged__quarantine (
    id integer,
    name text,
    price numeric(9,2),
    seen timestamp without time zone,
    _dpone_id text,
    _dpone_rules text,
    _dpone_run_id text,
    _dpone_at timestamp with time zone,
    _dpone_contract_v1 text
);
CREATE TABLE public.parts (
    id bigint,
    name text,
    seen timestamp without time zone
);
CREATE TABLE public.regions (
    id integer,
    seen timestamp without time zone
);
INSERT INTO public._dpone_bookmarks VALUES ('regions', 'public.regions', '{"schema": "dpone.checkpoints.v1", "had_rows": true, "has_foreign_rows": false, "untyped_columns": [], "reloading": [], "processes": {"postgres/north": {"definition": "sha256:5925e9d06edebce193d52c535769e8c6cd489f25acdc8a22531c0a3eccba9766", "reading": "sha256:bf0011a1d46561beebe158f3509e39b9b65c140aeaab3507ee8a249f1ad940e7", "key": [], "run_id": "", "cursor": {"number": false, "high": "2026-01-31 09:00:00", "settled": "2026-01-31 09:00:00", "pending": null, "pending_since": null, "awaited": [], "seen_since": "2026-01-31 07:00:00"}, "position": null, "seen_id": "645dc43d", "columns": ["id", "seen"], "gone_columns": [], "late_columns": [], "across_files": false}, "postgres/south": {"definition": "sha256:618056cec1d931ca63967b0370c2d3a003d42184ed994d487e5eb85dc127ebc2", "reading": "sha256:bf0011a1d46561beebe158f3509e39b9b65c140aeaab3507ee8a249f1ad940e7", "key": [], "run_id": "", "cursor": {"number": false, "high": "2026-01-30 09:00:00", "settled": "2026-01-30 09:00:00", "pending": null, "pending_since": null, "awaited": [], "seen_since": "2026-01-30 07:00:00"}, "position": null, "seen_id": "758ed361", "columns": ["id", "seen"], "gone_columns": [], "late_columns": [], "across_files": false}}}');
INSERT INTO public._dpone_bookmarks VALUES ('keyless', 'public.keyless', '{"schema": "dpone.checkpoints.v1", "had_rows": true, "has_foreign_rows": false, "untyped_columns": [], "reloading": [], "processes": {"postgres/keyless": {"definition": "sha256:6de773589ad4bd112aa4f0fc5d2b61e7e1e8f08da02525d56ab89997b72da68d", "reading": "sha256:bf0011a1d46561beebe158f3509e39b9b65c140aeaab3507ee8a249f1ad940e7", "key": [], "run_id": "", "cursor": {"number": false, "high": "2026-01-31 09:04:00", "settled": "2026-01-31 09:04:00", "pending": null, "pending_since": null, "awaited": [], "seen_since": "2026-01-31 07:04:00"}, "position": null, "seen_id": "8b3079eb", "columns": ["id", "name", "price", "seen", "note"], "gone_columns": [], "late_columns": ["note"], "across_files": false}}}');
INSERT INTO public._dpone_bookmarks VALUES ('parts', 'public.parts', '{"schema": "dpone.checkpoints.v1", "had_rows": true, "has_foreign_rows": false, "untyped_columns": [], "reloading": [], "processes": {"postgres/parts": {"definition": "sha256:d8804d921aec49796ed93c32cef89bef50e6ea27fb25eac163ff5c695fa848bf", "reading": "sha256:bf0011a1d46561beebe158f3509e39b9b65c140aeaab3507ee8a249f1ad940e7", "key": ["id"], "run_id": "", "cursor": null, "position": "{\"schema\":\"dpone.file-ledger.v1\",\"groups\":[{\"columns\":[\"id\",\"name\",\"seen\"],\"files\":{\"parts/a.csv\":[\"f60e25f032c66ee10026f56a92a69fd8e4e3b71327aa2bde1bb4297725d419ad\",\"69:1799092766879239257:1799092766879239257:2695348\"],\"parts/c.csv\":[\"c201e809a6eb535ae14a24fd29c6bee10455b78939be4703da3cbd0ab34dad47\",\"71:1799092775275854278:1799092775275854278:2697736\"]}}],\"types\":{\"id\":\"BIGINT\",\"name\":\"VARCHAR\",\"seen\":\"TIMESTAMP\"},\"notations\":{}}", "seen_id": "e2f038b8", "columns": [], "gone_columns": [], "late_columns": [], "across_files": false}}}');
INSERT INTO public._dpone_bookmarks VALUES ('inbox', 'public.inbox', '{"schema": "dpone.checkpoints.v1", "had_rows": true, "has_foreign_rows": false, "untyped_columns": [], "reloading": [], "processes": {"postgres/inbox": {"definition": "sha256:c603db827cbbe2a7ef7524f0d09cb10e2ea7a223a1a2b05fae474b1889bbb7f7", "reading": "sha256:44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a", "key": [], "run_id": "second", "cursor": null, "position": null, "seen_id": null, "columns": [], "gone_columns": [], "late_columns": [], "across_files": false}}}');
INSERT INTO public._dpone_bookmarks VALUES ('dropped', 'public.dropped', '{"schema": "dpone.checkpoints.v1", "had_rows": true, "has_foreign_rows": false, "untyped_columns": [], "reloading": [], "processes": {"postgres/dropped": {"definition": "sha256:42be38b2a8113c2ceb9ab01d9b354b7d7ed0cbec1f5c7fca3ed686f50cad0b4d", "reading": "sha256:44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a", "key": [], "run_id": "", "cursor": null, "position": "{\"schema\":\"dpone.file-ledger.v1\",\"groups\":[{\"columns\":[\"id\"],\"files\":{\"drop.csv\":[\"4ece338a824893ad18a76a3173acce24b5e60addef0d55bf47ea13070ea88daa\",\"5:1799092775275958804:1799092775275958804:2695353\"]}}],\"types\":{\"id\":\"BIGINT\"},\"notations\":{}}", "seen_id": "9a82a458", "columns": ["id"], "gone_columns": [], "late_columns": [], "across_files": false}}}');
INSERT INTO public._dpone_bookmarks VALUES ('merged', 'public.merged', '{"schema": "dpone.checkpoints.v1", "had_rows": true, "has_foreign_rows": false, "untyped_columns": [], "reloading": [], "processes": {"postgres/merged": {"definition": "sha256:31f5a7ddcb3db347317542b2ed65c304b0ab6e9cefd936f9bc9576d09b9ce9a4", "reading": "sha256:bf0011a1d46561beebe158f3509e39b9b65c140aeaab3507ee8a249f1ad940e7", "key": ["id"], "run_id": "", "cursor": {"number": false, "high": "2026-01-31 09:04:00", "settled": "2026-01-31 09:04:00", "pending": null, "pending_since": null, "awaited": [], "seen_since": null}, "position": null, "seen_id": null, "columns": [], "gone_columns": [], "late_columns": [], "across_files": false}}}');
INSERT INTO public._dpone_bookmarks VALUES ('keyed', 'public.keyed', '{"schema": "dpone.checkpoints.v1", "had_rows": true, "has_foreign_rows": false, "untyped_columns": [], "reloading": [], "processes": {"postgres/keyed": {"definition": "sha256:31f5a7ddcb3db347317542b2ed65c304b0ab6e9cefd936f9bc9576d09b9ce9a4", "reading": "sha256:bf0011a1d46561beebe158f3509e39b9b65c140aeaab3507ee8a249f1ad940e7", "key": [], "run_id": "", "cursor": {"number": false, "high": "2026-01-31 09:04:00", "settled": "2026-01-31 09:04:00", "pending": null, "pending_since": null, "awaited": [], "seen_since": "2026-01-31 07:04:00"}, "position": null, "seen_id": "b9f42628", "columns": ["id", "name", "price", "seen"], "gone_columns": [], "late_columns": [], "across_files": false}}}');
INSERT INTO public._dpone_seen_168a7716a685e0d1_b9f42628 VALUES ('', 'bacc9c16c6f77d1b8a53c82819d21587', 4, '2026-01-31 09:00:00');
INSERT INTO public._dpone_seen_168a7716a685e0d1_b9f42628 VALUES ('', '29b31b26e8b868d693ecb3db2faa3d71', 4, '2026-01-31 09:02:00');
INSERT INTO public._dpone_seen_168a7716a685e0d1_b9f42628 VALUES ('', '33b063298f819e1d6f74b4e990054f49', 4, '2026-01-31 09:03:00');
INSERT INTO public._dpone_seen_168a7716a685e0d1_b9f42628 VALUES ('', '4cddc3db9b6866afe54ef220e5e8cf0f', 4, '2026-01-31 09:01:00.5');
INSERT INTO public._dpone_seen_168a7716a685e0d1_b9f42628 VALUES ('', 'dc78a78e2a76de4af059f75bdb008ab6', 4, '2026-01-31 09:04:00');
INSERT INTO public._dpone_seen_168a7716a685e0d1_b9f42628 VALUES ('', '81e29ecefde1411e0898567e375a9191', 4, '2026-01-31 09:03:00');
INSERT INTO public._dpone_seen_312e8d1963990c85_e2f038b8 VALUES ('9fbb5c358807b716faef3c0e94f12e32', 'parts/a.csv');
INSERT INTO public._dpone_seen_312e8d1963990c85_e2f038b8 VALUES ('ca18a977f5fc511785fc126e38efaa29', 'parts/c.csv');
INSERT INTO public._dpone_seen_312e8d1963990c85_e2f038b8 VALUES ('e1817d21d08ed413f506d9754f74fdda', 'parts/c.csv');
INSERT INTO public._dpone_seen_540c8a0b7fe473fd VALUES ('8e137e4c0bccd5f41a7c4df0ebba4b97');
INSERT INTO public._dpone_seen_540c8a0b7fe473fd VALUES ('82f0d6c35ff49b3a17ad7e89afc27d1d');
INSERT INTO public._dpone_seen_540c8a0b7fe473fd VALUES ('af9a69e7b785f2b2d95fe585306e5c16');
INSERT INTO public._dpone_seen_585e3e9649c0a202_9a82a458 VALUES ('drop.csv', '9fbb5c358807b716faef3c0e94f12e32', 1);
INSERT INTO public._dpone_seen_585e3e9649c0a202_9a82a458 VALUES ('drop.csv', 'ca18a977f5fc511785fc126e38efaa29', 1);
INSERT INTO public._dpone_seen_7fe91258e892f166 VALUES ('af9a69e7b785f2b2d95fe585306e5c16');
INSERT INTO public._dpone_seen_7fe91258e892f166 VALUES ('8e137e4c0bccd5f41a7c4df0ebba4b97');
INSERT INTO public._dpone_seen_7fe91258e892f166 VALUES ('82f0d6c35ff49b3a17ad7e89afc27d1d');
INSERT INTO public._dpone_seen_8c48f910737fca14 VALUES ('33c351e6513b8ba1769d5d6e422afc08');
INSERT INTO public._dpone_seen_8c48f910737fca14 VALUES ('075d76777b9dc4895defbcb3a0f42727');
INSERT INTO public._dpone_seen_8c48f910737fca14 VALUES ('af41790f6ff9968e430f11594f56ec11');
INSERT INTO public._dpone_seen_9a3d41e8c47c55b2_645dc43d VALUES ('', 'b2bf69356f22abd94c05f05b71ec05b2', 2, '2026-01-31 09:00:00');
INSERT INTO public._dpone_seen_9a3d41e8c47c55b2_758ed361 VALUES ('', 'b06ad8040044fcc3f5aae3da4077bee4', 2, '2026-01-30 09:00:00');
INSERT INTO public._dpone_seen_afc0f8e549f965ec_8b3079eb VALUES ('', '14161e734d7a7a65fbffe723e1ba9b4d', 5, '2026-01-31 09:00:00');
INSERT INTO public._dpone_seen_afc0f8e549f965ec_8b3079eb VALUES ('', '14161e734d7a7a65fbffe723e1ba9b4d', 5, '2026-01-31 09:00:00');
INSERT INTO public._dpone_seen_afc0f8e549f965ec_8b3079eb VALUES ('', '894fcfa19d3aa9a3287438a7557895fa', 5, '2026-01-31 09:01:00.5');
INSERT INTO public._dpone_seen_afc0f8e549f965ec_8b3079eb VALUES ('', '552505def17cbae142b84bf098488104', 5, '2026-01-31 09:02:00');
INSERT INTO public._dpone_seen_afc0f8e549f965ec_8b3079eb VALUES ('', 'bc67197e53f5889305f0af924dd516d5', 5, '2026-01-31 09:03:00');
INSERT INTO public._dpone_seen_afc0f8e549f965ec_8b3079eb VALUES ('', 'adfbc831864e6966a98eeaa1749def74', 5, '2026-01-31 09:04:00');
INSERT INTO public.dropped VALUES (1);
INSERT INTO public.dropped VALUES (2);
INSERT INTO public.inbox VALUES (1);
INSERT INTO public.inbox VALUES (2);
INSERT INTO public.keyed VALUES (1, 'Zoë', 1.50, '2026-01-01 00:00:00');
INSERT INTO public.keyed VALUES (2, 'Bo', 2.00, '2026-01-02 00:00:00');
INSERT INTO public.keyed VALUES (3, 'Bo', 3.00, '2026-01-31 09:00:00');
INSERT INTO public.keyed VALUES (7, 'Zoë', 7.00, '2026-01-31 09:04:00');
INSERT INTO public.keyed VALUES (6, 'Bo', 6.00, '2026-01-31 09:03:00');
INSERT INTO public.keyed__quarantine VALUES (4, 'Ève', 4.25, '2026-01-31 09:01:00.5', '270104195940931932-3', 't.name.acceptedValues', 'second', '2027-01-05 04:59:40.931932+09', 'c@v1');
INSERT INTO public.keyless VALUES (1, 'Zoë', 1.50, '2026-01-01 00:00:00', NULL);
INSERT INTO public.keyless VALUES (2, 'Bo', 2.00, '2026-01-02 00:00:00', NULL);
INSERT INTO public.keyless VALUES (3, 'Bo', 3.00, '2026-01-31 09:00:00', NULL);
INSERT INTO public.keyless VALUES (3, 'Bo', 3.00, '2026-01-31 09:00:00', NULL);
INSERT INTO public.keyless VALUES (7, 'Zoë', 7.00, '2026-01-31 09:04:00', 'late');
INSERT INTO public.keyless VALUES (6, 'Bo', 6.00, '2026-01-31 09:03:00', 'late');
INSERT INTO public.keyless__quarantine VALUES (4, 'Ève', 4.25, '2026-01-31 09:01:00.5', 'late', '270104195940874820-3', 't.name.acceptedValues', 'second', '2027-01-05 04:59:40.87482+09', 'c@v1');
INSERT INTO public.merged VALUES (1, 'Zoë', 1.50, '2026-01-01 00:00:00');
INSERT INTO public.merged VALUES (2, 'Bo', 2.00, '2026-01-02 00:00:00');
INSERT INTO public.merged VALUES (3, 'Bo', 3.00, '2026-01-31 09:00:00');
INSERT INTO public.merged VALUES (7, 'Zoë', 7.00, '2026-01-31 09:04:00');
INSERT INTO public.merged VALUES (6, 'Bo', 6.00, '2026-01-31 09:03:00');
INSERT INTO public.merged__quarantine VALUES (4, 'Ève', 4.25, '2026-01-31 09:01:00.5', '270104195940586821-1', 't.name.acceptedValues', 'second', '2027-01-05 04:59:40.586821+09', 'c@v1');
INSERT INTO public.parts VALUES (1, 'first', '2026-01-01 00:00:00');
INSERT INTO public.parts VALUES (2, 'second', '2026-01-31 09:00:00');
INSERT INTO public.parts VALUES (3, 'second', '2026-01-31 09:00:00');
INSERT INTO public.regions VALUES (1, '2026-01-01 00:00:00');
INSERT INTO public.regions VALUES (2, '2026-01-02 00:00:00');
INSERT INTO public.regions VALUES (3, '2026-01-31 09:00:00');
INSERT INTO public.regions VALUES (11, '2025-12-31 00:00:00');
INSERT INTO public.regions VALUES (12, '2026-01-01 00:00:00');
INSERT INTO public.regions VALUES (13, '2026-01-30 09:00:00');
ALTER TABLE ONLY public._dpone_bookmarks
    ADD CONSTRAINT _dpone_bookmarks_pkey PRIMARY KEY (name);
CREATE INDEX _dpone_312e8d1963990c85_key ON public.parts USING btree (id);
CREATE INDEX _dpone_7c7faa369fd955b8_key ON public.merged USING btree (id);
CREATE INDEX _dpone_seen_312e8d1963990c85_e2f038b8__dpone_key_v1_idx ON public._dpone_seen_312e8d1963990c85_e2f038b8 USING btree (_dpone_key_v1);
