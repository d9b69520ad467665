\echo Use "CREATE EXTENSION pg_pushdown" to load this file. \quit

-- The library acts only in databases where it finds this function.
CREATE FUNCTION pg_pushdown_activate() RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C SET search_path = pg_catalog, pg_temp;
REVOKE ALL ON FUNCTION pg_pushdown_activate() FROM PUBLIC;

-- It reads the server's settings as their owner, and shows them only to those who may see them.
CREATE FUNCTION pg_pushdown_status(
	OUT loaded boolean, OUT loaded_by text, OUT new_sessions boolean, OUT enabled boolean,
	OUT library_version text, OUT sql_version text, OUT hint text)
AS 'MODULE_PATHNAME' LANGUAGE C SECURITY DEFINER SET search_path = pg_catalog, pg_temp;
COMMENT ON FUNCTION pg_pushdown_status() IS 'whether the library is loaded, how, and whether new sessions will have it';

CREATE FUNCTION pg_pushdown_why(query text)
RETURNS TABLE (rule text, target text, applied boolean, reason text, hint text)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT ROWS 10;
COMMENT ON FUNCTION pg_pushdown_why(text) IS 'what would be applied to a query, and why or why not';

CREATE FUNCTION pg_pushdown_compare(query text,
	OUT off_ms float8, OUT on_ms float8, OUT off_rows bigint, OUT on_rows bigint, OUT rows_match boolean)
AS 'MODULE_PATHNAME' LANGUAGE C STRICT;
COMMENT ON FUNCTION pg_pushdown_compare(text) IS 'runs a read-only query with the extension off and on';

CREATE FUNCTION pg_pushdown_stats()
RETURNS TABLE (rule text, plans bigint, partitions_skipped bigint, rows_removed bigint,
			   scope text, stats_reset timestamptz)
AS 'MODULE_PATHNAME' LANGUAGE C PARALLEL RESTRICTED ROWS 20;

CREATE VIEW pg_pushdown_stats AS SELECT * FROM pg_pushdown_stats();
COMMENT ON VIEW pg_pushdown_stats IS 'cumulative counts for each rule and kind of filter';
GRANT SELECT ON pg_pushdown_stats TO PUBLIC;

CREATE FUNCTION pg_pushdown_stats_reset() RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C;
COMMENT ON FUNCTION pg_pushdown_stats_reset() IS 'zeroes pg_pushdown_stats';
REVOKE ALL ON FUNCTION pg_pushdown_stats_reset() FROM PUBLIC;

SELECT pg_pushdown_activate();
