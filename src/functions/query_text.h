/*
 * query_text.h
 *	  Analyzes and plans a query that a user passed as text.
 */
#ifndef PUSHDOWN_QUERY_TEXT_H
#define PUSHDOWN_QUERY_TEXT_H

#include "nodes/parsenodes.h"

extern List *analyze_query_text(const char *query_string);
extern void plan_without_running(List *queries, const char *query_string);

#endif							/* PUSHDOWN_QUERY_TEXT_H */
