/*
 * exposure.h
 *	  Could a condition fail once the planner may move it into a FROM item?
 */
#ifndef PUSHDOWN_EXPOSURE_H
#define PUSHDOWN_EXPOSURE_H

#include "analysis/level.h"

extern bool inlining_exposes_errors(Level *level, Index rtindex, Query *body);

#endif							/* PUSHDOWN_EXPOSURE_H */
