/*
 * labels.c
 *	  Describes filters for EXPLAIN and for pg_pushdown_why().
 *
 * A filter's two ends are in different plans, so EXPLAIN cannot deparse it.
 */
#include "postgres.h"

#include "nodes/keyscan/comparison.h"
#include "optimizer/clauses.h"
#include "parser/parsetree.h"
#include "planning/labels.h"
#include "planning/levels.h"
#include "planning/partitions.h"
#include "report/decisions.h"
#include "utils/builtins.h"
#include "utils/ruleutils.h"

static const char *
expression_label(const Input *input, Expr *expr)
{
	const char *alias = input->rte->eref->aliasname;
	Var		   *column = as_column(expr);

	if (column != NULL)
		return quote_qualified_identifier(alias,
										  get_rte_attribute_name(input->rte, column->varattno));
	if (input->rte->rtekind != RTE_RELATION || pull_paramids(expr) != NULL)
		return psprintf("an expression of %s", quote_identifier(alias));
	return deparse_expression(move_vars((Node *) expr, 1),
							  deparse_context_for(alias, input->rte->relid), true, false);
}

const char *
keys_label(const Link *link)
{
	if (link->source == NULL)
		return "an array element";
	if (link->high == NULL)
		return expression_label(link->source, link->low);
	return psprintf("%s AND %s", expression_label(link->source, link->low),
					expression_label(link->source, link->high));
}

const char *
filter_label(Filter *filter)
{
	static const char *const operators[] = {
		[KEYS_EQUAL] = "=",[KEYS_BETWEEN] = "BETWEEN",[KEYS_ABOVE] = ">=",[KEYS_BELOW] = "<=",
	};

	if (filter->label == NULL)
		filter->label = psprintf("%s %s %s", expression_label(filter->target, filter->key),
								 operators[filter->link->shape], keys_label(filter->link));
	return filter->label;
}

/* With no hazard, reports that the filter is in the plan. */
void
report_filter(Filter *filter, const Hazard *hazard)
{
	const char *rule;

	if (!decisions_are_wanted())
		return;

	rule = filter->prunes || partition_column(filter->target->rel, filter->key) >= 0 ?
		"dynamic_pruning" : "row_filter";
	if (hazard != NULL)
		report_declined(rule, filter_label(filter), hazard);
	else
		report_applied(filter->prunes ? "dynamic_pruning" : "row_filter", filter_label(filter),
					   psprintf("about %.0f keys are expected to keep %.1f%% of the rows",
								filter->nkeys, 100 * filter->selectivity));
}

void
report_link(const Link *link, const Hazard *hazard)
{
	Filter		filter = {.link = link, .target = link->target, .key = link->key};

	report_filter(&filter, hazard);
}
