CREATE TABLE public._dpone_bookmarks (
    name text NOT NULL,
    target regclass NOT NULL,
    bookmark text NOT NULL
);
CREATE TABLE public._dpone_seen_540c8a0b7fe473fd (
    _dpone_digest_v1 text
);
CREATE TABLE public._dpone_seen_7fe91258e892f166 (
    _dpone_digest_v1 text
);
CREATE TABLE public._dpone_seen_8c48f910737fca14 (
    _dpone_digest_v1 text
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
INSERT INTO public._dpone_bookmarks VALUES ('parts', 'public.parts', '{"schema": "dpone.bookmark.v1", "definition": "sha256:d8804d921aec49796ed93c32cef89bef50e6ea27fb25eac163ff5c695fa848bf", "key": ["id"], "run_id": "second", "late_columns": [], "cursor": {"number": false, "high": "2026-01-31 09:00:00", "settled": "2026-01-31 09:00:00", "pending": null, "pending_since": null}}');
INSERT INTO public._dpone_bookmarks VALUES ('inbox', 'public.inbox', '{"schema": "dpone.bookmark.v1", "definition": "sha256:c603db827cbbe2a7ef7524f0d09cb10e2ea7a223a1a2b05fae474b1889bbb7f7", "key": [], "run_id": "second", "late_columns": [], "cursor": null}');
INSERT INTO public._dpone_bookmarks VALUES ('dropped', 'public.dropped', '{"schema": "dpone.bookmark.v1", "definition": "sha256:42be38b2a8113c2ceb9ab01d9b354b7d7ed0cbec1f5c7fca3ed686f50cad0b4d", "key": [], "run_id": "second", "late_columns": [], "cursor": null}');
INSERT INTO public._dpone_bookmarks VALUES ('regions', 'public.regions', '{"schema": "dpone.bookmark.v1", "definition": "sha256:618056cec1d931ca63967b0370c2d3a003d42184ed994d487e5eb85dc127ebc2", "key": [], "run_id": "second", "late_columns": [], "cursor": {"number": false, "high": "2026-01-30 09:00:00", "settled": "2026-01-30 09:00:00", "pending": null, "pending_since": null}}');
INSERT INTO public._dpone_bookmarks VALUES ('merged', 'public.merged', '{"schema": "dpone.bookmark.v1", "definition": "sha256:31f5a7ddcb3db347317542b2ed65c304b0ab6e9cefd936f9bc9576d09b9ce9a4", "key": ["id"], "run_id": "second", "late_columns": [], "cursor": {"number": false, "high": "2026-01-31 09:04:00", "settled": "2026-01-31 09:04:00", "pending": null, "pending_since": null}}');
INSERT INTO public._dpone_bookmarks VALUES ('keyless', 'public.keyless', '{"schema": "dpone.bookmark.v1", "definition": "sha256:6de773589ad4bd112aa4f0fc5d2b61e7e1e8f08da02525d56ab89997b72da68d", "key": [], "run_id": "second", "late_columns": ["note"], "cursor": {"number": false, "high": "2026-01-31 09:04:00", "settled": "2026-01-31 09:04:00", "pending": null, "pending_since": null}}');
INSERT INTO public._dpone_bookmarks VALUES ('keyed', 'public.keyed', '{"schema": "dpone.bookmark.v1", "definition": "sha256:31f5a7ddcb3db347317542b2ed65c304b0ab6e9cefd936f9bc9576d09b9ce9a4", "key": [], "run_id": "second", "late_columns": [], "cursor": {"number": false, "high": "2026-01-31 09:04:00", "settled": "2026-01-31 09:04:00", "pending": null, "pending_since": null}}');
INSERT INTO public._dpone_seen_540c8a0b7fe473fd VALUES ('af9a69e7b785f2b2d95fe585306e5c16');
INSERT INTO public._dpone_seen_540c8a0b7fe473fd VALUES ('8e137e4c0bccd5f41a7c4df0ebba4b97');
INSERT INTO public._dpone_seen_540c8a0b7fe473fd VALUES ('82f0d6c35ff49b3a17ad7e89afc27d1d');
INSERT INTO public._dpone_seen_7fe91258e892f166 VALUES ('af9a69e7b785f2b2d95fe585306e5c16');
INSERT INTO public._dpone_seen_7fe91258e892f166 VALUES ('8e137e4c0bccd5f41a7c4df0ebba4b97');
INSERT INTO public._dpone_seen_7fe91258e892f166 VALUES ('82f0d6c35ff49b3a17ad7e89afc27d1d');
INSERT INTO public._dpone_seen_8c48f910737fca14 VALUES ('af41790f6ff9968e430f11594f56ec11');
INSERT INTO public._dpone_seen_8c48f910737fca14 VALUES ('33c351e6513b8ba1769d5d6e422afc08');
INSERT INTO public._dpone_seen_8c48f910737fca14 VALUES ('075d76777b9dc4895defbcb3a0f42727');
INSERT INTO public.dropped VALUES (1);
INSERT INTO public.dropped VALUES (2);
INSERT INTO public.inbox VALUES (1);
INSERT INTO public.inbox VALUES (2);
INSERT INTO public.keyed VALUES (1, 'Zoë', 1.50, '2026-01-01 00:00:00');
INSERT INTO public.keyed VALUES (2, 'Bo', 2.00, '2026-01-02 00:00:00');
INSERT INTO public.keyed VALUES (3, 'Bo', 3.00, '2026-01-31 09:00:00');
INSERT INTO public.keyed VALUES (7, 'Zoë', 7.00, '2026-01-31 09:04:00');
INSERT INTO public.keyed VALUES (6, 'Bo', 6.00, '2026-01-31 09:03:00');
INSERT INTO public.keyed__quarantine VALUES (4, 'Ève', 4.25, '2026-01-31 09:01:00.5', '270104185351038675-1', 't.name.acceptedValues', 'second', '2027-01-04 18:53:51.038675+00', 'c@v1');
INSERT INTO public.keyless VALUES (1, 'Zoë', 1.50, '2026-01-01 00:00:00', NULL);
INSERT INTO public.keyless VALUES (2, 'Bo', 2.00, '2026-01-02 00:00:00', NULL);
INSERT INTO public.keyless VALUES (3, 'Bo', 3.00, '2026-01-31 09:00:00', NULL);
INSERT INTO public.keyless VALUES (3, 'Bo', 3.00, '2026-01-31 09:00:00', NULL);
INSERT INTO public.keyless VALUES (7, 'Zoë', 7.00, '2026-01-31 09:04:00', 'late');
INSERT INTO public.keyless VALUES (6, 'Bo', 6.00, '2026-01-31 09:03:00', 'late');
INSERT INTO public.keyless__quarantine VALUES (4, 'Ève', 4.25, '2026-01-31 09:01:00.5', 'late', '270104185350638346-1', 't.name.acceptedValues', 'second', '2027-01-04 18:53:50.638346+00', 'c@v1');
INSERT INTO public.merged VALUES (1, 'Zoë', 1.50, '2026-01-01 00:00:00');
INSERT INTO public.merged VALUES (2, 'Bo', 2.00, '2026-01-02 00:00:00');
INSERT INTO public.merged VALUES (3, 'Bo', 3.00, '2026-01-31 09:00:00');
INSERT INTO public.merged VALUES (7, 'Zoë', 7.00, '2026-01-31 09:04:00');
INSERT INTO public.merged VALUES (6, 'Bo', 6.00, '2026-01-31 09:03:00');
INSERT INTO public.merged__quarantine VALUES (4, 'Ève', 4.25, '2026-01-31 09:01:00.5', '270104185350310541-1', 't.name.acceptedValues', 'second', '2027-01-04 18:53:50.310541+00', 'c@v1');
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
