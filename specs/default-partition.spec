# Rows move from the default partition to a new one, after a statement has taken its snapshot.

setup
{
	CREATE TABLE dim AS SELECT k, k = 25 AS hot FROM generate_series(0, 49) k;
	CREATE TABLE fact (k int) PARTITION BY RANGE (k);
	CREATE TABLE fact_0 PARTITION OF fact FOR VALUES FROM (0) TO (20);
	CREATE TABLE fact_1 (k int);
	CREATE TABLE fact_rest PARTITION OF fact DEFAULT;
	INSERT INTO fact SELECT i % 50 FROM generate_series(0, 499) i;
	ANALYZE dim, fact;
}

teardown
{
	DROP TABLE dim, fact, counted;
}

session admin
step move
{
	BEGIN;
	WITH moved AS (DELETE FROM fact_rest WHERE k < 30 RETURNING k) INSERT INTO fact_1 TABLE moved;
	ALTER TABLE fact ATTACH PARTITION fact_1 FOR VALUES FROM (20) TO (30);
}
step commit { COMMIT; }

session reader
setup { LOAD 'pg_pushdown'; SET pg_pushdown.always_apply = on; }
step count { CREATE TABLE counted AS SELECT count(*) FROM fact JOIN dim USING (k) WHERE hot; }
step again { SELECT count(*) FROM fact JOIN dim USING (k) WHERE hot; }
step skipped { SELECT count, partitions_skipped FROM counted, pg_pushdown_stats WHERE rule = 'dynamic_pruning'; }

permutation move count commit skipped again skipped
