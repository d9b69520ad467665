/*
 * activation.h
 *	  Whether the extension is created in the current database.
 */
#ifndef PUSHDOWN_ACTIVATION_H
#define PUSHDOWN_ACTIVATION_H

#include "nodes/plannodes.h"

extern void watch_extension(void);
extern bool extension_is_created(void);
extern void depend_on_extension(PlannedStmt *stmt);

#endif							/* PUSHDOWN_ACTIVATION_H */
