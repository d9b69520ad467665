/*
 * fired_rules.c
 *	  Lists in EXPLAIN the rules that rewrote a query.
 *
 * The names travel in an InitPlan that sets no parameter and so never runs.
 * Unlike an EXPLAIN hook, that works on every version, and also for prepared
 * statements and auto_explain.
 */
#include "postgres.h"

#include "commands/explain.h"
#include "compat.h"
#include "nodes/extensible.h"
#include "report/fired_rules.h"

static void
begin_rewrite(CustomScanState *node, EState *estate, int eflags)
{
}

static TupleTableSlot *
exec_rewrite(CustomScanState *node)
{
	return NULL;
}

static void
leave_rewrite(CustomScanState *node)
{
}

static void
explain_rewrite(CustomScanState *node, List *ancestors, ExplainState *es)
{
	List	   *names = NIL;
	ListCell   *lc;

	foreach(lc, ((CustomScan *) node->ss.ps.plan)->custom_private)
		names = lappend(names, strVal(lfirst(lc)));
	ExplainPropertyList("Rules", names, es);
}

static const CustomExecMethods exec_methods = {
	.CustomName = "Rewrite",
	.BeginCustomScan = begin_rewrite,
	.ExecCustomScan = exec_rewrite,
	.EndCustomScan = leave_rewrite,
	.ReScanCustomScan = leave_rewrite,
	.ExplainCustomScan = explain_rewrite,
};

static Node *
create_state(CustomScan *plan)
{
	CustomScanState *state = makeNode(CustomScanState);

	state->methods = &exec_methods;
	return (Node *) state;
}

static const CustomScanMethods plan_methods = {
	.CustomName = "Rewrite",
	.CreateCustomScanState = create_state,
};

void
register_fired_rules_node(void)
{
	RegisterCustomScanMethods(&plan_methods);
}

/* names is a list of String nodes. */
void
attach_fired_rules(PlannedStmt *stmt, List *names)
{
	CustomScan *plan = makeNode(CustomScan);
	SubPlan    *link = makeNode(SubPlan);

	/* Node ids matter only below a Gather, and the top node is never there. */
	plan->scan.plan.plan_node_id = -1;
	plan->methods = &plan_methods;
	plan->custom_private = names;
	stmt->subplans = lappend(stmt->subplans, plan);

	link->subLinkType = EXISTS_SUBLINK;
	link->plan_id = list_length(stmt->subplans);
	link->plan_name = "pg_pushdown";
	stmt->planTree->initPlan = lappend(stmt->planTree->initPlan, link);
}
