/*
 * activation.c
 *	  Whether the extension is created in the current database.
 *
 * Before 18 a change to pg_extension sends no invalidation, so one of the
 * extension's functions stands in for it: pg_proc changes reach every
 * session, and cached plans can depend on them.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "activation.h"
#include "catalog/dependency.h"
#include "catalog/pg_proc.h"
#include "commands/extension.h"
#include "compat.h"
#include "fmgr.h"
#include "utils/catcache.h"
#include "utils/inval.h"
#include "utils/plancache.h"
#include "utils/syscache.h"

#define MARKER_FUNCTION "pg_pushdown_activate"

static Oid	marker = InvalidOid;
static bool marker_is_current = false;

static void
forget_marker(Datum arg, int cacheid, uint32 hashvalue)
{
	marker_is_current = false;
}

static Oid
find_marker(void)
{
	Oid			extension = get_extension_oid("pg_pushdown", true);
	Oid			found = InvalidOid;
	CatCList   *namesakes;

	if (!OidIsValid(extension))
		return InvalidOid;

	namesakes = SearchSysCacheList1(PROCNAMEARGSNSP,
									CStringGetDatum(MARKER_FUNCTION));
	for (int i = 0; i < namesakes->n_members; i++)
	{
		Oid			function = ((Form_pg_proc) GETSTRUCT(&namesakes->members[i]->tuple))->oid;

		if (getExtensionOfObject(ProcedureRelationId, function) == extension)
			found = function;
	}
	ReleaseSysCacheList(namesakes);
	return found;
}

void
watch_extension(void)
{
	CacheRegisterSyscacheCallback(PROCOID, forget_marker, (Datum) 0);
}

bool
extension_is_created(void)
{
	if (!marker_is_current)
	{
		/* In this order, an invalidation during the lookup is not lost. */
		marker_is_current = true;
		marker = InvalidOid;
		marker = find_marker();
	}
	return OidIsValid(marker);
}

/* Have DROP EXTENSION invalidate this plan wherever it is cached. */
void
depend_on_extension(PlannedStmt *stmt)
{
	PlanInvalItem *item = makeNode(PlanInvalItem);

	item->cacheId = PROCOID;
	item->hashValue = GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(marker));
	stmt->invalItems = lappend(stmt->invalItems, item);
}

SQL_FUNCTION(pg_pushdown_activate);

/* Called by CREATE EXTENSION, so that this session's cached plans gain too. */
Datum
pg_pushdown_activate(PG_FUNCTION_ARGS)
{
	ResetPlanCache();
	PG_RETURN_VOID();
}
