# A recheck runs a correlated subquery, whose join and filter would share one reading of a costly input.

setup
{
	CREATE TABLE dim AS SELECT k, k % 20 AS shelf FROM generate_series(0, 39) k;
	CREATE TABLE fact AS SELECT id, id % 40 AS k FROM generate_series(0, 19999) id;
	CREATE TABLE totals AS SELECT id, 0 AS shelf, 0 AS total FROM generate_series(1, 3) id;
	ANALYZE dim, fact, totals;
	CREATE FUNCTION costly(int, int) RETURNS bool LANGUAGE internal IMMUTABLE STRICT LEAKPROOF COST 1000 AS 'int4eq';
}

teardown
{
	DROP TABLE dim, fact, totals;
	DROP FUNCTION costly;
}

session other
step change { BEGIN; UPDATE totals SET shelf = id; }
step commit { COMMIT; }

session on
setup { LOAD 'pg_pushdown'; }
step sum { UPDATE totals t SET total = (SELECT sum(k) FROM fact JOIN dim d USING (k) WHERE costly(d.shelf, t.shelf)) RETURNING *; }

permutation change sum commit sum
