/*
 * hooks.h
 *	  Entry points from the planner.
 */
#ifndef PUSHDOWN_HOOKS_H
#define PUSHDOWN_HOOKS_H

extern void install_hooks(void);

#endif							/* PUSHDOWN_HOOKS_H */
