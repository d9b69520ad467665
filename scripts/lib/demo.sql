\set sales 5000000
\echo Loading :sales sales into 24 monthly partitions
\ir star_schema.sql
CREATE EXTENSION pg_pushdown;

CREATE FUNCTION best_of_five(query text, enabled text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
	started timestamptz;
	best interval;
BEGIN
	PERFORM set_config('pg_pushdown.enabled', enabled, true);
	FOR run IN 1..5 LOOP
		started := clock_timestamp();
		EXECUTE query;
		best := least(best, clock_timestamp() - started);
	END LOOP;
	RETURN round(1000 * extract(epoch FROM best), 1);
END $$;

-- Serial plans are the easier to read.
SET max_parallel_workers_per_gather = 0;
\set explain 'EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, BUFFERS OFF, SUMMARY OFF)'
\pset footer off
\echo
\echo :query

\echo '\n== pg_pushdown off ==\n'
SET pg_pushdown.enabled = off;
:explain :query;
:query;

\echo '== pg_pushdown on ==\n'
SET pg_pushdown.enabled = on;
:explain :query;
:query;

\echo '== Best of five runs ==\n'
SELECT off_ms AS "off, ms", on_ms AS "on, ms", round(off_ms / on_ms, 1) || 'x' AS speedup
FROM best_of_five(:'query', 'off') off_ms, best_of_five(:'query', 'on') on_ms;
