-- What EXPLAIN shows of run-time filters, and that a filtered scan can be cancelled.
CREATE SCHEMA explained;
SET search_path = explained, public;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE fact (k int, v int) PARTITION BY LIST (k);
DO $$ BEGIN FOR p IN 0..99 LOOP
	EXECUTE format('CREATE TABLE fact_%s PARTITION OF fact FOR VALUES IN (%1$s)', p);
END LOOP; END $$;
INSERT INTO fact SELECT i % 100, i / 100 FROM generate_series(0, 49999) i;
CREATE TABLE "odd ""dim""" AS SELECT k AS "the key", k / 2 AS grp FROM generate_series(0, 99) k;
ANALYZE fact, "odd ""dim""";

CREATE FUNCTION explained(options text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
	line text;
BEGIN
	FOR line IN EXECUTE format('EXPLAIN (%s) SELECT sum(v) FROM fact JOIN "odd ""dim""" ON k = "the key" WHERE grp = 4 AND v < 100', options) LOOP
		RETURN NEXT line;
	END LOOP;
END $$;

-- One total for the table, and the page filter only where it ran.
SELECT btrim(line) FROM explained('ANALYZE') line WHERE line ~ '^ *(Key|Source|Form|Memory:|Partitions|Page|Rows Removed by Key)';
SELECT btrim(line) FROM explained('VERBOSE') line WHERE line ~ '^ *(Key|Source)';

SELECT format, (SELECT count(*) FROM regexp_matches(plan, 'Partitions.Skipped"?(: |>)98', 'g')) AS totals
FROM unnest('{JSON,XML,YAML}'::text[]) format, explained('ANALYZE, FORMAT ' || format) plan;

-- The timeout strikes while the keys are being gathered.
SET statement_timeout = '100ms';
SET pg_pushdown.always_apply = on;
SELECT count(*) FROM fact JOIN (SELECT generate_series(1, 10000000000) % 7 AS k) endless USING (k);
RESET statement_timeout;

SET client_min_messages = warning;
DROP SCHEMA explained CASCADE;
