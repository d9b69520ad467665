/*
 * pruning_fault.h
 *	  Could a moved filter set off a fault in the server's own pruning?
 */
#ifndef PUSHDOWN_PRUNING_FAULT_H
#define PUSHDOWN_PRUNING_FAULT_H

#include "nodes/parsenodes.h"

extern bool may_meet_pruning_fault(Query *statement);

#endif							/* PUSHDOWN_PRUNING_FAULT_H */
