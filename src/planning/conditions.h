/*
 * conditions.h
 *	  Which of a scan's restrictions can be tested on the heap page.
 */
#ifndef PUSHDOWN_CONDITIONS_H
#define PUSHDOWN_CONDITIONS_H

#include "nodes/pathnodes.h"

extern bool is_page_condition(RelOptInfo *rel, RestrictInfo *restriction);

#endif							/* PUSHDOWN_CONDITIONS_H */
