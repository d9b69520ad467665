# A recheck runs the arms of a UNION ALL again, and must find a partner for the row's new key in them.

setup
{
	CREATE TABLE fact AS SELECT id, id % 40 AS k FROM generate_series(0, 199) id;
	CREATE TABLE totals AS SELECT k, k = 1 AS hot, 0 AS total FROM generate_series(1, 3) k;
	ANALYZE fact, totals;
}

teardown
{
	DROP TABLE fact, totals;
}

session other
step change { BEGIN; UPDATE totals SET k = 30 WHERE hot; }
step commit { COMMIT; }

session on
setup { LOAD 'pg_pushdown'; SET pg_pushdown.always_apply = on; }
step sum
{
	UPDATE totals t SET total = u.total
	FROM (SELECT k, sum(id) AS total FROM fact GROUP BY k UNION ALL SELECT -1, 0::bigint) u
	WHERE u.k = t.k AND t.hot RETURNING t.*;
}

session off
setup { SET pg_pushdown.enabled = off; }
step stock_sum
{
	UPDATE totals t SET total = u.total
	FROM (SELECT k, sum(id) AS total FROM fact GROUP BY k UNION ALL SELECT -1, 0::bigint) u
	WHERE u.k = t.k AND t.hot RETURNING t.*;
}

permutation change sum commit
permutation change stock_sum commit
