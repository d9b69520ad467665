/*
 * switch.h
 *	  Lets one build stand for every mutant: a setting names the disabled site.
 */
#include "postgres.h"

#include "utils/guc.h"

/* Called where a condition has just found a danger.  Site 0 logs all of those. */
static inline bool
is_disabled(int site)
{
	static bool was_logged[4096];
	const char *chosen = GetConfigOption("mutation.site", true, false);

	if (chosen != NULL && atoi(chosen) == 0 && !was_logged[site])
	{
		was_logged[site] = true;
		elog(LOG_SERVER_ONLY, "reached site %d", site);
	}
	return chosen != NULL && atoi(chosen) == site;
}

static inline bool
mutated(int site, bool safe, bool actual)
{
	return actual != safe && is_disabled(site) ? safe : actual;
}
