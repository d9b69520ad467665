/*
 * unwrap_column.c
 *	  Add a range on the bare column to a filter on a function of it.
 *
 * Before: WHERE date_trunc('month', ts) = '2024-03-01'
 * After:  WHERE CASE WHEN date_trunc('month', ts) = '2024-03-01' THEN true END IS NOT NULL
 *           AND ts >= '2024-03-01' AND ts <= '2024-03-31 23:59:59.999999'
 *
 * The filter stays, since the range may be loose.  Its new spelling passes the
 * same rows, but the planner expects nearly all of them to, and so counts only
 * the range.  If a view applies the function, the range goes into the view.
 *
 * Safe because the filter implies the range, if:
 * 1. The functions around the column keep its order (wrapper_inverse.c).
 * 2. It is compared by <, <=, =, >=, > or IN, or by ANDs and ORs of those.
 * 3. The other operand has one value for the whole statement.
 *
 * Counter-example for 1: extract(month FROM ts) = 3 holds in every year.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "analysis/column_origin.h"
#include "analysis/conjuncts.h"
#include "analysis/filter.h"
#include "analysis/row_estimate.h"
#include "analysis/view_column.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "rules/rules.h"
#include "rules/support/implied_filters.h"
#include "rules/support/query_builder.h"
#include "rules/support/wrapper_inverse.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

/* A longer IN list of times gets one range around all of its values. */
#define MAX_RANGES		16

/* The largest share of the rows that a range may keep, and still pay. */
#define MAX_SHARE		0.6

/* Of the whole table, if a sequential scan would compute the bounds for each row. */
#define MAX_SHARE_WITH_COSTLY_BOUNDS 0.1

static const Hazard value_varies = {"the value that it is compared with is volatile or comes from a subquery"};
static const Hazard not_searchable = {
	"the column is neither indexed nor a partition key",
	"Create an index on the column."
};
static const Hazard has_expression_index = {"an index or partition key on an expression may serve the filter as written"};
static const Hazard is_join_key = {"the same expression is a join key, and PostgreSQL carries the filter across"};
static const Hazard not_selective = {"the range would rule out few more rows"};

/* How to write a bound that does not fold to a constant. */
typedef enum BoundStyle
{
	BOUNDS_INLINE,				/* the planner can estimate it */
	BOUNDS_ONCE,				/* as an InitPlan, which scans need not repeat */
	BOUNDS_ANY_ZONE,			/* a looser constant, or none, for pruning at plan time */
} BoundStyle;

/* The filters of one WHERE or ON clause on one column. */
typedef struct Target
{
	List	   *levels;			/* of the query that has the column */
	Node	   *column;
	List	   *filters;		/* in that query's terms */
	List	   *written;		/* the same, as they stand in the clause */
	List	   *wrapped;		/* the functions of the column in them */
} Target;

typedef struct Derivation
{
	ParamListInfo params;
	BoundStyle	style;
	bool		costly;			/* some bound is not a constant */
} Derivation;

/* "wrapped <strategy> value", for any of the values. */
typedef struct Comparison
{
	WrappedColumn wrapped;
	int			strategy;
	List	   *values;
} Comparison;

/* ---- Match ---- */

static List *
array_elements(Node *array, ParamListInfo params)
{
	Const	   *constant;
	ArrayIterator iterator;
	List	   *elements = NIL;
	Oid			type;
	Datum		value;
	bool		is_null;

	if (IsA(array, ArrayExpr) && !((ArrayExpr *) array)->multidims)
		return ((ArrayExpr *) array)->elements;
	constant = (Const *) fold_constants(array, params);
	if (!IsA(constant, Const) || constant->constisnull)
		return NIL;

	type = ARR_ELEMTYPE(DatumGetArrayTypeP(constant->constvalue));
	iterator = array_create_iterator(DatumGetArrayTypeP(constant->constvalue), 0, NULL);
	while (array_iterate(iterator, &value, &is_null))
		elements = lappend(elements, makeConst(type, -1, InvalidOid, get_typlen(type), value, is_null, get_typbyval(type)));
	return elements;
}

static bool
match_comparison(Node *filter, ParamListInfo params, Comparison *comparison)
{
	bool		is_list = IsA(filter, ScalarArrayOpExpr) && ((ScalarArrayOpExpr *) filter)->useOr;
	List	   *args = test_operands(filter);
	Oid			operator;
	Node	   *value;

	if (args == NIL || !(is_list || is_opclause(filter)))
		return false;
	operator = is_list ? ((ScalarArrayOpExpr *) filter)->opno : ((OpExpr *) filter)->opno;

	if (match_wrapped_column(linitial(args), params, &comparison->wrapped))
		value = lsecond(args);
	else if (!is_list && match_wrapped_column(lsecond(args), params, &comparison->wrapped))
	{
		value = linitial(args);
		operator = get_commutator(operator);
	}
	else
		return false;
	if (reads_level_or_above(value, 0))
		return false;

	comparison->strategy =
		get_op_opfamily_strategy(operator, lookup_type_cache(exprType(comparison->wrapped.expr),
															 TYPECACHE_BTREE_OPFAMILY)->btree_opf);
	comparison->values = is_list ? array_elements(value, params) : list_make1(value);
	return comparison->strategy != InvalidStrategy && comparison->values != NIL &&
		(!is_list || comparison->strategy == BTEqualStrategyNumber) &&
		can_bound_by_type(exprType(linitial(comparison->values)));
}

/* Does the filter consist of comparisons, all on the target's column? */
static bool
match_filter(Node *filter, ParamListInfo params, Target *target)
{
	Comparison	comparison;
	ListCell   *lc;

	if (is_andclause(filter) || is_orclause(filter))
	{
		foreach(lc, ((BoolExpr *) filter)->args)
		{
			if (!match_filter(lfirst(lc), params, target))
				return false;
		}
		return true;
	}
	if (!match_comparison(filter, params, &comparison) ||
		(target->column != NULL && !equal(target->column, comparison.wrapped.column)))
		return false;
	target->column = comparison.wrapped.column;
	target->wrapped = list_append_unique(target->wrapped, comparison.wrapped.expr);
	return true;
}

static bool
has_subquery_input(Query *query)
{
	ListCell   *lc;

	foreach(lc, query->rtable)
	{
		if (is_open_subquery(lfirst(lc)))
			return true;
	}
	return false;
}

static List *
add_match(List *targets, const Target *match, Node *filter, Node *written)
{
	Target	   *target = NULL;
	ListCell   *lc;

	foreach(lc, targets)
	{
		Target	   *other = lfirst(lc);

		if (linitial(other->levels) == linitial(match->levels) && equal(other->column, match->column))
			target = other;
	}
	if (target == NULL)
	{
		target = palloc(sizeof(Target));
		*target = (Target) {match->levels, match->column};
		targets = lappend(targets, target);
	}
	target->filters = lappend(target->filters, filter);
	target->written = lappend(target->written, written);
	target->wrapped = list_concat_unique(target->wrapped, filter == written ? match->wrapped : pull_vars_of_level(written, 0));
	return targets;
}

static List *
match_targets(List *levels, List *conditions, bool enter_views, ParamListInfo params)
{
	List	   *targets = NIL;
	ListCell   *lc;

	foreach(lc, conditions)
	{
		Target		match = {levels};
		Node	   *filter = enter_views ? filter_on_computed_column(&match.levels, lfirst(lc)) : NULL;

		if (filter == NULL)
			filter = lfirst(lc);
		if (match_filter(filter, params, &match))
			targets = add_match(targets, &match, filter, lfirst(lc));
	}
	return targets;
}

/* ---- Derive ---- */

static Node *
finish_bound(Node *bound, Derivation *derivation)
{
	Query	   *once;

	bound = fold_constants(bound, derivation->params);
	if (IsA(bound, Const))
		return bound;
	derivation->costly = true;
	if (derivation->style != BOUNDS_ONCE)
		return bound;
	once = make_select();
	add_output(once, bound);
	return make_sublink(EXPR_SUBLINK, once);
}

static Node *
derive_side(const WrappedColumn *wrapped, Node *value, bool upper, bool strict, Derivation *derivation)
{
	BoundRequest request = {upper, strict, derivation->style == BOUNDS_ANY_ZONE};

	return make_comparison(wrapped->column, upper ? BTLessEqualStrategyNumber : BTGreaterEqualStrategyNumber,
						   finish_bound(column_bound(wrapped, value, request), derivation));
}

static Node *
derive_between(const WrappedColumn *wrapped, Node *low, Node *high, Derivation *derivation)
{
	return (Node *) make_andclause(list_make2(derive_side(wrapped, low, false, false, derivation),
											  derive_side(wrapped, high, true, false, derivation)));
}

/* An equality also serves hash partitions, unique indexes and joins. */
static Node *
derive_integer_equality(const Comparison *comparison, Derivation *derivation)
{
	ArrayExpr  *array = makeNode(ArrayExpr);
	ScalarArrayOpExpr *in_list = makeNode(ScalarArrayOpExpr);
	Node	   *column = comparison->wrapped.column;
	ListCell   *lc;

	foreach(lc, comparison->values)
		array->elements = lappend(array->elements, column_bound(&comparison->wrapped, lfirst(lc), (BoundRequest) {0}));
	if (list_length(array->elements) == 1)
		return make_comparison(column, BTEqualStrategyNumber, finish_bound(linitial(array->elements), derivation));

	array->array_typeid = INT8ARRAYOID;
	array->element_typeid = INT8OID;
	array->location = -1;
	in_list->opno = castNode(OpExpr, make_comparison(column, BTEqualStrategyNumber, make_bigint(0)))->opno;
	in_list->opfuncid = get_opcode(in_list->opno);
	in_list->useOr = true;
	in_list->args = list_make2(copyObject(column), finish_bound((Node *) array, derivation));
	in_list->location = -1;
	return (Node *) in_list;
}

static Node *
derive_from_comparison(const Comparison *comparison, Derivation *derivation)
{
	const WrappedColumn *wrapped = &comparison->wrapped;
	int			strategy = comparison->strategy;
	List	   *ranges = NIL;
	ListCell   *lc;

	if (strategy != BTEqualStrategyNumber)
		return derive_side(wrapped, linitial(comparison->values), strategy < BTEqualStrategyNumber,
						   strategy == BTLessStrategyNumber || strategy == BTGreaterStrategyNumber, derivation);
	if (!is_time_type(exprType(wrapped->column)))
		return derive_integer_equality(comparison, derivation);
	if (list_length(comparison->values) > MAX_RANGES)
		return derive_between(wrapped,
							  fold_constants(make_extreme(IS_LEAST, comparison->values), derivation->params),
							  fold_constants(make_extreme(IS_GREATEST, comparison->values), derivation->params),
							  derivation);

	foreach(lc, comparison->values)
		ranges = lappend(ranges, derive_between(wrapped, lfirst(lc), lfirst(lc), derivation));
	return list_length(ranges) == 1 ? linitial(ranges) : (Node *) make_orclause(ranges);
}

static Node *
derive_from_filter(Node *filter, Derivation *derivation)
{
	Comparison	comparison;
	List	   *parts = NIL;
	ListCell   *lc;

	if (match_comparison(filter, derivation->params, &comparison))
		return derive_from_comparison(&comparison, derivation);
	foreach(lc, castNode(BoolExpr, filter)->args)
		parts = lappend(parts, derive_from_filter(lfirst(lc), derivation));
	return (Node *) makeBoolExpr(((BoolExpr *) filter)->boolop, parts, -1);
}

static List *
derive_ranges(const Target *target, Derivation *derivation)
{
	return conjuncts_of(derive_from_filter((Node *) make_ands_explicit(target->filters), derivation));
}

/* ---- Judge ---- */

static bool
joins_on_any(Node *node, List *exprs)
{
	if (is_opclause(node) && list_length(((OpExpr *) node)->args) == 2 &&
		((list_member(exprs, get_leftop(node)) && contain_var_clause(get_rightop(node))) ||
		 (list_member(exprs, get_rightop(node)) && contain_var_clause(get_leftop(node)))))
		return true;
	return expression_tree_walker(node, joins_on_any, exprs);
}

/* Estimated at the table, which may lie below views. */
static double
range_selectivity(List *ranges, const ColumnOrigin *origin, ParamListInfo params)
{
	ListCell   *lc;

	ranges = copyObject(ranges);
	foreach(lc, pull_vars_of_level((Node *) ranges, 0))
		*lfirst_node(Var, lc) = *origin->var;
	return filter_selectivity(origin->levels, origin->var->varno, ranges, params);
}

/* The WHERE clause's comparisons of the bare column with a value. */
static List *
written_ranges(const Target *target)
{
	List	   *ranges = NIL;
	ListCell   *lc;

	foreach(lc, conjuncts_of(linitial_node(Query, target->levels)->jointree->quals))
	{
		Node	   *condition = lfirst(lc);

		if (is_opclause(condition) && list_member(((OpExpr *) condition)->args, target->column) &&
			list_length(pull_vars_of_level(condition, 0)) == 1 && !contain_leaked_vars(condition))
			ranges = lappend(ranges, condition);
	}
	return ranges;
}

/* On success, "ranges" are the conditions to add. */
static const Hazard *
plan_ranges(RuleContext *context, Query *query, const Target *target, List **ranges)
{
	Derivation	derivation = {context->params, BOUNDS_INLINE};
	Derivation	once = {context->params, BOUNDS_ONCE};
	Derivation	any_zone = {context->params, BOUNDS_ANY_ZONE};
	ColumnOrigin origin;
	bool		known = find_column_origin(target->levels, target->column, &origin);
	bool		prunes = known && (column_is_partition_key(&origin) ||
								   get_rel_relkind(origin.table) == RELKIND_FOREIGN_TABLE);
	List	   *constant_ranges;

	if (contain_volatile_functions((Node *) target->filters) || checkExprHasSubLink((Node *) target->filters))
		return &value_varies;
	if (!pushdown_always_apply)
	{
		if (!prunes && !(known && column_is_in_index(&origin)))
			return &not_searchable;
		if (column_is_in_key_expression(&origin))
			return &has_expression_index;
		if (joins_on_any((Node *) query->jointree, target->wrapped))
			return &is_join_key;
	}

	*ranges = derive_ranges(target, &derivation);
	if (!pushdown_always_apply)
	{
		List	   *written = written_ranges(target);
		double		before = range_selectivity(written, &origin, context->params);
		double		after = range_selectivity(list_concat(written, *ranges), &origin, context->params);

		if (after > MAX_SHARE * before || (derivation.costly && !prunes && after > MAX_SHARE_WITH_COSTLY_BOUNDS))
			return &not_selective;
	}

	/* Every row of a partition that survives would compute an inline bound. */
	if (prunes && derivation.costly)
	{
		*ranges = derive_ranges(target, &once);
		constant_ranges = derive_ranges(target, &any_zone);
		if (!any_zone.costly)
			*ranges = list_concat(*ranges, constant_ranges);
	}
	return NULL;
}

/* ---- Change ---- */

static Node *
hide_from_estimates(Node *filter)
{
	return make_null_test(make_case(filter, makeBoolConst(true, false), NULL), IS_NOT_NULL);
}

static bool
unwrap_in_clause(RuleContext *context, Query *query, Node **quals)
{
	List	   *conditions = conjuncts_of(*quals);
	bool		enter_views = quals == &query->jointree->quals && has_subquery_input(query);
	bool		changed = false;
	ListCell   *lc;

	if (conditions == NIL)
		return false;
	foreach(lc, match_targets(level_queries(context->level), conditions, enter_views, context->params))
	{
		Target	   *target = lfirst(lc);
		Query	   *owner = linitial(target->levels);
		Var		   *column = castNode(Var, strip_relabeling(target->column));
		const char *name = get_rte_attribute_name(rt_fetch(column->varno, owner->rtable), column->varattno);
		List	   *ranges = NIL;
		const Hazard *hazard = plan_ranges(context, query, target, &ranges);

		if (hazard != NULL)
		{
			report_declined(context->rule, name, hazard);
			continue;
		}
		mark_implied((Node *) make_ands_explicit(ranges), is_implied(linitial(target->written)));
		conditions = list_difference_ptr(conditions, target->written);
		if (owner == query)
			conditions = list_concat(conditions, ranges);
		else
			AddQual(owner, (Node *) make_ands_explicit(ranges));
		owner->hasSubLinks |= checkExprHasSubLink((Node *) ranges);
		conditions = lappend(conditions, hide_from_estimates((Node *) make_ands_explicit(target->written)));
		*quals = (Node *) make_ands_explicit(conditions);
		report_applied(context->rule, name, "a range on the bare column was added");
		changed = true;
	}
	return changed;
}

static bool
unwrap_in_jointree(RuleContext *context, Query *query, Node *node)
{
	bool		changed = false;
	ListCell   *lc;

	if (node != NULL && IsA(node, FromExpr))
	{
		foreach(lc, ((FromExpr *) node)->fromlist)
			changed |= unwrap_in_jointree(context, query, lfirst(lc));
		changed |= unwrap_in_clause(context, query, &((FromExpr *) node)->quals);
	}
	else if (node != NULL && IsA(node, JoinExpr))
	{
		JoinExpr   *join = (JoinExpr *) node;

		changed |= unwrap_in_jointree(context, query, join->larg);
		changed |= unwrap_in_jointree(context, query, join->rarg);
		if (join->jointype != JOIN_FULL)
			changed |= unwrap_in_clause(context, query, &join->quals);
	}
	return changed;
}

bool
rule_unwrap_column(RuleContext *context, Query *query)
{
	return unwrap_in_jointree(context, query, (Node *) query->jointree);
}
