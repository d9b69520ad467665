/*
 * why.c
 *	  pg_pushdown_why(): what would be applied to a query, and why or why not.
 */
#include "postgres.h"

#include "activation.h"
#include "compat.h"
#include "funcapi.h"
#include "functions/query_text.h"
#include "report/decisions.h"
#include "utils/builtins.h"

SQL_FUNCTION(pg_pushdown_why);

static List *
decisions_for(const char *query_string)
{
	DecisionLog *outer = requested_log;
	DecisionLog *log = make_decision_log(query_string);

	requested_log = log;
	PG_TRY();
	{
		plan_without_running(analyze_query_text(query_string), query_string);
	}
	PG_FINALLY();
	{
		requested_log = outer;
	}
	PG_END_TRY();
	return log->decisions;
}

Datum
pg_pushdown_why(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	require_matching_version();
	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(Decision, decision, decisions_for(text_to_cstring(PG_GETARG_TEXT_PP(0))))
	{
		Datum		values[] = {
			CStringGetTextDatum(decision->rule),
			CStringGetTextDatum(decision->target),
			BoolGetDatum(decision->applied),
			CStringGetTextDatum(decision->reason),
			decision->hint != NULL ? CStringGetTextDatum(decision->hint) : (Datum) 0,
		};
		bool		nulls[lengthof(values)] = {[lengthof(values) - 1] = decision->hint == NULL};

		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	PG_RETURN_VOID();
}
