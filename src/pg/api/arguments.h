/*
 * arguments.h
 *		Arguments of the functions that manage models, where NULL means the default.
 */
#ifndef RECSYS_ARGUMENTS_H
#define RECSYS_ARGUMENTS_H

#include "fmgr.h"

#define OPTIONAL_TEXT(n) (PG_ARGISNULL(n) ? NULL : PG_GETARG_TEXT_PP(n))
#define OPTIONAL_FLAG(n) (!PG_ARGISNULL(n) && PG_GETARG_BOOL(n))

#endif
