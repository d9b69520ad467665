/*
 * engine.c
 *	  Runs the rewrite rules over a query.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "rules/rules.h"

#define MAX_PASSES 4

Rule		rule_table[] = {
#define RULE(name, description) {#name, rule_##name, description, true},
#include "rules/rule_list.h"
#undef RULE
	{NULL}
};

typedef struct Run
{
	RuleContext context;
	List	   *fired;
} Run;

/* Outer levels go first, so that a filter sinks all the way in one walk. */
static bool
rewrite_walker(Node *node, Run *run)
{
	Query	   *query = (Query *) node;
	bool		changed = true;

	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, rewrite_walker, run);

	for (int pass = 0; changed && pass < MAX_PASSES; pass++)
	{
		changed = false;
		for (Rule *rule = rule_table; rule->name != NULL; rule++)
		{
			run->context.rule = rule->name;
			if (rule->enabled && rule->apply(&run->context, query))
			{
				run->fired = list_append_unique(run->fired, makeString(pstrdup(rule->name)));
				changed = true;
			}
		}
	}

	run->context.ancestors = lcons(query, run->context.ancestors);
	query_tree_walker(query, rewrite_walker, run, 0);
	run->context.ancestors = list_delete_first(run->context.ancestors);
	return false;
}

/* Returns the names of the rules that fired, as String nodes. */
List *
apply_rules(Query *query, int cursor_options, ParamListInfo params)
{
	Run			run = {.context = {.cursor_options = cursor_options, .params = params}};

	rewrite_walker((Node *) query, &run);
	return run.fired;
}
