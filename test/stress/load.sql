-- Rows come in pairs whose amounts cancel, so every month sums to zero.
CREATE TABLE days AS SELECT id, id / 10 AS month FROM generate_series(0, 119) id;
CREATE TABLE sales (day_id int, product int, sign int, amount int, writes int) PARTITION BY RANGE (day_id);
DO $$ BEGIN
	FOR month IN 0..9 LOOP
		EXECUTE format('CREATE TABLE %I PARTITION OF sales FOR VALUES FROM (%s) TO (%s)',
					   'sales_' || month, month * 10, month * 10 + 10);
	END LOOP;
END $$;
INSERT INTO sales
SELECT day, product, sign, sign * product, 0
FROM generate_series(0, 99) day, generate_series(1, 100) product, unnest(ARRAY[1, -1]) sign;
CREATE TABLE ledger (writes int);
ANALYZE;

-- Months 10 and 11 come and go, but are there whole or not at all.
CREATE FUNCTION check_month(wanted int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	seen record;
BEGIN
	SELECT count(*) AS "rows", coalesce(sum(amount), 0) AS total INTO seen
	FROM sales JOIN days ON days.id = day_id WHERE month = wanted;
	IF seen.total <> 0 OR (seen.rows <> 2000 AND (wanted < 10 OR seen.rows <> 0)) THEN
		RAISE 'month % has % rows that sum to %', wanted, seen.rows, seen.total;
	END IF;
END $$;

CREATE FUNCTION write_month(wanted int, item int) RETURNS void LANGUAGE sql AS $$
	WITH written AS (
		UPDATE sales SET amount = amount + sign, writes = writes + 1 FROM days
		WHERE days.id = day_id AND month = wanted AND product = item RETURNING 1
	)
	INSERT INTO ledger SELECT count(*) FROM written
$$;

CREATE FUNCTION flip_setting() RETURNS text LANGUAGE sql AS $$
	SELECT set_config(name, (random() < 0.8)::text, false) FROM pg_settings
	WHERE name ~ '^(pg_pushdown\.|enable_(hashjoin|mergejoin))' AND vartype = 'bool'
	ORDER BY random() LIMIT 1
$$;
