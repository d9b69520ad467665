-- Fails unless a star join skips 23 of 24 partitions and returns stock's rows.
\set sales 500000
\ir ../../scripts/lib/star_schema.sql
CREATE EXTENSION pg_pushdown;

SET pg_pushdown.enabled = off;
CREATE TABLE rows_off AS :query;
RESET pg_pushdown.enabled;
CREATE TABLE rows_on AS :query;

CREATE PROCEDURE check_star_join(query text) LANGUAGE plpgsql AS $$
DECLARE
	plan jsonb;
BEGIN
	ASSERT (SELECT array_agg(r::text ORDER BY brand) FROM rows_on r) =
		   (SELECT array_agg(r::text ORDER BY brand) FROM rows_off r), 'the rows differ';
	EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
	ASSERT plan @? 'strict $.** ? (@."Partitions Skipped" == 23)', 'the plan does not skip 23 partitions';
END $$;

CALL check_star_join(:'query');
