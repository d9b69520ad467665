/*
 * cte_inline.c
 *	  Give each reader of a shared WITH query its own copy, when each needs only
 *	  a small part of it.
 *
 * Before: WITH t AS (SELECT * FROM transfers WHERE NOT reversed)
 *         SELECT * FROM t WHERE payer = 7 UNION ALL SELECT * FROM t WHERE payee = 7
 * After:  the same, with t AS NOT MATERIALIZED
 *
 * The planner then pushes each reader's filters in, and run-time filters can
 * follow.  Safe if:
 * 1. The query is a plain SELECT: not MATERIALIZED, recursive or a write.
 * 2. Each run of it gives the same rows; see analysis/repeatable.c.
 * 3. No condition that could fail, or split a group of equal values, may sink
 *    into a copy.
 *
 * Counter-example for 3: t keeps the settings whose kind is 'int', and a reader
 * asks for value::int > 0.  Inlined, the cast may meet the other settings.
 */
#include "postgres.h"

#include <math.h>

#include "analysis/column_origin.h"
#include "analysis/conjuncts.h"
#include "analysis/exposure.h"
#include "analysis/filter.h"
#include "analysis/repeatable.h"
#include "analysis/row_estimate.h"
#include "analysis/work_estimate.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "rules/rules.h"
#include "rules/support/cte_readers.h"
#include "rules/support/filter_placement.h"

/* Each copy is planned, and chains of WITH queries multiply them. */
#define MAX_COPIED_LEVELS 128

/* Reading fewer rows than this takes no longer than planning a copy. */
#define MIN_ROWS 2000

/* The copies together must do at most this share of the original's work. */
#define MAX_SHARE 0.6

/* Less if every reader has a filter, so that cte_filter can serve with one run. */
#define MAX_SHARE_IF_FILTERED 0.3

static const Hazard too_many_copies = {"a copy for each reader would take too long to plan"};
static const Hazard may_fail = {"a reader's condition could raise an error, or split a group of equal values, inside it"};
static const Hazard is_small = {"it reads few rows"};
static const Hazard cheaper_shared = {"computing it once is cheaper than once for each reader"};

static int
count_levels(Level *level)
{
	int			count = 1;
	ListCell   *lc;

	foreach(lc, sublevels(level))
		count += count_levels(lfirst(lc));
	return count;
}

static int
levels_to_copy(SharedCte *shared)
{
	return list_length(shared->readers) * count_levels(&(Level) {.query = shared->body});
}

/* A copy there would run again for each outer row. */
static bool
is_read_repeatedly(Level *reader, Level *owner)
{
	for (; reader != owner; reader = reader->parent)
		if (reads_enclosing_query(reader->query) || (reader->cte != NULL && reader->cte->cterecursive))
			return true;
	return false;
}

static List *
filter_exprs(List *filters)
{
	List	   *exprs = NIL;
	ListCell   *lc;

	foreach(lc, filters)
		exprs = lappend(exprs, ((Filter *) lfirst(lc))->expr);
	return exprs;
}

/* How many rows a FROM item will bring to its joins. */
static double
rows_joined(Level *level, Index rtindex)
{
	RangeTblEntry *rte = rt_fetch(rtindex, level->query->rtable);
	List	   *levels = level_queries(level);
	List	   *filters = copyObject(filter_exprs(filters_on_relation(level, rtindex)));
	double		rows = INFINITY;

	if (rte->rtekind == RTE_RELATION)
		rows = table_rows(rte->relid);
	else if (rte->rtekind == RTE_VALUES)
		rows = list_length(rte->values_lists);
	else if (rte->rtekind == RTE_SUBQUERY)
		rows = estimate_rows(derived_table_levels(levels, rte), level->params).returned;
	return Max(rows * filter_selectivity(levels, rtindex, filters, level->params), 1);
}

/* The side of an equality that is a bare column of the reader, if any. */
static Var *
joined_column(Node *equality, Index reader)
{
	ListCell   *lc;

	foreach(lc, is_equality_test(equality) ? test_operands(equality) : NIL)
	{
		Var		   *column = (Var *) strip_relabeling(lfirst(lc));

		if (IsA(column, Var) && reads_only_relation((Node *) column, reader))
			return column;
	}
	return NULL;
}

/* The least work that a run-time filter from one of the reader's joins leaves. */
static double
work_for_joins(SharedCte *shared, CteReader *reader)
{
	Level	   *level = reader->level;
	Region	   *region = region_of_relation(level, reader->rtindex);
	double		least = INFINITY;
	ListCell   *lc;

	if (region == NULL || !(pushdown_enable_row_filter || pushdown_enable_dynamic_pruning))
		return least;
	foreach(lc, region->equalities)
	{
		Var		   *column = joined_column(lfirst(lc), reader->rtindex);
		int			other;

		if (column != NULL && bms_get_singleton_member(bms_del_member(inputs_of(lfirst(lc)), (int) reader->rtindex), &other))
			least = fmin(least, work_for_keys(shared->levels, column, rows_joined(level, other), level->params));
	}
	foreach(lc, region->sublinks)
	{
		SubLink    *in = lfirst(lc);
		Var		   *column = IsA(in, SubLink) && in->testexpr ? joined_column(in->testexpr, reader->rtindex) : NULL;

		if (column != NULL)
		{
			RowEstimate keys = estimate_rows(lcons(in->subselect, level_queries(level)), level->params);

			least = fmin(least, work_for_keys(shared->levels, column, keys.returned, level->params));
		}
	}
	return least;
}

static const Hazard *
cost_hazard(RuleContext *context, SharedCte *shared)
{
	double		once = work_for_filters(shared->levels, NIL, context->params);
	double		copies = 0;
	double		limit = MAX_SHARE_IF_FILTERED;
	ListCell   *lc;

	if (once < MIN_ROWS)
		return &is_small;
	foreach(lc, shared->readers)
	{
		CteReader  *reader = lfirst(lc);
		double		filtered = work_for_filters(shared->levels, filter_exprs(filters_of_reader(reader)), context->params);

		if (filtered >= once)
			limit = MAX_SHARE;
		if (is_read_repeatedly(reader->level, context->level))
			return &cheaper_shared;
		copies += fmin(filtered, work_for_joins(shared, reader));
		if (copies > MAX_SHARE * once)
			return &cheaper_shared;
	}
	return copies > limit * once ? &cheaper_shared : NULL;
}

/* Then cte_filter does as well with one run. */
static bool
readers_want_the_same(List *readers)
{
	List	   *first = NIL;
	ListCell   *lc;

	foreach(lc, readers)
	{
		List	   *filters = (List *) without_varnos((Node *) filter_exprs(filters_of_reader(lfirst(lc))));

		if (filters == NIL || (first != NIL && !equal(filters, first)))
			return false;
		first = filters;
	}
	return list_length(readers) > 1;
}

static bool
some_reader_is_restricted(List *readers)
{
	ListCell   *lc;

	foreach(lc, readers)
	{
		CteReader  *reader = lfirst(lc);
		Region	   *region = region_of_relation(reader->level, reader->rtindex);

		if (region != NULL && (region->filters != NIL || region->sublinks != NIL))
			return true;
	}
	return false;
}

static const Hazard *
inlining_hazard(RuleContext *context, SharedCte *shared)
{
	const Hazard *hazard = NULL;
	ListCell   *lc;

	if (context->copied_levels + levels_to_copy(shared) > MAX_COPIED_LEVELS)
		return &too_many_copies;

	/* The judgment goes first, since it turns most queries away. */
	if (!pushdown_always_apply)
		hazard = readers_want_the_same(shared->readers) ? &cheaper_shared : cost_hazard(context, shared);
	if (hazard == NULL)
		hazard = query_repeat_hazard(shared->body);
	foreach(lc, shared->readers)
	{
		CteReader  *reader = lfirst(lc);

		if (hazard == NULL)
			hazard = early_filter_hazard(reader->level);
		if (hazard == NULL && inlining_exposes_errors(reader->level, reader->rtindex, shared->body))
			hazard = &may_fail;
	}
	return hazard;
}

static bool
inline_shared_cte(RuleContext *context, SharedCte *shared)
{
	Placement	outcome = {0};

	if (!some_reader_is_restricted(shared->readers))
		return false;
	outcome.hazard = inlining_hazard(context, shared);
	if (outcome.hazard == NULL)
	{
		context->copied_levels += levels_to_copy(shared);
		inline_cte(shared->cte, shared->readers);
		outcome.changed = true;
	}
	return conclude(context, shared->cte->ctename, &outcome, "each reader computes just the part that it needs");
}

bool
rule_cte_inline(RuleContext *context, Query *query)
{
	return rewrite_shared_ctes(context, inline_shared_cte);
}
