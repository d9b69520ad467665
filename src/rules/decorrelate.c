/*
 * decorrelate.c
 *	  Compute a correlated aggregate or EXISTS for all keys at once.
 *
 * Before: SELECT * FROM a WHERE a.x > (SELECT 2 * avg(y) FROM b WHERE b.k = a.k)
 * After:  SELECT * FROM a
 *         LEFT JOIN (SELECT k, avg(y) FROM b GROUP BY k) g ON g.k = a.k
 *         WHERE a.x > 2 * g.avg
 *
 * Only the bare aggregates move.  What is computed from them stays in place,
 * behind any CASE that shielded it.  When an index serves the key and outer
 * rows repeat it, the join is LATERAL instead, and the planner can memoize it.
 *
 * Safe because an outer row joins at most one group, if:
 * 1. The subquery is an EXISTS, or an aggregate with at most one row per key.
 * 2. It reads the outer row only through equalities in its WHERE clause.
 * 3. Each aggregate is known to give NULL for no rows, or is count, and the
 *    result does not depend on when or in what order the rows are read.
 * 4. Nothing in it can fail for a key that nobody asks about.
 * 5. It is not a guard for another subquery's condition, or guarded by one.
 * 6. The statement locks and changes nothing: after waiting for a row, it
 *    would run a subquery again for the new key, but not a join.  Nor is it
 *    a cursor, whose plan WHERE CURRENT OF needs to be a plain scan.
 *
 * Counter-example for 4: sum(y / z), where z is 0 in a row of b that no row
 * of a matches.
 */
#include "postgres.h"

#include "analysis/column_origin.h"
#include "analysis/conjuncts.h"
#include "analysis/repeatable.h"
#include "analysis/row_estimate.h"
#include "analysis/speculation.h"
#include "analysis/subquery_cost.h"
#include "catalog/pg_type.h"
#include "compat.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/prep.h"
#include "optimizer/tlist.h"
#include "parser/parse_clause.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "rules/rules.h"
#include "rules/support/query_builder.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

/* Each one adds a join, and planning time grows faster than their number. */
#define MAX_SUBQUERIES 8

static const Hazard not_one_row = {"the subquery is not a plain EXISTS or an aggregate with one row for each key"};
static const Hazard other_correlation = {"the subquery reads the outer row other than through equalities"};
static const Hazard unknown_aggregate = {"an aggregate's value for no rows is not known"};
static const Hazard guards_condition = {"another condition with a subquery may rely on the order of evaluation"};
static const Hazard locks_rows = {"the query locks or changes rows"};
static const Hazard in_cursor = {"a cursor may be updated through, or stop early"};
static const Hazard never_runs = {"the subquery never runs"};
static const Hazard too_many = {"the query has too many correlated subqueries to join them all"};
static const Hazard no_gain = {"running the subquery for each row is estimated to be about as fast"};

/* A place where a subquery stands. */
typedef struct Site
{
	SubLink    *sublink;
	SubqueryUse use;
	Correlation correlation;
	Node	   *replacement;
} Site;

typedef struct Search
{
	SubqueryUse use;			/* describes the current position */
	bool		per_input_row;	/* and not per group */
	Node	   *certain;		/* the one child that must run, if others need not */
	List	  **sites;
} Search;

/* The new FROM item, while it is being built. */
typedef struct Lookup
{
	Query	   *query;
	Index		rtindex;
	Index		join_rtindex;
	Node	   *found;			/* true if the outer row has a group */
} Lookup;

/* ---- Match ---- */

static bool
find_sites(Node *node, Search *outside)
{
	Search		search = *outside;

	if (node == NULL)
		return false;
	search.use.conditional |= outside->certain != NULL && outside->certain != node;
	if (IsA(node, SubLink))
	{
		SubLink    *sublink = (SubLink *) node;
		bool		is_exists = sublink->subLinkType == EXISTS_SUBLINK;

		if (search.per_input_row &&
			(is_exists || (sublink->subLinkType == EXPR_SUBLINK && castNode(Query, sublink->subselect)->hasAggs)) &&
			contain_vars_of_level(sublink->subselect, 1))
		{
			Site	   *site = palloc(sizeof(Site));

			*site = (Site) {.sublink = sublink, .use = search.use};
			site->use.is_exists = is_exists;
			*search.sites = lappend(*search.sites, site);
		}
		return false;
	}

	/* Only the first argument of these is sure to run. */
	if (IsA(node, CoalesceExpr))
		search.certain = linitial(((CoalesceExpr *) node)->args);
	else if (IsA(node, CaseExpr))
		search.certain = (Node *) linitial_node(CaseWhen, ((CaseExpr *) node)->args)->expr;
	else
		search.certain = NULL;
	search.per_input_row |= IsA(node, Aggref);
	return expression_tree_walker(node, find_sites, &search);
}

/* The planner makes a semi or anti join of these by itself. */
static bool
is_bare_exists(Node *condition)
{
	if (is_notclause(condition))
		condition = (Node *) get_notclausearg(condition);
	return IsA(condition, SubLink) && ((SubLink *) condition)->subLinkType == EXISTS_SUBLINK;
}

static List *
match_sites(RuleContext *context, Query *query)
{
	List	   *sites = NIL;
	Search		search = {{level_queries(context->level), context->params}, .sites = &sites};
	ListCell   *lc;

	search.per_input_row = !query->hasAggs && query->groupClause == NIL &&
		query->groupingSets == NIL && query->havingQual == NULL;
	find_sites((Node *) query->targetList, &search);

	search.per_input_row = search.use.in_where = true;
	foreach(lc, conjuncts_of(query->jointree->quals))
	{
		if (!is_bare_exists(lfirst(lc)))
			find_sites(lfirst(lc), &search);
	}
	return sites;
}

/* ---- Prove ---- */

static bool
is_key(Node *expr, Oid equality, List *keys)
{
	ListCell   *lc;

	foreach(lc, keys)
	{
		CorrelationKey *key = lfirst(lc);

		if (key->inner_equality == equality && exprCollation(expr) == key->collation &&
			equal(strip_relabeling(expr), strip_relabeling(key->inner)))
			return true;
	}
	return false;
}

/* Is there a column or a subquery outside the aggregates? */
static bool
needs_more_than_aggregates(Node *node, void *context)
{
	if (node == NULL || IsA(node, Aggref))
		return false;
	return IsA(node, Var) || IsA(node, SubLink) || IsA(node, GroupingFunc) ||
		expression_tree_walker(node, needs_more_than_aggregates, context);
}

static Node *
result_of(Query *subquery)
{
	return (Node *) linitial_node(TargetEntry, subquery->targetList)->expr;
}

/* Condition 1. */
static bool
has_one_row_per_key(const Site *site)
{
	Query	   *subquery = site->correlation.rest;
	Const	   *limit = (Const *) fold_constants(subquery->limitCount, site->use.params);
	ListCell   *lc;

	if (subquery->setOperations != NULL || subquery->groupingSets != NIL || subquery->hasWindowFuncs ||
		subquery->hasTargetSRFs || subquery->limitOffset != NULL ||
		(limit != NULL && (!IsA(limit, Const) || limit->constisnull || DatumGetInt64(limit->constvalue) < 1)))
		return false;
	if (site->use.is_exists)
		return !subquery->hasAggs && subquery->havingQual == NULL && subquery->groupClause == NIL;

	foreach(lc, subquery->groupClause)
	{
		SortGroupClause *group = lfirst(lc);

		if (!is_key(ungrouped_expr(subquery, get_sortgroupclause_expr(group, subquery->targetList)),
					group->eqop, site->correlation.keys))
			return false;
	}
	return !needs_more_than_aggregates((Node *) list_make2(result_of(subquery), subquery->havingQual), NULL) &&
		!contain_volatile_functions((Node *) list_make2(subquery->targetList, subquery->havingQual));
}

/* The subquery cut down to what the join will compute: its aggregates. */
static Query *
aggregates_only(const Site *site)
{
	Query	   *query = copyObject(site->correlation.rest);
	List	   *aggregates = NIL;
	ListCell   *lc;

	if (!site->use.is_exists)
		aggregates = pull_var_clause((Node *) list_make2(result_of(query), query->havingQual), PVC_INCLUDE_AGGREGATES);

	query->targetList = query->groupClause = query->sortClause = query->distinctClause = NIL;
	query->havingQual = query->limitCount = NULL;
	query->limitOption = LIMIT_OPTION_COUNT;
	query->hasDistinctOn = false;
	foreach(lc, aggregates)
	{
		if (tlist_member(lfirst(lc), query->targetList) == NULL)
			add_output(query, lfirst(lc));
	}
	return query;
}

/* Of the aggregates that condition 4 lets through, only this one is in doubt. */
static bool
empty_values_are_known(Query *aggregated)
{
	ListCell   *lc;

	foreach(lc, aggregated->targetList)
	{
		if (castNode(Aggref, lfirst_node(TargetEntry, lc)->expr)->aggfnoid == F_REGR_COUNT)
			return false;
	}
	return true;
}

/* Condition 5.  Subqueries run in a fixed order, but joins do not. */
static bool
conditions_may_guard(const SubqueryUse *use)
{
	List	   *conditions = NIL;
	ListCell   *lc;

	foreach(lc, conjuncts_of(linitial_node(Query, use->levels)->jointree->quals))
	{
		if (!is_bare_exists(lfirst(lc)) && has_correlated_sublink(lfirst(lc), NULL))
			conditions = lappend(conditions, lfirst(lc));
	}
	return list_length(conditions) > 1 &&
		expr_or_subquery_may_raise((Node *) conditions, use->levels, use->params);
}

static const Hazard *
shape_hazard(Site *site)
{
	Query	   *query = linitial(site->use.levels);
	const Hazard *hazard;

	if (query->commandType != CMD_SELECT || query->rowMarks != NIL)
		return &locks_rows;
	if (!level_is_planned(lcons(site->sublink->subselect, list_copy(site->use.levels)), site->use.params))
		return &never_runs;
	hazard = split_correlation(castNode(Query, site->sublink->subselect), &site->correlation);
	if (hazard != NULL)
		return hazard;
	if (reads_enclosing_query(site->correlation.rest))
		return &other_correlation;
	return has_one_row_per_key(site) ? NULL : &not_one_row;
}

static const Hazard *
evaluation_hazard(const Site *site, Query *aggregated)
{
	const Hazard *hazard = query_repeat_hazard(aggregated);

	if (hazard != NULL)
		return hazard;
	if (!empty_values_are_known(aggregated))
		return &unknown_aggregate;
	if (site->use.in_where && conditions_may_guard(&site->use))
		return &guards_condition;
	return speculation_hazard(lcons(aggregated, list_copy(site->use.levels)), site->use.params);
}

/* ---- Change ---- */

static Node *
lookup_column(Lookup *lookup, TargetEntry *output)
{
	return var_nulled_by(makeVarFromTargetEntry((int) lookup->rtindex, output), lookup->join_rtindex);
}

static Node *
make_coalesce(Node *value, Node *otherwise)
{
	CoalesceExpr *expr = makeNode(CoalesceExpr);

	expr->coalescetype = exprType(value);
	expr->args = list_make2(value, otherwise);
	expr->location = -1;
	return (Node *) expr;
}

/*
 * The CASE keeps the join an outer one.  Of an inner join, the planner would
 * test conditions on groups that no row asks about.
 */
static Node *
read_aggregates(Node *node, Lookup *lookup)
{
	Node	   *column;

	if (node == NULL || !IsA(node, Aggref))
		return expression_tree_mutator(node, read_aggregates, lookup);

	column = lookup_column(lookup, tlist_member((Expr *) node, lookup->query->targetList));
	if (((Aggref *) node)->aggfnoid == F_COUNT_ || ((Aggref *) node)->aggfnoid == F_COUNT_ANY)
		return make_coalesce(column, make_bigint(0));
	return make_case(copyObject(lookup->found), column, NULL);
}

static Node *
make_replacement(const Site *site, Lookup *lookup)
{
	Query	   *subquery = site->correlation.rest;
	Node	   *result;

	if (site->use.is_exists)
		return make_coalesce(lookup->found, makeBoolConst(false, false));

	/* With HAVING or GROUP BY, the subquery may return no row. */
	result = read_aggregates(result_of(subquery), lookup);
	if (subquery->havingQual != NULL)
		result = make_case(read_aggregates(subquery->havingQual, lookup), result, NULL);
	if (subquery->groupClause != NIL)
		result = make_case(lookup->found, result, NULL);
	return result;
}

/* Returns the conditions of the join. */
static List *
group_by_keys(Lookup *lookup, List *keys)
{
	Query	   *query = lookup->query;
	List	   *conditions = NIL;
	ListCell   *lc;

	foreach(lc, keys)
	{
		CorrelationKey *key = lfirst(lc);
		TargetEntry *output = add_output(query, copyObject(key->inner));
		SortGroupClause *group = makeNode(SortGroupClause);

		group->tleSortGroupRef = assignSortGroupRef(output, query->targetList);
		group->eqop = key->inner_equality;
		group->sortop = get_ordering_op_for_equality_op(key->inner_equality, true);
		group->hashable = true;
		query->groupClause = lappend(query->groupClause, group);
		conditions = lappend(conditions,
							 make_binary_op(key->operator, key->outer,
											(Node *) makeVarFromTargetEntry((int) lookup->rtindex, output),
											key->collation));
	}
	return conditions;
}

/*
 * The planner does not memoize an input that it knows to have one row, if the
 * join has a filter.  OFFSET 0 keeps it from knowing.
 */
static Query *
for_one_key(Lookup *lookup, const Correlation *correlation)
{
	Query	   *fence;

	lookup->query->jointree->quals = correlation->whole->jointree->quals;
	if (correlation->whole->groupClause != NIL)
		group_by_keys(lookup, correlation->keys);
	fence = select_all_from(lookup->query, "aggregated");
	fence->limitOffset = make_bigint(0);
	return fence;
}

/*
 * Joins to the one FROM item that has the keys, if there is one, so that the
 * planner stays free to order the others.
 */
static void
attach_join(Query *query, JoinExpr *join, List *keys)
{
	Bitmapset  *needed = NULL;
	ListCell   *lc;

	foreach(lc, keys)
		needed = bms_join(needed, inputs_of(((CorrelationKey *) lfirst(lc))->outer));
	foreach(lc, query->jointree->fromlist)
	{
		if (bms_is_subset(needed, relids_in_jointree(lfirst(lc))))
		{
			join->larg = lfirst(lc);
			lfirst(lc) = join;
			return;
		}
	}
	join->larg = (Node *) makeFromExpr(query->jointree->fromlist, NULL);
	query->jointree->fromlist = list_make1(join);
}

static Node *
replace_sublink(Node *node, Site *site)
{
	if (node == (Node *) site->sublink)
		return site->replacement;
	if (node != NULL && IsA(node, SubLink))
		return node;			/* later sites point to it */
	return expression_tree_mutator(node, replace_sublink, site);
}

static void
join_to_subquery(Query *query, Site *site, Query *aggregated, bool lateral)
{
	Lookup		lookup = {aggregated, list_length(query->rtable) + 1, list_length(query->rtable) + 2};
	JoinExpr   *join = makeNode(JoinExpr);
	RangeTblEntry *rte;

	lookup.found = lookup_column(&lookup, add_output(aggregated, makeBoolConst(true, false)));
	if (lateral)
		aggregated = for_one_key(&lookup, &site->correlation);
	else
		join->quals = (Node *) make_ands_explicit(group_by_keys(&lookup, site->correlation.keys));

	rte = make_subquery_entry(aggregated, "decorrelated");
	rte->lateral = lateral;
	join->jointype = JOIN_LEFT;
	join->rarg = (Node *) add_range_table_entry(query, rte);
	join->rtindex = add_range_table_entry(query, make_join_entry(JOIN_LEFT))->rtindex;
	attach_join(query, join, site->correlation.keys);

	site->replacement = make_replacement(site, &lookup);
	if (site->use.in_where)
		query->jointree->quals = replace_sublink(query->jointree->quals, site);
	else
		query->targetList = (List *) replace_sublink((Node *) query->targetList, site);
}

static const Hazard *
try_site(Query *query, Site *site)
{
	const Hazard *hazard = shape_hazard(site);
	SubqueryMethod method;
	Query	   *aggregated;

	if (hazard != NULL)
		return hazard;

	/* Judging comes first here, because it ends most short queries' costs. */
	method = cheapest_subquery_method(&site->use, &site->correlation);
	if (method == SUBQUERY_PER_ROW && !pushdown_always_apply)
		return &no_gain;

	aggregated = aggregates_only(site);
	hazard = evaluation_hazard(site, aggregated);
	if (hazard == NULL)
		join_to_subquery(query, site, aggregated, method == SUBQUERY_PER_KEY);
	return hazard;
}

bool
rule_decorrelate(RuleContext *context, Query *query)
{
	List	   *sites = query->hasSubLinks ? match_sites(context, query) : NIL;
	bool		changed = false;
	ListCell   *lc;

	foreach(lc, sites)
	{
		const Hazard *hazard;

		if (list_length(sites) > MAX_SUBQUERIES)
			hazard = &too_many;
		else if ((context->cursor_options & CURSOR_OPT_FAST_PLAN) != 0)
			hazard = &in_cursor;
		else
			hazard = try_site(query, lfirst(lc));

		if (hazard != NULL)
			report_declined(context->rule, "a correlated subquery", hazard);
		else
			report_applied(context->rule, "a correlated subquery", "it is joined in place of running for each row");
		changed |= hazard == NULL;
	}
	return changed;
}
