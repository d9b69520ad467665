/*
 * equality.c
 *	  What follows from two values being equal.
 *
 * Equal values need not be the same: 1.0 and 1.00, 0 and -0, or 'Ann' and
 * 'ANN' under some collations.  A filter may stand in for another across an
 * equality only if it gives all such values one answer.
 */
#include "postgres.h"

#include "access/nbtree.h"
#include "analysis/equality.h"
#include "catalog/pg_type.h"
#include "fmgr.h"
#include "utils/lsyscache.h"

static bool
collation_is_exact(Oid collation)
{
	return !OidIsValid(collation) || get_collation_isdeterministic(collation);
}

/* Are equal values interchangeable?  Btree deduplication asks the same. */
bool
equality_is_identity(const Equality *equality)
{
	Oid			left;
	Oid			right;
	ListCell   *lc;

	/* char(n) and, in older catalogs, interval claim more than is true. */
	op_input_types(equality->opno, &left, &right);
	if (left != right || left == BPCHAROID || left == INTERVALOID)
		return false;
	if (type_is_collatable(left) && !OidIsValid(equality->collation))
		return false;

	foreach(lc, get_mergejoin_opfamilies(equality->opno))
	{
		Oid			test = get_opfamily_proc(lfirst_oid(lc), left, left, BTEQUALIMAGE_PROC);

		if (OidIsValid(test))
			return DatumGetBool(OidFunctionCall1Coll(test, equality->collation,
													 ObjectIdGetDatum(left)));
	}
	return left == ANYENUMOID;
}

/* Are equal values also equal under this btree family and collation? */
bool
equality_implies(const Equality *equality, Oid opfamily, Oid collation)
{
	if (op_in_opfamily(equality->opno, opfamily) &&
		(equality->collation == collation || collation_is_exact(equality->collation)))
		return true;
	return equality_is_identity(equality);
}
