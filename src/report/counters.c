/*
 * counters.c
 *	  Cumulative counts of what the extension did.
 */
#include "postgres.h"

#include "report/counters.h"

static int64 partitions_skipped;
static int64 rows_removed;

void
count_skipped_partitions(int64 count)
{
	partitions_skipped += count;
}

void
count_removed_rows(int64 count)
{
	rows_removed += count;
}
