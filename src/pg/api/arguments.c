/*
 * arguments.c
 *		Arguments of the functions that train, manage and evaluate models.
 */
#include "postgres.h"

#include "core/eval/evaluate.h"
#include "pg/api/arguments.h"

#define DEFAULT_CUTOFF 10

uint32
get_cutoff(FunctionCallInfo fcinfo, int argument)
{
	int64 k = PG_ARGISNULL(argument) ? DEFAULT_CUTOFF : PG_GETARG_INT64(argument);

	if (k < 1 || k > MAX_CUTOFF)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("k must be from 1 to %d", MAX_CUTOFF),
				errhint("Give the length of the lists to measure, such as k => 10."));
	return (uint32) k;
}

char *
get_required(FunctionCallInfo fcinfo, int argument, const char *name)
{
	if (PG_ARGISNULL(argument))
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("%s must not be NULL", name),
				errhint("Give a table, a view or a query."));
	return text_to_cstring(PG_GETARG_TEXT_PP(argument));
}
