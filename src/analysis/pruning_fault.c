/*
 * pruning_fault.c
 *	  Could a moved filter set off a fault in the server's own pruning?
 *
 * Given both "k IS NOT NULL" and an IN list or an OR on the key of a RANGE
 * partitioning, older minor releases skip the DEFAULT partition.  A rule could
 * bring two such conditions together that the statement keeps apart.
 */
#include "postgres.h"

#include "access/table.h"
#include "analysis/pruning_fault.h"
#include "catalog/pg_class.h"
#include "compat.h"
#include "nodes/nodeFuncs.h"
#include "partitioning/partbounds.h"
#include "partitioning/partdesc.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/rel.h"

typedef struct Ingredients
{
	bool		has_default;
	bool		has_null_test;
	bool		has_alternatives;
} Ingredients;

/* Partitions that are partitioned in turn are not opened, and may have one. */
static bool
may_have_range_default(Oid table)
{
	Relation	relation = table_open(table, NoLock);
	PartitionDesc partitions = RelationGetPartitionDesc(relation, true);
	bool		found = partitions->nparts > 0 && partition_bound_has_default(partitions->boundinfo) &&
		partitions->boundinfo->strategy == PARTITION_STRATEGY_RANGE;

	for (int i = 0; i < partitions->nparts && !found; i++)
		found = !partitions->is_leaf[i];
	table_close(relation, NoLock);
	return found;
}

static bool
has_all_ingredients(Node *node, Ingredients *seen)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, has_all_ingredients, seen, QTW_EXAMINE_RTES_BEFORE);

	if (IsA(node, RangeTblEntry))
		seen->has_default |= ((RangeTblEntry *) node)->relkind == RELKIND_PARTITIONED_TABLE &&
			may_have_range_default(((RangeTblEntry *) node)->relid);
	seen->has_null_test |= IsA(node, NullTest) && ((NullTest *) node)->nulltesttype == IS_NOT_NULL;
	seen->has_alternatives |= IsA(node, ScalarArrayOpExpr) || is_orclause(node);

	return (seen->has_default && seen->has_null_test && seen->has_alternatives) ||
		(!IsA(node, RangeTblEntry) && expression_tree_walker(node, has_all_ingredients, seen));
}

bool
may_meet_pruning_fault(Query *statement)
{
	Ingredients seen = {0};

	/* The library may have been built against another minor release. */
	return pg_strtoint32(GetConfigOption("server_version_num", false, false)) < DEFAULT_PRUNING_FIXED_IN &&
		has_all_ingredients((Node *) statement, &seen);
}
