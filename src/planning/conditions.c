/*
 * conditions.c
 *	  Which of a scan's restrictions can be tested on the heap page.
 *
 * Page tests run ahead of the other restrictions, and in any order.  So they
 * must neither fail on a row nor leak one that a policy hides.  Nor may they
 * overtake a function that is volatile, or is declared cheap so as to run first.
 */
#include "postgres.h"

#include "analysis/expressions.h"
#include "compat.h"
#include "guc.h"
#include "keyset/keytype.h"
#include "miscadmin.h"
#include "nodes/keyscan/comparison.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "planning/conditions.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

/* Past this length, core's hashing of an IN list beats comparing each item. */
#define MAX_LISTED_VALUES 16

static bool
is_long_list(Expr *clause, const Comparison *comparison)
{
	ArrayType  *list;

	if (!comparison->is_any || !OidIsValid(((ScalarArrayOpExpr *) clause)->hashfuncid) ||
		integer_width(comparison->column_type) != 0)
		return false;
	list = DatumGetArrayTypeP(castNode(Const, comparison->operand)->constvalue);
	return ArrayGetNItems(ARR_NDIM(list), ARR_DIMS(list)) > MAX_LISTED_VALUES;
}

static bool
is_testable(Expr *clause)
{
	Comparison	comparison;

	check_stack_depth();
	if (is_andclause(clause) || is_orclause(clause))
	{
		foreach_ptr(Expr, arm, ((BoolExpr *) clause)->args)
			if (!is_testable(arm))
				return false;
		return true;
	}
	if (as_tested_column(clause) != NULL)
		return true;

	return as_comparison(clause, &comparison) && func_strict(comparison.function) &&
		(get_func_leakproof(comparison.function) || !expr_may_raise((Node *) clause)) &&
		!is_long_list(clause, &comparison);
}

/* Such a function sees the rows that the conditions after it would reject. */
static bool
has_watchful_restriction(RelOptInfo *rel)
{
	foreach_node(RestrictInfo, restriction, rel->baserestrictinfo)
	{
		QualCost	cost;

		cost_qual_eval_node(&cost, (Node *) restriction, NULL);
		if ((cost.per_tuple > 0 && cost.per_tuple < cpu_operator_cost) ||
			contain_volatile_functions((Node *) restriction))
			return true;
	}
	return false;
}

/* Returns RestrictInfos. */
List *
page_conditions(RelOptInfo *rel)
{
	List	   *conditions = NIL;
	bool		may_be_guarded = list_length(rel->baserestrictinfo) > 1;

	if (!pushdown_enable_page_filter || has_watchful_restriction(rel))
		return NIL;

	foreach_node(RestrictInfo, restriction, rel->baserestrictinfo)
	{
		Node	   *clause = (Node *) restriction->clause;

		/* An operand such as 1 / $1 is not computed until a row gets to it. */
		if (!restriction->pseudoconstant && restriction_is_securely_promotable(restriction, rel) &&
			is_testable(restriction->clause) && !contain_subplans(clause) &&
			!(may_be_guarded && filter_may_raise(clause, NULL)))
			conditions = lappend(conditions, restriction);
	}
	return conditions;
}
