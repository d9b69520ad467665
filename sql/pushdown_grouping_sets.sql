CREATE SCHEMA pushdown_grouping_sets;
SET search_path = pushdown_grouping_sets, public;
SET pg_pushdown.enable_row_filter = off;
CALL create_filter_tables();
CREATE VIEW totals AS SELECT k, v, grouping(k, v), count(*) FROM a GROUP BY ROLLUP (k, v);

-- It fires.
SELECT about, fired(query) ~ 'pushdown_grouping_sets' AS fired, same_rows(query) FROM (VALUES
	('ROLLUP',
	 $$SELECT * FROM totals WHERE k = 4$$),
	('CUBE, a list and a range',
	 $$SELECT * FROM (SELECT k, v, count(*) FROM a GROUP BY CUBE (k, v)) c WHERE k IN (1, 2) AND v < 4$$),
	('a key of every set may be NULL',
	 $$SELECT * FROM (SELECT k, v, count(*) FROM a GROUP BY k, ROLLUP (v)) c WHERE k = 1 OR k IS NULL$$),
	('an expression as the key',
	 $$SELECT * FROM (SELECT lower(s) AS l, count(*) FROM a GROUP BY ROLLUP (1)) c WHERE l LIKE '19%'$$),
	('through a join',
	 $$SELECT * FROM b JOIN totals t USING (k) WHERE b.k BETWEEN 3 AND 6$$),
	('one column as two keys',
	 $$SELECT * FROM (SELECT k AS x, k AS y FROM a GROUP BY CUBE (1, 2)) c WHERE y = 4$$),
	('a select list that fails on a partial total',
	 $$SELECT * FROM (SELECT k, 10 / count(*) FROM a GROUP BY ROLLUP (k)) c WHERE k < 0$$)
) cases (about, query);

-- Only the wanted key is read.
SELECT sum((node -> 'Actual Rows')::numeric * (node -> 'Actual Loops')::numeric)::int AS rows_from_tables
FROM plan_nodes($$SELECT * FROM totals WHERE k = 4$$, 'ANALYZE') node WHERE node ? 'Relation Name';

-- It declines.
SELECT about, fired(query) ~ 'pushdown_grouping_sets' AS fired, same_rows(query) FROM (VALUES
	('1: the total is wanted',
	 $$SELECT * FROM totals WHERE k = 4 OR k IS NULL$$),
	('1: COALESCE',
	 $$SELECT * FROM totals WHERE coalesce(k, 4) = 4$$),
	('1: either of two keys',
	 $$SELECT * FROM totals WHERE k = 4 OR v = 1$$),
	('2: HAVING may fail',
	 $$SELECT * FROM (SELECT k FROM a GROUP BY ROLLUP (k) HAVING 10 / count(*) >= 0) c WHERE k < 0$$),
	('3: a window over the totals',
	 $$SELECT * FROM (SELECT k, count(*) OVER () FROM a GROUP BY ROLLUP (k)) c WHERE k = 4$$),
	('3: not a key',
	 $$SELECT * FROM totals WHERE count = 400$$)
) cases (about, query);

-- It can be switched off.
SET pg_pushdown.enable_pushdown_grouping_sets = off;
SELECT fired($$SELECT * FROM totals WHERE k = 4$$) ~ 'pushdown_grouping_sets' AS fired;

SET client_min_messages = warning;
DROP SCHEMA pushdown_grouping_sets CASCADE;
