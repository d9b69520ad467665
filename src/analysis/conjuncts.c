/*
 * conjuncts.c
 *	  The parts of a condition, and what they read.
 */
#include "postgres.h"

#include "analysis/conjuncts.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

/* A new list of the conditions that nested ANDs join. */
List *
conjuncts_of(Node *quals)
{
	List	   *conjuncts = NIL;
	ListCell   *lc;

	check_stack_depth();
	if (!is_andclause(quals))
		return quals != NULL ? list_make1(quals) : NIL;
	foreach(lc, ((BoolExpr *) quals)->args)
		conjuncts = list_concat(conjuncts, conjuncts_of(lfirst(lc)));
	return conjuncts;
}

/* The range table indexes that an expression reads at its own level. */
Bitmapset *
inputs_of(Node *expr)
{
	Bitmapset  *inputs = NULL;
	ListCell   *lc;

	foreach(lc, pull_vars_of_level(expr, 0))
		inputs = bms_add_member(inputs, lfirst_node(Var, lc)->varno);
	return inputs;
}

/* Looks for a Var that is at least "*depth" levels up. */
static bool
reads_from_above(Node *node, int *depth)
{
	bool		found;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return (int) ((Var *) node)->varlevelsup >= *depth;
	if (!IsA(node, Query))
		return expression_tree_walker(node, reads_from_above, depth);
	(*depth)++;
	found = query_tree_walker((Query *) node, reads_from_above, depth, 0);
	(*depth)--;
	return found;
}

bool
reads_level_or_above(Node *node, int level)
{
	return reads_from_above(node, &level);
}

bool
reads_enclosing_query(Query *query)
{
	return reads_level_or_above((Node *) query, 0);
}

bool
has_correlated_sublink(Node *node, void *context)
{
	if (node != NULL && IsA(node, SubLink) && contain_vars_of_level(((SubLink *) node)->subselect, 1))
		return true;
	return expression_tree_walker(node, has_correlated_sublink, context);
}
