/*
 * explain_option.c
 *	  EXPLAIN (PUSHDOWN), which lists the planner's decisions after the plan.
 */
#include "postgres.h"

#include "commands/defrem.h"
#include "commands/explain.h"
#include "compat.h"
#include "report/decisions.h"
#include "report/explain_option.h"

#ifdef HAVE_EXPLAIN_OPTIONS

static ExplainOneQuery_hook_type next_one_query;
static explain_per_plan_hook_type next_per_plan;

/* An ExplainState holds a log under this id if the option is on. */
static int	state_id;

/* The log starts out as it stays for EXECUTE, which bypasses explain_query(). */
static void
read_option(ExplainState *es, DefElem *option, ParseState *pstate)
{
	static const Decision prepared = {
		"all", "the statement", false, "the decisions behind a prepared statement's plan are not kept",
		"Explain the statement's own text."
	};
	DecisionLog *log = make_decision_log(NULL);

	log_decision(log, &prepared);
	SetExplainExtensionState(es, state_id, defGetBoolean(option) ? log : NULL);
}

static void
explain_query(Query *query, int cursor_options, IntoClause *into, ExplainState *es,
			  const char *query_string, ParamListInfo params, QueryEnvironment *environment)
{
	DecisionLog *outer = requested_log;

	requested_log = GetExplainExtensionState(es, state_id);
	if (requested_log != NULL)
	{
		requested_log->query_string = query_string;
		requested_log->decisions = NIL;
	}
	PG_TRY();
	{
		next_one_query(query, cursor_options, into, es, query_string, params, environment);
	}
	PG_FINALLY();
	{
		requested_log = outer;
	}
	PG_END_TRY();
}

static void
show_as_text(const DecisionLog *log, ExplainState *es)
{
	ExplainIndentText(es);
	appendStringInfoString(es->str, log->decisions != NIL ? "Pushdown:\n" : "Pushdown: nothing to apply\n");
	es->indent++;
	foreach_ptr(Decision, decision, log->decisions)
	{
		ExplainPropertyText(decision_heading(decision), decision->reason, es);
		es->indent++;
		if (decision->hint != NULL)
			ExplainPropertyText("Hint", decision->hint, es);
		es->indent--;
	}
	es->indent--;
}

static void
show_as_groups(const DecisionLog *log, ExplainState *es)
{
	ExplainOpenGroup("Pushdown", "Pushdown", false, es);
	foreach_ptr(Decision, decision, log->decisions)
	{
		ExplainOpenGroup("Decision", NULL, true, es);
		ExplainPropertyText("Rule", decision->rule, es);
		ExplainPropertyText("Target", decision->target, es);
		ExplainPropertyBool("Applied", decision->applied, es);
		ExplainPropertyText("Reason", decision->reason, es);
		if (decision->hint != NULL)
			ExplainPropertyText("Hint", decision->hint, es);
		ExplainCloseGroup("Decision", NULL, true, es);
	}
	ExplainCloseGroup("Pushdown", "Pushdown", false, es);
}

static void
explain_plan(PlannedStmt *plan, IntoClause *into, ExplainState *es,
			 const char *query_string, ParamListInfo params, QueryEnvironment *environment)
{
	DecisionLog *log = GetExplainExtensionState(es, state_id);

	if (next_per_plan != NULL)
		next_per_plan(plan, into, es, query_string, params, environment);
	if (log == NULL)
		return;
	if (es->format == EXPLAIN_FORMAT_TEXT)
		show_as_text(log, es);
	else
		show_as_groups(log, es);
}

#endif							/* HAVE_EXPLAIN_OPTIONS */

void
register_explain_option(void)
{
#ifdef HAVE_EXPLAIN_OPTIONS
	state_id = GetExplainExtensionId("pg_pushdown");
	RegisterExtensionExplainOption("pushdown", read_option);
	next_one_query = ExplainOneQuery_hook ? ExplainOneQuery_hook : standard_ExplainOneQuery;
	ExplainOneQuery_hook = explain_query;
	next_per_plan = explain_per_plan_hook;
	explain_per_plan_hook = explain_plan;
#endif
}
