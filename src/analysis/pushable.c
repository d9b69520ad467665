/*
 * pushable.c
 *	  May a filter on a subquery's output move below its operators?
 *
 * This is the one proof behind written, inferred and run-time filters.  It
 * covers one query level; ask again for each arm of a set operation.
 *
 * Removing input rows must remove just the output rows that fail the filter:
 * 1. There is no LIMIT or OFFSET, which would let other rows in.
 * 2. No row is locked, and no row feeds a recursion.
 * 3. Nothing is volatile, and the select list returns no sets.
 * 4. Each operator that looks at several rows together (GROUP BY, DISTINCT,
 *    a window, a set operation) keeps rows apart by the filter's columns.
 * 5. The filter gives one answer for values that such an operator takes to
 *    be equal, so it keeps or removes whole groups.
 * 6. Each grouping set has the filter's columns.
 */
#include "postgres.h"

#include "analysis/equality.h"
#include "analysis/pushable.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_agg.h"
#include "parser/parsetree.h"

static const Hazard has_limit = {
	"the subquery has a LIMIT or OFFSET, so filtering first would let other rows in",
	"Write the filter inside the subquery if it is meant to apply before the LIMIT."
};
static const Hazard has_locks = {"the subquery locks or changes the rows that it reads"};
static const Hazard has_recursion = {"the subquery is a step of a recursion"};
static const Hazard has_volatile = {
	"the subquery calls a volatile function",
	"Mark the function STABLE or IMMUTABLE if it has no side effects."
};
static const Hazard has_sets = {"the subquery's select list has a set-returning function"};
static const Hazard not_a_column = {"the filter reads a whole row"};
static const Hazard not_grouped = {"the column is not a GROUP BY key"};
static const Hazard no_group_by = {"the subquery aggregates without GROUP BY"};
static const Hazard not_distinct_key = {"the column is not a DISTINCT ON key"};
static const Hazard not_partitioned = {"the column is not in the PARTITION BY of every window"};
static const Hazard splits_groups = {
	"the filter can tell apart values that the subquery treats as equal",
	"Compare the column with its own type's operators and collation."
};
static const Hazard rolled_up = {"a grouping set totals the rows over all values of the column"};

/* Conditions 1 to 3, which hold for all columns or for none. */
static const Hazard *
level_hazard(Query *query)
{
	ListCell   *lc;

	if (query->limitCount != NULL || query->limitOffset != NULL)
		return &has_limit;
	if (query->commandType != CMD_SELECT || query->rowMarks != NIL)
		return &has_locks;
	foreach(lc, query->rtable)
		if (lfirst_node(RangeTblEntry, lc)->self_reference)
			return &has_recursion;
	if (query->hasTargetSRFs)
		return &has_sets;
	return contain_volatile_functions((Node *) query) ? &has_volatile : NULL;
}

static List *
add_equality(List *equalities, SortGroupClause *key, Oid collation)
{
	Equality   *equality = palloc(sizeof(Equality));

	equality->opno = key->eqop;
	equality->collation = collation;
	return lappend(equalities, equality);
}

/* If the column is one of these keys, notes how it is compared. */
static bool
find_key(TargetEntry *column, List *keys, List **equalities)
{
	SortGroupClause *key = get_sortgroupref_clause_noerr(column->ressortgroupref, keys);

	if (key != NULL)
		*equalities = add_equality(*equalities, key, exprCollation((Node *) column->expr));
	return key != NULL;
}

static void
find_set_operation_keys(Node *node, AttrNumber column, List **equalities)
{
	SetOperationStmt *op = (SetOperationStmt *) node;

	check_stack_depth();
	if (!IsA(node, SetOperationStmt))
		return;
	if (op->groupClauses != NIL)
		*equalities = add_equality(*equalities, list_nth(op->groupClauses, column - 1),
								   list_nth_oid(op->colCollations, column - 1));
	find_set_operation_keys(op->larg, column, equalities);
	find_set_operation_keys(op->rarg, column, equalities);
}

/* Condition 4.  Collects the equalities that condition 5 is about. */
static const Hazard *
key_hazard(Query *query, AttrNumber column, List **equalities)
{
	TargetEntry *entry = get_tle_by_resno(query->targetList, column);
	ListCell   *lc;

	if (entry == NULL || entry->resjunk)
		return &not_a_column;
	if (query->setOperations != NULL)
		find_set_operation_keys(query->setOperations, column, equalities);
	if (query->groupClause != NIL)
	{
		if (!find_key(entry, query->groupClause, equalities))
			return &not_grouped;
	}
	else if (query->hasAggs || query->groupingSets != NIL || query->havingQual != NULL)
		return &no_group_by;
	foreach(lc, query->windowClause)
		if (!find_key(entry, lfirst_node(WindowClause, lc)->partitionClause, equalities))
			return &not_partitioned;
	if (query->distinctClause != NIL && !find_key(entry, query->distinctClause, equalities))
		return &not_distinct_key;
	return NULL;
}

/* Does some grouping set leave out this grouping column? */
static bool
column_is_rolled_up(Query *query, AttrNumber column)
{
	Index		key = get_tle_by_resno(query->targetList, column)->ressortgroupref;
	ListCell   *lc;

	foreach(lc, expand_grouping_sets(query->groupingSets, false, -1))
		if (!list_member_int(lfirst(lc), (int) key))
			return true;
	return false;
}

/*
 * The proof for any deterministic filter on one column that cannot tell apart
 * values that are equal under the given btree family and collation.
 */
const Hazard *
column_pushdown_hazard(Query *subquery, AttrNumber column, Oid opfamily, Oid collation)
{
	List	   *equalities = NIL;
	const Hazard *hazard = level_hazard(subquery);
	ListCell   *lc;

	if (hazard == NULL)
		hazard = key_hazard(subquery, column, &equalities);
	if (hazard != NULL)
		return hazard;
	foreach(lc, equalities)
		if (!equality_implies(lfirst(lc), opfamily, collation))
			return &splits_groups;
	return column_is_rolled_up(subquery, column) ? &rolled_up : NULL;
}
