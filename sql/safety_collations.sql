-- A collation under which different strings are equal.  Needs ICU.
SELECT NOT EXISTS (SELECT FROM pg_collation WHERE collprovider = 'i' AND collname = 'en-x-icu') AS skip \gset
\if :skip
\quit
\endif
CREATE SCHEMA collations;
SET search_path = collations, public;
SET pg_pushdown.always_apply = on;
CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE loose (name text COLLATE nocase) PARTITION BY LIST (name);
CREATE TABLE loose_a PARTITION OF loose FOR VALUES IN ('a');
CREATE TABLE loose_b PARTITION OF loose FOR VALUES IN ('b');
CREATE TABLE exact (name text COLLATE "C") PARTITION BY LIST (name);
CREATE TABLE exact_a PARTITION OF exact FOR VALUES IN ('a');
CREATE TABLE exact_other PARTITION OF exact DEFAULT;
INSERT INTO loose VALUES ('a'), ('A'), ('b');
INSERT INTO exact VALUES ('a'), ('A'), ('b');
CREATE TABLE wanted AS SELECT 'A'::text AS name;

-- Page tests do not compare bytes.
SELECT same_rows($$SELECT * FROM loose_a WHERE name = 'a'$$);

-- Partitions are skipped only if the join compares as they do.
SELECT * FROM filters($$SELECT t.name FROM wanted w LEFT JOIN exact t ON t.name = w.name COLLATE nocase$$);
SELECT * FROM filters($$SELECT t.name FROM wanted w LEFT JOIN loose t ON t.name = w.name COLLATE "C"$$);

-- A filter that tells case apart does not go below a grouping that does not.
SELECT * FROM filters($$SELECT g.n FROM wanted w
	LEFT JOIN (SELECT name, count(*) OVER (PARTITION BY name) AS n FROM loose) g ON g.name = w.name COLLATE "C"$$);

SELECT fired($$SELECT * FROM (SELECT name, count(*) c FROM loose GROUP BY name) g
			   WHERE name COLLATE "C" = 'A' AND c > 1 OR name COLLATE "C" = 'b' AND c > 0$$);

-- Pattern matching may fail under such a collation, so it is not tried on unasked rows.
SELECT fired(format($$SELECT (SELECT count(*) FROM loose t WHERE t.name::text COLLATE "C" = w.name AND %s) FROM wanted w$$, test))
FROM unnest(ARRAY['true', $$t.name ILIKE 'a%'$$, $$starts_with(t.name, 'a')$$]) test;

SET client_min_messages = warning;
DROP SCHEMA collations CASCADE;
