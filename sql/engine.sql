CREATE SCHEMA engine;
SET search_path = engine, public;
CREATE TABLE t (k int);
INSERT INTO t SELECT generate_series(1, 100);
ANALYZE t;

-- A filter reaches an EXCEPT under so many subqueries.
CREATE FUNCTION nested(depth int) RETURNS text LANGUAGE sql AS $$
	SELECT repeat('SELECT k FROM (', depth) || 'SELECT k FROM t EXCEPT SELECT 2 * k FROM t' ||
		repeat(') s', depth) || ' WHERE k < 9'
$$;

-- A range crosses a chain of so many joins.
CREATE FUNCTION chain(joins int) RETURNS text LANGUAGE sql AS $$
	SELECT 'SELECT t0.k FROM t t0 ' ||
		string_agg(format('JOIN t t%s ON t%1$s.k = t%s.k', i, i - 1), ' ' ORDER BY i) || ' WHERE t0.k < 9'
	FROM generate_series(1, joins) i
$$;

-- A list of so many items crosses a join.
CREATE FUNCTION list(items int) RETURNS text LANGUAGE sql AS $$
	SELECT 'SELECT k FROM t a JOIN t b USING (k) WHERE a.k IN (' || string_agg((10 * i)::text, ', ') || ')'
	FROM generate_series(1, items) i
$$;

-- Each of so many WITH queries reads the one before it twice.
CREATE FUNCTION doubling(ctes int) RETURNS text LANGUAGE sql AS $$
	SELECT 'WITH c0 AS (TABLE t)' ||
		string_agg(format(', c%s AS (SELECT k FROM c%s WHERE k < 5 UNION SELECT k FROM c%2$s WHERE k = %1$s)', i, i - 1), '' ORDER BY i) ||
		' TABLE c' || ctes
	FROM generate_series(1, ctes) i
$$;

SET pg_pushdown.always_apply = on;
SELECT about, fired(query), same_rows(query) FROM (VALUES
	('50 levels', nested(50)),
	('200 levels, past the limit', nested(200)),
	('30 joins', chain(30)),
	('30 WITH queries', doubling(30)),
	('1,000 items', list(1000)),
	('10,000 items, past the limit', list(10000))
) cases (about, query);

-- A WITH query that the planner would inline is no rewrite, and an unread one is left alone.
SELECT fired(query), same_rows(query) FROM (VALUES
	($$WITH c AS (TABLE t) SELECT (SELECT count(*) FROM c WHERE c.k < t.k) FROM t$$),
	($$WITH c AS NOT MATERIALIZED (TABLE t), d AS (TABLE c) TABLE c UNION ALL TABLE d$$),
	($$WITH c AS (SELECT FROM t a JOIN t b USING (k) WHERE a.k < 1 / 0) TABLE t$$)
) cases (query);

SET client_min_messages = warning;
DROP SCHEMA engine CASCADE;
