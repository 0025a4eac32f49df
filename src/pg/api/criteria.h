/*
 * criteria.h
 *		The arguments that evaluate and compare share.
 */
#ifndef RECSYS_CRITERIA_H
#define RECSYS_CRITERIA_H

#include "fmgr.h"

#include "core/eval/evaluate.h"

/* The cut-off k at a position among the arguments; NULL means 10. */
extern uint32 get_cutoff(FunctionCallInfo fcinfo, int argument);

/* The text at a position, as a C string.  NULL is an error that names it. */
extern char *get_required(FunctionCallInfo fcinfo, int argument, const char *name);

#endif
