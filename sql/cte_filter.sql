CREATE SCHEMA cte_filter;
SET search_path = cte_filter, public;
SET pg_pushdown.enable_row_filter = off;
CREATE TABLE sale (yr int, shop int, amount int, weight float8, note text);
INSERT INTO sale SELECT 1985 + i / 200, i % 50, i % 17, 1, CASE WHEN i % 50 = 0 THEN 'none' ELSE '7' END FROM generate_series(0, 7999) i;
CREATE TABLE shop (shop int, name text);
INSERT INTO shop SELECT i, 'shop ' || i FROM generate_series(0, 49) i;
ANALYZE sale, shop;
SET pg_pushdown.enable_cte_inline = off;

-- It fires.
SELECT about, fired(query) ~ 'cte_filter' AS fired, same_rows(query) FROM (VALUES
	('two years',
	 $$WITH t AS (SELECT yr, shop, sum(amount) FROM sale GROUP BY yr, shop) SELECT * FROM t a JOIN t b USING (shop) WHERE a.yr = 2001 AND b.yr = 2000$$),
	('different columns',
	 $$WITH t AS (SELECT yr, shop, sum(amount) FROM sale GROUP BY yr, shop) SELECT * FROM t WHERE yr = 2001 UNION ALL SELECT * FROM t WHERE shop < 2$$),
	('readers in subqueries',
	 $$WITH t AS (SELECT yr, shop, sum(amount) FROM sale GROUP BY yr, shop) SELECT (SELECT max(sum) FROM t WHERE yr = 2001), (SELECT min(sum) FROM t WHERE yr IN (1999, 2000))$$),
	('filtered through a join and a view',
	 $$WITH t AS (SELECT yr, shop, sum(amount) FROM sale GROUP BY yr, shop) , u AS (SELECT yr AS y, shop FROM t) SELECT * FROM u JOIN t ON t.yr = u.y AND t.shop = u.shop WHERE u.y > 2023$$),
	('the nullable reader, in ON',
	 $$WITH t AS (SELECT yr, shop, sum(amount) FROM sale GROUP BY yr, shop) SELECT * FROM t a LEFT JOIN t b ON b.shop = a.shop AND b.yr = 2000 WHERE a.yr = 2001$$),
	('not repeatable',
	 $$WITH t AS (SELECT yr, shop, sum(weight) FROM sale GROUP BY yr, shop) SELECT * FROM t a JOIN t b USING (shop) WHERE a.yr = 2001 AND b.yr = 2000$$)
) cases (about, query);

-- Two years of forty are read, once.
SELECT sum((node -> 'Actual Rows')::numeric * (node -> 'Actual Loops')::numeric)::int AS rows_from_tables
FROM plan_nodes($$WITH t AS (SELECT yr, shop, sum(amount) FROM sale GROUP BY yr, shop) SELECT * FROM t a JOIN t b USING (shop) WHERE a.yr = 2001 AND b.yr = 2000$$, 'ANALYZE') node WHERE node ? 'Relation Name';

-- It declines.
SELECT about, fired(query) ~ 'cte_filter' AS fired, same_rows(query) FROM (VALUES
	('1: MATERIALIZED',
	 $$WITH t AS MATERIALIZED (SELECT yr, shop, sum(amount) FROM sale GROUP BY yr, shop) SELECT * FROM t a JOIN t b USING (shop) WHERE a.yr = 2001 AND b.yr = 2000$$),
	('1: recursive',
	 $$WITH RECURSIVE t (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 9) SELECT * FROM t WHERE n = 3 UNION ALL SELECT * FROM t WHERE n = 5$$),
	('2: a reader with no filter',
	 $$WITH t AS (SELECT yr, shop, sum(amount) FROM sale GROUP BY yr, shop) SELECT *, (SELECT count(*) FROM t) FROM t WHERE yr = 2001$$),
	('2: the preserved reader, in ON',
	 $$WITH t AS (SELECT yr, shop, sum(amount) FROM sale GROUP BY yr, shop) SELECT * FROM t a LEFT JOIN t b ON b.shop = a.shop AND a.yr = 2001 AND b.yr = 2000$$),
	('2: a volatile reader',
	 $$WITH t AS (SELECT yr, shop, sum(amount) FROM sale GROUP BY yr, shop) SELECT * FROM t a JOIN t b USING (shop) WHERE a.yr = 2001 AND b.yr = 2000 AND a.sum > random()$$),
	('3: OFFSET 0',
	 $$WITH t AS (SELECT yr, shop, sum(amount) FROM sale GROUP BY yr, shop OFFSET 0) SELECT * FROM t a JOIN t b USING (shop) WHERE a.yr = 2001 AND b.yr = 2000$$),
	('3: a filter on an aggregate',
	 $$WITH t AS (SELECT yr, shop, sum(amount) FROM sale GROUP BY yr, shop) SELECT * FROM t WHERE yr = 2001 UNION ALL SELECT * FROM t WHERE sum < 0$$),
	('3: it may fail',
	 $$WITH t AS (SELECT note FROM sale JOIN shop USING (shop) WHERE name > 'shop 8') SELECT * FROM t WHERE note::int > 7 UNION ALL SELECT * FROM t WHERE note::int < 7$$)
) cases (about, query);

-- It can be switched off.
SET pg_pushdown.enable_cte_filter = off;
SELECT fired($$WITH t AS (SELECT yr, shop, sum(amount) FROM sale GROUP BY yr, shop) SELECT * FROM t a JOIN t b USING (shop) WHERE a.yr = 2001 AND b.yr = 2000$$) ~ 'cte_filter' AS fired;

SET client_min_messages = warning;
DROP SCHEMA cte_filter CASCADE;
