CREATE TABLE public._dpone_bookmarks (
    name text NOT NULL,
    target regclass NOT NULL,
    bookmark text NOT NULL
);
CREATE TABLE public._dpone_seen_badfc11f63b81fe9 (
    _dpone_digest_v1 text
);
CREATE TABLE public.t (
    id bigint,
    name text,
    price numeric(18,2),
    seen timestamp without time zone
);
CREATE TABLE public.t__quarantine (
    id bigint,
    name text,
    price numeric(18,2),
    seen timestamp without time zone,
    _dpone_id text,
    _dpone_rules text,
    _dpone_run_id text,
    _dpone_at timestamp with time zone,
    _dpone_contract_v1 text
);
INSERT INTO public._dpone_bookmarks VALUES ('t', 'public.t', '{"schema": "dpone.bookmark.v1", "definition": "sha256:669b18b2e6f2cb66e67ec0c9cc2f74450da963a5e8d4aa5ca91776fbeda90add", "key": [], "run_id": "first-postgres", "late_columns": [], "cursor": {"number": false, "high": "2026-01-31 09:02:00", "settled": "2026-01-31 09:02:00", "pending": null, "pending_since": null}}');
INSERT INTO public._dpone_seen_badfc11f63b81fe9 VALUES ('e282907d88356cee0920db51088f6561');
INSERT INTO public._dpone_seen_badfc11f63b81fe9 VALUES ('1b4be0e919ae5704c7a22935e796f043');
INSERT INTO public.t VALUES (1, 'Zoë', 1.50, '2026-01-31 09:00:00');
INSERT INTO public.t__quarantine VALUES (2, 'Ève', 2.25, '2026-01-31 09:01:00.5', '270102153943799212-1', 't.name.acceptedValues', 'first-postgres', '2027-01-03 00:39:43.799212+09', 'c@v2');
ALTER TABLE ONLY public._dpone_bookmarks
    ADD CONSTRAINT _dpone_bookmarks_pkey PRIMARY KEY (name);
