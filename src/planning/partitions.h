/*
 * partitions.h
 *	  Matches filters to partition keys.
 */
#ifndef PUSHDOWN_PARTITIONS_H
#define PUSHDOWN_PARTITIONS_H

#include "planning/model.h"

extern int	partition_column(RelOptInfo *rel, Expr *key);
extern int	prunable_column(RelOptInfo *rel, Expr *key, const Link *link);
extern void adopt_partition_order(Link *link);
extern List *prunable_columns(RelOptInfo *rel, List *filters, List *keys);

#endif							/* PUSHDOWN_PARTITIONS_H */
