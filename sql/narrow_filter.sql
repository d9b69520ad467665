CREATE SCHEMA narrow_filter;
SET search_path = narrow_filter, public;
SET pg_pushdown.enable_row_filter = off;
CREATE TABLE sale (yr int, shop int, amount int, weight float8, note text);
INSERT INTO sale SELECT 1985 + i / 200, i % 50, i % 17, 1, CASE WHEN i % 50 = 0 THEN 'none' ELSE '7' END FROM generate_series(0, 7999) i;
CREATE TABLE shop (shop int, name text);
INSERT INTO shop SELECT i, 'shop ' || i FROM generate_series(0, 49) i;
ANALYZE sale, shop;

-- It fires.
SELECT about, fired(query) ~ 'narrow_filter' AS fired, same_rows(query) FROM (VALUES
	('a list',
	 $$SELECT * FROM (SELECT yr, count(*) FROM sale JOIN shop USING (shop) WHERE yr IN (2000, 2000 + 1) GROUP BY yr) t WHERE yr = 2001$$),
	('a range',
	 $$SELECT * FROM (SELECT yr, count(*) FROM sale JOIN shop USING (shop) WHERE yr BETWEEN 1999 AND 2001 AND amount > 0 GROUP BY yr) t WHERE yr = 2000$$),
	('an OR',
	 $$SELECT * FROM (SELECT yr, count(*) FROM sale JOIN shop USING (shop) WHERE yr < 1990 OR yr > 2020 GROUP BY yr) t WHERE yr = 1985$$)
) cases (about, query);

-- The estimate is that of one year.
SELECT node -> 'Plan Rows' AS estimate FROM plan_nodes($$SELECT * FROM (SELECT yr, count(*) FROM sale JOIN shop USING (shop) WHERE yr IN (2000, 2000 + 1) GROUP BY yr) t WHERE yr = 2001$$, 'COSTS') node WHERE node ->> 'Relation Name' = 'sale';

-- It declines.
SELECT about, fired(query) ~ 'narrow_filter' AS fired, same_rows(query) FROM (VALUES
	('1: LIMIT',
	 $$SELECT * FROM (SELECT yr, count(*) FROM sale JOIN shop USING (shop) WHERE yr IN (2000, 2001) GROUP BY yr ORDER BY yr LIMIT 1) t WHERE yr = 2001$$),
	('1: an aggregate',
	 $$SELECT * FROM (SELECT yr, count(*) FROM sale JOIN shop USING (shop) WHERE yr IN (2000, 2001) GROUP BY yr) t WHERE count = 200$$),
	('2: another year',
	 $$SELECT * FROM (SELECT yr, count(*) FROM sale JOIN shop USING (shop) WHERE yr IN (2000, 2001) GROUP BY yr) t WHERE yr = 2002$$)
) cases (about, query);

-- It can be switched off.
SET pg_pushdown.enable_narrow_filter = off;
SELECT fired($$SELECT * FROM (SELECT yr, count(*) FROM sale JOIN shop USING (shop) WHERE yr IN (2000, 2000 + 1) GROUP BY yr) t WHERE yr = 2001$$) ~ 'narrow_filter' AS fired;

SET client_min_messages = warning;
DROP SCHEMA narrow_filter CASCADE;
