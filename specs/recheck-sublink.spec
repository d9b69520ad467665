# Rechecks of concurrently updated rows run a filtered join, in a subquery that nothing else has run.

setup
{
	CREATE TABLE dim AS SELECT k, k IN (3, 14) AS hot FROM generate_series(0, 39) k;
	CREATE TABLE fact AS SELECT id, id % 40 AS k FROM generate_series(0, 199) id;
	CREATE TABLE totals AS SELECT id, 0 AS since, 0 AS total FROM generate_series(1, 3) id;
	ANALYZE dim, fact, totals;
}

teardown
{
	DROP TABLE dim, fact, totals;
}

session other
step change { BEGIN; UPDATE totals SET since = id * 10; }
step commit { COMMIT; }

session on
setup { LOAD 'pg_pushdown'; SET pg_pushdown.always_apply = on; }
step count_hot
{
	UPDATE totals SET total = CASE WHEN since > 0 THEN
		(SELECT count(*) FROM fact f JOIN dim d USING (k) WHERE d.hot AND f.id > since * 4) END
	RETURNING *;
}
step filtered { SELECT plans FROM pg_pushdown_stats WHERE rule = 'row_filter'; }

permutation change count_hot commit filtered
