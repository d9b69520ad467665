/*
 * decisions.c
 *	  A log of what was applied and declined, kept only when someone asks.
 */
#include "postgres.h"

#include "report/decisions.h"
#include "utils/elog.h"

bool
decisions_are_wanted(void)
{
	return message_level_is_interesting(DEBUG1);
}

void
report_applied(const char *rule, const char *target, const char *reason)
{
	elog(DEBUG1, "%s applied to %s: %s", rule, target, reason);
}

void
report_declined(const char *rule, const char *target, const Hazard *hazard)
{
	elog(DEBUG1, "%s declined for %s: %s", rule, target, hazard->reason);
}
