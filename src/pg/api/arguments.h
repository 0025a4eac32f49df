/*
 * arguments.h
 *		Arguments of the functions that train, manage and evaluate models.
 *
 * Those functions are not strict: NULL means the default, where there is one.
 * So does an argument that is missing, in a database that has not been updated.
 */
#ifndef RECSYS_ARGUMENTS_H
#define RECSYS_ARGUMENTS_H

#include "utils/builtins.h"
#include "utils/jsonb.h"

#define IS_GIVEN(n) ((n) < PG_NARGS() && !PG_ARGISNULL(n))
#define OPTIONAL_TEXT(n) (IS_GIVEN(n) ? PG_GETARG_TEXT_PP(n) : NULL)
#define OPTIONAL_STRING(n) (IS_GIVEN(n) ? text_to_cstring(PG_GETARG_TEXT_PP(n)) : NULL)
#define OPTIONAL_JSONB(n) (IS_GIVEN(n) ? PG_GETARG_JSONB_P(n) : NULL)
#define OPTIONAL_FLAG(n) (IS_GIVEN(n) && PG_GETARG_BOOL(n))

/* The cut-off k at a position among the arguments; NULL means 10. */
extern uint32 get_cutoff(FunctionCallInfo fcinfo, int argument);

/* The text at a position, as a C string.  NULL is an error that names it. */
extern char *get_required(FunctionCallInfo fcinfo, int argument, const char *name);

#endif
