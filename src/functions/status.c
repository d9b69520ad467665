/*
 * status.c
 *	  pg_pushdown_status(), and what CREATE EXTENSION has to say.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "activation.h"
#include "catalog/pg_authid.h"
#include "compat.h"
#include "funcapi.h"
#include "guc.h"
#include "loading.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/inval.h"

SQL_FUNCTION(pg_pushdown_activate);
SQL_FUNCTION(pg_pushdown_status);

/* Called by CREATE EXTENSION, which hides anything milder than a warning. */
Datum
pg_pushdown_activate(PG_FUNCTION_ARGS)
{
	char	   *statement = missing_preload_statement();

	/* Plans that are cached, in any session, should gain too. */
	CacheInvalidateRelcacheAll();

	if (statement != NULL)
		ereport(WARNING,
				errmsg("pg_pushdown is active in this session, but new sessions will not load it"),
				errhint("Run: %s", statement));
	PG_RETURN_VOID();
}

/* The most pressing thing to do, or NULL. */
static const char *
advice(const char *sql_version, const char *preload_statement)
{
	if (strcmp(sql_version, LIBRARY_VERSION) != 0)
		return VERSION_HINT;
	if (preload_statement == NULL)
		return pushdown_enabled ? NULL : ENABLED_HINT;

	/* The statement names the other libraries, which not everyone may see. */
	if (has_privs_of_role(GetOuterUserId(), ROLE_PG_READ_ALL_SETTINGS))
		return psprintf("Run: %s", preload_statement);
	return "Have a superuser add pg_pushdown to session_preload_libraries.";
}

/* This must answer under any SQL version, so its columns must never change. */
Datum
pg_pushdown_status(PG_FUNCTION_ARGS)
{
	char	   *sql_version = installed_version();
	char	   *statement = missing_preload_statement();
	const char *hint = advice(sql_version, statement);
	Datum		values[] = {
		BoolGetDatum(!was_loaded_by_this_call()),
		CStringGetTextDatum(library_loader()),
		BoolGetDatum(statement == NULL),
		BoolGetDatum(pushdown_enabled),
		CStringGetTextDatum(LIBRARY_VERSION),
		CStringGetTextDatum(sql_version),
		hint != NULL ? CStringGetTextDatum(hint) : (Datum) 0,
	};
	bool		nulls[lengthof(values)] = {[lengthof(values) - 1] = hint == NULL};
	TupleDesc	columns;

	get_call_result_type(fcinfo, NULL, &columns);
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values, nulls));
}
