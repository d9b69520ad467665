CREATE SCHEMA pick_union_arm;
SET search_path = pick_union_arm, public;
CREATE TABLE shop (buyer int, yr int, amount int);
INSERT INTO shop SELECT i % 1000, 2000 + i / 1000, i % 7 FROM generate_series(0, 2999) i;
CREATE TABLE web AS SELECT * FROM shop WHERE amount > 1;
ANALYZE shop, web;
CREATE VIEW online AS TABLE web;
CREATE VIEW totals AS
	SELECT 'shop' AS kind, buyer, yr, sum(amount) FROM shop GROUP BY buyer, yr UNION ALL
	SELECT 'web', buyer, yr, sum(amount) FROM web GROUP BY buyer, yr;

-- It fires.
SELECT about, fired(query) ~ 'pick_union_arm' AS fired, same_rows(query) FROM (VALUES
	('the first arm', $$SELECT * FROM totals WHERE kind = 'shop'$$),
	('the last arm, and a whole row', $$SELECT totals FROM totals WHERE kind <> 'shop'$$),
	('under an outer join',
	 $$SELECT * FROM shop LEFT JOIN totals t ON t.buyer = shop.buyer AND t.yr = 2000 AND kind = 'web'$$),
	('three arms',
	 $$SELECT * FROM (SELECT 1 AS n, count(*) FROM shop GROUP BY yr UNION ALL SELECT 2, count(*) FROM online GROUP BY yr UNION ALL SELECT NULL, 0) u WHERE n > 1$$)
) cases (about, query);

-- A constant of another type than the union's is not compared as it stands.
SELECT fired(query) ~ 'pick_union_arm' AS fired, same_rows(query)
FROM (VALUES ('2.5'), ('2.5::float8')) constants (other), format(
	'SELECT * FROM (SELECT 1 AS n, count(*) FROM shop GROUP BY yr UNION ALL SELECT %s, count(*) FROM web GROUP BY yr) u WHERE n >= 1',
	other) query;

-- The join of two arms is expected to return about as many rows as it does.
\set query 'SELECT * FROM totals s JOIN totals w USING (buyer) WHERE s.kind = ''shop'' AND w.kind = ''web'''
SELECT (node -> 'Plan Rows')::numeric / same_rows(:'query') BETWEEN 0.1 AND 2 AS is_close
FROM plan_nodes(:'query', 'COSTS') node WHERE node ? 'Join Type';

-- It declines.
SELECT about, fired(query) ~ 'pick_union_arm' AS fired, same_rows(query) FROM (VALUES
	('1: a LIMIT',
	 $$SELECT * FROM (SELECT 1 AS n, count(*) FROM shop GROUP BY yr UNION ALL SELECT 2, count(*) FROM web GROUP BY yr LIMIT 1) u WHERE n = 2$$),
	('1: a volatile arm',
	 $$SELECT * FROM (SELECT 1 AS n, count(random()) FROM shop GROUP BY yr UNION ALL SELECT 2, count(*) FROM web GROUP BY yr) u WHERE n = 2$$),
	('2: both arms pass', $$SELECT * FROM totals WHERE kind > 'a'$$),
	('2: a column', $$SELECT * FROM totals WHERE kind = 'web' OR yr = 2000$$),
	('3: another type',
	 $$SELECT * FROM (SELECT 1 AS n, avg(amount) FROM shop GROUP BY yr UNION ALL SELECT 2, count(*) FROM web GROUP BY yr) u WHERE n = 2$$)
) cases (about, query);

-- 4: the other arm's tables and views must still be readable.
CREATE ROLE regress_pick_union_arm;
GRANT USAGE ON SCHEMA pick_union_arm TO regress_pick_union_arm;
GRANT SELECT ON shop TO regress_pick_union_arm;
\set query 'SELECT * FROM (SELECT 1 AS n, count(*) FROM shop GROUP BY yr UNION ALL SELECT 2, count(*) FROM online GROUP BY yr) u WHERE n = 1'
SELECT fired(:'query');
SET ROLE regress_pick_union_arm;
:query;
RESET ROLE;
GRANT SELECT ON online TO regress_pick_union_arm;
SET ROLE regress_pick_union_arm;
:query;
RESET ROLE;

-- 4: a prepared statement still depends on them.
PREPARE first_arm AS :query;
EXECUTE first_arm;
DROP VIEW online;
\set VERBOSITY sqlstate
EXECUTE first_arm;

-- It can be switched off.
SET pg_pushdown.enable_pick_union_arm = off;
SELECT fired($$SELECT * FROM totals WHERE kind = 'shop'$$);

SET client_min_messages = warning;
DROP SCHEMA pick_union_arm CASCADE;
DROP ROLE regress_pick_union_arm;
