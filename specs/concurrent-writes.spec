# Each kind of write through a filtered scan, while another transaction changes its rows.
# It is done to two equal tables: "stock" with the extension off, and "ours" with it on.

setup
{
	CREATE TABLE dim AS SELECT k, k IN (3, 14) AS hot FROM generate_series(0, 39) k;
	CREATE TABLE stock (id int, k int, v int) PARTITION BY RANGE (k);
	CREATE TABLE ours (id int, k int, v int) PARTITION BY RANGE (k);
	DO $$ DECLARE name text; BEGIN FOREACH name IN ARRAY ARRAY['stock', 'ours'] LOOP
		FOR p IN 0..3 LOOP
			EXECUTE format('CREATE TABLE %s_%s PARTITION OF %1$s FOR VALUES FROM (%3$s) TO (%4$s)', name, p, p * 10, p * 10 + 10);
		END LOOP;
		EXECUTE format('INSERT INTO %s SELECT i, i %% 40, 0 FROM generate_series(0, 199) i', name);
	END LOOP; END $$;
	CREATE INDEX ON ours_1 (k);
	ANALYZE dim, stock, ours;

	CREATE FUNCTION skipped(kind text, name text) RETURNS text LANGUAGE plpgsql AS $$
	DECLARE line text;
	BEGIN
		FOR line IN EXECUTE 'EXPLAIN ANALYZE ' || format(CASE kind
			WHEN 'update' THEN 'UPDATE %I f SET v = v + 10 FROM dim d WHERE d.k = f.k AND hot AND v < 5'
			WHEN 'delete' THEN 'DELETE FROM %I f USING dim d WHERE d.k = f.k AND hot AND v < 5'
			WHEN 'merge' THEN 'MERGE INTO %I f USING (SELECT * FROM dim WHERE hot) d ON d.k = f.k WHEN MATCHED AND v < 5 THEN UPDATE SET v = v + 10'
			WHEN 'insert' THEN 'INSERT INTO %1$I SELECT -id - 1, k, v FROM %1$I f JOIN dim USING (k) WHERE hot AND v < 5 FOR UPDATE OF f'
			WHEN 'lock' THEN 'INSERT INTO %1$I SELECT -id - 1, k, 1 FROM %1$I f JOIN dim USING (k) WHERE hot FOR SHARE'
		END, name) LOOP
			IF line ~ 'Partitions Skipped' THEN RETURN btrim(line); END IF;
		END LOOP;
		RETURN 'none';
	END $$;

	-- One row still qualifies, one fails its condition, two lose their key, one gains it, and one is gone.
	CREATE PROCEDURE change(name text) LANGUAGE plpgsql AS $$ BEGIN
		EXECUTE format('UPDATE %I SET v = CASE id WHEN 3 THEN 1 WHEN 14 THEN 7 ELSE v END,
			k = CASE id WHEN 43 THEN 4 WHEN 54 THEN 15 WHEN 5 THEN 3 ELSE k END WHERE id IN (3, 14, 43, 54, 5)', name);
		EXECUTE format('DELETE FROM %I WHERE id = 83', name);
	END $$;
}

teardown
{
	DROP TABLE dim, stock, ours;
	DROP ROUTINE skipped, change;
}

session other
step change { BEGIN; CALL change('stock'); CALL change('ours'); }
# With row 54, both sides of a locked pair move to a key that the filter never saw.
step move_dim { UPDATE dim SET k = 15 WHERE k = 14; }
step commit { COMMIT; }

session off
setup { SET pg_pushdown.enabled = off; }
step update_off { SELECT skipped('update', 'stock'); }
step delete_off { SELECT skipped('delete', 'stock'); }
step merge_off { SELECT skipped('merge', 'stock'); }
step insert_off { SELECT skipped('insert', 'stock'); }
step lock_off { SELECT skipped('lock', 'stock'); }

session on
# On tables this small, a nested loop would probe the index and need no filter.
setup { LOAD 'pg_pushdown'; SET pg_pushdown.always_apply = on; SET enable_nestloop = off; }
step update_on { SELECT skipped('update', 'ours'); }
step delete_on { SELECT skipped('delete', 'ours'); }
step merge_on { SELECT skipped('merge', 'ours'); }
step insert_on { SELECT skipped('insert', 'ours'); }
step lock_on { SELECT skipped('lock', 'ours'); }
step compare
{
	SELECT count(*), sum(v),
		(SELECT count(*) FROM ((TABLE stock EXCEPT ALL TABLE ours) UNION ALL (TABLE ours EXCEPT ALL TABLE stock)) d) AS differences
	FROM ours;
}

permutation change update_off update_on(update_off) commit compare
permutation change delete_off delete_on(delete_off) commit compare
permutation change merge_off merge_on(merge_off) commit compare
permutation change insert_off insert_on(insert_off) commit compare
permutation change move_dim lock_off lock_on(lock_off) commit compare
