/*
 * fired_rules.h
 *	  Lists in EXPLAIN the rules that rewrote a query.
 */
#ifndef PUSHDOWN_FIRED_RULES_H
#define PUSHDOWN_FIRED_RULES_H

#include "nodes/plannodes.h"

extern void register_fired_rules_node(void);
extern void attach_fired_rules(PlannedStmt *stmt, List *names);

#endif							/* PUSHDOWN_FIRED_RULES_H */
