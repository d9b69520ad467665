/*
 * compat.h
 *	  Differences between PostgreSQL 15 and 18.
 *
 * Every version test lives here.  A shim imitates the newest API.
 */
#ifndef PUSHDOWN_COMPAT_H
#define PUSHDOWN_COMPAT_H

#if PG_VERSION_NUM < 150000 || PG_VERSION_NUM >= 190000
#error "pg_pushdown supports PostgreSQL 15 to 18"
#endif

/* ---- Query trees ---- */

/* ---- Expressions and catalogs ---- */

/* 18 renamed these, when other index types learned to sort. */
#if PG_VERSION_NUM < 180000
#define OpIndexInterpretation OpBtreeInterpretation
#define get_op_index_interpretation(opno) get_op_btree_interpretation(opno)
#endif

/* ---- Planner ---- */

/* ---- Executor ---- */

/* 18 split explain.h. */
#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif

#endif							/* PUSHDOWN_COMPAT_H */
