/*
 * pushable.h
 *	  May a filter on a subquery's output move below its operators?
 */
#ifndef PUSHDOWN_PUSHABLE_H
#define PUSHDOWN_PUSHABLE_H

#include "analysis/hazard.h"
#include "nodes/parsenodes.h"

extern const Hazard *column_pushdown_hazard(Query *subquery, AttrNumber column,
											Oid opfamily, Oid collation);

#endif							/* PUSHDOWN_PUSHABLE_H */
