/*
 * known_filters.c
 *	  The filters that bear on each part of a query level.
 *
 * A level's filters are those written in it, those that PostgreSQL will push
 * into it from above, those that its subqueries have applied, and all that
 * follow from these across equalities.  The rules read them from here, so each
 * sees through any stack of views without moving what the planner would move.
 *
 * Nothing here says that a filter is safe to evaluate early.
 */
#include "postgres.h"

#include "analysis/column_origin.h"
#include "analysis/conjuncts.h"
#include "analysis/equality.h"
#include "analysis/filter.h"
#include "analysis/known_filters.h"
#include "analysis/pushable.h"
#include "compat.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/prep.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

/* Past this many in a region, no more are inferred. */
#define MAX_FILTERS 1000

/* How many levels down to look for filters; each level looks anew. */
#define MAX_LOOKDOWN 3

typedef struct LevelFilters
{
	List	   *regions;
	List	   *inherited;		/* what the planner pushes in from above */
	bool		volatility_checked;
	bool		is_volatile;
} LevelFilters;

typedef struct Analysis
{
	Query	   *query;
	int			lookdown;		/* levels below the one that asked */
	List	   *regions;
} Analysis;

typedef struct Outputs
{
	List	   *exprs;			/* canonical, by column number */
	Index		rtindex;
	bool		missing;
} Outputs;

static const Hazard is_volatile = {
	"its FROM or WHERE clause calls a volatile function",
	"Mark the function STABLE or IMMUTABLE if it has no side effects."
};

static List *analyze_query(Query *query, List *given, int lookdown);

static KnownFilter *
make_filter(Node *expr, FilterStatus status, Node *written)
{
	ExprInputs	inputs = expr_inputs(expr);
	KnownFilter *filter;

	if (inputs.immovable || (inputs.relations == NULL) == !inputs.outer)
		return NULL;
	filter = palloc0(sizeof(KnownFilter));
	filter->expr = expr;
	filter->relations = inputs.relations;
	filter->status = status;
	filter->written = written;
	return filter;
}

/* Appends each conjunct that is new, and that reads one level's columns. */
static List *
add_filter(List *filters, Node *expr, const KnownFilter *like)
{
	ListCell   *lc;

	foreach(lc, conjuncts_of(expr))
	{
		KnownFilter *filter = make_filter(lfirst(lc), like->status, like->written);
		ListCell   *known;

		if (filter == NULL)
			continue;
		foreach(known, filters)
			if (((KnownFilter *) lfirst(known))->unless_null <= like->unless_null &&
				equal(((KnownFilter *) lfirst(known))->expr, filter->expr))
				break;
		if (known != NULL)
			continue;
		filter->subject = like->subject;
		filter->unless_null = like->unless_null;
		filters = lappend(filters, filter);
	}
	return filters;
}

/* ---- What is written ---- */

static bool
reads_a_column(Node *expr)
{
	ExprInputs	inputs = expr_inputs(expr);

	return inputs.relations != NULL || inputs.outer;
}

static void
add_conditions(Analysis *analysis, Region *region, Node *quals)
{
	ListCell   *lc;

	foreach(lc, conjuncts_of(quals))
	{
		Node	   *condition = lfirst(lc);
		KnownFilter *filter;

		if (semi_join_sublink(condition) != NULL)
			region->sublinks = lappend(region->sublinks, condition);
		if (expr_inputs(condition).immovable)
			continue;

		condition = canonical_expr(analysis->query, condition);
		if (is_equality_test(condition) &&
			reads_a_column(get_leftop(condition)) && reads_a_column(get_rightop(condition)))
			region->equalities = lappend(region->equalities, condition);
		filter = make_filter(condition, FILTER_APPLIED, lfirst(lc));
		if (filter != NULL)
			region->filters = lappend(region->filters, filter);
	}
}

/* The planner makes an inner join of one whose NULL-extended rows are rejected. */
static bool
join_is_inner(Region *region, JoinExpr *join)
{
	Relids		nullable;
	ListCell   *lc;

	if (join->jointype != JOIN_LEFT && join->jointype != JOIN_RIGHT)
		return join->jointype == JOIN_INNER;
	nullable = relids_in_jointree(join->jointype == JOIN_LEFT ? join->rarg : join->larg);
	foreach(lc, region->filters)
	{
		KnownFilter *filter = lfirst(lc);

		if (!filter->unless_null && bms_overlap(filter->relations, nullable) &&
			bms_overlap(find_nonnullable_rels(filter->expr), nullable))
			return true;
	}
	return false;
}

static void
add_jointree(Analysis *analysis, Region *region, Node *node)
{
	JoinExpr   *join = (JoinExpr *) node;
	ListCell   *lc;

	check_stack_depth();
	if (IsA(node, RangeTblRef))
		region->members = bms_add_member(region->members, ((RangeTblRef *) node)->rtindex);
	else if (IsA(node, FromExpr))
	{
		add_conditions(analysis, region, ((FromExpr *) node)->quals);
		foreach(lc, ((FromExpr *) node)->fromlist)
			add_jointree(analysis, region, lfirst(lc));
	}
	else if (join_is_inner(region, join))
	{
		add_conditions(analysis, region, join->quals);
		add_jointree(analysis, region, join->larg);
		add_jointree(analysis, region, join->rarg);
	}
	else
	{
		if (join->jointype == JOIN_LEFT || join->jointype == JOIN_RIGHT)
			add_jointree(analysis, region, join->jointype == JOIN_LEFT ? join->larg : join->rarg);
		region->outer_joins = lappend(region->outer_joins, join);
	}
}

/* ---- What subqueries have applied ---- */

static Node *
column_as_output(Var *column, void *arg)
{
	Outputs    *outputs = arg;
	ListCell   *lc;

	foreach(lc, outputs->exprs)
		if (equal(lfirst(lc), column))
			return (Node *) makeVar((int) outputs->rtindex, (AttrNumber) (foreach_current_index(lc) + 1),
									column->vartype, column->vartypmod, column->varcollid, 0);
	outputs->missing = true;
	return (Node *) column;
}

static Node *
test_on_outputs(Node *test, void *arg)
{
	Outputs    *outputs = arg;

	outputs->missing = expr_inputs(test).outer;
	test = replace_columns(test, column_as_output, outputs);
	return outputs->missing ? NULL : test;
}

/* The filters that every joined row of a subquery has passed. */
static List *
filters_passed_in(Analysis *analysis, Query *subquery)
{
	List	   *regions = NIL;

	if (analysis->lookdown < MAX_LOOKDOWN && subquery->groupingSets == NIL)
		regions = analyze_query(subquery, NIL, analysis->lookdown + 1);
	return regions != NIL ? ((Region *) linitial(regions))->filters : NIL;
}

/* Those of them that can be spelled with its output columns, as expressions. */
static List *
output_guarantees(Analysis *analysis, Query *subquery, Index rtindex)
{
	List	   *passed = filters_passed_in(analysis, subquery);
	Outputs		outputs = {.rtindex = rtindex};
	List	   *guarantees = NIL;
	ListCell   *lc;

	if (passed == NIL)
		return NIL;
	foreach(lc, subquery->targetList)
	{
		TargetEntry *output = lfirst(lc);
		Node	   *expr = ungrouped_expr(subquery, (Node *) output->expr);

		outputs.exprs = lappend(outputs.exprs,
								!output->resjunk && IsA(expr, Var) ? canonical_expr(subquery, expr) : NULL);
	}
	foreach(lc, passed)
	{
		Node	   *guarantee = map_tests(((KnownFilter *) lfirst(lc))->expr, test_on_outputs, &outputs);

		if (guarantee != NULL)
			guarantees = lappend(guarantees, guarantee);
	}
	return guarantees;
}

/* The number of the subquery's column that one test of an IN compares, or 0. */
static AttrNumber
compared_column(Node *test)
{
	Node	   *right = is_equality_test(test) ? strip_relabeling(get_rightop(test)) : NULL;

	if (right == NULL || !IsA(right, Param) || ((Param *) right)->paramkind != PARAM_SUBLINK)
		return 0;
	return (AttrNumber) ((Param *) right)->paramid;
}

static Node *
parameter_as_column(Node *node, void *arg)
{
	Param	   *param = (Param *) node;

	if (node != NULL && IsA(node, Param) && param->paramkind == PARAM_SUBLINK)
		return (Node *) makeVar(1, (AttrNumber) param->paramid, param->paramtype,
								param->paramtypmod, param->paramcollid, 0);
	return expression_tree_mutator(node, parameter_as_column, arg);
}

/* Carries a filter over an IN, to or from the subquery's output columns. */
static List *
filter_across_in(Query *query, SubLink *sublink, Node *filter, bool inward)
{
	List	   *carried = NIL;
	ListCell   *lc;

	foreach(lc, conjuncts_of(sublink->testexpr))
	{
		OpExpr	   *test = lfirst(lc);
		Equality	equality;
		Node	   *outside;
		Node	   *inside;

		if (compared_column((Node *) test) == 0 || expr_inputs(get_leftop(test)).immovable)
			continue;
		equality = (Equality) {test->opno, test->inputcollid};
		outside = canonical_expr(query, get_leftop(test));
		inside = parameter_as_column(get_rightop(test), NULL);
		carried = list_concat(carried, conjuncts_of(inward ?
													filter_across_equality(filter, outside, inside, &equality) :
													filter_across_equality(filter, inside, outside, &equality)));
	}
	return carried;
}

/* The planner carries nothing but "= constant" over an equality. */
static FilterStatus
status_when_carried(Node *filter, FilterStatus status)
{
	return (status == FILTER_APPLIED || status == FILTER_INSIDE) && is_equality_test(filter) ?
		FILTER_APPLIED : FILTER_INFERRED;
}

static FilterStatus
status_inside(Query *subquery)
{
	return subquery->hasAggs || subquery->groupClause || subquery->distinctClause || subquery->sortClause ||
		subquery->hasWindowFuncs || subquery->limitCount || subquery->limitOffset ?
		FILTER_HIDDEN : FILTER_INSIDE;
}

static void
add_sublink_guarantees(Analysis *analysis, Region *region, SubLink *sublink)
{
	Query	   *subquery = (Query *) sublink->subselect;
	List	   *found = NIL;
	ListCell   *lc;

	if (sublink->subLinkType == ANY_SUBLINK)
	{
		foreach(lc, output_guarantees(analysis, subquery, 1))
			found = list_concat(found, filter_across_in(analysis->query, sublink, lfirst(lc), false));
	}
	else if (!subquery->hasAggs && subquery->havingQual == NULL)
	{
		foreach(lc, filters_passed_in(analysis, subquery))
		{
			KnownFilter *filter = lfirst(lc);

			if (filter->relations != NULL || filter->subject == NULL)
				continue;
			found = lappend(found, copyObject(filter->expr));
			IncrementVarSublevelsUp(llast(found), -1, 1);
		}
	}
	foreach(lc, found)
	{
		KnownFilter like = {.status = status_when_carried(lfirst(lc), status_inside(subquery))};

		region->filters = add_filter(region->filters, canonical_expr(analysis->query, lfirst(lc)), &like);
	}
}

static void
add_guarantees(Analysis *analysis, Region *region)
{
	int			member = -1;
	ListCell   *lc;

	if (analysis->lookdown == 0 && region->equalities == NIL && region->sublinks == NIL &&
		region->outer_joins == NIL)
		return;					/* they would lead nowhere */

	while ((member = bms_next_member(region->members, member)) >= 0)
	{
		RangeTblEntry *rte = rt_fetch(member, analysis->query->rtable);

		if (rte->rtekind != RTE_SUBQUERY)
			continue;
		foreach(lc, output_guarantees(analysis, rte->subquery, member))
			region->filters = add_filter(region->filters, lfirst(lc),
										 &(KnownFilter) {.status = status_inside(rte->subquery)});
	}
	foreach(lc, region->sublinks)
		if (IsA(lfirst(lc), SubLink))
			add_sublink_guarantees(analysis, region, lfirst(lc));
}

/* ---- What follows ---- */

static void
carry_filter(Region *region, KnownFilter *filter, OpExpr *join, Node *from, Node *to)
{
	Equality	equality = {join->opno, join->inputcollid};
	Node	   *carried;

	/* Going on from a part of an expression could nest it without end. */
	if (filter->subject != NULL && !equal(filter->subject, strip_relabeling(from)))
		return;
	if (filter->unless_null && contain_nonstrict_functions(from))
		return;
	carried = filter_across_equality(filter->expr, from, to, &equality);
	if (carried != NULL)
	{
		KnownFilter like = {.subject = strip_relabeling(to)};

		like.status = status_when_carried(filter->expr, filter->status);
		region->filters = add_filter(region->filters, carried, &like);
	}
}

static void
add_inferences(Region *region)
{
	/* The list grows meanwhile, so filters travel along chains of joins. */
	for (int i = 0; i < list_length(region->filters) && list_length(region->filters) < MAX_FILTERS; i++)
	{
		KnownFilter *filter = list_nth(region->filters, i);
		ListCell   *lc;

		if (list_member_ptr(region->equalities, filter->expr))
			continue;
		foreach(lc, region->equalities)
		{
			OpExpr	   *join = lfirst(lc);

			carry_filter(region, filter, join, get_leftop(join), get_rightop(join));
			carry_filter(region, filter, join, get_rightop(join), get_leftop(join));
		}
	}
}

/*
 * The filters that hold of each preserved row that finds a match.  Those of
 * earlier nullable sides count too, since NULL matches nothing.
 */
static List *
filters_on_preserved_side(Analysis *analysis, Region *region, JoinExpr *join)
{
	Relids		preserved = relids_in_jointree(join->jointype == JOIN_LEFT ? join->larg : join->rarg);
	Relids		read = expr_inputs(canonical_expr(analysis->query, join->quals)).relations;
	List	   *filters = NIL;
	ListCell   *lc;

	foreach(lc, analysis->regions)
	{
		Region	   *source = lfirst(lc);
		ListCell   *cell;

		if (source != region && !(bms_overlap(source->members, read) && bms_is_subset(source->members, preserved)))
			continue;
		foreach(cell, source->filters)
		{
			KnownFilter *filter = lfirst(cell);
			KnownFilter like = {.status = filter->status, .unless_null = source != region};

			if (!filter->unless_null && bms_overlap(filter->relations, read) &&
				bms_is_subset(filter->relations, source == region ? preserved : source->members))
				filters = add_filter(filters, filter->expr, &like);
		}
	}
	return filters;
}

static void
add_region(Analysis *analysis, Node **top, JoinExpr *outer_join, List *given)
{
	Region	   *region = palloc0(sizeof(Region));
	ListCell   *lc;

	analysis->regions = lappend(analysis->regions, region);
	region->top = top;
	region->filters = list_copy(given);
	if (outer_join == NULL)
		region->quals = &analysis->query->jointree->quals;
	else if (outer_join->jointype != JOIN_FULL)
	{
		region->quals = &outer_join->quals;
		add_conditions(analysis, region, outer_join->quals);
	}
	add_jointree(analysis, region, *top);
	add_guarantees(analysis, region);
	add_inferences(region);

	foreach(lc, region->outer_joins)
	{
		JoinExpr   *join = lfirst(lc);
		List	   *passed = join->jointype == JOIN_FULL ? NIL : filters_on_preserved_side(analysis, region, join);

		if (join->jointype != JOIN_LEFT)
			add_region(analysis, &join->larg, join, passed);
		if (join->jointype != JOIN_RIGHT)
			add_region(analysis, &join->rarg, join, passed);
	}
}

/* Returns the regions, outermost first. */
static List *
analyze_query(Query *query, List *given, int lookdown)
{
	Analysis	analysis = {query, lookdown};

	/* Before 17, the condition of a MERGE stands where a WHERE clause would. */
	if (query->jointree != NULL && query->setOperations == NULL && query->commandType != CMD_MERGE)
		add_region(&analysis, (Node **) &query->jointree, NULL, given);
	return analysis.regions;
}

/* ---- What comes from above ---- */

bool
level_is_behind_barrier(const Level *level)
{
	return level->rtindex != 0 && rt_fetch(level->rtindex, level->parent->query->rtable)->security_barrier;
}

/* The parent's region in which this level is a condition, if it is one. */
Region *
region_of_sublink(Level *level)
{
	ListCell   *lc;

	if (level->sublink->subLinkType != EXISTS_SUBLINK && level->sublink->subLinkType != ANY_SUBLINK)
		return NULL;
	foreach(lc, level_regions(level->parent))
	{
		Region	   *region = lfirst(lc);
		ListCell   *condition;

		foreach(condition, region->sublinks)
			if (semi_join_sublink(lfirst(condition)) == level->sublink)
				return region;
	}
	return NULL;
}

/* The filters on the outer row of a subquery, spelled as it would spell them. */
static List *
filters_on_outer_row(Level *level)
{
	Region	   *region = level->sublink ? region_of_sublink(level) : NULL;
	List	   *filters = NIL;
	ListCell   *lc;

	foreach(lc, region ? region->filters : NIL)
	{
		KnownFilter *filter = lfirst(lc);
		Node	   *expr = copyObject(filter->expr);

		IncrementVarSublevelsUp(expr, 1, 0);
		filters = add_filter(filters, expr, &(KnownFilter) {.status = filter->status, .unless_null = filter->unless_null});
	}
	return filters;
}

static List *
inherited_filters(Level *level)
{
	Query	   *query = level->query;
	List	   *filters = NIL;
	ListCell   *lc;

	foreach(lc, filters_on_output(level))
	{
		KnownFilter *filter = lfirst(lc);
		const Hazard *hazard;

		if (filter->status != FILTER_APPLIED ||
			pushable_part(query, filter->expr, level_is_behind_barrier(level), &hazard) != filter->expr ||
			!planner_pushes_filter(query, filter->expr))
			continue;
		if (query->setOperations != NULL)
			filters = lappend(filters, filter);
		else
			filters = add_filter(filters, canonical_expr(query, filter_on_inputs(query, filter->expr)),
								 &(KnownFilter) {.status = FILTER_APPLIED, .written = filter->written});
	}
	return filters;
}

static LevelFilters *
known_filters(Level *level)
{
	if (level->known == NULL)
	{
		LevelFilters *known = palloc0(sizeof(LevelFilters));

		known->inherited = inherited_filters(level);
		known->regions = analyze_query(level->query, list_concat(filters_on_outer_row(level), known->inherited), 0);
		level->known = known;
	}
	return level->known;
}

List *
level_regions(Level *level)
{
	return known_filters(level)->regions;
}

/* Those that the planner will bring in from above, as WHERE would spell them. */
List *
filters_pushed_in(Level *level)
{
	return known_filters(level)->inherited;
}

Region *
region_of_relation(Level *level, Index rtindex)
{
	ListCell   *lc;

	foreach(lc, level_regions(level))
		if (bms_is_member((int) rtindex, ((Region *) lfirst(lc))->members))
			return lfirst(lc);
	return NULL;
}

/* Dropping rows early must not change how often a volatile function runs. */
const Hazard *
level_filtering_hazard(Level *level)
{
	LevelFilters *known = known_filters(level);

	if (!known->volatility_checked)
	{
		Query		inputs = {.type = T_Query, .rtable = level->query->rtable, .jointree = level->query->jointree};

		known->is_volatile = contain_volatile_functions((Node *) &inputs);
		known->volatility_checked = true;
	}
	return known->is_volatile ? &is_volatile : NULL;
}

/*
 * The filters on one FROM item alone that it has not applied itself.  Its rows
 * that fail them may be dropped, unless there is a level_filtering_hazard().
 */
List *
filters_on_relation(Level *level, Index rtindex)
{
	Region	   *region = region_of_relation(level, rtindex);
	List	   *filters = NIL;
	ListCell   *lc;

	foreach(lc, region ? region->filters : NIL)
	{
		KnownFilter *filter = lfirst(lc);

		if ((filter->status == FILTER_APPLIED || filter->status == FILTER_INFERRED) &&
			bms_is_member((int) rtindex, filter->relations))
		{
			Node	   *part = part_on_relation(filter->expr, rtindex);

			filters = add_filter(filters, part, &(KnownFilter) {.status = filter->status,
								 .written = part == filter->expr ? filter->written : NULL});
		}
	}
	return filters;
}

/* The same for a level's output columns, whose Vars' varno means nothing. */
List *
filters_on_output(Level *level)
{
	Region	   *region;
	List	   *filters = NIL;
	ListCell   *lc;

	if (level->rtindex != 0)
		return level->parent->query->setOperations != NULL ?
			known_filters(level->parent)->inherited : filters_on_relation(level->parent, level->rtindex);

	region = is_subquery_of_in(level) ? region_of_sublink(level) : NULL;
	foreach(lc, region ? region->filters : NIL)
	{
		KnownFilter *filter = lfirst(lc);
		ListCell   *carried;

		if (filter->unless_null)
			continue;
		foreach(carried, filter_across_in(level->parent->query, level->sublink, filter->expr, true))
			filters = add_filter(filters, lfirst(carried),
								 &(KnownFilter) {.status = status_when_carried(filter->expr, filter->status)});
	}
	return filters;
}
