/*
 * loading.c
 *	  How the library was loaded, and whether new sessions will load it.
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/dbcommands.h"
#include "commands/extension.h"
#include "compat.h"
#include "executor/spi.h"
#include "loading.h"
#include "miscadmin.h"
#include "tcop/pquery.h"
#include "tcop/tcopprot.h"
#include "utils/builtins.h"
#include "utils/varlena.h"

#define LIBRARY "pg_pushdown"

/*
 * What session_preload_libraries will be in this user's next session here,
 * and whether the role's own setting decides that.  This session's value tells
 * only of the server's, and only if nothing has overridden it.
 */
#define NEXT_VALUE_QUERY \
	"SELECT value, rank < 2 FROM (" \
	"  SELECT substr(item, strpos(item, '=') + 1)," \
	"         2 * (setrole = 0)::int + (setdatabase = 0)::int, 0" \
	"  FROM pg_db_role_setting, unnest(setconfig) item" \
	"  WHERE setrole IN (0, %u) AND setdatabase IN (0, %u)" \
	"    AND starts_with(item, 'session_preload_libraries=')" \
	"  UNION ALL SELECT setting, 4, 0 FROM pg_settings" \
	"  WHERE name = 'session_preload_libraries'" \
	"    AND source IN ('default', 'configuration file', 'command line')" \
	"  UNION ALL SELECT setting, 5, seqno FROM pg_file_settings" \
	"  WHERE lower(name) = 'session_preload_libraries'" \
	"  UNION ALL SELECT '', 6, 0" \
	") candidates (value, rank, seqno) ORDER BY rank, seqno DESC LIMIT 1"

typedef enum Loader
{
	BY_POSTMASTER,
	BY_SESSION_START,
	BY_CREATE_EXTENSION,
	BY_LOAD,
	BY_FUNCTION_CALL,
} Loader;

static Loader loader;
static TimestampTz loading_statement;

/* To be called while the library is being loaded. */
void
note_loading(void)
{
	if (process_shared_preload_libraries_in_progress)
		loader = BY_POSTMASTER;
	else if (debug_query_string == NULL)
		loader = BY_SESSION_START;
	else if (creating_extension)
		loader = BY_CREATE_EXTENSION;
	else if (ActivePortal != NULL && ActivePortal->commandTag == CMDTAG_LOAD)
		loader = BY_LOAD;
	else
		loader = BY_FUNCTION_CALL;
	loading_statement = GetCurrentStatementStartTimestamp();
}

const char *
library_loader(void)
{
	static const char *const names[] = {
		[BY_POSTMASTER] = "shared_preload_libraries",
		[BY_SESSION_START] = "session_preload_libraries",
		[BY_CREATE_EXTENSION] = "CREATE EXTENSION",
		[BY_LOAD] = "LOAD",
		[BY_FUNCTION_CALL] = "function call",
	};

	return names[loader];
}

/* Asking whether the library is loaded loads it. */
bool
was_loaded_by_this_call(void)
{
	return loader == BY_FUNCTION_CALL && loading_statement == GetCurrentStatementStartTimestamp();
}

static List *
libraries_of_next_session(bool *is_set_for_role)
{
	MemoryContext caller = CurrentMemoryContext;
	List	   *libraries;
	char	   *value;
	bool		isnull;

	SPI_connect();
	if (SPI_execute(psprintf(NEXT_VALUE_QUERY, GetSessionUserId(), MyDatabaseId), false, 0) != SPI_OK_SELECT)
		elog(ERROR, "could not look up session_preload_libraries");
	value = MemoryContextStrdup(caller, SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1));
	*is_set_for_role = DatumGetBool(SPI_getbinval(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 2, &isnull));
	SPI_finish();

	/* The server loads nothing from a malformed list. */
	return SplitDirectoriesString(value, ',', &libraries) ? libraries : NIL;
}

static bool
is_our_library(const char *path)
{
	const char *separator = last_dir_separator(path);
	const char *name = separator != NULL ? separator + 1 : path;

	return strcmp(name, LIBRARY) == 0 || strcmp(name, LIBRARY DLSUFFIX) == 0;
}

/*
 * The statement that would have this user's new sessions load the library, or
 * NULL if they do.  Call as a superuser, with only pg_catalog to search.
 */
char *
missing_preload_statement(void)
{
	StringInfoData list;
	const char *database = quote_identifier(get_database_name(MyDatabaseId));
	bool		is_set_for_role;

	if (loader == BY_POSTMASTER)
		return NULL;

	initStringInfo(&list);
	foreach_ptr(char, library, libraries_of_next_session(&is_set_for_role))
	{
		if (is_our_library(library))
			return NULL;
		if (library[0] != '\0')
			appendStringInfo(&list, "%s, ", quote_literal_cstr(library));
	}
	appendStringInfoString(&list, quote_literal_cstr(LIBRARY));

	if (is_set_for_role)
		return psprintf("ALTER ROLE %s IN DATABASE %s SET session_preload_libraries = %s;",
						quote_identifier(GetUserNameFromId(GetSessionUserId(), false)),
						database, list.data);
	return psprintf("ALTER DATABASE %s SET session_preload_libraries = %s;", database, list.data);
}
