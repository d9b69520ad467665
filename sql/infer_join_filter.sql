CREATE SCHEMA infer_join_filter;
SET search_path = infer_join_filter, public;
SET pg_pushdown.enable_row_filter = off;
CALL create_filter_tables();
CREATE TABLE event (at timestamptz);
INSERT INTO event SELECT timestamptz '2001-01-01' + i * interval '1 day' FROM generate_series(1, 50) i UNION ALL SELECT 'infinity';
CREATE VIEW joined AS SELECT a.k, b.v FROM a JOIN b USING (k);
ANALYZE event;

-- It fires.
SELECT about, fired(query) ~ 'infer_join_filter' AS fired, same_rows(query) FROM (VALUES
	('a range',
	 $$SELECT * FROM a JOIN b ON b.k = a.k WHERE a.k BETWEEN 3 AND 9$$),
	('an OR of ranges',
	 $$SELECT * FROM a, b WHERE b.k = a.k AND (a.k < 4 OR a.k BETWEEN 30 AND 33)$$),
	('an OR over both tables',
	 $$SELECT * FROM a JOIN b USING (k) WHERE (a.k = 3 AND b.v = 3) OR (a.k = 6 AND b.v = 0)$$),
	('a prefix, text to varchar',
	 $$SELECT * FROM a JOIN wide w ON w.s = a.s WHERE a.s LIKE '1' || '5%'$$),
	('a list, bigint to int',
	 $$SELECT * FROM wide w JOIN a USING (k) WHERE w.k IN (5, 5000000000)$$),
	('a stable bound',
	 $$SELECT * FROM event x JOIN event y USING (at) WHERE x.at > now() - interval '1 day'$$),
	('a chain of LEFT JOINs',
	 $$SELECT * FROM a LEFT JOIN b ON b.k = a.k LEFT JOIN wide w ON w.k = b.k WHERE a.k BETWEEN 14 AND 15$$),
	('a LEFT JOIN that WHERE makes inner',
	 $$SELECT * FROM a LEFT JOIN b ON b.k = a.k WHERE b.k < 4$$),
	('into a grouped subquery',
	 $$SELECT * FROM b LEFT JOIN (SELECT k, sum(v) FROM a GROUP BY k) g USING (k) WHERE b.k IN (3, 300)$$),
	('out of a subquery',
	 $$SELECT * FROM (SELECT k, sum(v) FROM a WHERE k < 4 GROUP BY k) g JOIN b USING (k)$$),
	('inside a view',
	 $$SELECT * FROM joined WHERE k < 4$$),
	('into EXISTS',
	 $$SELECT * FROM a WHERE k < 4 AND EXISTS (SELECT FROM b WHERE b.k = a.k)$$),
	('into NOT EXISTS',
	 $$SELECT * FROM a WHERE k < 4 AND NOT EXISTS (SELECT FROM b WHERE b.k = a.k)$$),
	('out of EXISTS',
	 $$SELECT * FROM a WHERE EXISTS (SELECT FROM b WHERE b.k = a.k AND b.k < 4)$$),
	('into IN',
	 $$SELECT * FROM b WHERE k < 4 AND k IN (SELECT k FROM a GROUP BY k HAVING count(*) > 1)$$),
	('out of IN',
	 $$SELECT * FROM a WHERE k IN (SELECT k FROM b WHERE k < 4)$$)
) cases (about, query);

-- Both tables are filtered.
SELECT sum((node -> 'Actual Rows')::numeric * (node -> 'Actual Loops')::numeric)::int AS rows_from_tables
FROM plan_nodes($$SELECT * FROM a JOIN b ON b.k = a.k WHERE a.k BETWEEN 3 AND 9$$, 'ANALYZE') node WHERE node ? 'Relation Name';

-- Parameters and writes.
SET plan_cache_mode = force_generic_plan;
PREPARE period(int, int) AS SELECT count(*) FROM a JOIN b USING (k) WHERE a.k >= $1 AND a.k < $2;
SELECT fired('EXECUTE period(3, 7)');
EXECUTE period(3, 7);
SELECT fired('UPDATE a SET v = b.v FROM b WHERE b.k = a.k AND b.k < 4');
SELECT fired('DELETE FROM a USING b WHERE b.k = a.k AND a.k = ANY (''{3, 6}'')');

-- It would not pay.
SELECT about, fired(query) ~ 'infer_join_filter' AS fired, same_rows(query) FROM (VALUES
	('the planner carries a constant',
	 $$SELECT * FROM a JOIN b USING (k) WHERE a.k = 3$$),
	('it is written already',
	 $$SELECT * FROM a JOIN b USING (k) WHERE a.k < 4 AND b.k < 4$$),
	('no index could use it',
	 $$SELECT * FROM a JOIN b USING (s) WHERE a.s LIKE '%99' AND a.s <> '1'$$),
	('it keeps nearly all rows',
	 $$SELECT * FROM a JOIN b USING (k) WHERE a.k > 0$$)
) cases (about, query);

-- It declines.
SELECT about, fired(query) ~ 'infer_join_filter' AS fired, same_rows(query) FROM (VALUES
	('1: not an equality',
	 $$SELECT * FROM a JOIN b ON b.k <= a.k WHERE a.k < 2$$),
	('1: equal, but not the same',
	 $$SELECT * FROM a JOIN b ON a.s::bpchar = (b.s || ' ')::bpchar WHERE a.s::bpchar LIKE '3'$$),
	('1: local times and instants',
	 $$SELECT * FROM event x JOIN (SELECT at::date AS day FROM event) y ON y.day = x.at WHERE x.at < '2001-01-04'$$),
	('2: the preserved side',
	 $$SELECT * FROM a LEFT JOIN b ON b.k = a.k AND b.k < 4$$),
	('2: out of NOT EXISTS',
	 $$SELECT * FROM a WHERE NOT EXISTS (SELECT FROM b WHERE b.k = a.k AND b.k < 4)$$),
	('2: NOT IN',
	 $$SELECT * FROM a WHERE k < 4 AND k NOT IN (SELECT k FROM b)$$),
	('2: FULL JOIN',
	 $$SELECT * FROM a FULL JOIN b ON b.k = a.k AND a.k < 4$$),
	('3: the key may fail',
	 $$SELECT * FROM a JOIN (SELECT s::int AS k FROM b) x USING (k) WHERE a.k < 4$$),
	('4: volatile',
	 $$SELECT * FROM a JOIN b USING (k) WHERE a.k < 4 AND b.v > random() - 1$$)
) cases (about, query);

-- The join is expected to return as many rows as without the inferred filter.
CREATE FUNCTION expected_rows(query text, enabled bool) RETURNS int LANGUAGE sql AS $$
	SELECT set_config('pg_pushdown.enable_infer_join_filter', enabled::text, true);
	SELECT (node -> 'Plan Rows')::int FROM plan_nodes(query, 'COSTS') node WHERE node ? 'Join Type';
$$;
SELECT fired(query), same_rows(query), expected_rows(query, false) AS without, expected_rows(query, true) AS with
FROM (VALUES ('SELECT * FROM a JOIN b USING (k) WHERE a.k < 30')) cases (query);

-- Writes are served too.
SELECT left(query, 6), fired(query) FROM (VALUES
	('UPDATE a SET v = 0 FROM b WHERE b.k = a.k AND b.k < 9'),
	('DELETE FROM a USING b WHERE b.k = a.k AND b.k < 9'),
	('INSERT INTO a SELECT a.* FROM a JOIN b USING (k) WHERE b.k < 9'),
	('MERGE INTO wide USING (SELECT DISTINCT k FROM a JOIN b USING (k) WHERE b.k < 9) s ON s.k = wide.k WHEN MATCHED THEN DELETE')
) cases (query);

-- It can be switched off.
SET pg_pushdown.enable_infer_join_filter = off;
SELECT fired($$SELECT * FROM a JOIN b ON b.k = a.k WHERE a.k BETWEEN 3 AND 9$$) ~ 'infer_join_filter' AS fired;

SET client_min_messages = warning;
DROP SCHEMA infer_join_filter CASCADE;
