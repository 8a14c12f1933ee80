CREATE TABLE public._dpone_bookmarks (
    name text NOT NULL,
    target regclass NOT NULL,
    bookmark text NOT NULL
);
CREATE TABLE public._dpone_seen_964f7d82088f6ebf_5f9bd532 (
    _dpone_origin text,
    _dpone_row_v1 text,
    _dpone_width integer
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
INSERT INTO public._dpone_bookmarks VALUES ('t', 'public.t', '{"schema": "dpone.checkpoints.v1", "had_rows": true, "has_foreign_rows": false, "untyped_columns": [], "reloading": [], "processes": {"postgres/load": {"definition": "sha256:669b18b2e6f2cb66e67ec0c9cc2f74450da963a5e8d4aa5ca91776fbeda90add", "reading": "sha256:bf0011a1d46561beebe158f3509e39b9b65c140aeaab3507ee8a249f1ad940e7", "key": [], "run_id": "", "cursor": null, "position": "{\"schema\":\"dpone.file-ledger.v1\",\"groups\":[{\"columns\":[\"id\",\"name\",\"price\",\"seen\"],\"files\":{\"rows.csv\":[\"54e8d87163c4321bfbe9482a1179393436dce586efca93d40d6993b63e2ca29f\",\"111:1799092758034263814:1799092758034263814:2681741\"]}}],\"types\":{\"id\":\"BIGINT\",\"name\":\"VARCHAR\",\"price\":\"DECIMAL(18,2)\",\"seen\":\"TIMESTAMP\"},\"notations\":{\"price\":\"decimal_point\"}}", "seen_id": "5f9bd532", "columns": ["id", "name", "price", "seen"], "gone_columns": [], "late_columns": [], "across_files": false}}}');
INSERT INTO public._dpone_seen_964f7d82088f6ebf_5f9bd532 VALUES ('rows.csv', '30f1780821a1cd2f36e3e37ef1e40cd9', 4);
INSERT INTO public._dpone_seen_964f7d82088f6ebf_5f9bd532 VALUES ('rows.csv', 'ce22ffa67d66f13b15d6dff2be399ed8', 4);
INSERT INTO public._dpone_seen_964f7d82088f6ebf_5f9bd532 VALUES ('rows.csv', 'b1694eb3fe9a5377b2676e371b1a5a69', 4);
INSERT INTO public._dpone_seen_badfc11f63b81fe9 VALUES ('e282907d88356cee0920db51088f6561');
INSERT INTO public._dpone_seen_badfc11f63b81fe9 VALUES ('1b4be0e919ae5704c7a22935e796f043');
INSERT INTO public.t VALUES (1, 'Zoë', 1.50, '2026-01-31 09:00:00');
INSERT INTO public.t__quarantine VALUES (2, 'Ève', 2.25, '2026-01-31 09:01:00.5', '270104195922646224-1', 't.name.acceptedValues', 'first-postgres', '2027-01-05 04:59:22.646224+09', 'c@v2');
ALTER TABLE ONLY public._dpone_bookmarks
    ADD CONSTRAINT _dpone_bookmarks_pkey PRIMARY KEY (name);
