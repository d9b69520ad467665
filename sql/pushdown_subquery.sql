CREATE SCHEMA pushdown_subquery;
SET search_path = pushdown_subquery, public;
SET pg_pushdown.enable_row_filter = off;
CALL create_filter_tables();
CREATE VIEW ranked AS SELECT v, k, rank() OVER (PARTITION BY v ORDER BY k) FROM a;
CREATE VIEW guarded WITH (security_barrier) AS SELECT s, count(*) FROM a WHERE v > 0 GROUP BY s;

-- It fires.
SELECT about, fired(query) ~ 'pushdown_subquery' AS fired, same_rows(query) FROM (VALUES
	('GROUP BY',
	 $$SELECT * FROM (SELECT k, sum(v) s FROM a GROUP BY k) g WHERE (k = 1 AND s > 2) OR (k = 2 AND s > 99)$$),
	('a window',
	 $$SELECT * FROM ranked WHERE (v = 1 AND k < 9) OR (v = 2 AND rank = 1)$$),
	('DISTINCT ON, under a view',
	 $$SELECT * FROM (SELECT k AS id, v FROM (SELECT DISTINCT ON (k) k, v FROM a ORDER BY k, v) d) w WHERE (id < 5 AND v = 2) OR id = 9$$),
	('a barrier, leakproof',
	 $$SELECT * FROM guarded WHERE (s = '1' AND count > 1) OR s = '2'$$)
) cases (about, query);

-- Only the wanted groups are read.
SELECT sum((node -> 'Actual Rows')::numeric * (node -> 'Actual Loops')::numeric)::int AS rows_from_tables
FROM plan_nodes($$SELECT * FROM (SELECT k, sum(v) s FROM a GROUP BY k) g WHERE (k = 1 AND s > 2) OR (k = 2 AND s > 99)$$, 'ANALYZE') node WHERE node ? 'Relation Name';

-- The planner moves these itself.
SELECT about, fired(query) ~ 'pushdown_subquery' AS fired, same_rows(query) FROM (VALUES
	('a grouping key',
	 $$SELECT * FROM (SELECT k, sum(v) FROM a GROUP BY k) g WHERE k < 3$$),
	('a partition key, beside another column',
	 $$SELECT * FROM ranked WHERE v = 1 AND k = 4$$)
) cases (about, query);

-- There the first filter moves and the second stays.
SELECT sum((node -> 'Actual Rows')::numeric * (node -> 'Actual Loops')::numeric)::int AS rows_from_tables
FROM plan_nodes($$SELECT * FROM ranked WHERE v = 1 AND k = 4$$, 'ANALYZE') node WHERE node ? 'Relation Name';

-- It declines.
SELECT about, fired(query) ~ 'pushdown_subquery' AS fired, same_rows(query) FROM (VALUES
	('1: LIMIT',
	 $$SELECT * FROM (SELECT k, sum(v) s FROM a GROUP BY k ORDER BY k LIMIT 2) g WHERE (k = 1 AND s > 2) OR k = 2$$),
	('1: OFFSET 0',
	 $$SELECT * FROM (SELECT k, sum(v) s FROM a GROUP BY k OFFSET 0) g WHERE (k = 1 AND s > 2) OR k = 2$$),
	('1: volatile select list',
	 $$SELECT k FROM (SELECT k, sum(v) s, random() FROM a GROUP BY k) g WHERE (k = 1 AND s > 2) OR k = 2$$),
	('1: volatile filter',
	 $$SELECT * FROM (SELECT k, sum(v) s FROM a GROUP BY k) g WHERE (k = 1 AND s > random()) OR k = 2$$),
	('1: set-returning function',
	 $$SELECT * FROM (SELECT k, generate_series(1, count(*)) s FROM a GROUP BY k) g WHERE (k = 1 AND s > 1) OR k = 2$$),
	('1: count(*)',
	 $$SELECT * FROM (SELECT k, count(*) FROM a GROUP BY k) g WHERE count = 1 OR k = 2$$),
	('1: no GROUP BY',
	 $$SELECT * FROM (SELECT 1 AS k, count(*) FROM a) g WHERE (k = 2 AND count >= 0) OR k = 3$$),
	('1: not a partition key',
	 $$SELECT * FROM ranked WHERE (k = 4 AND rank = 2) OR k = 9$$),
	('1: a barrier, not leakproof',
	 $$SELECT * FROM guarded WHERE (s LIKE '19_' AND count > 1) OR s = '2'$$),
	('2: it may fail',
	 $$SELECT * FROM (SELECT k, sum(v) s FROM a GROUP BY k) g WHERE (s > 10 AND 100 / k > 9) OR k = 2$$)
) cases (about, query);

-- It can be switched off.
SET pg_pushdown.enable_pushdown_subquery = off;
SELECT fired($$SELECT * FROM (SELECT k, sum(v) s FROM a GROUP BY k) g WHERE (k = 1 AND s > 2) OR (k = 2 AND s > 99)$$) ~ 'pushdown_subquery' AS fired;

SET client_min_messages = warning;
DROP SCHEMA pushdown_subquery CASCADE;
