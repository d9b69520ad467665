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

/*
 * 16 moved privileges out of the range table, and has a Var list the outer
 * joins that can make it NULL.
 */
#if PG_VERSION_NUM >= 160000
#include "parser/parse_relation.h"
#define rte_check_as_user(query, rte) \
	((rte)->perminfoindex ? getRTEPermissionInfo((query)->rteperminfos, rte)->checkAsUser : InvalidOid)
#define copy_permissions(to, from) ((to)->rteperminfos = copyObject((from)->rteperminfos))
#define var_nulled_by(var, join) \
	add_nulling_relids((Node *) (var), NULL, bms_make_singleton((int) (join)))
#define relids_in_jointree(node) get_relids_in_jointree(node, true, true)
#else
#define rte_check_as_user(query, rte) ((rte)->checkAsUser)
#define copy_permissions(to, from) ((void) 0)
#define var_nulled_by(var, join) ((Node *) (var))
#define relids_in_jointree(node) get_relids_in_jointree(node, true)
#endif

/* 18 hides grouping expressions behind Vars, and has virtual columns. */
#if PG_VERSION_NUM >= 180000
#define ungrouped_expr(query, expr) \
	((query)->hasGroupRTE ? flatten_group_exprs(NULL, query, expr) : (expr))
#define has_virtual_columns(descriptor) \
	((descriptor)->constr != NULL && (descriptor)->constr->has_generated_virtual)
#else
#define ungrouped_expr(query, expr) (expr)
#define has_virtual_columns(descriptor) false
#endif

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
