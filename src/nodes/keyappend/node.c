/*
 * node.c
 *	  KeyAppend: runs the shards that pruning has left asynchronously.
 *
 * Append can only do that with a ForeignScan as its direct child, and a
 * ForeignScan connects to its server as soon as it is initialized.  So the
 * planned Append keeps a KeyScan over each shard.  Once the keys are known,
 * those that are needed hand their scans over to a second Append.
 */
#include "postgres.h"

#include "compat.h"
#include "nodes/custom.h"
#include "nodes/keyappend/node.h"
#include "nodes/keyscan/node.h"

typedef struct KeyAppendState
{
	CustomScanState css;
	int			eflags;
	Oid			user;			/* who started the executor */
	bool		has_started;
	int			current;		/* position in custom_ps */
} KeyAppendState;

static void
start_shards(KeyAppendState *state)
{
	AppendState *planned = linitial_node(AppendState, state->css.custom_ps);
	MemoryContext caller = MemoryContextSwitchTo(state->css.ss.ps.state->es_query_cxt);
	Append	   *shards = makeNode(Append);

	state->has_started = true;
	for (int i = 0; i < planned->as_nplans; i++)
	{
		Plan	   *scan = hand_over_async_scan(planned->appendplans[i]);

		if (scan != NULL)
			shards->appendplans = lappend(shards->appendplans, scan);
	}
	if (shards->appendplans != NIL)
	{
		shards->plan = *planned->ps.plan;
		shards->nasyncplans = shards->first_partial_plan = list_length(shards->appendplans);
		disable_append_pruning(shards);
		start_child_as(state->user, &state->css, &shards->plan, state->eflags);
	}
	MemoryContextSwitchTo(caller);
}

static void
begin_node(CustomScanState *node, EState *estate, int eflags)
{
	KeyAppendState *state = (KeyAppendState *) node;

	/* We return our children's slots as they are. */
	node->ss.ps.resultopsfixed = false;
	state->eflags = eflags;
	state->user = GetUserId();
	state->has_started = !IsA(start_child(node, linitial(((CustomScan *) node->ss.ps.plan)->custom_plans),
										  eflags), AppendState);
	if ((eflags & EXEC_FLAG_EXPLAIN_ONLY) && !state->has_started)
		start_shards(state);
}

static TupleTableSlot *
exec_node(CustomScanState *node)
{
	KeyAppendState *state = (KeyAppendState *) node;

	if (!state->has_started)
		start_shards(state);
	for (; state->current < list_length(node->custom_ps); state->current++)
	{
		TupleTableSlot *row = ExecProcNode(list_nth(node->custom_ps, state->current));

		if (!TupIsNull(row))
			return row;
	}
	return NULL;
}

static void
rescan_node(CustomScanState *node)
{
	((KeyAppendState *) node)->current = 0;
	foreach_ptr(PlanState, child, node->custom_ps)
		rescan_child(node, child);
}

static void
end_node(CustomScanState *node)
{
	foreach_ptr(PlanState, child, node->custom_ps)
		ExecEndNode(child);
}

static const CustomExecMethods exec_methods = {
	.CustomName = "KeyAppend",
	.BeginCustomScan = begin_node,
	.ExecCustomScan = exec_node,
	.EndCustomScan = end_node,
	.ReScanCustomScan = rescan_node,
};

static Node *
create_state(CustomScan *plan)
{
	return make_custom_state(sizeof(KeyAppendState), &exec_methods);
}

static const CustomScanMethods plan_methods = {
	.CustomName = "KeyAppend",
	.CreateCustomScanState = create_state,
};

void
register_key_append_node(void)
{
	RegisterCustomScanMethods(&plan_methods);
}

/* The shards to hand over are those whose ForeignScan is async_capable. */
Plan *
make_key_append(List *tlist, Plan *child)
{
	CustomScan *node = makeNode(CustomScan);

	node->methods = &plan_methods;
	node->scan.plan.targetlist = tlist;
	node->custom_scan_tlist = copyObject(tlist);
	node->custom_plans = list_make1(child);
	return &node->scan.plan;
}
