/*
 * compare.c
 *	  pg_pushdown_compare(): runs a query with the extension off and on.
 *
 * Both runs use the calling statement's snapshot.  Each has a read-only
 * subtransaction that is rolled back, since a query can write through the
 * functions that it calls, and even a read-only one to temporary tables.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/xact.h"
#include "activation.h"
#include "common/hashfn.h"
#include "compat.h"
#include "executor/spi.h"
#include "funcapi.h"
#include "functions/query_text.h"
#include "nodes/nodeFuncs.h"
#include "portability/instr_time.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

SQL_FUNCTION(pg_pushdown_compare);

/* Receives rows, and keeps a checksum that does not depend on their order. */
typedef struct Run
{
	DestReceiver receiver;
	FmgrInfo   *output_functions;
	MemoryContext row_context;
	int64		rows;
	uint64		checksum;
	double		milliseconds;
} Run;

static void
begin_rows(DestReceiver *receiver, int operation, TupleDesc columns)
{
	Run		   *run = (Run *) receiver;

	run->row_context = AllocSetContextCreate(CurrentMemoryContext, "pg_pushdown row",
											 ALLOCSET_DEFAULT_SIZES);
	run->output_functions = palloc(columns->natts * sizeof(FmgrInfo));
	for (int i = 0; i < columns->natts; i++)
	{
		Oid			function;
		bool		is_varlena;

		getTypeOutputInfo(TupleDescAttr(columns, i)->atttypid, &function, &is_varlena);
		fmgr_info(function, &run->output_functions[i]);
	}
}

/* Values are compared as text: every type has that, but not all an equality. */
static bool
receive_row(TupleTableSlot *row, DestReceiver *receiver)
{
	Run		   *run = (Run *) receiver;
	MemoryContext caller = MemoryContextSwitchTo(run->row_context);
	uint64		hash = 0;

	slot_getallattrs(row);
	for (int i = 0; i < row->tts_tupleDescriptor->natts; i++)
	{
		const char *value = row->tts_isnull[i] ? "" :
			OutputFunctionCall(&run->output_functions[i], row->tts_values[i]);

		/* The terminator tells an empty string from a NULL. */
		hash = hash_bytes_extended((const unsigned char *) value,
								   (int) strlen(value) + !row->tts_isnull[i], hash);
	}
	run->checksum += hash;
	run->rows++;
	MemoryContextSwitchTo(caller);
	MemoryContextReset(run->row_context);
	return true;
}

static void
end_rows(DestReceiver *receiver)
{
}

static bool
writes_or_locks(Node *node, void *context)
{
	Query	   *query = (Query *) node;

	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, writes_or_locks, context);
	return query->commandType != CMD_SELECT || query->rowMarks != NIL ||
		query_tree_walker(query, writes_or_locks, context, 0);
}

static void
time_query(const char *query_string, Run *run)
{
	SPIExecuteOptions options = {.read_only = true, .dest = &run->receiver};
	List	   *queries = analyze_query_text(query_string);
	instr_time	start;
	instr_time	elapsed;

	if (list_length(queries) != 1 || writes_or_locks(linitial(queries), NULL))
		ereport(ERROR,
				errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
				errmsg("cannot compare a query that is not read-only"),
				errdetail("The query changes or locks rows."));

	/* So that neither time includes filling the catalog caches. */
	plan_without_running(queries, query_string);

	SPI_connect();
	INSTR_TIME_SET_CURRENT(start);
	if (SPI_execute_extended(query_string, &options) < 0)
		elog(ERROR, "could not run the query");
	INSTR_TIME_SET_CURRENT(elapsed);
	SPI_finish();

	INSTR_TIME_SUBTRACT(elapsed, start);
	run->milliseconds = (double) INSTR_TIME_GET_MICROSEC(elapsed) / 1000;
}

static Run *
run_and_roll_back(const char *query_string, const char *enabled)
{
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	Run		   *run = palloc(sizeof(Run));
	ErrorData  *volatile error = NULL;

	*run = (Run) {.receiver = {receive_row, begin_rows, end_rows, end_rows, DestNone}};
	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		SetConfigOption("transaction_read_only", "on", PGC_USERSET, PGC_S_SESSION);
		SetConfigOption("pg_pushdown.enabled", enabled, PGC_USERSET, PGC_S_SESSION);
		time_query(query_string, run);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(caller);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();

	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(caller);
	CurrentResourceOwner = owner;
	if (error != NULL)
		ReThrowError(error);
	return run;
}

static Datum
make_result(FunctionCallInfo fcinfo, const Run *off, const Run *on)
{
	Datum		values[] = {
		Float8GetDatum(off->milliseconds),
		Float8GetDatum(on->milliseconds),
		Int64GetDatum(off->rows),
		Int64GetDatum(on->rows),
		BoolGetDatum(off->rows == on->rows && off->checksum == on->checksum),
	};
	bool		nulls[lengthof(values)] = {0};
	TupleDesc	columns;

	get_call_result_type(fcinfo, NULL, &columns);
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values, nulls));
}

Datum
pg_pushdown_compare(PG_FUNCTION_ARGS)
{
	const char *query_string = text_to_cstring(PG_GETARG_TEXT_PP(0));
	Run		   *on;

	require_matching_version();

	/* In this order a cold cache cannot flatter the extension. */
	on = run_and_roll_back(query_string, "on");
	return make_result(fcinfo, run_and_roll_back(query_string, "off"), on);
}
