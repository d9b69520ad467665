/*
 * stats.c
 *	  The view pg_pushdown_stats, and its reset.
 */
#include "postgres.h"

#include "activation.h"
#include "compat.h"
#include "funcapi.h"
#include "report/counters.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

SQL_FUNCTION(pg_pushdown_stats);
SQL_FUNCTION(pg_pushdown_stats_reset);

Datum
pg_pushdown_stats(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	require_matching_version();
	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < NUM_FEATURES; i++)
	{
		Datum		values[] = {
			CStringGetTextDatum(feature_names[i]),
			Int64GetDatum(read_counter(i, MEASURE_PLANS)),
			Int64GetDatum(read_counter(i, MEASURE_PARTITIONS_SKIPPED)),
			Int64GetDatum(read_counter(i, MEASURE_ROWS_REMOVED)),
			CStringGetTextDatum(counters_are_cluster_wide() ? "cluster" : "session"),
			TimestampTzGetDatum(counters_start_time()),
		};
		bool		nulls[lengthof(values)] = {0};

		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	PG_RETURN_VOID();
}

Datum
pg_pushdown_stats_reset(PG_FUNCTION_ARGS)
{
	reset_counters();
	PG_RETURN_VOID();
}
