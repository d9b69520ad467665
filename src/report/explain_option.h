/*
 * explain_option.h
 *	  EXPLAIN (PUSHDOWN).
 */
#ifndef PUSHDOWN_EXPLAIN_OPTION_H
#define PUSHDOWN_EXPLAIN_OPTION_H

extern void register_explain_option(void);

#endif							/* PUSHDOWN_EXPLAIN_OPTION_H */
