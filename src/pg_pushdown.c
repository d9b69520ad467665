/*
 * pg_pushdown.c
 *	  Module initialization.
 */
#include "postgres.h"

#include "activation.h"
#include "fmgr.h"
#include "guc.h"
#include "hooks.h"
#include "report/fired_rules.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	define_settings();
	watch_extension();
	register_fired_rules_node();
	install_hooks();
}
