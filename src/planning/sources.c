/*
 * sources.c
 *	  Whether and how an input can be read ahead for its keys.
 *
 * The keys must include those of every row that the join will see.  A second
 * reading under the same snapshot does, unless the input is volatile or picks
 * rows at will.  It may even leave out restrictions that cannot be copied.
 * Any other input is read once, and shared with the join; so is a costly one.
 */
#include "postgres.h"

#include "analysis/conjuncts.h"
#include "analysis/expressions.h"
#include "analysis/fragility.h"
#include "analysis/repeatable.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "guc.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/restrictinfo.h"
#include "planning/levels.h"
#include "planning/sizes.h"
#include "planning/sources.h"
#include "utils/lsyscache.h"

/* Past these, a second reading is worth avoiding. */
#define COSTLY_READING (20000 * cpu_tuple_cost)
#define COSTLY_CALL (20 * cpu_operator_cost)

#define MANY_SHARED_ROWS 5000

/* Whether the expression makes sense only in the plan it was made for. */
static bool
is_bound_to_plan(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) ||
		IsA(node, PlaceHolderVar) || IsA(node, CurrentOfExpr))
		return true;
	return expression_tree_walker(node, is_bound_to_plan, context);
}

static bool
can_copy(const Input *input, RestrictInfo *restriction)
{
	return !is_bound_to_plan((Node *) restriction->clause, NULL) &&
		!is_fragile(input->level->root, (Node *) restriction->clause);
}

/* Whether it reads a Param that none of the level's own InitPlans sets. */
static bool
reads_outer_param(Node *node, PlannerInfo *root)
{
	if (node == NULL)
		return false;
	if (IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
	{
		foreach_node(SubPlan, init_plan, root->init_plans)
			if (list_member_int(init_plan->setParam, ((Param *) node)->paramid))
				return false;
		return true;
	}
	return expression_tree_walker(node, reads_outer_param, root);
}

/*
 * A source is planned after the levels around it, which by then can hand it
 * neither a value nor the work table of a recursion.  This finds the ways of
 * asking for one that need no Var; *depth counts the Querys that we are in.
 */
static bool
needs_outer_level(Node *node, Index *depth)
{
	bool		found;

	if (node == NULL)
		return false;
	if (IsA(node, RangeTblEntry))
		return ((RangeTblEntry *) node)->self_reference && ((RangeTblEntry *) node)->ctelevelsup >= *depth;
	if ((IsA(node, PlaceHolderVar) && ((PlaceHolderVar *) node)->phlevelsup >= *depth) ||
		(IsA(node, Aggref) && ((Aggref *) node)->agglevelsup >= *depth) ||
		(IsA(node, GroupingFunc) && ((GroupingFunc *) node)->agglevelsup >= *depth) ||
		is_merge_action(node))
		return true;
	if (!IsA(node, Query))
		return expression_tree_walker(node, needs_outer_level, depth);
	(*depth)++;
	found = query_tree_walker((Query *) node, needs_outer_level, depth, QTW_EXAMINE_RTES_BEFORE);
	(*depth)--;
	return found;
}

static Node *
rte_expressions(RangeTblEntry *rte)
{
	return (Node *) list_make3(rte->functions, rte->values_lists, rte->tablesample);
}

/* A planned subquery holds the restrictions that core has pushed into it. */
static bool
has_fragile_query(const Input *input)
{
	PlannerInfo *subroot = input->rel->subroot;

	return input->rte->rtekind != RTE_RELATION &&
		is_fragile(input->level->root,
				   (Node *) list_make3(input->rte, input->rte->subquery, subroot ? subroot->parse : NULL));
}

static bool
has_recursion(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return ((Query *) node)->hasRecursive ||
			query_tree_walker((Query *) node, has_recursion, context, 0);
	return expression_tree_walker(node, has_recursion, context);
}

/* A recursion need not end, if the query takes only its first rows. */
static bool
may_be_endless(const Input *input)
{
	bool		is_recursive = has_recursion((Node *) input->rte->subquery, NULL);
	bool		is_cut_short = false;

	for (PlannerInfo *root = input->level->root; root != NULL; root = root->parent_root)
	{
		is_cut_short |= stops_early(root) && root->parse->sortClause == NIL;
		if (input->rte->rtekind == RTE_CTE)
			is_recursive |= root->parse->hasRecursive || has_recursion((Node *) root->parse->cteList, NULL);
	}
	return is_recursive && is_cut_short;
}

static const Hazard *
kind_hazard(const Input *input)
{
	static const Hazard dependent = {
		"the side that has the keys depends on other rows of the join"
	};
	static const Hazard unsupported = {
		"keys are not read ahead from a foreign table, a table function or a recursion"
	};
	static const Hazard filtered = {
		"the side that has the keys is itself filtered by the join"
	};
	static const Hazard fragile = {
		"the subquery that has the keys could fail on rows that the join may skip",
		"Divide by NULLIF (divisor, 0), and keep casts from text out of the subquery."
	};
	static const Hazard merged = {
		"the side that has the keys is joined to itself under another row security policy"
	};
	RangeTblEntry *rte = input->rte;
	Index		depth = 0;

	if (has_merged_policy(input->level->root, input->rel))
		return &merged;
	if (input->rel->lateral_relids != NULL || is_bound_to_plan(rte_expressions(rte), NULL) ||
		(rte->rtekind == RTE_SUBQUERY &&
		 (reads_enclosing_query(rte->subquery) || needs_outer_level((Node *) rte->subquery, &depth))))
		return &dependent;
	if (input->has_foreign || rte->self_reference || may_be_endless(input) ||
		rte->rtekind == RTE_TABLEFUNC || rte->rtekind == RTE_RESULT)
		return &unsupported;
	foreach_ptr(Filter, offer, input->offers)
		if (offer->is_mandatory)
			return &filtered;
	return has_fragile_query(input) ? &fragile : NULL;
}

static const Hazard *
repeat_hazard(const Input *input)
{
	static const Hazard is_volatile = {
		"the side that has the keys is volatile, and its one reading cannot be shared here",
		"Turn pg_pushdown.reuse_broadcast on, or declare the function STABLE if it is."
	};
	static const Hazard is_planned = {
		"the subquery that has the keys cannot be read twice, nor shared here",
		"Turn pg_pushdown.reuse_broadcast on."
	};
	RelOptInfo *rel = input->rel;

	if (input->rte->tablesample != NULL ||
		contain_volatile_functions(rte_expressions(input->rte)) ||
		contain_volatile_functions((Node *) rel->baserestrictinfo))
		return &is_volatile;
	if (input->rte->rtekind != RTE_SUBQUERY)
		return NULL;

	/* Core forgets the restrictions that it has pushed into a subquery. */
	if (rel->subroot != NULL && rel->baserestrict_min_security != UINT_MAX)
		return &is_planned;
	return query_repeat_hazard(input->rte->subquery);
}

/* A shared reading keeps columns, but cannot put the input's row together. */
static bool
needs_whole_row(List *columns)
{
	foreach_ptr(Expr, column, columns)
		if (!IsA(column, Var) || ((Var *) column)->varattno == 0 ||
			((Var *) column)->vartype == RECORDOID)
			return true;
	return false;
}

/*
 * EvalPlanQual could not find a shared row of its own level again.  In a
 * subquery it would get the rows that were stored for the old version of a row.
 */
static bool
may_be_rechecked(PlannerInfo *root)
{
	for (; root != NULL; root = root->parent_root)
		if (root->rowMarks != NIL ||
			(root->parse->commandType != CMD_SELECT && root->parse->commandType != CMD_INSERT))
			return true;
	return false;
}

static bool
can_share(const Input *input)
{
	if (!pushdown_reuse_broadcast || may_be_rechecked(input->level->root) ||
		input->rte->rtekind == RTE_CTE || needs_whole_row(input->rel->reltarget->exprs))
		return false;
	foreach_node(RestrictInfo, restriction, input->rel->baserestrictinfo)
		if (!can_copy(input, restriction) ||
			needs_whole_row(pull_var_clause((Node *) restriction->clause, 0)))
			return false;

	/* A crossed filter must be applied by the input's own scan. */
	foreach_ptr(Filter, filter, input->candidates)
		if (filter->above != NULL)
			return false;
	return true;
}

static bool
is_costly(const Input *input)
{
	PlannerInfo *root = input->level->root;
	QualCost	calls;

	if (input->rte->rtekind == RTE_FUNCTION)
	{
		cost_qual_eval(&calls, input->rte->functions, root);
		return calls.startup + calls.per_tuple > COSTLY_CALL;
	}
	if (input->rte->rtekind == RTE_SUBQUERY)
		return pushdown_always_apply || input->scan_cost > COSTLY_READING;

	/* Shared rows stay in the leader, so a plain table is better read twice. */
	return input->qual_cost > COSTLY_CALL ||
		(input->source_cost > COSTLY_READING && input->source_rows < input->tuples / 10 &&
		 (!root->glob->parallelModeOK || max_parallel_workers_per_gather == 0));
}

/*
 * What it costs to store a reading that the join needs anyway.  A large
 * subquery also gives up its order, and under a LIMIT the chance to end early.
 */
static Cost
sharing_cost(const Source *source)
{
	const Input *input = source->input;
	double		lost = !input->has_subquery || source->rows < MANY_SHARED_ROWS ? 0 :
		source->level->root->tuple_fraction > 0 ? 2 : 0.1;

	return SOURCE_STARTUP_COST + 2 * cpu_tuple_cost * source->rows + lost * input->scan_cost;
}

/*
 * Of a policy "tenant = x" and a condition "tenant = y", core may leave the
 * input only the second, and test x = y once, above a join.  A reading of the
 * input alone needs the first back, or it would see the rows that are hidden.
 */
static List *
lost_policies(const Input *input)
{
	List	   *kept = extract_actual_clauses(input->rel->baserestrictinfo, false);
	List	   *lost = NIL;

	foreach_ptr(List, quals, input->rte->securityQuals)
	{
		foreach_ptr(Expr, qual, list_difference(quals, kept))
		{
			RestrictInfo *restriction = make_simple_restrictinfo(input->level->root, qual);

			restriction->security_level = foreach_current_index(quals);
			lost = lappend(lost, restriction);
		}
	}
	return lost;
}

/*
 * Picks the restrictions for the source's own reading.  One that is left out
 * may have guarded another, which then must not be able to fail.
 */
static const Hazard *
copy_restrictions(Source *source)
{
	static const Hazard policy = {
		"the row security policy of the side that has the keys holds a subquery or a cast that cannot be run ahead"
	};
	Input	   *input = source->input;
	List	   *lost = lost_policies(input);
	List	   *safe = NIL;

	source->is_complete = true;
	foreach_node(RestrictInfo, restriction, list_concat_copy(lost, input->rel->baserestrictinfo))
	{
		if (can_copy(input, restriction))
			source->restrictions = lappend(source->restrictions, restriction);
		else if (restriction->security_level < input->level->root->qual_security_level)
			return &policy;
		else
			source->is_complete = false;
	}
	if (source->is_complete)
		return NULL;

	foreach_node(RestrictInfo, restriction, source->restrictions)
		if (restriction->security_level < input->level->root->qual_security_level ||
			!expr_may_raise((Node *) restriction->clause))
			safe = lappend(safe, restriction);
	source->restrictions = safe;
	source->rows *= input_selectivity(input, list_difference_ptr(safe, lost)) * input->tuples / input->rows;
	return NULL;
}

static void
note_expressions(Source *source, Node *expressions)
{
	PlannerInfo *root = source->level->root;

	source->is_correlated |= reads_outer_param(expressions, root);
	source->is_parallel_safe &= root->glob->parallelModeOK && is_parallel_safe(root, expressions);
}

static void
note_reading(Source *source)
{
	RangeTblEntry *rte = source->input->rte;

	source->is_parallel_safe = !source->is_shared &&
		(rte->rtekind == RTE_FUNCTION || rte->rtekind == RTE_VALUES ||
		 (rte->rtekind == RTE_RELATION && get_rel_persistence(rte->relid) != RELPERSISTENCE_TEMP));
	note_expressions(source, rte_expressions(rte));
	foreach_node(RestrictInfo, restriction, source->restrictions)
		note_expressions(source, (Node *) restriction->clause);

	foreach_ptr(Filter, filter, source->filters)
	{
		note_expressions(source, (Node *) filter->key);
		source->is_correlated |= filter->source->is_correlated;
		source->is_parallel_safe &= filter->source->is_parallel_safe;
		if (filter->source->level == source->level)
			source->relids = bms_add_members(source->relids, filter->source->relids);
	}
}

/* Sets input->source, or returns why it cannot. */
const Hazard *
make_source(Input *input)
{
	const Hazard *hazard = kind_hazard(input);
	const Hazard *unrepeatable = hazard ? NULL : repeat_hazard(input);
	bool		is_table = input->rte->rtekind == RTE_RELATION;
	Source	   *source;

	if (hazard != NULL || (unrepeatable != NULL && !can_share(input)))
		return hazard ? hazard : unrepeatable;

	source = palloc(sizeof(Source));
	*source = (Source) {
		.level = input->level,
		.input = input,
		.filters = is_table ? input->source_filters : NIL,
		.relids = bms_copy(input->rel->relids),
		.rows = is_table ? input->source_rows : input->rows,
		.cost = input->source_cost,
		.is_shared = unrepeatable != NULL || (is_costly(input) && can_share(input)),
	};
	if ((hazard = copy_restrictions(source)) != NULL)
		return hazard;
	source->is_restricted = !is_table || source->restrictions != NIL || source->filters != NIL;

	/* A table keeps its other paths: the join may do better with an index. */
	source->is_sole_reading = source->is_shared && (unrepeatable != NULL || !is_table);
	if (source->is_sole_reading || (source->is_shared && input->qual_cost > COSTLY_CALL))
		source->cost = sharing_cost(source);
	note_reading(source);
	input->source = source;
	return NULL;
}

Source *
make_array_source(PlanLevel *level, Expr *array)
{
	Source	   *source = palloc(sizeof(Source));

	*source = (Source) {
		.level = level,
		.array = array,
		.rows = 10,				/* as core guesses for an unknown array */
		.cost = SOURCE_STARTUP_COST,
		.is_restricted = true,
		.is_complete = true,
		.is_parallel_safe = true,
	};
	note_expressions(source, (Node *) array);
	return source;
}

/* Whether the source may compute this link's keys for all of its rows. */
const Hazard *
source_key_hazard(const Source *source, const Link *link)
{
	static const Hazard may_raise = {
		"the other side's key is an expression that could fail on a row that the query discards",
		"Join on a column."
	};
	static const Hazard unsafe = {
		"the other side's key is an expression that depends on an outer query or on the session"
	};
	Node	   *keys = (Node *) list_make2(link->low, link->high);
	const Link *written = link->written ? link->written : link;
	Node	   *written_keys = (Node *) list_make2(written->low, written->high);
	Source		with_keys = *source;

	/* With no third input to discard rows first, a hash join computes them all. */
	if (expr_may_raise(written_keys) &&
		(!source->is_complete || list_length(source->level->input_list) > 2 ||
		 is_fragile(source->level->root, written_keys)))
		return &may_raise;

	note_expressions(&with_keys, keys);
	return with_keys.is_correlated != source->is_correlated ||
		with_keys.is_parallel_safe != source->is_parallel_safe ? &unsafe : NULL;
}
