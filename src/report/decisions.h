/*
 * decisions.h
 *	  A log of what was applied and declined, kept only when someone asks.
 */
#ifndef PUSHDOWN_DECISIONS_H
#define PUSHDOWN_DECISIONS_H

#include "analysis/hazard.h"

/* Test this before spending anything on naming a target. */
extern bool decisions_are_wanted(void);

extern void report_applied(const char *rule, const char *target,
						   const char *reason);
extern void report_declined(const char *rule, const char *target,
							const Hazard *hazard);

#endif							/* PUSHDOWN_DECISIONS_H */
