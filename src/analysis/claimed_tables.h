/*
 * claimed_tables.h
 *	  Tables whose planning another extension has taken over.
 */
#ifndef PUSHDOWN_CLAIMED_TABLES_H
#define PUSHDOWN_CLAIMED_TABLES_H

#include "analysis/hazard.h"
#include "nodes/pathnodes.h"

extern const Hazard *distribution_hazard(Query *query);
extern bool is_claimed(PlannerInfo *root, RelOptInfo *rel);
extern const Hazard *claim_hazard(PlannerInfo *root);

#endif							/* PUSHDOWN_CLAIMED_TABLES_H */
