/*
 * query_text.c
 *	  Analyzes and plans a query that a user passed as text.
 */
#include "postgres.h"

#include "compat.h"
#include "executor/executor.h"
#include "functions/query_text.h"
#include "tcop/tcopprot.h"
#include "utils/snapmgr.h"

/* An error's position is in the argument, not in the calling statement. */
static void
point_into_text(void *query_string)
{
	int			position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(position);
		internalerrquery(query_string);
	}
}

static bool
is_query(Node *statement)
{
	if (IsA(statement, SelectStmt))
		return ((SelectStmt *) statement)->intoClause == NULL;
	return IsA(statement, InsertStmt) || IsA(statement, UpdateStmt) ||
		IsA(statement, DeleteStmt) || IsA(statement, MergeStmt);
}

/* The text must be one query; returns the Query nodes that it is rewritten to. */
List *
analyze_query_text(const char *query_string)
{
	ErrorContextCallback callback = {error_context_stack, point_into_text, unconstify(char *, query_string)};
	List	   *statements;
	List	   *queries;

	error_context_stack = &callback;
	statements = pg_parse_query(query_string);
	if (list_length(statements) != 1)
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("expected a single query, but got %d statements", list_length(statements)));
	if (!is_query(linitial_node(RawStmt, statements)->stmt))
		ereport(ERROR,
				errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("expected a single query, but got a utility statement"));
	queries = pg_analyze_and_rewrite_fixedparams(linitial(statements), query_string, NULL, 0, NULL);
	error_context_stack = callback.previous;
	return queries;
}

/* Goes as far as EXPLAIN does, and so makes the same checks of privileges. */
void
plan_without_running(List *queries, const char *query_string)
{
	foreach_node(PlannedStmt, plan, pg_plan_queries(queries, query_string, CURSOR_OPT_PARALLEL_OK, NULL))
	{
		QueryDesc  *execution;

		/* A rewrite rule may have added a NOTIFY. */
		if (plan->commandType == CMD_UTILITY)
			continue;
		execution = CreateQueryDesc(plan, query_string, GetActiveSnapshot(), InvalidSnapshot,
									None_Receiver, NULL, NULL, 0);
		ExecutorStart(execution, EXEC_FLAG_EXPLAIN_ONLY);
		ExecutorEnd(execution);
		FreeQueryDesc(execution);
	}
}
