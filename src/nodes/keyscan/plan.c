/*
 * plan.c
 *	  Makes the KeyScan plan node.
 */
#include "postgres.h"

#include "compat.h"
#include "nodes/keyscan/state.h"
#include "optimizer/tlist.h"

static const CustomScanMethods plan_methods = {
	.CustomName = "KeyScan",
	.CreateCustomScanState = create_key_scan_state,
};

void
register_key_scan_node(void)
{
	RegisterCustomScanMethods(&plan_methods);
}

bool
is_key_scan(const Plan *plan)
{
	return IsA(plan, CustomScan) && ((const CustomScan *) plan)->methods == &plan_methods;
}

static List *
pack_numbers(const KeyScanInfo *info)
{
	return lappend_int(list_make5_int(info->table_param, info->is_partition,
									  info->reads_heap, info->is_rechecked,
									  info->probe_filter),
					   info->probe_max_keys);
}

/*
 * inputs is the target list of the scan slot: plain columns if the node reads
 * the heap, and what each child returns.
 */
CustomScan *
make_key_scan(const KeyScanInfo *info, Index scanrelid, List *tlist, List *quals,
			  List *inputs, List *children)
{
	CustomScan *node = makeNode(CustomScan);
	List	   *sets = NIL;
	List	   *keys = NIL;
	List	   *filters = NIL;

	foreach_ptr(ScanFilter, filter, info->filters)
	{
		sets = lappend(sets, filter->keys->set);
		keys = lappend(keys, filter->key);
		filters = lappend(filters, list_make3(pack_key_spec(&filter->keys->spec),
											  makeString(unconstify(char *, filter->label)),
											  makeBoolean(filter->is_mandatory)));
	}

	node->methods = &plan_methods;
	node->scan.scanrelid = scanrelid;
	node->scan.plan.targetlist = tlist;
	node->scan.plan.qual = quals;
	node->custom_scan_tlist = inputs;
	node->custom_plans = children;
	node->custom_exprs = list_make3(sets, keys, info->conditions);
	node->custom_private = list_make4(pack_numbers(info), filters, info->ancestors,
									  info->probe_filter == NO_FILTER ? NULL :
									  makeFloat(psprintf("%.1f", info->probe_max_width)));
	return node;
}
