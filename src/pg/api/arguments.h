/*
 * arguments.h
 *		Arguments of the functions that train, manage and evaluate models.
 *
 * Those functions are not strict: NULL means the default, where there is one.
 */
#ifndef RECSYS_ARGUMENTS_H
#define RECSYS_ARGUMENTS_H

#include "utils/builtins.h"
#include "utils/jsonb.h"

#define OPTIONAL_TEXT(n) (PG_ARGISNULL(n) ? NULL : PG_GETARG_TEXT_PP(n))
#define OPTIONAL_STRING(n) (PG_ARGISNULL(n) ? NULL : text_to_cstring(PG_GETARG_TEXT_PP(n)))
#define OPTIONAL_JSONB(n) (PG_ARGISNULL(n) ? NULL : PG_GETARG_JSONB_P(n))
#define OPTIONAL_FLAG(n) (!PG_ARGISNULL(n) && PG_GETARG_BOOL(n))

/* The cut-off k at a position among the arguments; NULL means 10. */
extern uint32 get_cutoff(FunctionCallInfo fcinfo, int argument);

/* The text at a position, as a C string.  NULL is an error that names it. */
extern char *get_required(FunctionCallInfo fcinfo, int argument, const char *name);

#endif
