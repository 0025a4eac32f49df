/*
 * update.c
 *		Lets the extension's update script change what belongs to users.
 *
 * During a script, the server makes every new object a member of the extension,
 * and records every grant as one that the extension came with.  pg_dump leaves
 * out both.  So a model's new functions would go with DROP EXTENSION, and be
 * missing from backups.
 */
#include "postgres.h"

#include "commands/extension.h"
#include "executor/spi.h"
#include "utils/builtins.h"

PG_FUNCTION_INFO_V1(recsys_outside_extension);

Datum
recsys_outside_extension(PG_FUNCTION_ARGS)
{
	const char *statement = text_to_cstring(PG_GETARG_TEXT_PP(0));
	bool was_creating = creating_extension;

	SPI_connect();
	creating_extension = false;
	PG_TRY();
	{
		if (SPI_execute(statement, false, 0) < 0)
			elog(ERROR, "could not run statement: %s", statement);
	}
	PG_FINALLY();
	{
		creating_extension = was_creating;
	}
	PG_END_TRY();
	SPI_finish();
	PG_RETURN_VOID();
}
