-- The smallest query for each fault that the fuzzer or an outside suite has found.
CREATE SCHEMA found;
SET search_path = found, public;
SET pg_pushdown.always_apply = on;

-- A cast function takes a column of a domain without relabeling it.
CREATE DOMAIN whole AS int;
CREATE DOMAIN instant AS timestamptz;
CREATE TABLE domains (n whole, at instant);
INSERT INTO domains VALUES (3, '2024-03-10 23:30 PDT'), (8, '2024-03-11 00:30 PDT');
SELECT fired(query), same_rows(query) FROM (VALUES
	($$SELECT n FROM domains WHERE n::numeric >= 7.5$$),
	($$SELECT n FROM domains WHERE n::bigint IN (3, 7)$$),
	($$SELECT n FROM domains WHERE at::date = '2024-03-10'$$)
) cases (query);

SET client_min_messages = warning;
DROP SCHEMA found CASCADE;
