/*
 * counters.h
 *	  Cumulative counts of what the extension did.
 */
#ifndef PUSHDOWN_COUNTERS_H
#define PUSHDOWN_COUNTERS_H

extern void count_skipped_partitions(int64 count);
extern void count_removed_rows(int64 count);

#endif							/* PUSHDOWN_COUNTERS_H */
