\echo Use "CREATE EXTENSION pg_pushdown" to load this file. \quit

-- The library acts only in databases where it finds this function.
CREATE FUNCTION pg_pushdown_activate() RETURNS void
AS 'MODULE_PATHNAME' LANGUAGE C;

SELECT pg_pushdown_activate();
