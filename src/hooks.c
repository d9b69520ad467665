/*
 * hooks.c
 *	  Entry points from the planner: chain to earlier hooks, then delegate.
 */
#include "postgres.h"

#include "activation.h"
#include "guc.h"
#include "hooks.h"
#include "optimizer/planner.h"
#include "report/fired_rules.h"
#include "rules/engine.h"

static planner_hook_type next_planner;

static PlannedStmt *
pushdown_planner(Query *parse, const char *query_string, int cursor_options,
				 ParamListInfo params)
{
	bool		active = pushdown_enabled && extension_is_created();
	List	   *fired = active ? apply_rules(parse, cursor_options, params) : NIL;
	PlannedStmt *stmt = next_planner(parse, query_string, cursor_options, params);

	if (fired != NIL)
	{
		attach_fired_rules(stmt, fired);
		depend_on_extension(stmt);
	}
	return stmt;
}

void
install_hooks(void)
{
	next_planner = planner_hook ? planner_hook : standard_planner;
	planner_hook = pushdown_planner;
}
