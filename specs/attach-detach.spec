# Partitions come and go between the planning of a pruned join and its first row.

setup
{
	CREATE TABLE dim AS SELECT k, k IN (5, 25, 35) AS hot FROM generate_series(0, 49) k;
	CREATE TABLE fact (k int) PARTITION BY RANGE (k);
	CREATE TABLE fact_0 (k int);
	CREATE TABLE fact_1 PARTITION OF fact FOR VALUES FROM (10) TO (20);
	CREATE TABLE fact_2 PARTITION OF fact FOR VALUES FROM (20) TO (30);
	CREATE TABLE fact_3 PARTITION OF fact FOR VALUES FROM (30) TO (40);
	CREATE TABLE fact_4 PARTITION OF fact FOR VALUES FROM (40) TO (50);
	INSERT INTO fact_0 SELECT generate_series(0, 9);
	INSERT INTO fact SELECT i % 40 + 10 FROM generate_series(0, 399) i;
	ANALYZE dim, fact;

	-- Taking a new lock makes a session notice changes to the catalog.
	CREATE TABLE untouched ();
	CREATE FUNCTION skipped() RETURNS text LANGUAGE plpgsql AS $$
	DECLARE plan jsonb;
	BEGIN
		EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) SELECT k FROM fact JOIN dim USING (k) WHERE hot' INTO plan;
		RETURN jsonb_path_query_first(plan, 'strict $.**."Partitions Skipped"');
	END $$;
}

teardown
{
	DROP TABLE IF EXISTS dim, fact, fact_0, fact_2, untouched;
	DROP FUNCTION skipped;
}

session reader
setup { LOAD 'pg_pushdown'; SET pg_pushdown.always_apply = on; }
step declare { BEGIN; DECLARE c CURSOR FOR SELECT k, count(*) FROM fact JOIN dim USING (k) WHERE hot GROUP BY k ORDER BY k; }
step fetch { LOCK untouched; FETCH ALL FROM c; }
step commit { COMMIT; }
step again { SELECT skipped(), array_agg(DISTINCT k) FROM fact JOIN dim USING (k) WHERE hot; }

session admin
step attach { ALTER TABLE fact ATTACH PARTITION fact_0 FOR VALUES FROM (0) TO (10); }
step detach { ALTER TABLE fact DETACH PARTITION fact_2 CONCURRENTLY; }
step done { }

permutation again declare attach fetch commit again
permutation again declare detach fetch commit done again
