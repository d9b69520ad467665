-- Run-time filters below the operators of views and subqueries.
CREATE SCHEMA crossing;
SET search_path = crossing, public;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE fact (id int, k int, j int) PARTITION BY RANGE (k);
DO $$ BEGIN FOR p IN 0..9 LOOP
	EXECUTE format('CREATE TABLE fact_%s PARTITION OF fact FOR VALUES FROM (%s) TO (%s)', p, p * 10, p * 10 + 10);
END LOOP; END $$;
INSERT INTO fact SELECT i, i % 100, i % 7 FROM generate_series(1, 20000) i;
CREATE TABLE flat AS SELECT * FROM fact WHERE j > 1;
CREATE TABLE dim AS SELECT k, CASE WHEN k IN (3, 71) THEN 'hot' ELSE 'cold' END AS tag FROM generate_series(0, 99) k;
ANALYZE fact, flat, dim;

CREATE FUNCTION joined(subquery text) RETURNS TABLE (filters text, skipped int, "rows" int) LANGUAGE sql AS $$
	SELECT filters, skipped, "rows" FROM filters(format('SELECT s.* FROM (%s) s JOIN dim USING (k) WHERE tag = ''hot''', subquery))
$$;

SELECT * FROM joined('SELECT k, count(*) FROM fact GROUP BY k');
SELECT * FROM joined('SELECT k, rank() OVER (PARTITION BY k ORDER BY id) FROM fact');
SELECT * FROM joined('SELECT DISTINCT k, j FROM fact');
SELECT * FROM joined('SELECT DISTINCT ON (k) k, id FROM fact ORDER BY k, id');
SELECT * FROM joined('SELECT k, j FROM fact UNION ALL SELECT k, j FROM flat');
SELECT * FROM joined('SELECT k, j FROM fact UNION SELECT k, j FROM flat');
SELECT * FROM joined('SELECT k, j FROM fact INTERSECT SELECT k, j FROM flat');
SELECT * FROM joined('SELECT k, j FROM fact EXCEPT SELECT k, j FROM flat');

-- Stacked levels, and an inner join's other side
SELECT * FROM joined('SELECT k, max(n) FROM (SELECT k, j, count(*) AS n FROM fact GROUP BY k, j) g GROUP BY k');
SELECT * FROM joined('SELECT k, count(*) FROM fact JOIN flat USING (k, id) GROUP BY k');

-- These need every row.
SET pg_pushdown.always_apply = on;
CREATE FUNCTION reaches_fact(subquery text, OUT reaches bool, OUT "rows" int) LANGUAGE sql AS $$
	SELECT coalesce(bool_or(filters LIKE 'fact.% = dim.k%'), false), max("rows") FROM joined(subquery)
$$;
SELECT subquery, reaches_fact.* FROM unnest(ARRAY[
	'SELECT k FROM fact GROUP BY k',
	'SELECT k FROM fact ORDER BY id LIMIT 50',
	'SELECT k FROM fact OFFSET 0',
	'SELECT max(k) AS k FROM fact GROUP BY id / 4',
	'SELECT k, count(*) OVER (PARTITION BY j) FROM fact',
	'SELECT DISTINCT ON (j) k FROM fact ORDER BY j, id',
	'SELECT k, count(*) FROM fact GROUP BY ROLLUP (k)',
	'SELECT k FROM fact WHERE random() < 2 GROUP BY k',
	'SELECT k FROM fact UNION SELECT 3.5',
	'SELECT fact.k, count(*) FROM (VALUES (3), (4)) v (id) LEFT JOIN fact USING (id) GROUP BY fact.k']) subquery,
	reaches_fact(subquery);
RESET pg_pushdown.always_apply;

-- A group is dropped whole, even if only one arm reads a table: half of it would divide by zero.
SELECT * FROM joined($$SELECT k FROM (SELECT k, 1 AS w FROM fact UNION ALL SELECT k, 0 FROM generate_series(0, 99) k) u
	GROUP BY k HAVING 1 / sum(w) >= 0$$) ORDER BY 1, 2;
SELECT * FROM joined($$SELECT k FROM (SELECT k, 1 AS w FROM fact UNION SELECT k, 0 FROM generate_series(0, 99) k) u
	GROUP BY k HAVING 1 / sum(w) >= 0$$) ORDER BY 1, 2;

-- Joins inside a correlated subquery get new keys for each outer row.
SELECT * FROM filters($$
	SELECT (SELECT sum(id) FROM fact JOIN dim USING (k) WHERE dim.k / 10 = n AND tag = 'hot' OFFSET 0) FROM (VALUES (0), (5), (7)) v (n)$$);

-- Across join_collapse_limit
SET join_collapse_limit = 1;
SELECT * FROM filters($$SELECT id FROM fact JOIN dim a ON a.k = j JOIN dim b ON b.k = fact.k WHERE b.tag = 'hot'$$);

SET client_min_messages = warning;
DROP SCHEMA crossing CASCADE;
